"""The manual's formulas, worked out again beside tiny battles, over their whole range."""

from fractions import Fraction
from math import ceil, floor, prod

import pytest
from combat.bouts import GOBLIN, HERO, Bout, damage, effect, goblin, hero
from hypothesis import example, given
from hypothesis import strategies as st

from tiltyard.combat import default_damage
from tiltyard.messages.evidence import Terms
from tiltyard.messages.scalars import MAX_INT

MODIFIERS = st.lists(
    st.tuples(st.sampled_from(["add", "percent"]), st.integers(-300, 300), st.integers(1, 3))
    | st.tuples(st.just("scale"), st.integers(0, 400), st.integers(1, 3)),
    max_size=4,
)


def wearing(modifiers, bounds="", group=""):
    """Each is an operation, a value and its layers, and is a status of its own."""
    rules = f"attributes.power = {{ default = 7{bounds} }}\n"
    for place, (how, value, _) in enumerate(modifiers):
        modifier = f"{{ attribute = 'power', {how} = '{value}'{group} }}"
        rules += (
            f"statuses.s{place} = {{ permanent = true, max_stack = 3, modifiers = [{modifier}] }}\n"
        )
    fight = Bout(rules)
    for place, (*_, layers) in enumerate(modifiers):
        fight.give(*[f"s{place}"] * layers)
    return fight


@given(MODIFIERS)
@example([("add", MAX_INT, 2), ("scale", 200, 1)])
@example([("add", -MAX_INT, 2), ("scale", 200, 1)])
@example([("add", MAX_INT, 2)])
@example([("add", -MAX_INT, 2)])
@example([("scale", 10**6, 1), ("add", 1000, 1)])
def test_an_attribute_is_its_sum_times_its_percentages_times_its_scales(modifiers):
    def total(kind):
        return sum(value * layers for how, value, layers in modifiers if how == kind)

    scales = (Fraction(value, 100) ** layers for how, value, layers in modifiers if how == "scale")
    exact = (7 + total("add")) * Fraction(100 + total("percent"), 100) * prod(scales)
    assert wearing(modifiers).attribute("power") == max(-MAX_INT, min(MAX_INT, floor(exact)))


@pytest.mark.parametrize(("written", "kept"), [(-5, 0), (10**6 + 5, 10**6)])
def test_a_scale_that_an_expression_gives_is_held_to_its_bounds(written, kept):
    assert wearing([("scale", written, 1)]).told("grant", "values") == [[kept]]


@pytest.mark.parametrize(
    ("modifiers", "power"),
    [
        ([("scale", 50, 1), ("scale", 140, 1)], 3),
        ([("scale", 50, 1), ("scale", 160, 1)], 11),
        ([("scale", 150, 1), ("scale", 50, 1)], 10),
        ([("scale", 60, 1), ("scale", 70, 2)], 3),
        ([("add", 5, 1), ("add", -3, 2)], 1),
        ([("add", 5, 1), ("add", -2, 2), ("percent", 50, 1)], 18),
        ([("set", 9, 1), ("set", 2, 3), ("add", 5, 1)], 2),
    ],
    ids=str,
)
def test_of_a_group_the_one_furthest_from_no_change_counts(modifiers, power):
    assert wearing(modifiers, group=", group = 'g'").attribute("power") == power


@pytest.mark.parametrize("name", ["agility", "max_health", "power"])
def test_only_the_maximum_of_health_cannot_fall_below_one(name):
    fight = Bout("attributes = { agility = {}, power = {} }")
    fight.apply(effect("attribute", name=name, amount=-500, to="self"))
    assert fight.sheet(HERO).attributes[name] == (1 if name == "max_health" else -500)


@pytest.mark.parametrize("sign", [1, -1])
def test_what_effects_add_and_what_a_formula_gives_stop_at_the_largest_number(sign):
    fight = Bout("attributes = { power = {}, might.formula = 'power * 3' }")
    fight.apply(*[effect("attribute", name="power", amount=sign * MAX_INT, to="self")] * 2)
    assert fight.told("base", "added") == [sign * MAX_INT] * 2
    assert fight.told("attribute", "base", name="might") == [sign * MAX_INT]


@given(st.integers(0, 999), st.integers(-50, 50), st.integers(-100, 100), st.integers(-100, 100))
def test_the_default_formula(base, flat, output, defence):
    exact = max(0, base + flat) * Fraction(100 + output, 100) * Fraction(100 + defence, 100)
    for halved in (False, True):
        terms = Terms(base, flat, output, defence, 0, None, halved, ())
        assert default_damage(terms) == floor(exact) // (1 + halved)


@pytest.mark.parametrize("modifies", ["output", "defence"])
@pytest.mark.parametrize("sign", [1, -1])
def test_percentages_stop_at_a_hundred(modifies, sign):
    row = f"magnitude = {sign * 60}, unit = 'percent', modifies = '{modifies}', max_stack = 2"
    fight = Bout(f"statuses.s = {{ permanent = true, {row} }}")
    fight.give("s", "s", to=HERO if modifies == "output" else GOBLIN)
    fight.apply(damage(10))
    assert [each[modifies] for each in fight.told("damage", "terms")] == [sign * 100]


@pytest.mark.parametrize("armour", [-3, 0, 1, 20])
def test_only_armour_above_nothing_rolls_and_every_face_comes_up(armour):
    fight = Bout("", hero(), goblin(armour=armour))
    for _ in range(5 if armour > 0 else 1):
        fight.apply(*[damage(0)] * 32)
    rolled = {(each["die"], each["halved"]) for each in fight.told("damage", "terms")}
    assert rolled == ({(n, n <= armour) for n in range(1, 21)} if armour > 0 else {(None, False)})


@pytest.mark.parametrize("key", ["health_below", "health_at_least"])
@pytest.mark.parametrize(("health", "below"), [(1, True), (299, True), (300, False), (301, False)])
def test_a_threshold_of_health_is_exact(key, health, below):
    fight = Bout(f"abilities.a.requires.{key} = 30", hero(health=health, max_health=1000))
    assert (fight.press("a") == "started") == (below == (key == "health_below"))


@given(st.integers(1, 4), st.integers(1, 7), st.lists(st.integers(0, 6), max_size=10))
def test_charges_come_back_one_cooldown_after_another(charges, cooldown, pauses):
    fight = Bout(f"abilities.a = {{ charges = {charges}, cooldown = {cooldown} }}", hero())
    full = 0
    for pause in pauses:
        fight.wait(pause)
        left = charges - max(0, ceil((full - fight.tick) / cooldown))
        assert fight.options(HERO)["a"].charges == left
        assert fight.press("a") == ("started" if left else "on_cooldown")
        full = max(full, fight.tick) + cooldown if left else full


def test_a_refusal_names_only_the_clock_that_still_runs():
    fight = Bout("abilities.a = { cooldown = 5, cooldown_rounds = 2 }", hero())
    for step in (lambda: None, lambda: None, fight.settle, lambda: fight.wait(5), fight.settle):
        step()
        fight.press("a")
    fight.settle(2)
    fight.press("a")
    refusals = fight.told("activation", "blockers", reason="on_cooldown")
    assert [(each["ready_at"], each["ready_round"]) for [each] in refusals] == [
        (5, 3),
        (5, 3),
        (None, 3),
        (10, None),
    ]


@pytest.mark.parametrize(("after", "told"), [(3, (5, 15)), (19, (5, 15)), (20, None), (21, None)])
def test_a_cooldown_can_be_shortened_until_every_charge_is_back(after, told):
    fight = Bout("abilities.a = { cooldown = 10, charges = 2 }", hero())
    fight.press("a")
    fight.press("a")
    fight.wait(after)
    fight.apply(effect("cooldown", group="a", amount=5, to="self"))
    assert fight.told("cooldown", "ready", "full") == [told or (None, None)]


@pytest.mark.parametrize(
    ("fired", "event", "key", "least"),
    [
        (effect("damage", amount="-5"), "damage", "amount", 0),
        (effect("heal", amount="-5"), "heal", "amount", 0),
        (effect("hold", tag="t", ticks="-5"), "hold", "until", 1),
        (effect("cooldown", group="a", amount="-5"), "cooldown", "amount", 0),
        (effect("resource", name="x", amount="-1e12"), "resource", "amount", -MAX_INT),
        (effect("attribute", name="armour", amount="-1e12"), "base", "amount", -MAX_INT),
        (effect("grant", status="s"), "grant", "value", 1),
        (effect("grant", status="s"), "grant", "values", [-MAX_INT]),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_expression_is_held_to_the_least_that_its_key_allows(fired, event, key, least):
    shield = "magnitude = '-5', unit = 'flat', modifies = 'absorb'"
    modifiers = "modifiers = [{ attribute = 'armour', add = '-1e12' }]"
    rules = f"abilities.a = {{}}\nstatuses.s = {{ permanent = true, {shield}, {modifiers} }}"
    fight = Bout(rules, hero(health=50, max_health=99), goblin())
    fight.apply(fired)
    assert fight.told(event, key) == [least]


def test_an_abilitys_own_keys_are_held_to_their_least():
    keys = "cost.mana = '-5', cooldown = '-5', pace = '-5', ticks = 1"
    marker = "{ name = 'm', at = 0, delay = '-5', effects = [{ do = 'damage', amount = 1 }] }"
    fight = Bout(f"abilities.a = {{ {keys}, markers = [{marker}] }}")
    fight.press("a")
    assert fight.told("activation", "cooldown", "pace", "after") == [(0, 1, None)]
    assert fight.healths() == [100, 99]
