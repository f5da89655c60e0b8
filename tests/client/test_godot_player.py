"""What only the Godot player has: a `join` that can be awaited and repeated, and Godot's JSON."""

import pytest
import trio
from client.duel import HERO, OGRE, RULES, damage_dealt, duel, opened
from client.network import URL
from client.puppets import open_godot_player
from godot import needs_godot

from tiltyard.client import ClientError
from tiltyard.messages import Press

pytestmark = [needs_godot, pytest.mark.ordeal]


async def test_each_join_that_is_awaited_says_whether_it_got_in(clock, network):
    async with network.serving(), open_godot_player(URL, token := await opened()) as player:
        for url, given in ("example", token), (URL, "1.wrong"), (URL, token):
            player.call("join_again", url, given)
            await trio.sleep(2)
        assert player.run("return puppet.joins") == [False, False, True]


async def test_a_join_is_not_ended_by_the_one_that_it_replaces(clock, network):
    async with network.serving(), open_godot_player(URL, token := await opened()) as player:
        player.run(f"puppet.join_again('example', ''); puppet.join_again('{URL}', '{token}')")
        await trio.sleep(2)
        assert player.run("return puppet.joins") == [False, True]
        assert (await player.press("poke")).accepted


async def test_what_is_awaited_in_one_battle_is_answered_and_stays_out_of_the_next(clock, network):
    async with network.serving() as server:
        first, second = [await server.open(name, [HERO, OGRE], RULES) for name in "cd"]
        async with open_godot_player(URL[:-1] + "c", server.token(first, 1)) as player:
            await player.press("stance")
            queued = player.press("poke")
            assert (await queued).queued
            network.cut()
            unanswered = player.press("poke")
            player.call("join_again", URL[:-1] + "d", server.token(second, 1))
            for each in queued, unanswered:
                with pytest.raises(ClientError, match="closed"):
                    await each.verdict()
            await player.press("poke")
            assert damage_dealt(player) == 1


async def test_nothing_more_is_told_once_a_listener_has_left_the_battle(clock, network):
    events = []
    async with duel(network, open_godot_player, on_event=events.append) as (player, battle):
        player.run("player.event_missed.connect(player.close.unbind(1))")
        player.run("player.state_replaced.connect(push_error)")
        network.cut()
        await battle.send(Press(who=1, ability="poke"))
        assert ((await player.ended()).code, len(events)) == ("closed", 1)


@pytest.mark.parametrize("number", ["INF", "[{'x': -INF}]", "PackedFloat32Array([INF])"])
async def test_an_infinity_is_refused_and_does_not_end_the_player(clock, network, number):
    async with duel(network, open_godot_player) as (player, _):
        assert player.run(f"return player.send_message({number})").startswith("bad_frame")
        assert (await player.press("poke")).accepted


@pytest.mark.parametrize("call", ["player.press('poke')", f"player.join('{URL}', '')"])
async def test_a_player_that_is_freed_with_a_call_unanswered_leaks_nothing(clock, network, call):
    """The engine would complain of a leak as it exits, which fails the test."""
    async with network.serving() as server, open_godot_player(URL, await opened()) as player:
        player.run(f"{call}; puppet.free_player()")
        await trio.sleep(1)
        assert not server.connected(server.arena.get("b"))


async def test_a_look_judges_the_buttons_for_its_target(clock, network):
    async with duel(network, open_godot_player) as (player, _):
        player.run("var look = func(): puppet.outcomes.you = await player.look(99)\n\tlook.call()")
        await trio.sleep(1)
        reasons = {it["button"]: it["reason"] for it in player.call("outcome", "you")["buttons"]}
        assert reasons["poke"] == "bad_target"
