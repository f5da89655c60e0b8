"""What the page says of a round: its lines, and why its turns came in their order."""

import pytest
from kit import GOBLIN, HERO, ROOT

from tiltyard.actors import load_scenario
from tiltyard.actors.simulation import play_fight
from tiltyard.logs import LogReader
from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import End, EndTurn, Plan, Press, Settle

RULES = """
attributes.speed.default = 10
values.quick = 0
tables.steps = [0, 5, 50]

[abilities]
poke.markers = [{ name = "m", at = 0, effects = [{ do = "damage", amount = 1 }] }]
dart = { params = { haste = [1, 9] }, values = { quick = "ability.haste * 2" } }
trip.markers = [{ name = "m", at = 0, effects = [{ do = "grant", status = "slow" }] }]

[statuses.slow]
duration_settlements = 9
holds = ["slowed.badly"]
modifiers = [{ attribute = "speed", percent = -50 }]
"""
PAIR = HERO | {"turn": ["trip"]}, GOBLIN | {"turn": ["poke"], "attributes": {"speed": 12}}


def orders(fought, formula, *commands):
    log, _ = fought(*commands, rules=f'turn_order = "{formula}"\n{RULES}', roster=PAIR)
    return [each.order for each in inspect_log(log).rounds]


def told(order):
    return [(each.who, each.text) for each in order.ranks]


def test_the_order_is_of_the_numbers_as_they_were_when_the_turns_began(fought):
    first, second = orders(fought, "caster.speed", Settle(), Settle())
    assert told(first) == [(2, "caster.speed = 12"), (1, "caster.speed = 10")]
    assert told(second) == [(1, "caster.speed = 10"), (2, "caster.speed = 6")]
    assert first.rule == "The highest turn_order goes first."


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("ability.quick * 100 + caster.speed", [(1, 610), (2, 6)]),
        ("caster.has('slowed') + steps[caster.layers('slow')] + battle.round", [(2, 8), (1, 2)]),
        ("1 / (caster.speed - 10) - 1", [(1, 0), (2, -2)]),
    ],
)
def test_the_order_may_read_plans_tags_layers_and_tables(fought, formula, values):
    plan = Plan(who=1, ability="dart", params={"haste": 3})
    _, order = orders(fought, formula, Settle(), plan, Settle())
    assert [(each.who, each.value) for each in order.ranks] == values


def test_a_tie_says_what_breaks_it(fought):
    [order] = orders(fought, "caster.health", Settle())
    assert [each.who for each in order.ranks] == [1, 2]
    assert order.rule.endswith("Ties go by side (hero, enemy), and then by number.")


def test_an_order_that_rolled_dice_is_given_no_numbers(fought):
    [order] = orders(fought, "roll(1, 1) + caster.speed", Settle())
    assert told(order)[0] == (2, "roll(1, 1) + caster.speed = roll(1, 1) + 12")
    assert order.rule.endswith("The log does not have all that it read or rolled.")


@pytest.mark.parametrize("example", ["turn_duel/mirror.toml", "card_battler/scenario.toml"])
def test_the_examples_rounds_list_each_turn_hit_and_grant_once_and_in_order(example, tmp_path):
    play_fight(load_scenario(ROOT / "examples" / example), 3, log=(log := tmp_path / "a.jsonl"))
    rounds, records = inspect_log(log).rounds, list(LogReader(log))[1:-1]
    assert len(rounds) > 1
    for round in rounds:
        own = [each for each in records if each["round"] == round.number]
        for part, event in (("turns", "turn"), ("hits", "damage"), ("grants", "grant")):
            listed = [each.seq for each in round.parts[part]]
            assert listed == [each["seq"] for each in own if each["event"] == event]
        acted = [*dict.fromkeys(each["who"] for each in own if each["event"] == "turn")]
        assert [each.who for each in round.order.ranks if each.who in acted] == acted


def test_a_grant_in_an_open_turn_is_in_that_round_alone_and_a_refusal_in_none(fought):
    commands = Settle(), Press(ability="trip"), Settle(), EndTurn(who=2), EndTurn(who=1), Settle()
    log, records = fought(
        *commands, End(), rules=RULES, roster=(HERO | {"open_turn": True}, GOBLIN)
    )
    first, second = inspect_log(log).rounds
    assert [each.seq for each in first.parts["grants"]] == [records.one("grant")["seq"]]
    assert [each.text for each in first.parts["turns"]] == [
        "hero#1's turn opens.",
        "hero#1's turn ends.",
    ]
    assert (first.settled, second.settled, second.parts["grants"]) == (True, False, [])
