"""The game's own messages, as a bare socket meets them."""

from contextlib import suppress

import pytest
from actors.hosting.server.harness import SECRET, calling, hosting, opened, playing, serving
from websockets import ConnectionClosed

from tiltyard.actors.hosting.server import room


async def test_only_a_host_that_asked_gets_them_and_the_token_says_who_sent_one(server, tokens):
    async with (
        hosting(server.port) as deaf,
        calling(server.port, "/battles/b/host") as host,
        playing(server.port, tokens[2]) as player,
        playing(server.port, tokens[1]) as rival,
    ):
        await host.hello(SECRET, messages=True)
        assert (await player.ask("message", data=0, who=1))["code"] == "forbidden"
        assert (await player.ask("message", data=0, to=[1]))["code"] == "bad_frame"
        await player.send("message", data=None)
        assert await host.read() == {"type": "message", "who": 2, "data": None}
        for other in (deaf, rival):
            await other.ask("time")
            assert "message" not in [each["type"] for each in other.frames]


async def test_they_count_towards_a_players_rate(server, tokens):
    async with playing(server.port, tokens[1]) as player:
        with suppress(ConnectionClosed):
            for _ in range(400):
                await player.send("message", data=0)
        assert (await player.farewell())[0]["code"] == "too_fast"


async def test_a_callback_that_raises_is_a_warning(tmp_path, monkeypatch):
    warned = []
    monkeypatch.setattr(room, "warn", lambda failure, *_: warned.append(failure))
    async with (
        serving(tmp_path, on_message=lambda battle, who, data: data["x"]) as server,
        playing(server.port, (await opened(server.port))[1]) as player,
    ):
        await player.send("message", data={})
        assert (await player.ask("time"))["type"] == "time"
    assert [(each.battle, type(each.error)) for each in warned] == [("b", KeyError)]


async def test_an_async_callback_is_refused_at_the_start(tmp_path):
    async def never_awaited(battle, who, data):
        pass

    with pytest.raises(TypeError, match="on_message"):
        async with serving(tmp_path, on_message=never_awaited):
            pass
