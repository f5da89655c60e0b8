"""The HTTP side: origins, paths, health and metrics."""

import pytest
import trio
from actors.hosting.server.harness import PATIENCE, calling, get, metric, playing, serving
from websockets import ClientProtocol, Headers, InvalidStatus, Request
from websockets.uri import parse_uri

from tiltyard.actors.hosting.server.web import origin_allowed


@pytest.mark.parametrize(
    ("origin", "host", "allowed"),
    [
        ("http://127.0.0.1:8765", "127.0.0.1:8765", True),
        ("http://localhost:8765", "localhost:8765", True),
        ("http://[::1]:8765", "[::1]:8765", True),
        ("https://game.example", "combat.example", True),
        ("http://localhost:3000", "localhost:8765", False),
        ("https://game.example.evil.example", "combat.example", False),
        ("http://rebound.example:8765", "rebound.example:8765", False),
        ("http://[", "[", False),
        ("null", "127.0.0.1:8765", False),
    ],
)
def test_a_page_must_be_the_servers_own_or_be_named(origin, host, allowed):
    request = Request("/", Headers({"Origin": origin, "Host": host}))
    assert origin_allowed(request, ["https://game.example"]) is allowed


@pytest.mark.parametrize("path", ["/battles/b/play", "/battles/b/host", "/own"])
async def test_every_websocket_checks_the_origin(tmp_path, path):
    async with serving(tmp_path, origins=["https://game.example"]) as server:
        server.add_channel("/own", lambda socket: socket.wait_closed())
        async with calling(server.port, path, origin="https://game.example"):
            pass
        with pytest.raises(InvalidStatus, match="403"):
            async with calling(server.port, path, origin="https://other.example"):
                pass


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/battles/../host", 400),
        ("/battles/..%2Fb/host", 400),
        ("/battles/a\\b/play", 400),
        ("/battles//host", 400),
        (f"/battles/{'b' * 65}/host", 400),
        ("/battles/a/b/host", 404),
        ("/battles/b/play?token=1.x", 404),
        ("/b.jsonl", 404),
        ("/", 404),
        ("/battles/b/play", 426),
    ],
)
async def test_a_path_is_checked_before_anything_uses_it(server, path, status):
    assert (await get(server.port, path))[0] == status


async def test_metrics_count_battles_connections_answers_and_errors(server, tokens):
    async with playing(server.port, tokens[1]) as player:
        await player.ask("press", ability="poke")
        await player.ask("settle")
        assert await metric(server.port, "tiltyard_connections") == 1
    assert await metric(server.port, "tiltyard_battles") == 1
    assert await metric(server.port, "tiltyard_battles_opened_total") == 1
    assert await metric(server.port, "tiltyard_answer_seconds_count") == 1
    assert await metric(server.port, "tiltyard_errors_total", code="forbidden") == 1


async def test_health_fails_during_a_drain_that_a_mute_client_cannot_prolong(mock_clock, tmp_path):
    stop, stopped = trio.Event(), trio.Event()

    async def run(task_status):
        async with serving(tmp_path) as server:
            task_status.started(server.port)
            await stop.wait()
        stopped.set()

    async with trio.open_nursery() as nursery:
        port = await nursery.start(run)
        async with await trio.open_tcp_stream("127.0.0.1", port) as mute:
            request = ClientProtocol(parse_uri("ws://127.0.0.1/battles/b/play")).connect()
            await mute.send_all(request.serialize())
            assert (await mute.receive_some()).startswith(b"HTTP/1.1 101")
            assert await get(port, "/health") == (200, "ok\n")
            stop.set()
            assert b"shutting_down" in await mute.receive_some()
            assert await get(port, "/health") == (503, "draining\n")
            mock_clock.jump(PATIENCE)
            await stopped.wait()
