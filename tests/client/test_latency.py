"""Playing at a round trip of 200 ms, where each way takes 100 ms give or take up to 30."""

import math
from itertools import pairwise
from random import Random

import pytest
import trio
from client.duel import HEALTH, duel

from tiltyard.client import ClientError
from tiltyard.messages import Press

EARLY_TICKS = 4


def slow(network, seed=0):
    network.round_trip, network.jitter, network.seed = 0.2, 0.03, seed


async def by_the_clock(player, ability, blow):
    await player.reach(blow.at - EARLY_TICKS)
    assert blow.at - EARLY_TICKS == math.floor(player.tick), "the wind-up was shown too late"
    await player.press(ability)


async def with_no_stamp(player, ability, blow):
    await player.reach(blow.at - EARLY_TICKS)
    await player.send("press", ability=ability)


async def with_no_clock(player, ability, blow):
    """As a client that plays a wind-up from its start once it hears of it."""
    await trio.sleep((30 - EARLY_TICKS) / 60)
    await player.send("press", ability=ability)


async def blows_avoided(network, play, react, ability, blows, seed=0):
    slow(network, seed)
    dice = Random(seed)
    async with duel(network, play) as (player, battle):
        for _ in range(blows):
            await trio.sleep(dice.uniform(0.4, 0.6))
            await battle.send(Press(who=2, ability="smash"))
            await player.until(lambda: player.state.combatants[2].running)
            [blow] = player.state.combatants[2].running[0].timeline.markers
            await react(player, ability, blow)
        await trio.sleep(1)
        return blows - (HEALTH - battle.view(1).health)


async def test_a_dodge_four_ticks_before_the_blow_works_99_times_in_100(clock, network, play):
    assert await blows_avoided(network, play, by_the_clock, "dodge", 100) >= 99


@pytest.mark.ordeal
@pytest.mark.parametrize("ability", ["dodge", "parry"])
async def test_it_does_so_over_a_thousand_blows(clock, network, play, ability):
    assert await blows_avoided(network, play, by_the_clock, ability, 1000, seed=1) >= 990


async def test_with_neither_clock_nor_stamp_no_such_dodge_works(clock, network, play):
    assert await blows_avoided(network, play, with_no_clock, "dodge", 10) == 0


@pytest.mark.parametrize(("react", "avoided"), [(by_the_clock, [20]), (with_no_stamp, range(10))])
async def test_a_parry_that_only_just_lasts_needs_the_stamp(clock, network, play, react, avoided):
    assert await blows_avoided(network, play, react, "parry", 20) in avoided


async def combo(player, press):
    """The ticks from its first start to its end, if each press comes as the last window closes."""
    await player.reach(player.tick + 40)
    starts = []
    for _ in range(3):
        await press().verdict()
        starts.append(player.state.me.running[-1])
        if window := starts[-1].timeline.window:
            await player.reach(window[1])
    assert [each.ability for each in starts] == ["slash", "backslash", "cleave"]
    return starts[-1].timeline.ends - starts[0].timeline.started


@pytest.mark.parametrize("delayed", [False, True])
async def test_a_combo_takes_as_many_ticks_as_with_no_delay(clock, network, play, delayed):
    if delayed:
        slow(network)
    async with duel(network, play) as (player, _):
        lengths = {await combo(player, lambda: player.press("slash")) for _ in range(8)}
    assert lengths == {24 + 20 + 36}


async def test_with_no_stamps_a_combo_misses_its_cancels_and_takes_longer(clock, network, play):
    slow(network)
    async with duel(network, play) as (player, _):
        bare = lambda: player.send("press", ability="slash")  # noqa: E731
        assert min([await combo(player, bare) for _ in range(3)]) > 24 + 20 + 36


async def test_the_clock_is_ahead_by_the_way_there_and_never_runs_backwards(clock, network, play):
    slow(network)
    async with duel(network, play) as (player, _):
        await trio.sleep(2)
        readings = []
        for _ in range(200):
            await trio.sleep(0.05)
            readings.append(player.tick)
        sent = await player.send("press", ability="poke")
        assert 0.14 <= player.round_trip_seconds <= 0.26
    steps = [later - earlier for earlier, later in pairwise(readings)]
    assert 2.69 < min(steps) <= max(steps) < 3.31
    assert 0 <= readings[-1] - sent.record["tick"] < 6


async def test_one_slow_reply_does_not_throw_the_clock(clock, network, play):
    slow(network)
    async with duel(network, play) as (player, _):
        await trio.sleep(12)
        expected = player.tick + 3 * 60
        network.freeze()
        await trio.sleep(0.9)
        network.freeze(False)
        await trio.sleep(2.1)
        assert player.tick == pytest.approx(expected, abs=1.5)


async def test_a_press_can_be_timed_ahead_but_not_past_a_second(clock, network, play):
    slow(network)
    async with duel(network, play) as (player, _):
        at = math.floor(player.tick) + 40
        assert (await player.press("poke", at=at)).record["tick"] == at
        with pytest.raises(ClientError, match="too_early"):
            await player.press("poke", at=at + 600)


async def test_when_the_server_lets_time_go_the_clock_follows(clock, network, play):
    async with duel(network, play) as (player, battle):
        await trio.sleep(3)
        await player.press("slash")
        clock.jump(5)
        await trio.testing.wait_all_tasks_blocked()
        assert battle.tick < 5 * 60
        await trio.sleep(0.1)
        assert 0 <= player.tick - battle.tick < 3
