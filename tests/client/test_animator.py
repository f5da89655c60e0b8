"""The JavaScript client's animation boundary."""

from contextlib import asynccontextmanager

import trio
from client.duel import HERO, duel
from client.puppets import needs_node, open_javascript_player

from tiltyard.messages import Interrupt, Press

pytestmark = needs_node


@asynccontextmanager
async def animated(network):
    """Also gives how the server has judged each finish."""
    finishes = []

    def note(records):
        judged = (each for each in records if each.event == "animation" and each.who == 1)
        finishes.extend((each.action, each.decision.clip, each.accepted) for each in judged)

    hero = HERO | {"animation": "client"}
    async with duel(network, open_javascript_player, hero) as (player, battle):
        battle.watch(note)
        player.run("""clips = []; stops = [];
            new Animator(player, {play: (it) => clips.push(it), stop: (it) => stops.push(it)})""")
        yield player, battle, finishes


async def test_a_finish_names_the_action_that_its_clip_began_with_and_goes_once(clock, network):
    async with animated(network) as (player, _, finishes):
        first = (await player.press("slash")).record
        await player.reach(first["tick"] + 25)
        second = (await player.press("slash").verdict()).record
        player.run("clips[0].finish()")
        await player.reach(player.state.me.running[-1].timeline.ends)
        player.run("clips[1].finish(); clips[1].finish()")
        await trio.sleep(1)
        assert player.run("clips.map((it) => it.name)") == ["slash", "backslash"]
        assert finishes == [(second["action"], "backslash", True)]


async def test_an_interrupted_clip_is_stopped_and_sends_no_finish(clock, network):
    async with animated(network) as (player, battle, finishes):
        await player.press("slash")
        await battle.send(Interrupt(who=1))
        await player.until(lambda: player.run("stops") == [1])
        player.run("clips[0].finish()")
        await trio.sleep(1)
        assert finishes == []


async def test_anothers_wind_up_is_shown_at_its_true_tick_and_proposes_nothing(clock, network):
    network.round_trip = 0.2
    async with animated(network) as (player, battle, finishes):
        await trio.sleep(2)
        await battle.send(Press(who=2, ability="smash"))
        await player.until(lambda: player.run("clips.length"))
        assert 12 <= player.run("clips[0].progress") * 35 <= 15
        player.run("clips[0].finish()")
        await trio.sleep(1)
        assert finishes == []


async def test_after_an_absence_a_clip_plays_on_or_starts_part_way_or_stops(clock, network):
    async with animated(network) as (player, battle, _):
        await player.press("stance")
        network.cut()
        await battle.send(Press(who=2, ability="smash"))
        await player.until(lambda: player.run("clips.length") == 2)
        assert player.run("clips.map((it) => it.name)") == ["stance", "smash"]
        network.cut()
        await battle.send(Interrupt(who=1))
        await player.until(lambda: player.run("stops") == [1])
