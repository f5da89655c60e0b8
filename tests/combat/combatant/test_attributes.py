"""Bases, modifiers, and the health that follows its maximum."""

import pytest
from combat.bouts import (
    GOBLIN,
    HERO,
    Bout,
    damage,
    effect,
    goblin,
    heal,
    hero,
    remove,
)


def wearing(*modifiers, power="default = 100", clock="permanent = true"):
    """Rules in which the statuses s0, s1... each have one of these modifiers of `power`."""
    return f"[attributes]\npower = {{ {power} }}\n" + "".join(
        f"[statuses.s{n}]\n{clock}\nmax_stack = 9\n"
        f"modifiers = [{{ attribute = 'power', {each} }}]\n"
        for n, each in enumerate(modifiers)
    )


@pytest.mark.parametrize(
    ("modifiers", "grants", "power"),
    [
        (["add = 10", "percent = 50", "scale = 50"], "210", 82),
        (["scale = 150"], "00", 225),
        (["scale = 33", "scale = 300", "add = 1"], "012", 99),
        (["add = -101", "percent = 50"], "01", -2),
        (["set = 5", "set = 7", "add = 1"], "102", 5),
        (["set = 5", "set = 7"], "010", 7),
        (["set = 5"], "00", 5),
        (["add = 20, group = 'g'", "add = -30, group = 'g'"], "01", 70),
        (["scale = 120, group = 'g'", "scale = 70, group = 'g'"], "01", 70),
        (["add = 20, group = 'g'", "add = 30, group = 'g'"], "001", 140),
        (["add = 20, group = 'g'", "percent = 50, group = 'g'"], "01", 180),
        (["add = 20, group = 'g'", "add = 30, group = 'h'", "add = 1"], "012", 151),
        (["add = 'target.power / 2'"], "00", 200),
        (["add = 'caster.power / 2'"], "00", 200),
        (["add = 'target.power / 2'", "add = 100"], "01", 250),
        (["add = 'target.power / 2'", "add = 100"], "010", 400),
    ],
)
def test_modifiers_come_to_one_value(bout, modifiers, grants, power):
    fight = bout(wearing(*modifiers))
    for each in grants:
        fight.give(f"s{each}")
    assert fight.attribute("power") == power


def test_a_base_stops_at_its_bound_and_modifiers_do_not(bout):
    fight = bout(wearing("add = -30", "add = 50", power="default = 90, max = 100"))
    fight.apply(effect("attribute", name="power", amount=30, to="self"))
    fight.give("s1", "s0")
    fight.apply(effect("remove", status="s1", to="self"))
    assert fight.told("attribute", "before", "after") == [(90, 100), (100, 70)]


def test_a_value_that_stays_the_same_leaves_no_record(bout):
    fight = bout(wearing("add = 5", power="default = 100, max = 100"))
    fight.give("s0")
    assert fight.log.find("attribute") == []


def test_a_modifier_reads_its_caster_and_stays_as_it_was_granted(bout):
    fight = bout(wearing("add = '-caster.power / 10'"), hero(attributes={"power": 300}), goblin())
    fight.give("s0", to=GOBLIN, by=HERO)
    fight.apply(effect("attribute", name="power", amount=300, to="self"))
    assert fight.attribute("power", GOBLIN) == 70


def test_a_lost_layer_takes_its_modifier_with_it(bout):
    fight = bout(wearing("add = 5", clock="duration_ticks = 2\nexpires = 'layer'"))
    fight.give("s0", "s0")
    fight.wait(4)
    assert fight.told("attribute", "tick", "after") == [(0, 105), (0, 110), (2, 105), (4, 100)]


def test_an_effect_adds_to_the_base_that_a_formula_gives(bout):
    fight = bout("[attributes]\npower = { formula = 'level * 2 + max_health' }\nlevel = {}")
    fight.apply(effect("attribute", name="power", amount=1, to="self"))
    fight.apply(effect("attribute", name="level", amount=3, to="self"))
    assert fight.attribute("power") == 107


GEAR = """
[statuses.belt]
permanent = true
modifiers = [{ attribute = "max_health", add = 50 }]
[statuses.withered]
duration_ticks = 5
modifiers = [{ attribute = "max_health", percent = -100 }]
[statuses.plate]
permanent = true
modifiers = [{ attribute = "armour", add = 15 }]
"""


def test_swapping_gear_neither_heals_nor_bleeds(bout):
    fight = bout(GEAR, hero(health=33, max_health=100), goblin())
    for _ in range(3):
        fight.give("belt")
        assert fight.health(HERO) == 49
        fight.apply(damage(0, to="self"), heal(0), remove("belt", to="self"))
        assert fight.health(HERO) == 33


def test_a_wound_sets_the_share_anew(bout):
    fight = bout(GEAR, hero("belt", health=33, max_health=100), goblin())
    fight.apply(damage(1, to="self"), remove("belt", to="self"))
    assert fight.health(HERO) == 32


def test_a_shrinking_maximum_never_kills_and_the_share_comes_back(bout):
    fight = bout(GEAR, hero("withered", health=33, max_health=100), goblin())
    assert (fight.health(HERO), fight.view(HERO).max_health) == (1, 1)
    fight.wait(5)
    assert fight.health(HERO) == 33


def test_the_dead_gain_no_health_as_their_maximum_changes(bout):
    fight = bout(GEAR, hero("belt", "withered"), goblin())
    fight.apply(damage(999), by=GOBLIN)
    assert (fight.health(HERO), fight.view(HERO).max_health) == (0, 100)


def test_a_level_may_raise_the_maximum_itself(bout):
    fight = bout(GEAR, hero(health=50, max_health=100), goblin())
    fight.apply(effect("attribute", name="max_health", amount=100, to="self"))
    assert (fight.health(HERO), fight.view(HERO).max_health) == (100, 200)


def test_a_maximum_may_follow_a_formula(bout):
    rules = "[attributes]\nvigour = { default = 10 }\nmax_health = { formula = 'vigour * 20' }"
    fight = bout(rules)
    fight.apply(effect("attribute", name="vigour", amount=5, to="self"))
    assert (fight.health(HERO), fight.view(HERO).max_health) == (300, 300)


def test_the_default_formula_sees_modified_armour(bout):
    fight = bout(GEAR, hero(), goblin("plate", armour=5))
    fight.apply(damage(10))
    assert fight.health(GOBLIN) == 95


@pytest.mark.parametrize(("down", "up"), [(50, 200), (80, 125)])
@pytest.mark.parametrize("layers", [288, 320, 992])
def test_hundreds_of_scales_that_cancel_leave_the_value_as_it_was(down, up, layers):
    fight = Bout(wearing(f"scale = {down}", f"scale = {up}").replace("= 9\n", "= 999\n"))
    for _ in range(layers // 16):
        fight.give(*["s0", "s1"] * 16)
    assert fight.attribute("power") == 100
