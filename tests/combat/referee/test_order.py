"""One order within a tick, whoever animates."""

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
    hero,
    press,
)

MOVES = """
[abilities.swing]
priority = 1
ticks = 10
markers = [{ name = "hit", at = 5, effects = [{ do = "damage", amount = 10 }] }]
[abilities.zap]
markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = 10 }] }]
[abilities.bolt]
markers = [{ name = "hit", at = 0, delay = 5, effects = [{ do = "damage", amount = 10 }] }]
[abilities.slash]
priority = 2
ticks = 10
window = [1, 10]
combo = ["slash2"]
holds = ["busy"]
[abilities.slash2]
priority = 2
markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = 7 }] }]
[statuses.poison]
duration_ticks = 5
period = 5
on_payout = [{ do = "damage", amount = 3 }]
[statuses.shield]
duration_ticks = 5
magnitude = 25
unit = "flat"
modifies = "absorb"
"""


def test_two_blows_on_one_tick_both_count_and_the_battle_is_drawn(bout):
    fight = bout('victory = "last_side"' + MOVES, hero(health=10), goblin(health=10))
    fight.press("swing")
    fight.press("swing", GOBLIN)
    fight.wait(5)
    assert fight.told("death", "who") == [GOBLIN, HERO]
    assert fight.log.reasons("battle") == ["began", "drawn"]


def test_landings_go_in_the_order_of_their_presses_and_not_of_spawning(bout):
    fight = bout(MOVES, hero(), goblin(), goblin())
    fight.press("swing", THIRD)
    fight.press("bolt", GOBLIN)
    fight.press("swing")
    fight.wait(5)
    assert fight.told("damage", "by", "tick") == [(THIRD, 5), (GOBLIN, 5), (HERO, 5)]


def test_a_queued_press_keeps_its_own_place_in_that_order(bout):
    fight = bout(MOVES, hero(), goblin())
    fight.press("slash")
    fight.wait(1)
    assert fight.press("swing") == "buffered"
    fight.wait(9)
    fight.press("swing", GOBLIN)
    fight.wait(5)
    assert fight.told("damage", "by", "tick") == [(HERO, 15), (GOBLIN, 15)]


def test_a_landing_chooses_its_target_when_its_turn_comes(bout):
    fight = bout(MOVES, hero(), goblin(health=10), goblin(), hero())
    fight.press("swing")
    fight.press("swing", FOURTH)
    fight.wait(5)
    assert fight.healths() == [100, 0, 90, 100]


def test_a_landing_keeps_its_targets_though_they_die_or_others_join(bout):
    fight = bout("[fighters.wolf]", hero(), goblin(health=10), goblin())
    fight.apply(damage(10), damage(10, to="frontmost"))
    fight.apply(effect("spawn", fighter="wolf"), damage(5, to="all_allies"))
    assert fight.healths() == [95, 0, 100, 100]


def test_an_effect_reaches_all_its_targets_before_anything_that_it_triggered(bout):
    rules = """
    [statuses.thorns]
    permanent = true
    triggers = [{ on = "hurt", effects = [{ do = "damage", amount = 1 }] }]
    """
    fight = bout(rules, hero(), goblin("thorns"), goblin("thorns"))
    fight.apply(damage(5, to="all_enemies"), damage(6, to="all_enemies"))
    assert fight.told("damage", "by", "who") == [(1, 2), (1, 3), (2, 1), (3, 1)] * 2


def test_a_payout_comes_before_a_blow_and_a_shield_expires_between_them(bout):
    fight = bout(MOVES)
    fight.press("swing")
    fight.give("shield", to=GOBLIN)
    fight.give("poison", to=GOBLIN, by=HERO)
    fight.wait(5)
    assert fight.told("damage", "via", "health") == [("poison", 100), ("swing", 90)]


def test_a_marker_that_has_landed_counts_though_poison_kills_its_caster_first(bout):
    fight = bout(MOVES, hero(health=3), goblin())
    fight.press("swing")
    fight.give("poison", by=GOBLIN)
    fight.wait(5)
    assert fight.healths() == [0, 90]


def test_statuses_pay_oldest_first_whoever_owns_them(bout):
    fight = bout(MOVES)
    fight.give("poison", to=GOBLIN)
    fight.give("poison", to=HERO)
    fight.wait(5)
    assert fight.told("damage", "who") == [GOBLIN, HERO]


def test_a_status_that_an_older_payout_removes_pays_nothing(bout):
    cure = """
    [statuses.cure]
    duration_ticks = 9
    period = 5
    on_payout = [{ do = "remove", status = "poison" }]
    """
    fight = bout(MOVES + cure)
    fight.give("cure", "poison")
    fight.wait(5)
    assert fight.health(HERO) == 100


def test_nor_does_one_that_an_older_payout_of_the_same_settlement_removes(bout):
    rules = """
    [statuses]
    cure = { permanent = true, on_payout = [{ do = "remove", status = "rot" }] }
    rot = { permanent = true, on_payout = [{ do = "damage", amount = 5 }] }
    """
    fight = bout(rules)
    fight.give("cure", "rot")
    fight.settle()
    assert (fight.told("payout", "status"), fight.health(HERO)) == (["cure"], 100)


def test_a_timed_hold_has_gone_before_a_blow_of_its_last_tick(bout):
    fight = bout('gate = { none = ["safe"] }' + MOVES)
    fight.press("swing")
    fight.do("hold", who=GOBLIN, tag="safe", source="dodge", ticks=5)
    fight.wait(5)
    assert fight.health(GOBLIN) == 90


def test_a_projectile_in_the_air_holds_up_neither_presses_nor_victory(bout):
    fight = bout('victory = "last_side"' + MOVES, hero(health=10), goblin(health=10))
    fight.press("bolt", GOBLIN)
    assert fight.together(press("bolt"), press("zap")) == ["started", "started"]
    assert (fight.outcome.winner, fight.tick) == ("hero", 0)


def test_queued_presses_are_released_together_so_both_blows_count(bout):
    fight = bout(MOVES, hero(health=10), goblin(health=10))
    fight.together(press("slash"), press("slash", GOBLIN))
    fight.wait(1)
    fight.press("zap", GOBLIN)
    fight.press("zap")
    fight.wait(9)
    assert fight.told("death", "who") == [HERO, GOBLIN]


def test_a_queued_press_goes_before_the_round_and_the_round_before_victory(bout):
    rules = 'round_ticks = 10\nvictory = "last_side"' + MOVES
    fight = bout(rules, hero(), goblin(health=10, round_attack=50))
    fight.press("slash")
    fight.wait(1)
    fight.press("zap")
    fight.wait(9)
    assert fight.health(HERO) == 100
    assert fight.log.one("settlement", "settled")["seq"] < fight.log.one("battle", "won")["seq"]


def test_a_press_freed_in_a_turn_is_released_after_the_round(bout):
    kick = """
    [abilities.kick]
    markers = [{ name = "hit", at = 0, effects = [{ do = "interrupt" }] }]
    """
    fight = bout(MOVES + kick, hero(), goblin(turn=["kick"]), goblin(round_attack=1))
    fight.press("slash")
    fight.wait(1)
    fight.press("zap")
    fight.settle()
    assert fight.log.one("settlement", "settled")["seq"] < fight.log.one("damage", by=HERO)["seq"]


def test_presses_that_enter_together_both_count_and_land_in_input_order(bout):
    fight = bout(MOVES, hero(health=10), goblin(health=10))
    assert fight.together(press("zap", GOBLIN), press("zap")) == ["started", "started"]
    assert fight.told("death", "who") == [HERO, GOBLIN]


def test_a_second_press_keeps_its_place_in_the_input_order(bout):
    fight = bout(MOVES)
    fight.together(press("zap"), press("zap"), press("zap", GOBLIN))
    assert fight.told("damage", "by") == [HERO, HERO, GOBLIN]


def test_an_apply_and_a_press_that_enter_together_land_in_input_order(bout):
    fight = bout(MOVES)
    fight.together(press("zap", GOBLIN), apply(damage(1)), press("zap", GOBLIN))
    assert fight.told("damage", "by") == [GOBLIN, HERO, GOBLIN]


def test_a_press_waits_for_an_apply_of_its_own_that_entered_with_it(bout):
    fight = bout("[abilities.nova]\nrequires = { none = ['gcd'] }")
    gcd = effect("hold", tag="gcd", ticks=9, to="self")
    assert fight.together(apply(gcd), press("nova"))[1] == "tags_blocked"


def test_a_global_cooldown_by_a_started_trigger_stops_presses_that_arrive_together(bout):
    rules = """
    [abilities.nova]
    requires = { none = ["gcd"] }
    [statuses.player]
    permanent = true
    [[statuses.player.triggers]]
    on = "started"
    effects = [{ do = "hold", tag = "gcd", ticks = 9, to = "self" }]
    """
    fight = bout(rules, hero("player"), goblin())
    assert fight.together(press("nova"), press("nova")) == ["started", "tags_blocked"]


def test_a_press_that_waits_for_its_own_landing_is_refused_if_thorns_kill(bout):
    thorns = """
    [statuses.thorns]
    permanent = true
    on_damaged = [{ do = "damage", amount = 100 }]
    """
    fight = bout(MOVES + thorns, hero(), goblin("thorns"))
    assert fight.together(press("zap"), press("zap")) == ["started", "dead"]


def test_a_marker_on_the_last_tick_of_its_ability_leaves_no_hold_behind(bout):
    rules = """
    [abilities.grip]
    ticks = 5
    markers = [{ name = "seize", at = 5, effects = [{ do = "hold", tag = "held" }] }]
    """
    fight = bout(rules)
    fight.press("grip")
    fight.wait(5)
    assert fight.view(GOBLIN).tags == set()


@pytest.mark.parametrize("early", [False, True])
def test_a_clients_marker_lands_on_its_tick_whatever_it_proposes(bout, early):
    fight = bout(MOVES, hero(animation="client"), goblin())
    fight.press("swing")
    if early:
        assert fight.do("marker", action=1, clip="swing", name="hit") == "held_early"
        assert fight.do("finish", action=1, clip="swing") == "held_early"
    fight.wait(6)
    assert fight.do("marker", action=1, clip="swing", name="hit") in ("accepted", "duplicate")
    assert fight.told("damage", "tick") == [5]


@pytest.mark.parametrize("animation", ["server", "client"])
class TestPastItsNominalEnd:
    def fight(self, bout, animation, rules=""):
        fight = bout(rules + MOVES, hero(animation=animation), goblin())
        fight.press("slash")
        fight.wait(10)
        return fight

    def test_an_ability_blocks_no_press_and_ends_as_completed(self, bout, animation):
        fight = self.fight(bout, animation)
        assert fight.press("swing") == "started"
        assert fight.log.reasons("ended") == ["completed"]

    def test_an_ability_leads_to_no_combo(self, bout, animation):
        fight = self.fight(bout, animation)
        fight.press("slash")
        assert fight.told("activation", "ability") == ["slash", "slash"]

    def test_an_ability_cannot_be_interrupted_or_cancelled(self, bout, animation):
        fight = self.fight(bout, animation)
        assert fight.do("interrupt") == "nothing_running"
        assert fight.do("cancel", action=1) == "stale_action"
        fight.press("swing")
        assert fight.view(HERO).action == 2

    def test_an_ability_counts_for_no_limit(self, bout, animation):
        fight = self.fight(bout, animation, "limits = { running = 1 }")
        assert fight.options(HERO)["zap"].reason == "started"
        assert fight.press("zap") == "started"

    def test_an_ability_blocks_no_turn(self, bout, animation):
        fight = self.fight(bout, animation)
        fight.do("plan", ability="swing")
        fight.settle()
        assert fight.told("turn", "reason", who=HERO) == ["used"]

    def test_its_listeners_are_told_completed_at_once(self, bout, animation):
        fight, heard = bout(MOVES, hero(animation=animation), goblin()), []
        fight.press("slash")
        fight.listen(HERO, 1, lambda ending: heard.append((fight.tick, ending.reason)))
        fight.advance(40)
        assert heard == [(10, "completed")]


def test_listeners_are_called_by_spawn_number_and_then_by_action(bout):
    fight, heard = bout("[abilities.hum]\nticks = 5"), []
    for who in (GOBLIN, HERO, HERO):
        fight.press("hum", who)
    for who, action in ((GOBLIN, 1), (HERO, 2), (HERO, 1)):
        fight.listen(who, action, lambda _, seen=(who, action): heard.append(seen))
    fight.advance(5)
    assert heard == [(HERO, 1), (HERO, 2), (GOBLIN, 1)]


@pytest.mark.parametrize("first", ["hum", "bolt"])
def test_a_projectile_that_has_just_left_keeps_no_press_from_being_judged_with_the_rest(
    bout, first
):
    rules = MOVES + "[abilities.hum]"
    fight = bout(rules, hero(health=10), goblin())
    answers = fight.together(press("zap", GOBLIN), press(first), press("zap"))
    assert answers == ["started"] * 3


def test_a_sweep_goes_the_same_after_a_save_though_a_grip_was_gated(bout):
    rules = """
    gate = { none = ["safe"] }
    [abilities.grip]
    ticks = 50
    markers = [{ name = "seize", at = 0, effects = [{ do = "hold", tag = "held" }] }]
    """
    fight = bout(rules + MOVES, hero(), goblin(tags=["safe"]), goblin("poison"), goblin("poison"))
    fight.press("grip")
    fight.apply(damage(100, to="all_enemies"))
    assert fight.healths() == [100, 100, 0, 0]


def test_a_sweep_that_kills_a_guardian_reaches_whom_it_guarded(bout):
    rules = """
    gate = { none = ["safe"] }
    [abilities.guard]
    ticks = 50
    may_target = "ally"
    markers = [{ name = "up", at = 0, effects = [{ do = "hold", tag = "safe" }] }]
    """
    fight = bout(rules, hero(), goblin(health=10), goblin())
    fight.press("guard", GOBLIN, target=THIRD)
    fight.apply(damage(10, to="all_enemies"))
    assert fight.healths() == [100, 0, 90]
