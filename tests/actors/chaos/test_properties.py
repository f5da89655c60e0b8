"""The properties hold. That each can fail is shown by the planted bugs."""

from itertools import count
from pathlib import Path

import pytest
from actors.chaos.planted_bugs import BUGS
from attrs import evolve
from kit import DUEL, RULES, rules_with

from tiltyard import examples
from tiltyard.actors import load_scenario, replay
from tiltyard.actors.chaos import EVERYTHING, Game, Property, campaign
from tiltyard.combat import Hooks
from tiltyard.logs import LogReader
from tiltyard.messages import Press, Wait

EXAMPLES = ("action_rpg", "free_for_all", "turn_duel")
SCENARIOS = {name: Path(examples.__file__).with_name(name) / "scenario.toml" for name in EXAMPLES}
SCENARIOS["cramped"] = Path(__file__).with_name("cramped.toml")


@pytest.mark.parametrize("name", SCENARIOS)
def test_every_property_holds_over_generated_battles(name, tmp_path):
    scenario = load_scenario(SCENARIOS[name])
    game = Game(scenario.rules, scenario.combatants, commands=EVERYTHING)
    report = campaign(game, 21, properties=1)
    report.check(tmp_path)
    assert report.checked == dict.fromkeys(Property, 3)


def test_a_campaign_checks_them_on_a_share_of_its_runs():
    game = Game(RULES, DUEL, [Press(ability="zap")])
    assert campaign(game, 56).checked == dict.fromkeys(Property, 2)
    assert not campaign(game, 40, properties=0).checked
    with pytest.raises(ValueError, match="from 0 to 1"):
        campaign(game, properties=25)


def test_hooks_that_keep_state_pass_only_if_they_are_made_for_each_run():
    def make_hooks():
        calls = count(1)
        return Hooks(formulas={"mine": lambda blow: next(calls) % 7})

    game = Game(rules_with('damage_formula = "mine"'), hooks=make_hooks)
    assert campaign(game, 5, properties=1).failure is None
    assert campaign(evolve(game, hooks=make_hooks())).failure.violation.invariant == "same_twice"


def test_hooks_with_a_copy_start_each_run_in_the_state_that_they_were_given_in():
    def make_hooks():
        calls = count(1)
        return Hooks(formulas={"mine": lambda blow: next(calls) % 7}, copy=make_hooks)

    game = Game(rules_with('damage_formula = "mine"'), hooks=make_hooks())
    assert campaign(game, 5, properties=1).failure is None


def test_a_property_s_failure_says_what_differs_and_writes_a_log(tmp_path):
    game = Game(RULES, DUEL, [Press(ability="slash"), Wait(ticks=25)])
    with BUGS["wait_never_pauses"]():
        failure = campaign(game).failure
        failure.write_log(tmp_path / "failure.jsonl")
        assert replay(LogReader(tmp_path / "failure.jsonl")).finished
    first, second, *_ = failure.story()
    assert first.startswith("same_tick_by_tick fails")
    assert '"do":"apply"' in first
    assert second == "Inputs, one at a time:"
