import pytest
from attrs import evolve
from duels import PRACTICE, example

from tiltyard.actors.simulation import simulate, vary
from tiltyard.messages import BadInput, to_json


@pytest.mark.parametrize(
    ("path", "value", "length"),
    [
        ("abilities.smash.markers[1].effects[1].amount", 100, 4),
        ("abilities.smash.markers.hit.effects.1.amount", "50 + 50", 4),
        ('abilities."smash".cooldown', 0, 34),
        ("combatants.dummy.health", 30, 14),
        ("combatants[2].health", 30, 14),
        ("bots.ann.reaction", 1, 71),
    ],
)
def test_a_path_leads_into_the_rules_the_combatants_or_the_bots(scenario, path, value, length):
    practice = scenario(PRACTICE)
    result = simulate([practice, *vary(practice, path, [value])], 1)
    assert [each.fights[0].length for each in result.variants] == [64, length]


@pytest.mark.parametrize("game", ["action_rpg", "free_for_all", "turn_duel"])
def test_nothing_else_changes(game):
    base = example(game)
    (same,) = vary(base, "tick_rate", [base.rules.tick_rate])
    assert to_json(same.scenario.rules) == to_json(base.rules)
    assert evolve(same.scenario, rules=base.rules) == base


@pytest.mark.parametrize(
    ("path", "value", "error"),
    [
        ("abilities.jabb.ticks", 5, "did you mean 'jab'"),
        ("abilities.jab.tick", 5, "did you mean 'ticks'"),
        ("abilities.jab.ticks", "soon", "abilities.jab.ticks"),
        ("abilities.jab.ticks.more", 5, "is 10, which has no"),
        ("abilities.jab.markers[0].at", 5, "count from 1"),
        ("abilities.jab.markers[1].at", 50, "markers"),
        ("combatants.anne.health", 5, "did you mean 'ann'"),
        ("combatants", 5, "combatants"),
        ("bots", 5, "bots"),
        ("abilities..jab", 5, "is no path"),
    ],
)
def test_a_bad_path_or_value_is_refused(scenario, path, value, error):
    with pytest.raises(BadInput) as refused:
        vary(scenario(PRACTICE), path, [value])
    assert error in str(refused.value)
