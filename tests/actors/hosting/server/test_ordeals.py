"""Servers under their default limits, and clients that vanish, stall, flood and overreach."""

import json
import math
import socket
import subprocess
from contextlib import AsyncExitStack, suppress
from itertools import count, repeat, takewhile
from random import Random
from typing import get_args

import pytest
import trio
from actors.hosting.server.harness import (
    DUMMY,
    HERO,
    TILTYARD,
    Process,
    eventually,
    free_port,
    hosting,
    metric,
    opened,
    playing,
    serving,
)
from actors.hosting.server.regular import Regular
from websockets import ConnectionClosed

from tiltyard.actors import replay
from tiltyard.logs import LogReader
from tiltyard.messages import Command


async def regulars(stack, port, battles, heroes):
    everybody = []
    for battle in (f"b{number}" for number in range(battles)):
        tokens = await opened(port, battle, [HERO] * heroes + [DUMMY])
        for who in range(1, heroes + 1):
            everybody.append(await Regular(battle, who, tokens[who]).join(stack, port))
    return everybody


async def finish(server, everybody, folder):
    """End the battles, and check every log."""
    battles = {regular.battle for regular in everybody}
    for battle in battles:
        async with hosting(server.port, battle) as host:
            assert (await host.ask("end"))["accepted"]
    for regular in everybody:
        assert (await regular.player.ended()).code == "over"
    assert await server.terminate() == (0, "")
    for regular in everybody:
        regular.check_against(folder)
    audit = await trio.run_process(
        [TILTYARD, "audit", "--json", folder], capture_stdout=True, stdin=subprocess.DEVNULL
    )
    assert len(json.loads(audit.stdout)["logs"]) == len(battles)
    for battle in battles:
        replayed = replay(LogReader(folder / f"{battle}.jsonl"))
        assert (replayed.difference, replayed.finished) == (None, True)


@pytest.mark.ordeal
async def test_200_clients_disconnect_at_random_and_every_log_passes_audit_and_replay(
    tmp_path, monkeypatch
):
    dice, cables, dial, pulled = Random(0), [], trio.open_tcp_stream, count()

    async def plug_in(**address):
        cables.append(cable := await dial(**address))
        return cable

    def pull_one():
        if cables and dice.random() < 0.25:
            nursery.start_soon(cables.pop(dice.randrange(len(cables))).aclose)
            next(pulled)

    monkeypatch.setattr(trio, "open_tcp_stream", plug_in)
    with Process(tmp_path, patient=False) as server:
        async with AsyncExitStack() as stack:
            everybody = await regulars(stack, server.port, battles=50, heroes=4)
            async with trio.open_nursery() as nursery:
                for regular in everybody:
                    presses = iter(dice.choices(["poke", "poke", "swing", "rare"], k=9))
                    nursery.start_soon(regular.play, presses, pull_one)
            assert len(everybody) == 200
            assert next(pulled) > 300
            await finish(server, everybody, tmp_path)


@pytest.mark.ordeal
async def test_20_kills_at_random_moments_lose_no_answered_command_and_double_none(tmp_path):
    dice, port, cut_off = Random(0), free_port(), []
    answers, answered = trio.open_memory_channel(math.inf)
    pokes = takewhile(lambda _: len(cut_off) < 20, repeat("poke"))
    async with AsyncExitStack() as stack:
        server = stack.enter_context(Process(tmp_path, port=port, patient=False))
        everybody = await regulars(stack, port, battles=2, heroes=2)
        async with trio.open_nursery() as nursery:
            for regular in everybody:
                nursery.start_soon(regular.play, pokes, lambda: answers.send_nowait(server))
            for _ in range(20):
                for _ in range(dice.randint(1, 80)):
                    while await answered.receive() is not server:
                        pass
                assert server.kill() == ""
                cut_off.append(sum(regular.unanswered for regular in everybody))
                server = stack.enter_context(Process(tmp_path, port=port, patient=False))
        assert sum(cut_off) >= 20
        await finish(server, everybody, tmp_path)


@pytest.mark.ordeal
async def test_one_client_never_reads_and_one_floods_while_the_others_keep_playing(
    mock_clock, tmp_path
):
    async def flood(flooder):
        with suppress(ConnectionClosed):
            for _ in range(1500):
                await flooder.send("press", ability="poke")

    async def play_a_round():
        await host.ask("apply", effects=[{"do": "heal", "amount": 1, "to": "all_allies"}] * 16)
        await host.ask("apply", effects=[{"do": "heal", "amount": 1, "to": "all_allies"}] * 16)
        for player in (neighbour, stranger):
            assert (await player.ask("press", ability="poke"))["accepted"]
        mock_clock.jump(1 / 30)  # These two keep to the rate.

    async with serving(tmp_path, patient=False) as server:
        port = server.port
        tokens = await opened(port, "b", [HERO, HERO, HERO, DUMMY])
        elsewhere = await opened(port, "other")
        narrow = trio.socket.socket()
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        await narrow.connect(("127.0.0.1", port))
        async with (
            playing(port, tokens[1], stream=trio.SocketStream(narrow), max_queue=1) as deaf,
            playing(port, tokens[2]) as flooder,
            playing(port, tokens[3]) as neighbour,
            playing(port, elsewhere[1], "other") as stranger,
            hosting(port) as host,
            trio.open_nursery() as nursery,
        ):
            nursery.start_soon(flood, flooder)
            for _ in range(180):
                await play_a_round()
            assert (await flooder.farewell())[0]["code"] == "too_fast"
            error, closed = await deaf.farewell()
            assert (error["code"], closed) == ("too_slow", 1013)
            await play_a_round()
        assert await metric(port, "tiltyard_errors_total", code="too_slow") == 1
    told = [[e["seq"] for e in each.events if e["event"] == "heal"] for each in (deaf, neighbour)]
    assert 0 < len(told[0]) < len(told[1])
    assert told[0] == told[1][: len(told[0])]
    assert sum(frame["type"] == "answer" for frame in flooder.frames) < 1000


async def still_serves(server):
    """A new battle opens and is played in, the laggards slow down, and SIGTERM is obeyed."""

    async def slipped():
        return await server.metric("tiltyard_slipped_ticks_total")

    await eventually(slipped)
    tokens = await opened(server.port, "calm")
    async with playing(server.port, tokens[1], "calm") as player:
        assert (await player.ask("press", ability="swing"))["accepted"]
        while not any(event["event"] == "ended" for event in player.events):
            await player.read()
    assert await server.terminate() == (0, "")


EVERY_TICK = {"round_ticks": 1, "victory": "host"}
BRAWLERS = [DUMMY | {"side": side, "round_attack": 1} for side in ("hero", "enemy")]


@pytest.mark.ordeal
async def test_150_battles_with_a_round_in_every_tick_hold_up_no_restart(tmp_path):
    ids = [f"b{number}" for number in range(150)]

    async def at_once(visit):
        async with trio.open_nursery() as nursery:
            for id in ids:
                nursery.start_soon(visit, id)

    async def wake(id):
        async with hosting(server.port, id) as host:
            assert host.welcome["running"]

    with Process(tmp_path, patient=False) as server:
        await at_once(lambda id: opened(server.port, id, BRAWLERS, rules=EVERY_TICK))
        assert await server.terminate() == (0, "")
    with Process(tmp_path, patient=False) as server:
        assert await server.metric("tiltyard_battles") == 0
        await at_once(wake)
        await still_serves(server)


@pytest.mark.ordeal
async def test_a_battle_of_256_with_a_round_in_every_tick_harms_no_other(tmp_path):
    with Process(tmp_path, patient=False) as server:
        await opened(server.port, "b", BRAWLERS * 128, rules=EVERY_TICK)
        await still_serves(server)


FORBIDDEN = [
    {"do": "fact", "status": "rage"},
    {"do": "interrupt"},
    {"do": "settle"},
    {"do": "wait", "ticks": 100},
    {"do": "cancel", "action": 1},
    {"do": "apply", "effects": [{"do": "damage", "amount": 9}]},
    {"do": "hold", "tag": "invulnerable", "source": "me"},
    {"do": "release", "source": "stun"},
    {"do": "fix", "tag": "invulnerable"},
    {"do": "unfix", "tag": "cursed"},
    {"do": "spawn", "fighter": HERO},
    {"do": "leave"},
    {"do": "reload", "statuses": {}},
    {"do": "end", "winner": "hero"},
    {"do": "subscribe", "action": 1, "listener": "me"},
    {"do": "unsubscribe", "action": 1, "listener": "me"},
    {"do": "listener_raised", "action": 1, "listener": "me", "error": ""},
    {"do": "open", "combatants": [HERO]},
    {"do": "tokens"},
    {"do": "watch"},
    {"do": "press", "who": 2, "ability": "poke"},
    {"do": "plan", "who": 2, "ability": "poke"},
    {"do": "end_turn", "who": 2},
    {"do": "marker", "who": 2, "action": 1, "clip": "swing", "name": "hit"},
    {"do": "finish", "who": 2, "action": 1, "clip": "swing"},
    {"do": "look", "who": 2},
]


async def test_each_forbidden_command_is_refused_for_a_player_and_leaves_no_record(
    mock_clock, tmp_path
):
    assert {frame["do"] for frame in FORBIDDEN} >= {kind.do for kind in get_args(Command)}
    async with serving(tmp_path, patient=False) as server:
        tokens = await opened(server.port)
        before = (tmp_path / "b.jsonl").read_bytes()
        async with playing(server.port, tokens[1]) as player:
            for id, frame in enumerate(FORBIDDEN):
                error = await player.ask(id=id, **frame)
                assert (error["type"], error["code"], error["id"]) == ("error", "forbidden", id)
                mock_clock.jump(0.1)
            assert (tmp_path / "b.jsonl").read_bytes() == before
            assert (await player.ask("press", ability="poke"))["accepted"]
