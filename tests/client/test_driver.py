"""What is particular to the Python client: its two event loops, its block and its errors."""

import asyncio
import gc

import anyio
import pytest
import trio
from client.duel import HERO, OGRE, RULES, damage_dealt, duel, opened
from client.network import SECRET, URL
from websockets import Frame, Opcode

from tiltyard.actors.hosting.server import open_server
from tiltyard.client import ClientError, open_host, open_player

PATIENT = {"stall_seconds": 120}


async def fight(url):
    async with open_host(url, SECRET, **PATIENT) as host:
        tokens = await host.open([HERO, OGRE], RULES)
        with anyio.CancelScope() as leaving:
            async with open_player(url, tokens[1], **PATIENT) as player:
                await player.press("poke")
                leaving.cancel()
                await anyio.sleep_forever()
        assert player.ending.code == "closed"
        async with open_player(url, tokens[1], **PATIENT) as player:
            await player.press("stance")
            queued = player.press("poke")
            assert (await queued).queued
            await host.send("cancel", who=1, action=player.state.me.running[0].action)
            assert (await queued.verdict()).reason == "started"
            assert (await player.look()).phase == "idle"
            await host.send("end", winner="hero")
            return damage_dealt(player), (await player.ended()).winner


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "run", [trio.run, lambda f, url: asyncio.run(f(url))], ids=["trio", "asyncio"]
)
async def test_the_same_program_runs_on_either_loop_over_real_sockets(tmp_path, run):
    async with open_server(tmp_path, SECRET) as server:
        url = f"ws://127.0.0.1:{server.port}/battles/b"
        assert await trio.to_thread.run_sync(run, fight, url) == (2, "hero")
    gc.collect()  # A socket that was left open warns now.


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("ws://127.0.0.1:1/elsewhere", "HTTP 404"),
        ("127.0.0.1/battles/b", "isn't a valid URI"),
        ("ws://127.0.0.1:99999/battles/b", "Port out of range"),
    ],
)
async def test_a_wrong_address_fails_at_once(clock, network, url, complaint):
    async with network.serving():
        with trio.fail_after(0.1), pytest.raises(ClientError, match=f"rejected: .*{complaint}"):
            async with open_player(url, "token"):
                pass


async def test_a_failure_of_tls_is_tried_again_and_then_named(clock, network):
    network.gateway = 502
    with pytest.raises(ClientError, match=r"unreachable: .*SSL"):
        async with open_player("wss://127.0.0.1:1/battles/b", "token", give_up_seconds=0.1):
            pass
    assert len(network.dials) > 1


async def test_an_error_in_the_block_comes_out_as_itself(clock, network):
    async with network.serving():
        with pytest.raises(KeyError):
            async with open_player(URL, await opened()) as player:
                player.state.combatants[9]


async def test_a_callbacks_error_is_not_taken_for_the_networks(clock, network):
    def fail(_):
        raise FileNotFoundError("the game's own")

    with pytest.raises(FileNotFoundError):
        async with duel(network, open_player, on_event=fail) as (player, _):
            await player.press("poke")


async def test_a_process_that_was_itself_held_up_does_not_blame_the_server(clock, network):
    network.round_trip, told = 0.2, []
    async with duel(network, open_player, on_connection=told.append) as (player, _):
        for _ in range(20):
            await trio.sleep(0.13)
            clock.jump(5)
        await player.press("poke")
        assert told == ["connected"]


async def test_it_comes_back_from_a_connection_that_ended_with_frames_unread(clock, network):
    error = b'{"type":"error","id":null,"code":"too_slow","detail":""}'
    async with duel(network, open_player) as (player, _):
        for _, toward_the_client in network.pipes:
            toward_the_client.put(Frame(Opcode.TEXT, error).serialize(mask=False) * 200)
        await player.until(lambda: player.connection == "away")
        assert (await player.press("poke")).accepted


@pytest.mark.parametrize(
    ("address", "options", "dialed"),
    [
        ("127.0.0.1:1", {}, "127.0.0.1"),
        ("localhost:1", {}, "localhost"),
        ("[::1]:1", {}, "::1"),
        ("game.test", {}, "proxy.test"),
        ("game.test", {"proxy": None}, "game.test"),
        ("127.0.0.1:1", {"proxy": "http://other.test"}, "other.test"),
    ],
)
async def test_the_environments_proxy_is_for_other_machines_unless_told_otherwise(
    clock, network, monkeypatch, address, options, dialed
):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("https_proxy", "http://proxy.test:3128")
    with pytest.raises(ClientError, match="unreachable"):
        async with open_player(f"ws://{address}/battles/b", "", give_up_seconds=0, **options):
            pass
    assert network.dialed_host == dialed


@pytest.mark.parametrize(
    ("proxy", "complaint"),
    [
        ("socks5://ann:hunter2@proxy.test:1080", "needs the package python-socks"),
        ("ann:hunter2@proxy.test:3128", "the proxy must read like"),
        ("http://ann:hunter2@proxy.test:99999", "the proxy must read like"),
        ("http://ann:hunter2/@proxy.test", "the proxy must read like"),
    ],
)
async def test_a_proxy_that_cannot_work_is_named_without_its_password(
    clock, network, proxy, complaint
):
    with pytest.raises(ClientError, match=f"rejected: .*{complaint}") as raised:
        async with open_player(URL, "token", proxy=proxy):
            pass
    assert "hunter2" not in repr(raised.value)
    assert not network.dials
