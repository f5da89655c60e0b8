"""New rules in mid-battle."""

import tomllib

from combat.bouts import (
    GOBLIN,
    HERO,
    goblin,
    hero,
)

from tiltyard.combat import read_rules, reload_of

RULES = """
victory = "host"
[attributes]
power = { default = 10 }
[damage]
dealt = "amount"
[abilities.swing]
ticks = 5
markers = [{ name = "hit", at = 5, effects = [{ do = "damage", amount = 10 }] }]
[statuses.rage]
permanent = true
modifiers = [{ attribute = "power", add = 5 }]
"""


def reload(fight, toml):
    fight.script.append([reload_of(read_rules(tomllib.loads(toml)))])
    return fight.send(*fight.script[-1])


def test_a_swing_under_way_keeps_its_effects_and_meets_the_new_damage_table(bout):
    fight = bout(RULES)
    fight.press("swing")
    reload(fight, RULES.replace("amount = 10", "amount = 20").replace('"amount"', '"amount + 1"'))
    fight.press("swing")
    fight.wait(5)
    assert fight.told("damage", "amount") == [11, 21]


def test_a_new_default_changes_whoever_has_no_base_of_its_own(bout):
    fight = bout(RULES, hero("rage"), goblin(attributes={"power": 1}))
    reload(fight, RULES.replace("default = 10", "default = 20").replace("add = 5", "add = 7"))
    assert [fight.attribute("power", who) for who in (HERO, GOBLIN)] == [27, 1]


def test_a_new_ability_is_everybodys_who_lists_none(bout):
    fight = bout(RULES, hero(), goblin(abilities=["swing"]))
    reload(fight, RULES + "[abilities.hum]")
    assert [fight.press("hum", who) for who in (HERO, GOBLIN)] == ["started", "unknown_ability"]


def test_what_cannot_change_is_refused_by_name_and_nothing_else_changes(bout):
    fight = bout(RULES)
    answer = reload(fight, "tick_rate = 30" + RULES.replace("default = 10", "default = 20"))
    assert answer.reason == "invalid"
    assert "tick_rate" in answer.decision.problems[0]
    assert fight.attribute("power") == 10


def test_a_swing_under_way_may_read_an_attribute_that_is_new(bout):
    fight = bout(RULES)
    fight.press("swing")
    rules = RULES.replace("[attributes]", "[attributes]\nluck = { default = 3 }")
    reload(fight, rules.replace('"amount"', '"amount + caster.luck"'))
    fight.wait(5)
    assert fight.told("damage", "amount") == [13]
