"""Listeners on real tasks. Whatever a callback does, no subscription is left behind."""

from contextlib import asynccontextmanager

import pytest
from kit import GOBLIN, HERO, RULES, Log

from tiltyard.actors import open_battle, replay
from tiltyard.messages import Apply, Cancel, End, Interrupt, Leave, Press, Wait, effects


@asynccontextmanager
async def slashing():
    """A battle in which action 1 runs. Afterwards its log must replay without the listeners."""
    log = Log()
    async with open_battle(RULES, [HERO, HERO, GOBLIN], taps=[log.append]) as battle:
        await battle.send(Press(ability="slash"))
        yield battle, log
        await battle.wait_quiet()
        assert battle.statistics().listeners == 0
        assert not any(battle.view(who).listeners for who in battle.combatants)
    assert replay(log).difference is None


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (Wait(ticks=30), "completed"),
        (Press(ability="dodge"), "preempted"),
        (Cancel(action=1), "cancelled"),
        (Interrupt(), "interrupted"),
        (Apply(who=3, effects=(effects.Damage(amount=100),)), "died"),
        (Leave(), "left"),
        (End(), "battle_over"),
    ],
)
async def test_a_listener_is_told_once_however_the_instance_ends(command, reason):
    told = []
    async with slashing() as (battle, _):
        battle.listen(1, 1, told.append)
        await battle.send(command)
        await battle.advance(100)
    assert [(each.reason, each.cut_short) for each in told] == [(reason, reason != "completed")]


async def test_a_listener_that_cancels_again_ends_nothing_twice():
    async with slashing() as (battle, log):
        battle.listen(1, 1, lambda _: battle.submit(Cancel(action=1)))
        await battle.send(Cancel(action=1))
    assert log.reasons("cancel") == ["accepted", "stale_action"]
    assert log.reasons("ended") == ["cancelled"]


async def test_a_listener_that_presses_starts_its_ability_before_time_moves_on():
    async with slashing() as (battle, log):
        battle.listen(1, 1, lambda _: battle.submit(Press(ability="kick")))
        await battle.advance(100)
    assert log.one("activation", "started", ability="kick")["tick"] == 30


async def test_a_listeners_press_waits_behind_the_queued_one():
    async with slashing() as (battle, log):
        battle.listen(1, 1, lambda _: battle.submit(Press(ability="jab")))
        await battle.advance(10)
        await battle.send(Press(ability="attack"))
        await battle.advance(20)
        assert battle.view(1).running == ("attack",)
    assert log.reasons("activation", ability="jab") == ["priority_blocked"]


async def test_a_listener_may_unsubscribe_itself_and_the_next():
    told = []

    def unsubscribe_both(ending):
        battle.unlisten(ending.listener)
        battle.unlisten(second)

    async with slashing() as (battle, _):
        battle.listen(1, 1, unsubscribe_both)
        second, third = (battle.listen(1, 1, told.append) for _ in range(2))
        await battle.send(Cancel(action=1))
    assert [ending.listener for ending in told] == [third]


async def test_a_listener_that_raises_is_logged_and_costs_the_others_nothing():
    told = []
    async with slashing() as (battle, log):
        battle.listen(1, 1, lambda _: 1 / 0)
        battle.listen(1, 1, told.append)
        await battle.send(Cancel(action=1))
        assert (await battle.send(Press(ability="kick"))).accepted
    assert "ZeroDivisionError" in log.one("subscription", "raised")["error"]
    assert len(told) == 1


async def test_a_listener_cannot_move_time():
    async with slashing() as (battle, log):
        battle.listen(1, 1, lambda _: battle.submit(Wait(ticks=5)))
        await battle.send(Cancel(action=1))
        assert battle.tick == 0
    assert "cannot move time" in log.one("subscription", "raised")["error"]


@pytest.mark.parametrize(
    ("command", "reason"), [(Interrupt(), "interrupted"), (End(), "battle_over")]
)
async def test_subscribing_to_an_instance_that_has_ended_is_answered_with_its_end(command, reason):
    told = []
    async with slashing() as (battle, _):
        await battle.send(command)
        battle.listen(1, 1, told.append)
    assert [ending.reason for ending in told] == [reason]


async def test_an_end_of_long_ago_is_still_an_end_though_its_reason_is_forgotten():
    told = []
    async with slashing() as (battle, _):
        await battle.advance(30)
        for _ in range(20):
            await battle.send_together(Press(ability="hum"), Press(ability="hum"), Interrupt())
        battle.listen(1, 1, told.append)
    assert [ending.reason for ending in told] == [None]


@pytest.mark.parametrize(("who", "reason"), [(2, "unknown_action"), (9, "unknown_combatant")])
async def test_a_refused_subscription_says_why_and_is_forgotten(who, reason):
    async with slashing() as (battle, _):
        assert (await battle.wait(battle.listen(who, 1, print).subscribed)).reason == reason


async def test_a_listener_that_has_unsubscribed_is_not_called():
    told = []
    async with slashing() as (battle, log):
        battle.unlisten(battle.listen(1, 1, told.append))
        await battle.send(Cancel(action=1))
    assert (told, log.reasons("subscription")) == ([], ["subscribed", "unsubscribed"])
