"""The rules that keep outcomes fair, each in forms that the conformance cases do not have.

The `bout` fixture plays every test again with a save and a restore before each step.
"""

import tomllib

import pytest
from combat.bouts import (
    FOURTH,
    GOBLIN,
    HERO,
    THIRD,
    apply,
    damage,
    effect,
    goblin,
    grant,
    heal,
    hero,
    remove,
)

from tiltyard.combat import read_rules, reload_of


def reload(fight, toml):
    fight.script.append([reload_of(read_rules({"victory": "host"} | tomllib.loads(toml)))])
    assert fight.send(*fight.script[-1]).accepted


def on(event, *effects, keys=""):
    return f'{{ on = "{event}", {keys} effects = [{", ".join(effects)}] }}'


KILL_ALL = '{ do = "damage", amount = 100, to = "all_enemies" }'
CLAIM = '{ do = "end" }'
KILL_SELF = '{ do = "damage", amount = 100, to = "self" }'


# ---- A round stops once it is won


@pytest.mark.parametrize(
    "wins",
    [
        f"triggers = [{on('turn_start', KILL_ALL)}]",
        f"triggers = [{on('turn_start', CLAIM)}]",
        f"on_payout = [{KILL_ALL}]",
    ],
    ids=["at a turn's start", "by a claim", "by a payout"],
)
def test_the_winner_does_not_go_on_to_die(bout, wins):
    rules = f"""
    victory = "last_side"
    [statuses]
    wins = {{ permanent = true, {wins} }}
    doom = {{ permanent = true, triggers = [{on("turn_end", KILL_SELF)}] }}
    """
    fight = bout(rules, hero("wins", "doom"), goblin())
    fight.settle()
    assert fight.told("battle", "reason", "winner")[-1] == ("won", "hero")
    assert fight.told("settlement", "reason") == ["began", "settled"]
    assert fight.told("damage", "who", who=HERO) == []


def test_a_kill_that_thorns_answer_is_still_a_draw(bout):
    thorns = on("death", '{ do = "damage", amount = 100 }')
    rules = (
        f'victory = "last_side"\nstatuses.thorns = {{ permanent = true, triggers = [{thorns}] }}'
    )
    fight = bout(rules, hero(round_attack=100), goblin("thorns"))
    fight.settle()
    assert fight.told("battle", "reason")[-1] == "drawn"


# ---- Refreshes


@pytest.mark.parametrize("event", ["turn_start", "turn_end"])
def test_a_status_that_a_trigger_restarts_does_not_count_that_turn(bout, event):
    again = on(event, '{ do = "grant", status = "guard", to = "self" }')
    rules = f"""
    [statuses]
    guard = {{ duration_turns = 1 }}
    stance = {{ permanent = true, triggers = [{again}] }}
    """
    fight = bout(rules, hero("stance"), goblin())
    fight.settle(4)
    assert fight.told("grant", "reason", status="guard") == ["created"] + ["refreshed"] * 3


WARDS = """
attributes = { skill = {}, speed = { default = 100 } }
[statuses]
ward = { duration_ticks = 50, magnitude = "caster.skill", unit = "flat", modifies = "absorb" }
slow = { duration_ticks = 50, modifiers = [{ attribute = "speed", scale = "100 - caster.skill" }] }
"""


def skilled(*skills):
    return [hero(attributes={"skill": each}) for each in skills] + [goblin()]


@pytest.mark.parametrize("status", ["ward", "slow"])
@pytest.mark.parametrize(
    ("skill", "ticks", "reason", "left"),
    [(5, 99, "outdone", 50), (60, 9, "refreshed", 9), (50, 9, "refreshed", 50)],
    ids=["weaker", "stronger", "equal"],
)
def test_a_second_grant_on_the_same_tick_is_compared(bout, status, skill, ticks, reason, left):
    fight = bout(WARDS, *skilled(50, skill))
    second = apply(grant(status, duration=ticks), by=2, target=HERO)
    fight.together(apply(grant(status), target=HERO), second)
    assert fight.told("grant", "reason") == ["created", reason]
    assert fight.statuses(HERO) == [(status, 1, left)]


def test_a_shield_is_compared_by_what_is_left_of_it(bout):
    fight = bout(WARDS, *skilled(50, 5))
    fight.give("ward")
    fight.apply(damage(46), by=THIRD)
    fight.give("ward", by=2)
    fight.apply(damage(6), by=THIRD)
    assert fight.health(HERO) == 99


def test_a_grant_after_a_reload_is_not_compared_and_brings_the_new_definition(bout):
    fight = bout(WARDS, *skilled(50))
    fight.give("slow")
    reload(fight, WARDS.replace("100 - caster.skill", "90"))
    assert fight.attribute("speed") == 50
    fight.give("slow")
    assert fight.attribute("speed") == 90


def test_a_refresh_by_a_payout_renews_uses(bout):
    once = on("hurt", '{ do = "heal", amount = 1, to = "self" }', keys="uses = 1,")
    rules = f"""
    [statuses]
    mend = {{ duration_ticks = 99, triggers = [{once}, {on("kill", KILL_SELF)}] }}
    aura = {{ permanent = true, period = 10, on_payout = [{{ do = "grant", status = "mend" }}] }}
    """
    fight = bout(rules, hero("mend", "aura"), goblin())
    for _ in range(2):
        fight.apply(damage(5), by=GOBLIN)
        fight.wait(10)
    assert fight.told("heal", "amount") == [1, 1]


# ---- Taunts and aims

AIMS = f"""
[abilities]
claw.markers = [{{ name = "m", at = 0, effects = [{{ do = "damage", amount = 10 }}] }}]
cast.ticks = 9
cast.markers = [{{ name = "m", at = 9, effects = [{{ do = "damage", amount = 10 }}] }}]
[statuses]
goad = {{ duration_ticks = 100, taunts = true }}
[statuses.bomb]
permanent = true
triggers = [{on("hurt", '{ do = "damage", amount = 7, to = "frontmost" }', keys="delay = 9,")}]
"""


def respawn(fight, who):
    fight.apply(damage(100), effect("revive", health=100), target=who)


def test_a_dead_taunters_taunt_gives_way_to_the_one_before(bout):
    fight = bout(AIMS, goblin(), hero(), hero(), hero())
    fight.give("goad", by=THIRD)
    fight.give("goad", by=FOURTH)
    fight.apply(damage(100), target=FOURTH)
    fight.press("claw", target=2)
    assert fight.told("damage", "who", via="claw") == [THIRD]


def test_a_triggers_delayed_landing_is_aimed_as_it_is_set_off(bout):
    fight = bout(AIMS, hero("bomb"), goblin(), goblin())
    fight.apply(damage(1), by=GOBLIN)
    fight.give("goad", by=THIRD)
    fight.wait(9)
    assert fight.told("damage", "who", via="bomb") == [GOBLIN]


@pytest.mark.parametrize("form", ["press", "plan", "trigger"])
def test_an_aim_does_not_follow_its_target_through_a_respawn(bout, form):
    fight = bout(AIMS, hero("bomb"), goblin())
    if form == "trigger":
        fight.apply(damage(1), by=GOBLIN)
    else:
        fight.do(form, ability="cast", target=GOBLIN)
    respawn(fight, GOBLIN)
    fight.settle()
    fight.wait(9)
    assert (fight.told("effect", "reason"), fight.health(GOBLIN)) == (["new_life"], 100)


def test_a_press_that_names_nobody_finds_whoever_is_there(bout):
    fight = bout(AIMS)
    fight.press("cast")
    respawn(fight, GOBLIN)
    fight.wait(9)
    assert fight.health(GOBLIN) == 90


# ---- Passives

GEAR = """
attributes = { wit = { default = 20 }, power = {}, reach = { formula = "power * 2" } }
[statuses]
scholar = { permanent = true, modifiers = [{ attribute = "power", add = "caster.wit / 2" }] }
grit.permanent = true
grit.modifiers = [{ attribute = "power", add = "target.wit + target.health" }]
tea = { duration_ticks = 5, modifiers = [{ attribute = "wit", add = 40 }] }
"""


def test_a_passive_follows_a_timed_status_a_base_and_a_reload(bout):
    fight, seen = bout(GEAR, hero("scholar"), goblin()), []
    for step in (
        lambda: fight.give("tea"),
        lambda: fight.wait(5),
        lambda: fight.apply(effect("attribute", name="wit", amount=2, to="self")),
        lambda: reload(fight, GEAR.replace("default = 20", "default = 40")),
        lambda: reload(fight, GEAR.replace("wit / 2", "wit")),
    ):
        step()
        seen.append(fight.attribute("reach"))
    assert seen == [60, 20, 22, 42, 44]


def test_a_reload_that_removes_an_attribute_forgets_what_was_added_to_it(bout):
    both = "attributes = { wit = { default = 20 }, luck = { default = 3 } }"
    fight = bout(both)
    fight.apply(*(effect("attribute", name=name, amount=5, to="self") for name in ("wit", "luck")))
    assert (fight.attribute("wit"), fight.attribute("luck")) == (25, 8)
    reload(fight, "attributes = { wit = { default = 20 } }")
    assert "luck" not in fight.view(HERO).attributes
    reload(fight, both)
    assert (fight.attribute("wit"), fight.attribute("luck")) == (25, 3)
    fight.apply(effect("attribute", name="luck", amount=1, to="self"))
    assert fight.told("base", "added", name="luck") == [5, 1]


def test_what_another_granted_keeps_that_casters_value(bout):
    fight = bout(GEAR, hero(), goblin(attributes={"wit": 8}))
    fight.give("scholar", by=GOBLIN)
    fight.give("tea")
    fight.give("tea", to=GOBLIN)
    assert fight.attribute("power") == 4


def test_a_passive_keeps_the_health_that_its_grant_read(bout):
    fight = bout(GEAR, hero("grit"), goblin())
    fight.apply(damage(50), by=GOBLIN)
    fight.give("tea")
    assert fight.attribute("power") == 160


def test_a_reload_changes_a_passives_tags_and_triggers_but_not_its_spent_uses(bout):
    twice = on("hurt", '{ do = "heal", amount = 1, to = "self" }', keys="uses = 2,")
    rules = f'statuses.ring = {{ permanent = true, holds = ["worn"], triggers = [{twice}] }}'
    fight = bout(rules, hero("ring"), goblin())
    fight.apply(damage(9), by=GOBLIN)
    reload(fight, rules.replace("worn", "new").replace("amount = 1", "amount = 3"))
    assert [each.tag for each in fight.view(HERO).holds] == ["new"]
    for _ in range(2):
        fight.apply(damage(9), by=GOBLIN)
    assert fight.told("heal", "amount") == [1, 3]


@pytest.mark.parametrize("new", ["", "scholar = { duration_ticks = 1 }"], ids=["gone", "timed"])
def test_a_passive_keeps_its_definition_if_the_new_one_cannot_take_its_place(bout, new):
    fight = bout(GEAR, hero(), goblin())
    fight.give("scholar")
    reload(fight, "\n".join(new if "scholar" in line else line for line in GEAR.splitlines()))
    fight.give("tea")
    fight.wait(2)
    assert fight.attribute("power") == 30


# ---- Plans, holds and bases


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"ability": "cast"}, "unknown_ability"),
        ({"ability": "claw", "target": 9}, "bad_target"),
        ({"ability": "claw", "target": HERO}, "bad_target"),
    ],
)
def test_a_plan_that_could_never_work_leaves_the_earlier_one(bout, keys, reason):
    fight = bout(AIMS, hero(abilities=["claw"]), goblin())
    fight.do("plan", ability="claw")
    assert fight.do("plan", **keys) == reason
    fight.settle()
    assert fight.health(GOBLIN) == 90


def test_a_hold_that_payouts_take_again_lasts_from_the_last(bout):
    stun = '{ do = "hold", tag = "stunned", ticks = 8 }'
    fight = bout(f"statuses.shock = {{ permanent = true, period = 5, on_payout = [{stun}] }}")
    fight.give("shock")
    fight.wait(12)
    fight.apply(remove("shock", to="self"), heal(0))
    fight.wait(20)
    assert fight.told("tag", "reason", "tick") == [("gained", 5), ("lost", 18)]


def test_a_base_stops_at_its_lower_bound_too(bout):
    fight = bout("attributes.stage = { min = -6, max = 6 }")
    fight.apply(*(effect("attribute", name="stage", amount=n, to="self") for n in (-8, 2)))
    assert fight.attribute("stage") == -4


def test_no_hold_expires_in_the_rest_of_a_wait_that_has_ended_the_battle(bout):
    fight = bout(f'victory = "last_side"\n{AIMS}', hero(), goblin(health=10))
    fight.do("hold", tag="slow", source="mud", ticks=15)
    fight.press("cast")
    fight.wait(20)
    assert fight.told("hold", "reason") == ["held"]


def test_a_settlement_that_wins_ends_the_battle_before_a_later_inputs_revival(bout):
    fight = bout('victory = "last_side"', hero(round_attack=100), goblin())
    fight.together({"do": "settle"}, apply(effect("revive", health=5), by=GOBLIN, target=GOBLIN))
    assert (fight.outcome.winner, fight.health(GOBLIN)) == ("hero", 0)


def test_victory_waits_for_a_revival_that_entered_behind_a_refused_end_of_turn(bout):
    fight = bout('victory = "last_side"')
    revival = apply(effect("revive", health=5), by=GOBLIN, target=GOBLIN)
    answers = fight.together(apply(damage(100)), {"do": "end_turn"}, revival)
    assert (answers[1], fight.outcome, fight.health(GOBLIN) > 0) == ("not_your_turn", None, True)
