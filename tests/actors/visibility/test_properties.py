"""Over generated battles: events keep the state, and what is hidden stays hidden."""

import json
from random import Random

import pytest
from actors.visibility.games import BLUE, RED, ROSTER
from actors.visibility.mirror import Viewers, plain
from kit import CONFORMANCE

from actors.visibility import games
from tiltyard.actors import SyncBattle, load_scenario, play, replay
from tiltyard.actors.visibility import visible_answer, visible_state
from tiltyard.logs import LogReader, audit
from tiltyard.logs.entries import read_lines
from tiltyard.logs.state import Reconstruction
from tiltyard.messages import Leave, Phase, to_json

CASES = sorted((CONFORMANCE / "cases").glob("*.toml"))
# In 24, a hidden ability and an open one end on the same tick.
SEEDS = [0, 1, 24, *(pytest.param(seed, marks=pytest.mark.ordeal) for seed in range(25, 50))]
STEPS = 60


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
async def test_events_keep_the_state_of_each_conformance_case(case):
    viewers = []

    async def check(battle, commands):
        if not commands:
            viewers[:] = [Viewers(battle)]
        viewers[0].check()

    await play(load_scenario(case), after_step=check)
    assert viewers


@pytest.mark.parametrize("seed", SEEDS)
def test_events_keep_everybodys_state_and_never_name_a_secret_to_a_rival(seed):
    dice = Random(seed)
    with SyncBattle(games.rules_of(dice, inert=False), ROSTER) as battle:
        viewers, answers = Viewers(battle), []
        for step in range(STEPS):
            if step == STEPS // 2:  # One that starts in the middle must do as well.
                earlier, viewers = viewers, Viewers(battle)
            if step == STEPS - 5:
                battle.send(Leave(who=RED[0]))
            command = (games.secret_command if dice.random() < 0.3 else games.open_command)(dice)
            answer = battle.send(command)
            if answer.who in BLUE:
                answers.append(visible_answer(answer, battle.rules))
            viewers.check()
        told = [answers, *(each.events[who] for each in (earlier, viewers) for who in BLUE)]
    assert "secret" in json.dumps(earlier.events[RED[0]] + earlier.events[RED[1]])
    assert "secret_m" not in json.dumps(told)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_log_with_secrets_replays_passes_its_audit_and_adds_up_to_the_state(seed, tmp_path):
    dice, log = Random(seed), tmp_path / "b.jsonl"
    with SyncBattle(games.rules_of(dice, inert=False), ROSTER, log=log) as battle:
        for _ in range(STEPS // 2):
            battle.send(games.secret_command(dice))
            battle.send(games.open_command(dice))
        saved = battle.save()
    assert replay(LogReader(log)).difference is None
    assert not audit(log).violations
    header, *entries, _ = read_lines(LogReader(log))
    added_up = Reconstruction(header)
    for entry in entries:
        added_up.follow(entry)
    assert to_json(added_up.rest())["members"] == to_json(saved)["members"]


def frames_of_a_rival(seed, secrets_seed):
    """The same open fight whatever red does in secret, which `secrets_seed` decides."""
    dice, secrets = Random(seed), Random(secrets_seed)
    frames, hidden = {who: [] for who in BLUE}, 0
    with SyncBattle(games.rules_of(dice, inert=True), ROSTER) as battle:
        viewers = Viewers(battle)
        for _ in range(STEPS):
            secret = games.secret_command(secrets)
            # In a window it would cancel an open ability, for all to see.
            if (
                secrets_seed
                and secrets.random() < 0.6
                and battle.view(secret.who).phase is Phase.IDLE
            ):
                hidden += battle.send(secret).accepted
            answer = battle.send(games.open_command(dice))
            viewers.check()
            for who, sent in frames.items():
                sent += viewers.events[who]
                viewers.events[who].clear()
                if answer.who == who:
                    sent.append(plain(visible_answer(answer, battle.rules)))
                sent.append(plain(visible_state(battle, who)))
    assert hidden or not secrets_seed
    return frames.values()


@pytest.mark.parametrize("seed", SEEDS)
def test_battles_that_differ_only_in_secrets_look_the_same_to_a_rival(seed):
    without, with_secrets = frames_of_a_rival(seed, 0), frames_of_a_rival(seed, seed + 1)
    for ours, theirs in zip(without, with_secrets, strict=True):
        for one, other in zip(ours, theirs, strict=True):
            assert one == other
