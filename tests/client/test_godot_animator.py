"""The animation boundary on a real AnimationTree, whose clips puppet.gd lists."""

from contextlib import asynccontextmanager

import pytest
import trio
from client.duel import HERO, OGRE, RULES, opened
from client.network import URL
from client.puppets import open_godot_player
from godot import needs_godot

from tiltyard.combat import read_rules
from tiltyard.messages import Interrupt, Press, to_json

pytestmark = [needs_godot, pytest.mark.ordeal]


@pytest.fixture(params=[(True, 0), (True, 0.1), (False, 0)], ids=["cuts", "fades", "no conditions"])
def animated(request, network):
    """Opens a battle. It also gives the events, and how the server has judged each finish."""

    @asynccontextmanager
    async def animated(who=0, rules=RULES, before=None):
        def note(records):
            judged = (each for each in records if each.event == "animation" and each.who == 1)
            finishes.extend((it.action, it.decision.clip, it.accepted, it.tick) for it in judged)

        events, finishes = [], []
        async with network.serving() as server:
            token = await opened([HERO | {"animation": "client"}, OGRE], rules)
            async with open_godot_player(URL, token, on_event=events.append) as player:
                battle = server.arena.get("b")
                battle.watch(note)
                if before:
                    await battle.send(before)
                    await trio.sleep(0.1)
                player.call("animate", who, *request.param)
                await trio.sleep(0 if before else 2)
                yield player, battle, events, finishes

    return animated


def pose(player):
    seen = player.call("pose")
    assert not seen["requests"], "a condition outlived its frame"
    return seen["state"], seen["ticks"]


def on_time(started, clip, ticks=30):
    """A finish that was accepted, as the ability that `started` came to its end."""
    return started["action"], clip, True, pytest.approx(started["tick"] + ticks, abs=2)


def entered(player):
    return player.call("pose")["entered"]


async def test_a_request_causes_one_transition_however_often_it_is_seen(clock, animated):
    async with animated() as (player, _, events, finishes):
        await player.press("slash")
        [request] = (each for each in events if each["event"] == "presentation")
        for _ in range(10):
            player.call("repeat", request)
            await trio.sleep(0.1)
            pose(player)
        assert entered(player) == ["idle", "slash", "idle"]
        assert finishes == [on_time(request, "slash")]
        assert [each["reason"] for each in events if each["event"] == "ended"] == ["completed"]


async def test_a_finish_that_is_late_after_an_interrupt_does_not_end_the_next_attack(
    clock, network, animated
):
    network.round_trip = 0.2
    async with animated() as (player, battle, _, finishes):
        first = (await player.press("slash")).record
        await player.reach(first["tick"] + 31)  # The finish has left, and is on its way.
        await battle.send(Interrupt(who=1))
        second = await battle.send(Press(who=1, ability="slash"))
        await trio.sleep(0.2)
        assert [each[:3] for each in finishes] == [(first["action"], "slash", False)]
        assert (battle.view(1).running, pose(player)[0]) == (("slash",), "slash")
        await trio.sleep(1)
        assert finishes[1:] == [on_time(to_json(second), "slash")]


async def test_a_clip_that_is_interrupted_goes_to_idle_and_sends_no_finish(clock, animated):
    async with animated() as (player, battle, _, finishes):
        await player.press("slash")
        await trio.sleep(0.2)
        await battle.send(Interrupt(who=1))
        await trio.sleep(0.05)
        assert pose(player)[0] == "idle"
        await trio.sleep(1)
        assert finishes == []


@pytest.mark.parametrize("second", ["backslash", "slash"])
async def test_of_two_attacks_back_to_back_only_the_second_finishes(clock, animated, second):
    written = to_json(RULES)
    written["abilities"]["backslash"] |= {"clip": second, "ticks": 30}
    async with animated(rules=read_rules(written)) as (player, _, _, finishes):
        first = (await player.press("slash")).record
        await player.reach(first["tick"] + 25)
        follow_up = (await player.press("slash").verdict()).record
        await player.reach(follow_up["tick"] + 10)
        assert pose(player) == (second, pytest.approx(10, abs=1))
        await trio.sleep(1)
        assert finishes == [on_time(follow_up, second)]


@pytest.mark.parametrize("who", [1, 2])
@pytest.mark.parametrize("pace", [50, 200])
async def test_pace_sets_the_speed_of_ones_own_clip_and_of_anothers(clock, animated, pace, who):
    written = to_json(RULES)
    written["abilities"]["slash"]["pace"] = pace
    async with animated(who, read_rules(written)) as (player, battle, _, finishes):
        started = await battle.send(Press(who=who, ability="slash"))
        await player.reach(started.tick + 12)
        assert pose(player) == ("slash", pytest.approx(12 * pace / 100, abs=1))
        await trio.sleep(2)
        assert finishes == ([on_time(to_json(started), "slash", 3000 / pace)] if who == 1 else [])


async def test_a_wind_up_that_is_heard_of_late_starts_part_of_the_way_in(clock, network, animated):
    network.round_trip = 0.2
    async with animated(who=2) as (player, battle, _, _):
        await battle.send(Press(who=2, ability="smash"))
        await player.until(lambda: pose(player)[0] == "smash")
        assert 12 <= pose(player)[1] <= 16


async def test_a_loop_plays_on_through_an_absence_until_its_ability_ends(clock, network, animated):
    async with animated() as (player, _, _, finishes):
        started = (await player.press("stance")).record
        network.cut()
        await player.reach(started["tick"] + 235)
        assert entered(player) == ["idle", "stance"]
        await player.reach(started["tick"] + 242)
        assert (pose(player)[0], len(finishes)) == ("idle", 1)


async def test_an_animator_that_is_made_during_a_clip_shows_it(clock, animated):
    async with animated(who=2, before=Press(who=2, ability="smash")) as (player, *_):
        await trio.sleep(0.1)
        assert pose(player) == ("smash", pytest.approx(13, abs=2))


async def test_a_reconnect_as_a_clip_ends_does_not_play_it_again(clock, animated):
    async with animated() as (player, _, _, finishes):
        started = (await player.press("slash")).record
        await player.reach(started["tick"] + 30.1)
        assert player.state.me.running
        player.run("player.state_replaced.emit(player.state)")
        await trio.sleep(1)
        assert (entered(player), len(finishes)) == (["idle", "slash", "idle"], 1)


async def test_it_can_be_given_to_another_combatant(clock, animated):
    async with animated() as (player, battle, _, finishes):
        await player.press("stance")
        player.run("animator.who = 2")
        await trio.sleep(0.5)
        assert pose(player)[0] == "idle"
        await battle.send(Press(who=2, ability="smash"))
        await trio.sleep(0.2)
        assert (pose(player)[0], finishes) == ("smash", [])


@pytest.mark.parametrize(("away_seconds", "state"), [(0.2, "slash"), (1, "idle")])
async def test_back_in_the_scene_it_shows_only_what_still_runs(
    clock, animated, away_seconds, state
):
    async with animated() as (player, _, _, finishes):
        player.run("puppet.root.remove_child(animator); puppet.root.remove_child(tree)")
        started = (await player.press("slash")).record
        await trio.sleep(away_seconds)
        player.run("puppet.root.add_child(tree); puppet.root.add_child(animator)")
        await trio.sleep(0.1)
        assert pose(player)[0] == state
        await trio.sleep(1)
        assert finishes == ([on_time(started, "slash")] if state == "slash" else [])


async def test_once_it_is_freed_the_tree_runs_by_itself_again(clock, animated):
    async with animated() as (player, *_):
        await player.press("stance")
        player.run("animator.free()")
        await trio.sleep(0.1)
        assert pose(player)[0] == "idle"
        assert pose(player)[1] < pose(player)[1]


@pytest.mark.parametrize(
    "leave",
    [
        "animator.player = null",
        "puppet.free_player()",
        f"player.join('{URL}', '1.wrong')",
    ],
)
async def test_a_loop_stops_when_there_is_no_battle_to_follow(clock, animated, leave):
    async with animated() as (player, *_):
        await player.press("stance")
        player.run(leave)
        await trio.sleep(0.5)
        assert pose(player)[0] == "idle"


async def test_an_earlier_listener_may_join_another_battle(clock, animated):
    async with animated() as (player, battle, _, _):
        player.run(
            "animator.player = null; "
            f"player.event_received.connect(player.join.bind('{URL}', '1.wrong').unbind(1)); "
            "animator.player = player"
        )
        await battle.send(Press(who=1, ability="slash"))
        assert (await player.ended()).code == "unauthorized"
        assert pose(player)[0] == "idle"


async def test_a_second_animator_of_one_combatant_changes_no_outcome(clock, animated):
    async with animated() as (player, _, events, finishes):
        player.run("puppet.animate(0, true, 0)")
        started = (await player.press("slash")).record
        await trio.sleep(1)
        assert (pose(player)[0], entered(player).count("slash")) == ("idle", 2)
        assert [each for each in finishes if each[2]] == [on_time(started, "slash")]
        assert [each["reason"] for each in events if each["event"] == "ended"] == ["completed"]
