"""How long a status lasts, how grants merge, and what else it lends its owner."""

from combat.bouts import GOBLIN, HERO, THIRD, damage, effect, goblin, grant, hero

RULES = """
[abilities.stab]
markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = 10 }] }]
[abilities.brace]
markers = [{ name = "up", at = 0, effects = [{ do = "grant", status = "stance", to = "self" }] }]
[abilities.nova]
ticks = 9
markers = [{ name = "hit", at = 9, effects = [{ do = "damage", amount = 10 }] }]
[statuses.wand]
duration_ticks = 5
abilities = ["nova"]
[statuses.stance]
duration_turns = 1
[statuses.bleed]
duration_ticks = 10
period = 4
max_stack = 3
kinds = ["harm.wound"]
on_payout = [{ do = "damage", amount = 1 }]
on_expiry = [{ do = "damage", amount = 10 }]
[statuses.fading]
duration_ticks = 3
max_stack = 3
expires = "layer"
on_expiry = [{ do = "damage", amount = 10 }]
[statuses.long]
duration_ticks = 10
stack_policy = "accumulate"
[statuses.aura]
permanent = true
on_payout = [{ do = "damage", amount = 1 }]
[statuses.mark]
duration_ticks = 10
max_stack = 5
per_caster = true
kinds = ["harm"]
[statuses.taunted]
duration_ticks = 10
taunts = true
"""


def test_a_refresh_never_shortens_the_clock(bout):
    fight = bout(RULES)
    fight.apply(grant("bleed", duration=500))
    fight.wait(2)
    fight.apply(grant("bleed"))
    assert fight.statuses(GOBLIN) == [("bleed", 2, 498)]


def test_ticks_accumulate(bout):
    fight = bout(RULES)
    fight.give("long")
    fight.wait(4)
    fight.give("long")
    fight.wait(20)
    assert fight.told("status_removed", "tick") == [20]


def test_a_status_with_a_period_neither_pays_nor_decays_in_a_settlement(bout):
    fight = bout(RULES, hero("bleed", "aura"), goblin())
    fight.settle(2)
    assert fight.told("damage", "via") == ["aura", "aura"]
    assert fight.statuses(HERO) == [("bleed", 1, 10), ("aura", 1, None)]


def test_an_expiry_counts_each_layer(bout):
    fight = bout(RULES, hero("bleed", "bleed"), goblin())
    fight.wait(20)
    assert fight.told("damage", "tick", "amount") == [(4, 2), (8, 2), (10, 20)]


def test_layers_go_one_by_one_and_only_the_last_is_an_expiry(bout):
    fight = bout(RULES, hero("fading", "fading", "fading"), goblin())
    fight.wait(4)
    assert fight.statuses(HERO) == [("fading", 2, 2)]
    fight.wait(20)
    assert fight.told("damage", "tick", "amount") == [(9, 10)]


def test_a_status_that_its_last_payout_refreshes_does_not_expire(bout):
    rules = """
    [statuses.ember]
    duration_ticks = 5
    period = 5
    on_payout = [{ do = "grant", status = "ember" }]
    """
    fight = bout(rules, hero("ember"), goblin())
    fight.wait(101)
    assert fight.statuses(HERO) == [("ember", 1, 4)]


def test_a_turn_counts_only_if_it_began_with_the_status_on(bout):
    fight = bout(RULES)
    fight.do("plan", ability="brace")
    fight.settle()
    assert fight.statuses(HERO) == [("stance", 1, 1)]
    fight.settle()
    assert fight.statuses(HERO) == []


def test_a_status_that_a_turns_start_grants_was_not_on_as_it_began(bout):
    ready = """
    [statuses.ready]
    permanent = true
    triggers = [{ on = "turn_start", uses = 1, effects = [{ do = "grant", status = "stance" }] }]
    """
    fight = bout(RULES + ready, hero("ready"), goblin())
    fight.settle()
    assert fight.statuses(HERO) == [("stance", 1, 1)]


def test_layers_are_taken_from_each_instance_and_counted_over_all(bout):
    fight = bout(RULES, hero(), goblin(), hero())
    fight.give("mark", "mark", "mark", "bleed", to=GOBLIN, by=HERO)
    fight.give("mark", "mark", to=GOBLIN, by=THIRD)
    fight.apply(effect("remove", kind="harm", layers=1), damage("target.layers('mark')"))
    assert fight.statuses(GOBLIN) == [("mark", 2, 10), ("mark", 1, 10)]
    assert fight.health(GOBLIN) == 97


def test_a_narrow_kind_does_not_take_a_broad_one(bout):
    fight = bout(RULES, hero(), goblin("mark", "bleed"))
    fight.apply(effect("remove", kind="harm.wound"))
    assert fight.statuses(GOBLIN) == [("mark", 1, 10)]


def test_nobody_has_a_lent_button_by_default_and_its_swing_outlives_the_loan(bout):
    fight = bout(RULES)
    assert "nova" not in fight.options(HERO)
    assert fight.press("nova") == "unknown_ability"
    fight.give("wand")
    assert fight.options(HERO)["nova"].accepted
    fight.press("nova")
    fight.wait(9)
    assert fight.health(GOBLIN) == 90


def test_a_taunt_draws_what_is_aimed_at_one_opponent_while_its_caster_lives(bout):
    fight = bout(RULES, hero(), goblin(round_attack=1), hero())
    fight.give("taunted", to=GOBLIN, by=THIRD)
    fight.press("stab", GOBLIN)
    fight.settle()
    fight.apply(damage(1, to="frontmost"), by=GOBLIN)
    fight.apply(damage(1), by=GOBLIN, target=HERO)
    assert fight.told("damage", "who") == [THIRD] * 4
    fight.apply(damage(100, to="all_enemies", if_="target.health < 100"), by=GOBLIN)
    fight.press("stab", GOBLIN)
    assert fight.healths() == [90, 100, 0]


def test_a_taunt_draws_nothing_that_is_aimed_at_an_ally(bout):
    fight = bout(RULES, hero(), goblin(), goblin())
    fight.give("taunted", to=GOBLIN, by=HERO)
    fight.apply(grant("long"), by=GOBLIN, target=THIRD)
    assert fight.told("grant", "who", status="long") == [THIRD]


def test_a_taunt_draws_a_swing_that_is_under_way(bout):
    fight = bout(RULES, hero(), goblin("wand"), hero())
    fight.press("nova", GOBLIN, target=HERO)
    fight.give("taunted", to=GOBLIN, by=THIRD)
    fight.wait(9)
    assert fight.healths() == [100, 100, 90]


def test_gear_sleeps_through_death_and_wakes_before_the_health_is_worked_out(bout):
    rules = """
    [statuses.belt]
    permanent = true
    holds = ["belted"]
    period = 4
    on_payout = [{ do = "damage", amount = 1, to = "frontmost" }]
    modifiers = [{ attribute = "max_health", add = 100 }]
    """
    fight = bout(rules, hero(), goblin("belt"))
    fight.apply(damage(200))
    fight.wait(9)
    fight.settle()
    assert (fight.health(HERO), fight.view(GOBLIN).tags) == (100, set())
    fight.apply(effect("revive", health="target.max_health / 2"), target=GOBLIN)
    assert (fight.health(GOBLIN), fight.view(GOBLIN).tags) == (100, {"belted"})
    fight.wait(4)
    assert fight.told("damage", "tick", who=HERO) == [12]


def test_a_facts_duration_is_in_the_unit_of_its_status(bout):
    fight = bout(RULES)
    fight.do("fact", status="long", duration=300)
    fight.settle()
    assert fight.statuses(HERO) == [("long", 1, 300)]


def test_a_swing_whose_target_has_left_has_none_for_a_taunt_to_draw(bout):
    fight = bout(RULES, hero(), goblin("wand"), hero())
    fight.press("nova", GOBLIN, target=HERO)
    fight.give("taunted", to=GOBLIN, by=THIRD)
    fight.do("leave")
    fight.wait(9)
    assert (fight.health(THIRD), fight.log.reasons("effect")) == (100, ["no_target"])


def test_an_amount_is_rounded_down_only_after_its_layers(bout):
    rules = RULES.replace("amount = 1 }", "amount = '1 / 2' }")
    fight = bout(rules, hero("bleed", "bleed", "bleed"), goblin())
    fight.wait(4)
    assert fight.told("damage", "amount") == [1]


def test_a_shield_that_has_grown_stays_until_its_new_layer_is_spent_too(bout):
    shield = 'magnitude = 10, unit = "flat", modifies = "absorb", stack_policy = "stack"'
    fight = bout(f"statuses.ward = {{ permanent = true, max_stack = 2, {shield} }}")
    fight.give("ward", to=GOBLIN)
    fight.apply(damage(6), grant("ward"), damage(13))
    assert (fight.health(GOBLIN), fight.statuses(GOBLIN)) == (100, [("ward", 2, None)])
    fight.apply(damage(1))
    assert (fight.health(GOBLIN), fight.statuses(GOBLIN)) == (100, [])


def test_a_grant_that_reaches_no_instance_says_nothing_of_one(bout):
    fight = bout("statuses.blessing = { permanent = true, target_side = 'hero' }")
    fight.give("blessing", to=GOBLIN)
    assert fight.told("grant", "reason", "instance", "max_stack") == [("wrong_side", None, None)]
