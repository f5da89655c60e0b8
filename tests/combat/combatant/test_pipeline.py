"""At the target: gate, conditions, shields and resources."""

import pytest
from combat.rulebook import give, has, healths, hit, instant, status, statuses
from kit import GOBLIN, HERO, Fight

from tiltyard.messages import Ability, Apply, Condition, Fix, Press, Rules, Settle, To
from tiltyard.messages.effects import (
    Damage,
    Grant,
    Heal,
    Hold,
    Interrupt,
    Release,
    Remove,
    Resource,
)

RULES = Rules(
    gate=Condition(none=("invulnerable",)),
    abilities={
        "dodge": Ability(priority=1, ticks=10, holds=("invulnerable.roll",)),
        "slam": instant(
            Damage(amount=30), Hold(tag="stunned", ticks=5), Interrupt(), Grant(status="thorns")
        ),
        "desperate": Ability(requires=Condition(health_below=30)),
    },
    statuses={
        "shield": status(magnitude=10, modifies="absorb", max_stack=2, holds=("shielded",)),
        "ward": status(magnitude=4, modifies="absorb", stack_policy="independent"),
        "tough": status(magnitude=-50, unit="percent", modifies="defence"),
        "thorns": status(on_damaged=(Damage(amount=1),)),
    },
)


def test_the_gate_stops_damage_stun_interrupt_and_status_alike_while_its_tag_lasts():
    fight = Fight(RULES)
    fight.send(Press(ability="dodge"))
    fight.advance(9)
    fight.send(Press(who=2, ability="slam"))
    gated = fight.log.find("effect", "gated")
    assert [each["effect"] for each in gated] == ["damage", "hold", "interrupt", "grant"]
    assert gated[0]["blockers"][0]["forbidden"][0]["tag"] == "invulnerable.roll"
    assert (healths(fight), fight.view(1).running) == ([100, 100], ("dodge",))

    fight.advance(1)
    fight.send(Press(who=2, ability="slam"))
    assert healths(fight) == [70, 100]
    assert has(fight, 1, "stunned")


def test_the_gate_lets_an_allys_help_through_but_not_an_allys_damage():
    fight = Fight(RULES, (HERO | {"health": 50, "max_health": 100}, GOBLIN, HERO))
    fight.send(Press(ability="dodge"))
    fired = (Heal(amount=5, to=To.SINGLE), Damage(amount=20), Grant(status="shield"))
    fight.send(Apply(who=3, target=1, effects=fired))
    assert (fight.view(1).health, statuses(fight, 1)) == (55, ["shield"])


def test_a_condition_is_judged_on_each_target_and_costs_only_its_own_effect():
    fight = Fight(RULES, (HERO, GOBLIN, GOBLIN))
    fight.send(Fix(who=2, tag="immune.stun"))
    stun = Hold(tag="stunned", ticks=5, to=To.ALL_ENEMIES, when=Condition(none=("immune",)))
    fight.send(Apply(effects=(stun, Damage(amount=1, to=To.ALL_ENEMIES))))
    assert [has(fight, who, "stunned") for who in (2, 3)] == [False, True]
    assert healths(fight) == [100, 99, 99]
    assert fight.log.one("effect", "condition_unmet")["who"] == 2


def test_a_condition_sees_what_the_effects_before_it_did():
    fight = Fight(RULES)
    execute = Damage(amount=99, when=Condition(health_below=30))
    follow_up = Damage(amount=1, when=Condition(all=("shielded",)))
    fight.send(Apply(effects=(Damage(amount=70), execute, Grant(status="shield"), follow_up)))
    assert [each["amount"] for each in fight.log.find("damage")] == [70, 1]
    fight.send(Apply(effects=(Damage(amount=10), execute)))
    assert fight.view(2).health == 0


@pytest.mark.parametrize(("health", "reason"), [(60, "health_blocked"), (59, "started")])
def test_a_threshold_is_a_percentage_of_maximum_health(health, reason):
    fight = Fight(RULES, (HERO | {"health": health, "max_health": 200}, GOBLIN))
    assert fight.send(Press(ability="desperate")).reason == reason


def test_a_shield_absorbs_until_it_is_spent_and_then_goes_with_its_tag():
    fight = Fight(RULES)
    fight.send(give("shield", 2))
    fight.send(hit(4))
    [shield] = fight.view(2).statuses
    assert (fight.view(2).health, shield.value, shield.absorbed) == (100, 10, 4)
    fight.send(hit(9))
    assert (fight.view(2).health, statuses(fight, 2)) == (97, [])
    assert fight.log.reasons("status_removed") == ["depleted"]
    assert not has(fight, 2, "shielded")


def test_two_hits_in_one_wave_do_not_both_get_the_whole_shield():
    fight = Fight(RULES)
    fight.send(give("shield", 2))
    fight.send_together(hit(8), hit(8), hit(8))
    assert fight.view(2).health == 86
    assert fight.log.reasons("status_removed") == ["depleted"]


def test_shields_are_spent_oldest_first_and_after_the_formula():
    fight = Fight(RULES)
    for name in ("ward", "tough", "shield"):
        fight.send(give(name, 2))
    fight.send(hit(20))
    spent = fight.log.one("damage")["shields"]
    assert [(each["status"], each["value"]) for each in spent] == [("ward", 4), ("shield", 6)]


def test_a_new_layer_adds_to_what_is_left_of_a_shield():
    fight = Fight(RULES)
    for command in (give("shield", 2), hit(6), give("shield", 2), hit(20)):
        fight.send(command)
    assert fight.view(2).health == 94


def test_a_layer_granted_as_the_shield_breaks_is_not_lost():
    fight = Fight(RULES)
    fight.send(give("shield", 2))
    fight.send(Apply(effects=(Damage(amount=10), Grant(status="shield"))))
    fight.send(hit(12))
    assert fight.view(2).health == 98


def test_a_hit_that_is_wholly_absorbed_sets_off_no_reaction():
    fight = Fight(RULES)
    for command in (give("shield", 2), give("thorns", 2), hit(10)):
        fight.send(command)
    assert healths(fight) == [100, 100]
    fight.send(hit(1))
    assert healths(fight) == [99, 99]


def test_a_resource_stays_between_nothing_and_its_maximum():
    fight = Fight(RULES, (HERO | {"max_resources": {"stamina": 120}}, GOBLIN))
    for amount in (50, -500, 7):
        fight.send(Apply(target=1, effects=(Resource(name="stamina", amount=amount),)))
    assert [each["after"] for each in fight.log.find("resource")] == [120, 0, 7]
    fight.send(Apply(effects=(Resource(name="stamina", amount=1),)))
    assert fight.log.one("resource", "no_such_resource")["who"] == 2


def test_a_release_frees_its_own_source_and_no_other():
    fight = Fight(RULES)
    fight.send(Apply(effects=(Hold(tag="slow", source="net"), Hold(tag="slow", source="mud"))))
    fight.send(Apply(effects=(Release(source="net"),)))
    assert [each.source for each in fight.view(2).holds] == ["mud"]


def test_a_dispel_takes_every_instance_of_that_status():
    fight = Fight(RULES)
    for name in ("ward", "tough", "ward"):
        fight.send(give(name, 2))
    fight.send(Apply(effects=(Remove(status="ward"),)))
    assert fight.log.reasons("status_removed") == ["dispelled", "dispelled"]
    assert [each.status for each in fight.send(Settle()).breakdown.payouts] == ["tough"]
