"""Each stated limit."""

import socket
import sys

import pytest
import trio
from actors.hosting.server.harness import (
    DUMMY,
    HERO,
    PARTY,
    calling,
    eventually,
    get,
    hosting,
    metric,
    opened,
    playing,
    serving,
)
from trio.testing import wait_all_tasks_blocked
from websockets import Frame, Opcode

from tiltyard.actors.hosting.limits import Allowance
from tiltyard.actors.hosting.server import ServerLimits
from tiltyard.actors.hosting.server.wire import Wire, open_listeners


async def test_an_allowance_saves_up_two_seconds_and_no_more(mock_clock):
    allowance = Allowance(10)
    mock_clock.jump(100)
    assert [allowance.spend(10) for _ in range(3)] == [0, 0, 1]
    mock_clock.jump(2)
    assert [allowance.spend(10) for _ in range(2)] == [0, 1]


async def test_a_client_that_says_no_hello_is_sent_away(mock_clock, tmp_path):
    limits = {"hello_seconds": 5}
    async with serving(tmp_path, limits) as server, calling(server.port, "/battles/b/play") as mute:
        await wait_all_tasks_blocked()
        mock_clock.jump(5)
        error, closed = await mute.farewell()
    assert (error["code"], closed) == ("no_hello", 1008)


async def test_coming_back_does_not_refill_a_players_rate(mock_clock, tmp_path):
    async with serving(tmp_path) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player:
            replies = [await player.ask("look") for _ in range(101)]
        assert [reply.get("code") for reply in replies[-3:]].count("too_fast") == 1
        async with playing(server.port, tokens[1]) as at_once:
            assert at_once.greeting["code"] == "too_fast"
        async with playing(server.port, tokens[2]) as other:
            assert other.greeting["type"] == "snapshot"
        mock_clock.jump(1)
        async with playing(server.port, tokens[1]) as later:
            assert later.greeting["type"] == "snapshot"


async def test_past_the_limit_on_connections_a_newcomer_is_told_and_health_still_answers(tmp_path):
    async with serving(tmp_path, {"connections": 2}) as server:
        async with hosting(server.port), hosting(server.port):
            async with calling(server.port, "/battles/b/play") as third:
                error, closed = await third.farewell()
            assert (error["code"], closed) == ("full", 1013)
            for _ in range(100):  # more than there are spare sockets
                assert await get(server.port, "/health") == (200, "ok\n")

        async def all_gone():
            return not await metric(server.port, "tiltyard_connections")

        await eventually(all_gone)
        async with hosting(server.port) as host:
            assert host.welcome["type"] == "welcome"


async def test_past_the_limit_on_battles_none_is_opened_until_one_ends(tmp_path):
    async with serving(tmp_path, {"battles": 1}) as server, hosting(server.port, "next") as host:
        await opened(server.port)
        assert (await host.ask("open", combatants=PARTY))["code"] == "full"
        await server.arena.close("b")
        assert (await host.ask("open", combatants=PARTY))["type"] == "tokens"


async def test_a_snapshot_larger_than_the_backlog_does_not_count_as_falling_behind(tmp_path):
    async with serving(tmp_path, {"backlog_bytes": 5000}) as server:
        battle = await server.open("b", [HERO] + [DUMMY | {"name": "斩" * 128}] * 255)
        async with calling(server.port, "/battles/b/play") as player:
            await player.send("hello", protocol=1, token=server.token(battle, 1))
            assert (await player.ask("press", ability="poke"))["accepted"]


async def test_sockets_past_the_limit_wait_to_be_accepted():
    [gate] = await open_listeners("127.0.0.1", 0, ServerLimits(connections=1))
    callers = [socket.create_connection(gate.socket.getsockname()) for _ in range(66)]
    wires = [await gate.accept() for _ in range(65)]

    async def accept():
        wires.append(await gate.accept())

    async with gate, trio.open_nursery() as nursery:
        nursery.start_soon(accept)
        await wait_all_tasks_blocked()
        assert len(wires) == 65
        await wires[0].aclose()
    assert len(wires) == 66
    for caller, wire in zip(callers, wires, strict=True):
        caller.close()
        await wire.aclose()


async def test_it_serves_where_there_is_no_module_resource(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    async with serving(tmp_path) as server:
        assert await get(server.port, "/health?probe=1") == (200, "ok\n")


@pytest.fixture
def ends():
    """A wire with the default limits, and the socket at its other end."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        stream = trio.SocketStream(trio.socket.from_stdlib_socket(ours))
        yield lambda: Wire(stream, ServerLimits(), lambda: None), theirs


async def test_bytes_are_read_no_faster_than_their_rate(autojump_clock, ends):
    wire, peer = ends[0](), ends[1]
    peer.sendall(bytes(5 * 16_384))
    peer.shutdown(socket.SHUT_WR)
    assert len(b"".join([data async for data in wire])) == 5 * 16_384
    assert trio.current_time() == 3


async def test_a_send_that_stalls_breaks_the_connection(autojump_clock, ends):
    with pytest.raises(trio.BrokenResourceError):
        await ends[0]().send_all(bytes(2**23))
    assert trio.current_time() == 20


async def test_nothing_is_left_of_a_connection_that_closed_with_frames_unread(mock_clock, tmp_path):
    def tasks(task):
        return 1 + sum(tasks(each) for held in task.child_nurseries for each in held.child_tasks)

    async with serving(tmp_path, patient=False) as server:
        await wait_all_tasks_blocked()
        before = tasks(trio.lowlevel.current_task())
        frames = Frame(Opcode.TEXT, b"{}").serialize(mask=True) * 100
        async with await trio.open_tcp_stream("127.0.0.1", server.port) as stream:
            await stream.send_all(b"GET /nowhere HTTP/1.1\r\nHost: x\r\n\r\n" + frames)
            assert b"404" in await stream.receive_some()
        for _ in range(3):
            await wait_all_tasks_blocked()
            mock_clock.jump(server.limits.stall_seconds)
        await wait_all_tasks_blocked()
        assert tasks(trio.lowlevel.current_task()) == before
