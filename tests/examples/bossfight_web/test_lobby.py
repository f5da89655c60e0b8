"""Seats, steps and reports, as a page meets them on the lobby's socket."""

import json
import stat
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from actors.hosting.server.harness import calling, get, opened, playing, serving
from websockets import ConnectionClosed

from tiltyard.actors import replay
from tiltyard.actors.hosting import TakenOver
from tiltyard.examples.bossfight_web import Demo, fight, kept_secret, lobby, reports
from tiltyard.logs import LogError, LogReader, audit
from tiltyard.messages import Apply, End, effects

KING, BOTS = 1, (2, 3, 4, 5)


@asynccontextmanager
async def demo_server(folder):
    demo = Demo()
    async with serving(folder, hooks=demo.hooks, on_demand=True) as server, demo.serving(server):
        yield server


@asynccontextmanager
async def visiting(server, fight="", token="", **_):
    async with calling(server.port, "/lobby") as visitor:
        await visitor.websocket.send(json.dumps({"fight": fight, "token": token}))
        visitor.seat = await visitor.read()
        yield visitor


async def seat_of(server, **wanted):
    async with visiting(server, **wanted) as visitor:
        return visitor.seat


def who_has(seat):
    return int(seat["token"].partition(".")[0])


async def hurt(battle, who, amount):
    await battle.send(Apply(who=KING, target=who, effects=(effects.Damage(amount=amount),)))
    await battle.wait_quiet()


async def scene_where(visitor, condition):
    while not condition(scene := await visitor.until("scene")):
        pass
    return scene


@pytest.fixture
async def server(tmp_path):
    async with demo_server(tmp_path) as server:
        yield server


async def test_four_share_a_fight_and_the_fifth_is_told_that_it_has_another(server):
    async with AsyncExitStack() as stack:
        *four, fifth = [(await stack.enter_async_context(visiting(server))).seat for _ in range(5)]
    assert {(each["fight"], each["note"]) for each in four} == {(four[0]["fight"], None)}
    assert fifth["fight"] != four[0]["fight"]
    assert fifth["note"] == f"{four[0]['name']} has no free seat"


async def test_a_token_brings_back_its_hero_even_a_dead_one(server):
    seat = await seat_of(server)
    battle = server.arena.get(seat["fight"])
    await hurt(battle, who_has(seat), 500)
    assert await seat_of(server, **seat) == seat
    assert (battle.view(who_has(seat)).health, len(battle.combatants)) == (0, 5)


async def test_a_fight_that_another_server_takes_as_it_wakes_is_not_given_up(tmp_path, monkeypatch):
    async def taken(*_):
        raise TakenOver("another arena has taken the battle over")

    async with demo_server(tmp_path) as server:
        seat = await seat_of(server)
    async with demo_server(tmp_path) as server:
        with monkeypatch.context() as patch:
            patch.setattr(server.arena, "wake", taken)
            with pytest.raises(ConnectionClosed):
                await seat_of(server, **seat)
        assert await seat_of(server, **seat) == seat


async def test_a_newcomer_has_only_the_health_of_the_bot_that_it_replaces(server):
    first = await seat_of(server)
    battle = server.arena.get(first["fight"])
    for who, amount in zip(
        [w for w in BOTS if w in battle.combatants], (500, 60, 500), strict=True
    ):
        await hurt(battle, who, amount)
    second = await seat_of(server, fight=first["fight"], token=f"{who_has(first)}.伪造")
    assert who_has(second) != who_has(first)
    assert [battle.view(who).health for who in battle.combatants[1:]] == [0, 0, 100, 40]
    assert (await seat_of(server, fight=first["fight"]))["fight"] != first["fight"]


async def test_a_hero_walks_to_a_place_and_a_bot_stands_in_while_it_is_away(server, monkeypatch):
    monkeypatch.setattr(fight, "AWAY_TICKS", 30)
    async with visiting(server) as visitor:
        me = str(who_has(visitor.seat))
        await visitor.websocket.send('["walk_to", 0, 9]')
        await scene_where(
            visitor, lambda it: it["places"].get(me) == pytest.approx([0, 9], abs=0.1)
        )
        other = await seat_of(server, fight=visitor.seat["fight"])
        await scene_where(visitor, lambda it: it["away"] == [who_has(other)])
        async with visiting(server, **other):
            await scene_where(visitor, lambda it: not it["away"])


@pytest.mark.parametrize("step", ["[NaN, 0]", '["walk", 1e308, 1e308]', '["walk", "1", 0]', "{}"])
async def test_a_bad_step_is_refused_and_the_fight_goes_on(server, step):
    async with visiting(server) as visitor:
        await visitor.websocket.send(step)
        assert (await visitor.farewell())[0]["code"] == "bad_frame"
    assert await seat_of(server, **visitor.seat) == visitor.seat


async def test_there_are_only_so_many_fights(server, monkeypatch):
    monkeypatch.setattr(lobby, "MOST_FIGHTS", 1)
    first = await seat_of(server)
    seats = [await seat_of(server, fight=first["fight"]) for _ in range(4)]
    assert [each.get("code") for each in seats] == [None, None, None, "full"]


async def test_a_fight_goes_on_after_a_restart_though_a_hello_wakes_it_before_the_lobby(tmp_path):
    async with demo_server(tmp_path) as server:
        seat = await seat_of(server)
    async with (
        demo_server(tmp_path) as server,
        playing(server.port, seat["token"], seat["fight"]) as player,
        visiting(server, **seat) as visitor,
    ):
        assert visitor.seat == seat
        while not any(each["event"] == "damage" for each in player.events):
            await player.until("events")
        await server.arena.close(seat["fight"])
    log = tmp_path / f"{seat['fight']}.jsonl"
    assert not audit(log).violations
    assert replay(LogReader(log)).finished


@pytest.mark.ordeal
async def test_the_inspector_is_served_only_once_the_fight_is_over(server, monkeypatch):
    monkeypatch.setattr(reports, "MOST_KEPT", 1)
    paths = []
    for _ in range(2):
        async with visiting(server) as visitor:
            paths.append(f"/inspector/{visitor.seat['fight']}")
            battle = server.arena.get(visitor.seat["fight"])
            await hurt(battle, who_has(visitor.seat), 7)
            assert (await get(server.port, paths[-1]))[0] == 404
            await battle.send(End(winner="hero"))
            assert (await visitor.until("over"))["winner"] == "hero"
            report = await visitor.until("report")
        assert report["inspector"] == paths[-1]
        assert {each["name"]: each["lost"] for each in report["recap"]["heroes"]}["Rowan"] == 7
    assert [(await get(server.port, path))[0] for path in paths] == [404, 200]


async def test_a_fight_that_lasts_too_long_is_stopped_and_a_long_log_is_not_read(
    server, monkeypatch
):
    monkeypatch.setattr(fight, "MOST_TICKS", 30)
    monkeypatch.setattr(reports, "MOST_LOG_BYTES", 100)
    async with visiting(server) as visitor:
        assert (await visitor.until("over"))["winner"] is None
        assert "too long" in (await visitor.until("report"))["trouble"]


@pytest.mark.parametrize(
    ("id", "note"),
    [
        ("b", None),
        ("../b", None),
        ("bossfight-misty-ford-00000000", "Misty Ford is no longer being fought"),
    ],
)
async def test_nothing_is_told_of_a_battle_that_is_not_the_demos(server, id, note):
    token = (await opened(server.port))[1]
    await server.arena.close("b")
    seat = await seat_of(server, fight=id, token=token)
    assert (seat["type"], seat["note"]) == ("seat", note)


def test_the_secret_is_kept_for_its_owner_alone(tmp_path):
    secret, file = kept_secret(tmp_path / "日志"), tmp_path / "日志/.demo-secret"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert kept_secret(file.parent) == secret
    file.write_bytes(f"\ufeff{secret}\r\n".encode())
    assert kept_secret(file.parent) == secret
    file.write_text(secret[:5])
    assert len(kept_secret(file.parent)) == len(secret)
    with pytest.raises(LogError, match="cannot keep the demo's secret there"):
        kept_secret(file)
