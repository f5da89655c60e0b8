"""The game's own messages, between each client and a host in the process or over its socket."""

import json

import pytest
import trio
from client.duel import HERO, OGRE, RULES, opened
from client.network import SECRET, URL

from tiltyard.client import ClientError, open_host, open_player
from tiltyard.messages import BadInput


@pytest.fixture
def heard():
    return []


@pytest.fixture
def serving(network, heard):
    return network.serving(on_message=lambda battle, who, data: heard.append(data))


async def test_they_go_both_ways_with_a_host_in_the_process_and_are_never_logged(
    clock, network, play
):
    def echo(battle, who, data):
        server.send_message(battle, [who, data], to=[who])

    mine, others = [], []
    async with network.serving(on_message=echo) as server:
        battle = await server.open("b", [HERO, HERO, OGRE], RULES)
        async with (
            play(URL, server.token(battle, 2), on_message=mine.append) as player,
            open_player(URL, server.token(battle, 1), on_message=others.append),
        ):
            assert server.connected(battle) == {1, 2}
            records = battle.statistics().records
            player.send_message({"暗号": [0.125, None]})
            await player.until(lambda: mine)
            server.send_message(battle, "to all")
            await trio.sleep(1)
        await trio.sleep(1)
        assert (server.connected(battle), battle.statistics().records) == (set(), records)
    assert (mine, others) == ([[2, {"暗号": [0.125, None]}], "to all"], ["to all"])
    assert not any("暗号".encode() in file.read_bytes() for file in network.folder.iterdir())


async def test_they_go_both_ways_with_a_host_on_its_socket_also_after_a_reconnect(
    clock, network, play
):
    def echo(who, data):
        host.send_message("for nobody", to=[])
        host.send_message([who, data])

    told = []
    async with network.serving(), open_host(URL, SECRET, on_message=echo) as host:
        host.send_message("before there is a battle")
        tokens = await host.open([HERO, OGRE], RULES)
        async with play(URL, tokens[1], on_message=told.append) as player:
            for word in ("first", "second"):
                player.send_message(word)
                await trio.sleep(1)
                network.cut()
                await trio.sleep(1)
    assert told == [[1, "first"], [1, "second"]]


@pytest.mark.parametrize("size", [1, 1900])
async def test_a_flood_arrives_in_order_within_the_rates_and_delays_no_press(
    clock, network, play, serving, heard, size
):
    network.round_trip, told = 0.02, []
    async with serving, play(URL, await opened(), on_connection=told.append) as player:
        for n in range(200):
            player.send_message([n, "x" * size])
        for _ in range(4):
            await trio.sleep(1)
            with trio.fail_after(0.06):
                await player.press("poke")
        await trio.sleep(45)
        assert ([n for n, _ in heard], told) == (list(range(200)), ["connected"])


async def test_of_those_that_replace_each_other_only_the_latest_waits(
    clock, network, play, serving, heard
):
    async with serving, play(URL, await opened()) as player:
        network.cut()
        await player.until(lambda: player.connection == "away")
        player.send_message("hello")
        for n in range(1100):
            player.send_message(n, replaces="position")
        await trio.sleep(2)
    assert heard == ["hello", 1099]


async def test_one_that_is_too_large_or_one_too_many_is_refused_at_once(
    clock, network, play, serving
):
    async with serving, play(URL, await opened()) as player:
        with pytest.raises(ClientError, match="bad_frame: a frame may have 2048 bytes"):
            player.send_message("龍" * 700)
        network.cut()
        await player.until(lambda: player.connection == "away")
        for n in range(1024):
            player.send_message(n)
        with pytest.raises(ClientError, match="full"):
            player.send_message("one more")


async def test_one_may_be_nested_as_deep_as_the_server_allows(clock, network, play, serving, heard):
    deepest = json.loads("[" * 16 + "1" + "]" * 16)
    async with serving, play(URL, await opened()) as player:
        player.send_message(deepest)
        with pytest.raises(ClientError, match=r"bad_frame: .*16 deep"):
            player.send_message({"one more": deepest})
        await trio.sleep(1)
        assert player.connection == "connected"
    assert heard == [deepest]


async def test_any_text_arrives_as_it_was_typed(clock, network, play, serving, heard):
    text = "".join(map(chr, range(1, 160))) + '\\v \\u0001 "龍" 🐉 \u2028'
    async with serving, play(URL, await opened()) as player:
        player.send_message({text: text})
        await trio.sleep(1)
    assert heard == [{text: text}]


async def test_what_is_no_json_is_refused_in_python(clock, network):
    async with network.serving() as server, open_player(URL, await opened()) as player:
        for data in (float("nan"), {1, 2}, 2**70):
            with pytest.raises(ClientError, match="data: cannot be written as JSON"):
                player.send_message(data)
            with pytest.raises(BadInput, match="data: cannot be written as JSON"):
                server.send_message(server.arena.get("b"), data)
        assert (await player.press("poke")).accepted
