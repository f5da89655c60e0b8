"""A server on demand, under its default limits: waking at a hello, and sleeping when alone."""

from functools import partial

import pytest
import trio
from actors.hosting.server.harness import PARTY, calling, hosting, metric, opened, playing, serving
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors.hosting import Arena, checkpoints
from tiltyard.actors.hosting.server import ServerLimits
from tiltyard.messages import Look, Press

IDLE_SECONDS = ServerLimits().idle_seconds
ROUNDS = {"round_ticks": 600, "victory": "host", "abilities": {"poke": {}}}
PAIR = [{"name": "hero", "side": "hero", "abilities": ["poke"]}, {"name": "rat", "side": "enemy"}]

on_demand = partial(serving, on_demand=True, patient=False)


async def let_pass(clock, seconds):
    for _ in range(seconds):
        clock.jump(1)
        await wait_all_tasks_blocked()


async def alone(server):
    while await metric(server.port, "tiltyard_connections"):
        await trio.lowlevel.checkpoint()


async def gone(server, id):
    while server.arena.get(id):
        await metric(server.port, "tiltyard_battles")


async def test_after_a_restart_no_fight_runs_until_a_good_hello(mock_clock, tmp_path):
    async with on_demand(tmp_path) as server:
        tokens = await opened(server.port, "b", PAIR, rules=ROUNDS)
    before = (tmp_path / "b.jsonl").read_bytes()
    async with on_demand(tmp_path) as server:
        async with playing(server.port, tokens[1][:-1]) as stranger:
            assert stranger.greeting["code"] == "unauthorized"
        await alone(server)
        await let_pass(mock_clock, 30)
        assert server.arena.statistics().resumed == 0
        assert (tmp_path / "b.jsonl").read_bytes() == before
        async with playing(server.port, tokens[1]) as player:
            assert (player.greeting["tick"], player.greeting["round"]) == (0, 1)


async def test_an_abandoned_battle_sleeps_gives_up_its_slot_and_wakes(mock_clock, tmp_path):
    async with on_demand(tmp_path, {"battles": 1}) as server:
        tokens = await opened(server.port, "b", PAIR, rules=ROUNDS)
        await alone(server)
        await let_pass(mock_clock, IDLE_SECONDS)
        assert server.arena.get("b")
        await let_pass(mock_clock, IDLE_SECONDS // 5)
        await gone(server, "b")
        asleep = (tmp_path / "b.jsonl").read_bytes()
        await opened(server.port, "other")
        async with playing(server.port, tokens[1]) as player:
            assert (player.greeting["code"], (await player.farewell())[1]) == ("full", 1013)
        await alone(server)
        await let_pass(mock_clock, 2 * IDLE_SECONDS)
        await gone(server, "other")
        assert (tmp_path / "b.jsonl").read_bytes() == asleep
        async with playing(server.port, tokens[1]) as player:
            assert player.greeting["round"] > 1
            assert (await player.ask("press", ability="poke"))["accepted"]


async def test_a_silent_client_or_a_program_that_holds_a_battle_keeps_it_awake(
    mock_clock, tmp_path
):
    async with on_demand(tmp_path) as server:
        await opened(server.port, "earlier")
    async with on_demand(tmp_path) as server:
        held = await server.open("held", PARTY), await server.wake("earlier")
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player:
            for _ in range(IDLE_SECONDS // 5):
                await let_pass(mock_clock, 10)
                await (await player.websocket.ping()).wait()
            assert (await player.ask("press", ability="poke"))["accepted"]
        for battle in held:
            assert (await battle.send(Press(ability="poke"))).accepted
        assert server.arena.statistics().resumed == 1


async def test_otherwise_a_program_finds_every_battle_running(mock_clock, tmp_path):
    async with serving(tmp_path) as server:
        await opened(server.port)
    async with serving(tmp_path) as server:
        await alone(server)
        await let_pass(mock_clock, 2 * IDLE_SECONDS)
        assert (await server.arena.get("b").send(Press(ability="poke"))).accepted


def counting(monkeypatch, method):
    calls, real = [], getattr(Arena, method)
    monkeypatch.setattr(Arena, method, lambda *given: calls.append(given) or real(*given))
    return calls


async def test_a_finished_battles_token_keeps_to_the_rate_and_its_log_is_read_once(
    mock_clock, tmp_path, monkeypatch
):
    async def greeting(who):
        async with playing(server.port, tokens[who]) as player:
            return player.greeting.get("code", player.greeting["type"])

    async with on_demand(tmp_path) as server:
        tokens = await opened(server.port)
        await server.arena.close("b")
        reads = counting(monkeypatch, "read_log")
        assert [await greeting(1) for _ in range(8)] == ["over"] * 6 + ["too_fast"] * 2
        assert await greeting(2) == "over"
        mock_clock.jump(1)
        assert await greeting(1) == "over"
    assert len(reads) == 1


async def test_a_damaged_log_is_tried_once_a_minute_until_it_is_mended(
    mock_clock, tmp_path, monkeypatch
):
    async with on_demand(tmp_path) as server:
        await opened(server.port)
    sound = (log := tmp_path / "b.jsonl").read_bytes()
    log.write_bytes(sound.replace(b'"who":2', b'"who":9'))
    wakes = counting(monkeypatch, "wake")
    async with on_demand(tmp_path) as server:
        for _ in range(3):
            async with hosting(server.port) as host:
                assert host.welcome["code"] == "battle_failed"
        assert (len(wakes), await metric(server.port, "tiltyard_unresumed_logs")) == (1, 1)
        log.write_bytes(sound)
        mock_clock.jump(60)
        async with hosting(server.port) as host:
            assert host.welcome["running"]
        assert await metric(server.port, "tiltyard_unresumed_logs") == 0


@pytest.mark.parametrize("sleeps", [1, 2])
async def test_a_player_who_wakes_a_battle_is_caught_up_without_reading_from_the_header(
    tmp_path, monkeypatch, sleeps
):
    monkeypatch.setattr(checkpoints, "EVERY_BYTES", 2**14)
    monkeypatch.setattr(checkpoints, "WORTHWHILE_BYTES", 1)
    monkeypatch.delattr("tiltyard.actors.hosting.server.history.read_header")
    async with serving(tmp_path, {"history_bytes": 2**15}, on_demand=True) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
            for _ in range(150):
                await host.ask("press", who=2, ability="poke")
            await player.ask("look")
        for _ in range(sleeps):
            await (await server.arena.wake("b")).send(Look())
            await server.arena.sleep("b")
        async with playing(server.port, tokens[1], since=player.events[-21]["seq"]) as back:
            assert (back.events, back.greeting["gap"]) == (player.events[-20:], False)
        async with playing(server.port, tokens[2], since=1) as late:
            assert late.greeting["gap"]
            assert late.events[-1] == player.events[-1]


async def test_a_hello_that_was_held_up_does_not_replace_a_later_one(tmp_path, monkeypatch):
    arrived, overtaken, header = trio.Event(), trio.Event(), Arena.header

    async def slow_at_first(arena, id):
        if not arrived.is_set():
            arrived.set()
            await overtaken.wait()
        return await header(arena, id)

    async with serving(tmp_path, on_demand=True) as server:
        tokens = await opened(server.port)
        await server.arena.sleep("b")
        monkeypatch.setattr(Arena, "header", slow_at_first)
        async with calling(server.port, "/battles/b/play") as first:
            await first.send("hello", protocol=1, token=tokens[1])
            await arrived.wait()
            async with playing(server.port, tokens[1]) as second:
                overtaken.set()
                assert (await first.read())["code"] == "replaced"
                assert (await second.ask("press", ability="poke"))["accepted"]
