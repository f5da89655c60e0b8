"""Every tool gives a battle's ending the round in which it was fought."""

import json

import pytest
from kit import GOBLIN, HERO, Fight

from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import End, Look, Press, Settle

RULES = """
abilities.crush.markers = [{ name = "m", at = 0, effects = [{ do = "damage", amount = 500 }] }]
statuses.ring.permanent = true
"""
ROSTER = HERO | {"on_spawn": [{"do": "grant", "status": "ring"}]}, GOBLIN | {"round_attack": 40}
TWO = Settle(), Settle()


@pytest.mark.parametrize(
    ("commands", "round"),
    [
        pytest.param((*TWO, Settle(), Settle()), 3, id="won in a settlement"),
        pytest.param((*TWO, Look(), End(winner="hero")), 2, id="ended by the host after one"),
        pytest.param((*TWO, Press(ability="crush")), 3, id="won by a press in the next round"),
        pytest.param((*TWO, 5, End()), 3, id="stopped once time has passed"),
    ],
)
def test_the_ending_and_all_after_it_are_in_the_last_round(commands, round, tiltyard, path):
    with Fight(RULES, ROSTER, log=path) as fight:
        fight.play(*commands)
    ending = fight.log.find("battle")[-1]["seq"]
    after = inspect_log(path).steps[ending - 1 :]
    assert (len(after) > 1, {each.round for each in after}) == (True, {round})
    for step in after:
        assert f", round {round}," in tiltyard("why", path, step.seq).out.splitlines()[0]
    (rules := path.with_name("same.toml")).write_text(RULES)
    compared = json.loads(tiltyard("whatif", path, "--rules", rules, "--json").out)
    assert (compared["was"]["round"], compared["would_be"]["round"]) == (round, round)
