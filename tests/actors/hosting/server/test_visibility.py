"""A player's feed is made from typed records while it is there, and from the log on its return."""

import pytest
from kit import CONFORMANCE

from tiltyard.actors import load_scenario, play
from tiltyard.actors.hosting.server.catchup import standing
from tiltyard.actors.hosting.server.visibility import in_words, seen_by
from tiltyard.logs import Teller
from tiltyard.messages import Press, to_json

CASES = sorted((CONFORMANCE / "cases").glob("*.toml"))


def test_a_returning_player_is_not_told_twice_of_what_a_resumption_did_again():
    hit = {"event": "damage", "reason": "dealt", "who": 1}
    resumed = {"seq": 7, "event": "engine", "reason": "resumed", "rest": 5, "state": {"seed": 1}}
    records = [*(hit | {"seq": seq} for seq in (4, 5, 6)), resumed, hit | {"seq": 8}]
    assert [event["seq"] for event in seen_by(1, standing(records))] == [4, 8]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
async def test_the_two_are_the_same_and_every_refusal_can_be_worded(case):
    typed, logged = [], []

    async def watch_from_the_start(battle, commands):
        if not commands:
            logged.clear()
            battle.watch(typed.extend)

    await play(load_scenario(case), after_step=watch_from_the_start, taps=[logged.append])
    assert typed
    for who in (1, 2):
        assert seen_by(who, map(to_json, typed)) == seen_by(who, logged)
    assert all(
        in_words(to_json(each), Press(ability="x"), Teller()) for each in typed if not each.accepted
    )
