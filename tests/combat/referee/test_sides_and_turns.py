"""Sides, claims, revivals, summons, projectiles, and whose turn it is."""

import pytest
from combat.bouts import (
    FOURTH,
    GOBLIN,
    HERO,
    THIRD,
    apply,
    damage,
    effect,
    fighter,
    goblin,
    grant,
    heal,
    hero,
)

RULES = """
[attributes]
speed = {}
[fighters.wolf]
health = 10
round_attack = 3
[abilities.stab]
cooldown = 10
cost = { mana = 1 }
markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = 10 }] }]
[abilities.bolt]
markers = [{ name = "hit", at = 0, delay = 5, effects = [{ do = "damage", amount = 10 }] }]
[abilities.raise]
markers = [{ name = "up", at = 0, effects = [{ do = "revive", health = 30 }] }]
[abilities.howl]
markers = [{ name = "call", at = 0, effects = [{ do = "spawn", fighter = "wolf" }] }]
[abilities.hobble]
markers = [{ name = "hit", at = 0, effects = [{ do = "attribute", name = "speed", amount = -9 }] }]
[statuses.burn]
duration_turns = 2
triggers = [
  { on = "turn_start", effects = [{ do = "damage", amount = 1 }] },
  { on = "turn_end", effects = [{ do = "damage", amount = 2 }] },
]
"""
COLOURS = 'sides = ["red", "blue", "green"]\n'
MANA = {"resources": {"mana": 5}}
WOLF = effect("spawn", fighter="wolf")


def colours(*sides, **keys):
    return [fighter(side, side, **keys) for side in sides]


def test_any_two_sides_are_opponents_and_the_last_one_wins(bout):
    fight = bout(COLOURS + 'victory = "last_side"', *colours("green", "blue", "red", "green"))
    fight.apply(damage(100), by=FOURTH)
    assert (fight.healths(), fight.outcome) == ([100, 0, 100, 100], None)
    fight.apply(damage(100, to="all_enemies"), by=THIRD)
    assert fight.outcome.winner == "red"


def test_a_claim_wins_even_for_the_dead_and_two_are_a_draw(bout):
    fight = bout('victory = "last_side"')
    fight.apply(effect("end"), damage(100, to="self"))
    assert fight.outcome.winner == "hero"
    fight = bout()
    fight.together(apply(effect("end")), apply(effect("end"), by=GOBLIN))
    assert fight.log.reasons("battle") == ["began", "drawn"]


def test_one_side_that_claims_twice_wins(bout):
    fight = bout("", hero(), goblin(), hero())
    fight.apply(effect("end", to="all_allies"), damage(1))
    assert (fight.outcome.winner, fight.health(GOBLIN)) == ("hero", 99)


def test_a_random_enemy_is_any_living_opponent(bout):
    fight = bout(COLOURS, *colours("red", "blue", "red", "green", "blue"))
    fight.apply(damage(100))
    for _ in range(20):
        fight.apply(damage(1, to="random_enemy"))
    assert set(fight.told("damage", "who", amount=1)) == {4, 5}


def test_taking_ticks_off_a_cooldown_banks_nothing(bout):
    fight = bout(RULES, hero(**MANA), goblin())
    hasten = effect("cooldown", group="stab", amount=99, to="self")
    fight.apply(hasten)
    assert [fight.press("stab"), fight.press("stab")] == ["started", "on_cooldown"]
    fight.apply(hasten)
    assert [fight.press("stab"), fight.press("stab")] == ["started", "on_cooldown"]


def test_the_revived_keep_cooldowns_resources_and_fixed_tags(bout):
    fight = bout(RULES, hero(tags=["knight"], **MANA), goblin(), hero())
    fight.press("stab")
    fight.apply(damage(100), by=GOBLIN)
    fight.press("raise", THIRD, target=HERO)
    assert fight.press("stab") == "on_cooldown"
    assert (fight.view(HERO).resources, fight.view(HERO).tags) == ({"mana": 4}, {"knight"})


def test_a_revival_may_name_only_a_dead_ally(bout):
    fight = bout(RULES, hero(), goblin(), hero())
    fight.apply(damage(100))
    assert [fight.press("raise", target=who) for who in (1, 2, 3)] == ["bad_target"] * 3


@pytest.mark.parametrize(("health", "risen"), [("0", 1), ("999", 100)])
def test_a_revivals_health_is_within_bounds(bout, health, risen):
    fight = bout(RULES)
    fight.apply(damage(100))
    fight.apply(effect("revive", health=health), target=GOBLIN)
    assert fight.health(GOBLIN) == risen


def test_a_mass_revival_raises_the_dead_and_leaves_the_living(bout):
    fight = bout(RULES, hero(), goblin(), hero(), hero())
    fight.apply(damage(100, to="all_allies", if_="target.health == 100"), by=GOBLIN)
    fight.apply(damage(100), target=THIRD)
    fight.apply(effect("revive", health=30, to="all_allies"))
    assert fight.healths() == [100, 0, 30, 100]


def test_what_follows_a_revival_in_its_landing_reaches_the_revived(bout):
    fight = bout(RULES, hero(), goblin(), hero())
    fight.apply(damage(100), target=THIRD)
    fight.apply(effect("revive", health=30), heal(5, to="single"), grant("burn"), target=THIRD)
    assert (fight.health(THIRD), fight.statuses(THIRD)) == (35, [("burn", 1, 2)])


def test_an_untargeted_projectile_stays_aimed_at_whoever_was_in_front_as_it_left(bout):
    fight = bout(RULES, hero(), goblin(), goblin(), hero())
    fight.press("bolt")
    fight.press("bolt", target=GOBLIN)
    fight.apply(damage(100))
    fight.press("bolt")
    fight.do("leave")
    fight.wait(5)
    assert fight.told("damage", "by", "who", via="bolt", reason="dealt") == [(HERO, THIRD)]


def test_each_combatant_may_have_only_so_many_landings_waiting(bout):
    fight = bout("limits = { delayed = 2 }" + RULES)
    for who in (HERO, HERO, HERO, GOBLIN):
        fight.press("bolt", who)
    fight.wait(5)
    fight.press("bolt")
    fight.wait(5)
    assert fight.healths() == [90, 70]


def test_at_the_rosters_limit_the_oldest_dead_summon_leaves(bout):
    fight = bout("limits = { combatants = 4 }" + RULES)
    fight.apply(WOLF, WOLF, WOLF)
    assert fight.combatants == (1, 2, 3, 4)
    for who in (FOURTH, THIRD, GOBLIN):
        fight.apply(damage(100), target=who)
    fight.apply(WOLF)
    assert fight.combatants == (1, 2, 4, 5)


def test_turns_go_by_speed_then_by_side_then_by_number(bout):
    roster = [*colours("green", "blue", "red", "blue"), *colours("green", attributes={"speed": 1})]
    fight = bout(
        COLOURS + 'turn_order = "caster.speed"' + RULES,
        *[each | {"round_attack": 1} for each in roster],
    )
    fight.settle()
    assert fight.told("damage", "by") == [5, 3, 2, 4, 1]


def test_the_order_of_turns_is_read_once(bout):
    fast = {"attributes": {"speed": 5}}
    roster = hero(turn=["hobble"], **fast), goblin(round_attack=1, **fast), goblin(round_attack=1)
    fight = bout('turn_order = "caster.speed"' + RULES, *roster)
    fight.settle(2)
    assert fight.told("damage", "by") == [2, 3, 3, 2]


def test_a_summon_waits_for_the_next_round(bout):
    fight = bout(RULES)
    fight.do("plan", ability="howl")
    fight.settle(2)
    assert fight.told("damage", "by", "round") == [(THIRD, 2)]


def test_the_latest_plan_holds_for_one_settlement(bout):
    fight = bout(RULES, hero(round_attack=1, **MANA), goblin(), goblin())
    fight.do("plan", ability="howl")
    fight.do("plan", ability="stab", target=THIRD)
    fight.settle(2)
    assert fight.healths() == [100, 99, 90]


def test_a_plan_is_judged_in_its_turn_and_a_refusal_loses_the_turn(bout):
    fight = bout(RULES, hero("burn", round_attack=1, **MANA), goblin())
    fight.do("plan", ability="stab")
    fight.press("stab")
    fight.settle()
    assert fight.told("turn", "reason", who=HERO) == ["lost"]
    assert fight.log.reasons("activation") == ["started", "on_cooldown"]
    assert (fight.healths(), fight.statuses(HERO)) == ([97, 90], [("burn", 1, 1)])


def test_a_lost_turn_uses_up_the_plan(bout):
    fight = bout("turn_requires = { none = ['stunned'] }" + RULES, hero(tags=["stunned"]), goblin())
    fight.do("plan", ability="howl")
    fight.settle()
    fight.do("unfix", tag="stunned")
    fight.settle()
    assert fight.combatants == (1, 2)


def test_whoever_dies_as_its_turn_starts_does_not_strike(bout):
    fight = bout(RULES, hero("burn", health=1, round_attack=5), goblin())
    fight.settle()
    assert fight.healths() == [0, 100]


def test_a_plan_dies_with_its_planner(bout):
    fight = bout(RULES, hero(), goblin(), hero())
    fight.do("plan", ability="howl")
    fight.apply(damage(100), by=GOBLIN)
    fight.settle()
    fight.press("raise", THIRD, target=HERO)
    fight.settle()
    assert fight.combatants == (1, 2, 3)


def test_a_queued_press_that_an_earlier_turn_frees_goes_before_its_owners_turn(bout):
    fight = bout(
        """
        [abilities]
        swing = { priority = 1, ticks = 30, window = [0, 20] }
        trip = { markers = [{ name = "m", at = 0, effects = [{ do = "interrupt" }] }] }
        jab = { priority = 1, markers = [
          { name = "m", at = 0, effects = [{ do = "damage", amount = 3 }] },
        ] }
        roar = { priority = 1, ticks = 5 }
        """,
        hero(turn=["trip"]),
        goblin(),
    )
    fight.press("swing", GOBLIN)
    assert fight.press("jab", GOBLIN) == "buffered"
    fight.do("plan", who=GOBLIN, ability="roar")
    fight.settle()
    started = fight.told("activation", "ability", reason="started")
    assert started == ["swing", "trip", "jab", "roar"]
    assert fight.told("turn", "reason") == ["used", "used"]
    assert fight.health(HERO) == 97
