"""What an expression reads in a battle, when, and what a faulty one costs."""

import pytest
from combat.bouts import (
    GOBLIN,
    HERO,
    THIRD,
    damage,
    effect,
    goblin,
    grant,
    heal,
    hero,
)

RULES = """
resources = ["mana"]
[attributes]
power = { default = 10 }
zero = {}
[statuses.focus]
duration_ticks = 5
max_stack = 9
holds = ["mind.focused"]
modifiers = [{ attribute = "power", add = 10 }]
"""
POWER_UP = effect("attribute", name="power", amount=10, to="self")


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("(0.1 + 0.2) * 10", 3),
        ("1 / 3 * 3", 1),
        ("10 + -7 // 2", 6),
        ("-7 % 3", 2),
        ("(caster.power > 5) + (1 < 2 < 2)", 1),
        ("0 or 7", 7),
        ("5 if caster.zero == 0 else 1 / caster.zero", 5),
        ("caster.mana + target.mana + caster.armour", 32),
        ("caster.layers('focus') * 2 + target.layers('focus') + caster.has('mind')", 5),
        ("roll(4, 4) + chance(100) + chance(0)", 5),
    ],
)
def test_an_amount_is_exact_and_rounded_down_once(bout, text, amount):
    fight = bout(RULES, hero("focus", "focus", resources={"mana": 30}, armour=2), goblin())
    fight.apply(damage(text))
    assert fight.told("damage", "amount") == [amount]


def test_a_negative_heal_is_nothing_and_a_negative_resource_rounds_down(bout):
    fight = bout(RULES, hero(resources={"mana": 30}), goblin())
    fight.apply(heal("-5"), effect("resource", name="mana", amount="-2.5", to="self"))
    assert (fight.health(HERO), fight.view(HERO).resources) == (100, {"mana": 27})


def test_the_caster_is_as_the_landing_began_and_the_target_as_it_is_now(bout):
    fight = bout(RULES)
    fight.apply(POWER_UP, damage("caster.power"), damage("target.power", to="self"))
    assert fight.told("damage", "amount") == [10, 20]


def test_a_marker_reads_its_caster_after_the_cost_and_before_that_ticks_expiries(bout):
    swing = """
    [abilities.swing]
    ticks = 5
    cost = { mana = 7 }
    markers = [{ name = "hit", at = 5, effects = [
      { do = "damage", amount = "caster.power + caster.mana + caster.has('swinging')" },
    ] }]
    holds = ["swinging"]
    """
    fight = bout(RULES + swing, hero("focus", resources={"mana": 10}), goblin())
    fight.press("swing")
    fight.wait(5)
    assert fight.told("damage", "amount") == [24]


def test_a_payout_reads_its_caster_as_at_the_latest_grant(bout):
    burn = """
    [statuses.burn]
    duration_ticks = 99
    period = 1
    on_payout = [{ do = "damage", amount = "caster.power + target.layers('burn')" }]
    """
    fight = bout(RULES + burn)
    fight.apply(grant("burn"))
    fight.apply(POWER_UP)
    fight.wait(1)
    fight.apply(grant("burn"))
    fight.wait(1)
    assert fight.told("damage", "amount") == [11, 21]


def test_an_effects_if_is_judged_for_each_target(bout):
    fight = bout(RULES, hero(), goblin(health=20), goblin())
    fight.apply(damage(5, to="all_enemies", if_="target.health < 50"))
    assert fight.healths() == [100, 15, 100]
    assert fight.told("effect", "who", "reason") == [(THIRD, "condition_unmet")]


def test_a_number_too_large_costs_that_one_effect_and_a_large_one_is_clamped(bout):
    fight = bout(RULES)
    huge = " * ".join(["(caster.power * 100000000)"] * 5)
    fight.apply(damage(huge), damage(1, if_="1 / caster.zero"), damage("caster.power * 2000000000"))
    assert fight.log.reasons("effect") == ["failed", "failed"]
    assert fight.told("damage", "amount") == [2_147_483_647]


@pytest.mark.parametrize("key", ['cost = { mana = "%s" }', 'cooldown = "%s"', 'pace = "%s"'])
def test_dividing_by_zero_in_an_abilitys_key_refuses_the_press(bout, key):
    fight = bout(RULES + "[abilities.nova]\nticks = 5\n" + key % "1 / caster.zero")
    assert fight.options(HERO)["nova"].reason == "failed"
    assert fight.press("nova") == "failed"


def test_a_negative_cost_is_free_and_a_hold_lasts_at_least_a_tick(bout):
    rules = RULES + '[abilities.nova]\ncost = { mana = "-5" }\ncooldown = "-5"'
    fight = bout(rules, hero(resources={"mana": 5}, max_resources={"mana": 50}), goblin())
    assert [fight.press("nova"), fight.press("nova")] == ["started", "started"]
    assert fight.view(HERO).resources == {"mana": 5}
    fight.apply(effect("hold", tag="dazed", ticks="caster.zero"))
    fight.wait(2)
    assert fight.told("tag", "reason", "tick") == [("gained", 0), ("lost", 1)]


def test_elsewhere_dividing_by_zero_counts_as_nothing_and_is_on_record(bout):
    rules = """
    [attributes]
    mass = { default = 2 }
    speed = { formula = "10 / mass" }
    """
    fight = bout(rules)
    fight.apply(effect("attribute", name="mass", amount=-2, to="self"))
    assert fight.attribute("speed") == 0
    assert fight.log.find("expression", "failed", who=HERO)


def test_each_target_has_its_own_roll_and_both_ends_come_up(bout):
    fight = bout("", hero(), *[goblin()] * 30)
    fight.apply(damage("roll(1, 3)", to="all_enemies"))
    assert set(fight.told("damage", "amount")) == {1, 2, 3}


def test_a_shields_magnitude_is_worked_out_at_each_grant(bout):
    ward = """
    [statuses.ward]
    duration_ticks = 9
    magnitude = "caster.power * 2"
    unit = "flat"
    modifies = "absorb"
    """
    fight = bout(RULES + ward)
    fight.give("ward")
    fight.apply(POWER_UP)
    assert fight.view(HERO).statuses[0].value == 20
    fight.give("ward")
    fight.apply(damage(50), by=GOBLIN)
    assert fight.health(HERO) == 90


def test_haste_rounds_every_tick_of_the_timeline_up_but_spares_cooldown_and_delay(bout):
    rules = """
    [abilities.swing]
    priority = 1
    ticks = 10
    pace = 300
    cooldown = 9
    window = [4, 7]
    markers = [{ name = "hit", at = 1, delay = 6, effects = [{ do = "damage", amount = 1 }] }]
    """
    fight, phases = bout(rules), []
    fight.press("swing")
    for _ in range(8):
        fight.wait(1)
        phases.append(fight.view(HERO).phase)
    assert phases[1:3] == ["in_window", "post_window"]
    assert (fight.told("ended", "tick"), fight.told("damage", "tick")) == ([4], [7])
    assert fight.press("swing") == "on_cooldown"


def test_a_pace_is_at_least_one(bout):
    fight = bout('[abilities.swing]\nticks = 2\npace = "caster.health - 500"')
    fight.press("swing")
    fight.wait(200)
    assert fight.told("ended", "tick") == [200]


def test_markers_that_haste_puts_on_one_tick_land_in_the_order_of_their_times(bout):
    rules = """
    [abilities.flurry]
    ticks = 4
    pace = 1000
    markers = [
      { name = "late", at = 4, effects = [{ do = "damage", amount = 2 }] },
      { name = "soon", at = 2, effects = [{ do = "damage", amount = 1 }] },
    ]
    """
    fight = bout(rules)
    fight.press("flurry")
    fight.wait(1)
    assert fight.told("damage", "amount") == [1, 2]


def test_a_term_is_exact_and_worked_out_once_and_only_if_needed(bout):
    rules = """
    [damage]
    dealt = "half * 2 + die - die if amount else unused"
    half = "amount / 2"
    die = "roll(1, 1000000)"
    unused = "1 / amount"
    """
    fight = bout(rules)
    fight.apply(damage(7))
    terms = fight.log.one("damage")["terms"]
    assert (terms["dealt"], terms["half"], sorted(terms)) == (7, "7/2", ["dealt", "die", "half"])


def test_a_table_judges_round_attacks_and_poison_and_never_heals(bout):
    rules = """
    [damage]
    dealt = "amount * 2 if periodic else amount - 5"
    [statuses.poison]
    duration_settlements = 1
    max_stack = 2
    on_payout = [{ do = "damage", amount = 3 }]
    """
    fight = bout(rules, hero(round_attack=2), goblin("poison", "poison"))
    fight.settle()
    assert fight.told("damage", "amount") == [12, 0]


def test_a_miss_spares_its_target_the_rest_of_that_landing_alone(bout):
    fight = bout(RULES + "[damage]\nmiss = \"typed('wild')\"\ndealt = 'amount'")
    fight.apply(damage(1), damage(2, types=["wild.swing"]), damage(4), grant("focus"), POWER_UP)
    fight.apply(damage(8))
    assert (fight.health(GOBLIN), fight.statuses(GOBLIN)) == (91, [])
    assert fight.attribute("power") == 20
    assert fight.log.one("damage", "missed")["terms"] == {"miss": 1}


def test_a_term_that_divides_by_zero_costs_that_one_hit(bout):
    fight = bout('[damage]\ndealt = "10 / amount"')
    fight.apply(damage(0), damage(5))
    assert fight.log.reasons("effect") == ["failed"]
    assert fight.told("damage", "amount") == [2]
