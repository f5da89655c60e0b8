"""What one player can cost a server, under its default limits."""

import shutil
from types import SimpleNamespace

import pytest
from actors.hosting.arena_kit import until
from actors.hosting.server.harness import PARTY, hosting, metric, opened, playing, serving

from tiltyard.logs import LogReader
from tiltyard.messages import Leave, Look, Press


def inputs(folder):
    return sum(each.get("do") not in (None, "wait") for each in LogReader(folder / "b.jsonl"))


async def greeting(server, token, since=None):
    async with playing(server.port, token, since=since) as player:
        return player.greeting.get("code", player.greeting["type"])


async def mash(player, clock, count, do="press", **fields):
    """Fifty a second, which is within the rate of frames."""
    for _ in range(count):
        clock.jump(1 / 50)
        if (reply := await player.ask(do, **fields))["type"] == "error":
            break
    return reply


async def test_refusals_past_the_rate_are_answered_but_not_logged(mock_clock, tmp_path):
    async with serving(tmp_path, on_demand=True) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player:
            first = await player.ask("press", id=1, ability="rare")
            logged = await player.ask("press", ability="rare")
            await mash(player, mock_clock, 520, ability="rare")
        await server.arena.sleep("b")
        before = inputs(tmp_path)
        async with playing(server.port, tokens[1]) as player:
            await mash(player, mock_clock, 100, ability="rare")
            assert inputs(tmp_path) - before == 2
            _, unlogged, unknown = [
                await player.ask("press", ability=name) for name in ("rare", "rare", "fly")
            ]
            place = {"seq": 0, "tick": 0, "logged": False, "priority": 0, "phase": 0}
            assert unlogged["record"] | place == logged["record"] | place
            assert (unlogged["accepted"], unlogged["record"]["logged"]) == (False, False)
            assert unknown["record"]["reason"] == "unknown_ability"
            assert await player.ask("press", id=1, ability="rare") == first
            assert (await player.ask("press", ability="poke"))["accepted"]


async def test_a_wasteful_players_press_is_not_refused_for_a_cooldown_that_ends_before_it(
    mock_clock, tmp_path
):
    async with serving(tmp_path) as server:
        rules = {"victory": "host", "abilities": {"nova": {"cooldown": 30}}}
        tokens = await opened(server.port, "b", [PARTY[0] | {"abilities": ["nova"]}], rules=rules)
        async with playing(server.port, tokens[1]) as player:
            await mash(player, mock_clock, 530, ability="fly")
            tick = (await player.ask("press", ability="nova"))["record"]["tick"]
            for _ in range(4):
                early = await player.ask("press", ability="nova")
            await player.send("press", ability="nova", at=tick + 30)
            await player.ask("time")
            mock_clock.jump(1)
            assert (early["record"]["logged"], (await player.reply())["accepted"]) == (False, True)


@pytest.mark.parametrize(
    "frame",
    [
        {"do": "plan", "ability": "poke"},
        {"do": "finish", "action": 9, "clip": "poke"},
        {"do": "press", "id": 1, "ability": "poke"},
    ],
    ids=["plans", "proposals", "resends"],
)
async def test_any_other_flood_that_starts_nothing_is_too_fast(mock_clock, tmp_path, frame):
    limits = {"frames_per_second": 10**6, "bytes_per_second": 2**30}
    async with serving(tmp_path, limits) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player:
            reply = await mash(player, mock_clock, 1100, **frame)
        assert (reply["code"], inputs(tmp_path) > 1000) == ("too_fast", True)


async def test_abilities_that_start_are_never_counted_as_waste(mock_clock, tmp_path, monkeypatch):
    monkeypatch.setattr("tiltyard.actors.hosting.server.budget._WASTE_SECONDS", 10)
    async with serving(tmp_path) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player:
            for _ in range(30):
                action = (await mash(player, mock_clock, 1, ability="poke"))["record"]["action"]
                await mash(player, mock_clock, 1, "marker", action=action, clip="poke", name="hit")
                await mash(player, mock_clock, 1, "finish", action=action, clip="poke")
        assert inputs(tmp_path) == 90


async def test_a_hello_is_charged_for_the_records_that_it_reads(mock_clock, tmp_path):
    async with serving(tmp_path) as server:
        battle = await server.open("b", PARTY)
        for _ in range(4):
            await battle.send_together(*[Press(ability="poke")] * 200)
        greedy, honest = (server.token(battle, who) for who in (1, 2))
        latest, greetings = battle.statistics().records - 1, []
        for _ in range(12):
            greetings.append(await greeting(server, greedy, since=0))
            assert await greeting(server, honest, since=latest) == "snapshot"
            mock_clock.jump(1 / 3)
        assert greetings == ["snapshot"] * 3 + ["too_fast"] * 9
        mock_clock.jump(10)
        async with playing(server.port, greedy, since=0) as player:
            assert (await player.ask("press", ability="poke"))["accepted"]


async def test_a_leavers_token_wakes_nothing_and_keeps_to_the_rate(mock_clock, tmp_path):
    async with serving(tmp_path) as server:
        tokens = await opened(server.port)
        decoy = {"event": "roster", "reason": "left", "who": 1}
        await server.arena.get("b").send_together(Look(meta=decoy), Leave(who=2))
    async with serving(tmp_path, on_demand=True) as server:
        greetings = [await greeting(server, tokens[2]) for _ in range(9)]
        assert (greetings[0], greetings[-1], server.arena.get("b")) == ("left", "too_fast", None)
        assert await greeting(server, tokens[1]) == "snapshot"


async def test_a_leavers_token_takes_no_battle_from_another_server(database):
    async with serving(database.url) as home, serving(database.url) as other:
        tokens = await opened(home.port)
        battle = home.arena.get("b")
        await battle.send(Leave(who=2))
        assert await greeting(other, tokens[2]) == "left"
        assert (await battle.send(Look())).accepted


async def test_views_do_not_pile_up_while_the_store_is_stuck(tmp_path, disk):
    async with serving(tmp_path) as server:
        tokens = await opened(server.port)
        async with playing(server.port, tokens[1]) as player, hosting(server.port) as host:
            looks, observe = [], (battle := server.arena.get("b")).observe
            battle.observe = lambda *both: looks.append(observe(*both))
            disk.stall()
            battle.submit(Look())
            for _ in range(90):
                await player.send("look")
            await until(lambda: len(looks) >= 64)
            await host.ask("time")
            assert len(looks) == 64
            disk.recover()
            assert {(await player.reply())["type"] for _ in range(90)} == {"view"}


async def test_clients_are_told_of_a_full_disk_and_of_a_log_past_its_limit(tmp_path, monkeypatch):
    async with serving(tmp_path, {"log_bytes": 20_000}) as server:
        tokens = await opened(server.port)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=100, free=1))
        async with hosting(server.port, "new") as host:
            assert (await host.ask("open", combatants=PARTY))["code"] == "full"
        assert await metric(server.port, "tiltyard_low_on_room") == 1
        async with playing(server.port, tokens[1]) as player:
            server.arena.get("b").submit_together(*[Look()] * 50)
            error, _ = await player.farewell()
        assert (error["code"], "its log" in error["detail"]) == ("battle_failed", True)
