"""Seats, steps, absences and reports, as a page meets them."""

import gzip
import json
import stat
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import trio
from actors.hosting.server.harness import calling, eventually, get, opened, playing, serving
from websockets import ConnectionClosed

from tiltyard.actors import replay
from tiltyard.actors.hosting import TakenOver
from tiltyard.examples.bossfight import RULES
from tiltyard.examples.bossfight.director import SHELTERED
from tiltyard.examples.bossfight_web import Demo, fight, kept_secret, lobby, reports
from tiltyard.logs import LogError, LogReader, audit
from tiltyard.messages import Apply, End, Release, effects, to_json

KING, BOTS = 1, (2, 3, 4, 5)


@asynccontextmanager
async def demo_server(folder):
    demo = Demo()
    options = {"hooks": demo.hooks, "on_message": demo.on_message, "on_demand": True}
    async with serving(folder, **options) as server, demo.serving(server):
        yield server


async def ask(server, fight="", seats=()):
    async with calling(server.port, "/lobby") as visitor:
        await visitor.websocket.send(json.dumps({"fight": fight, "seats": seats}))
        return json.loads(await visitor.websocket.recv())


async def seat_of(server, fight="", seats=()):
    return (await ask(server, fight, seats))["seat"]


@asynccontextmanager
async def sitting(server, seat):
    """As a page does, it sends a step as soon as it is greeted."""
    async with playing(server.port, seat["token"], seat["fight"]) as player:
        await player.send("message", data=["walk", 0, 0])
        yield player


def who_has(seat):
    return int(seat["token"].partition(".")[0])


async def hurt(battle, who, amount):
    damage = Apply(who=KING, target=who, effects=(effects.Damage(amount=amount),))
    await battle.send_together(Release(who=who, source="shelter"), damage)
    await battle.wait_quiet()


async def scene_where(player, condition):
    while not condition(scene := (await player.until("message"))["data"]):
        pass
    return scene


async def event_where(player, **fields):
    while not any(fields.items() <= each.items() for each in player.events):
        await player.until("events")


async def report_of(server, id):
    while (report := json.loads((await get(server.port, f"/recap/{id}"))[1])).get("again"):
        pass
    return report


def is_sheltered(battle, who):
    return bool(battle.view(who, SHELTERED).has)


@pytest.fixture
async def server(tmp_path):
    async with demo_server(tmp_path) as server:
        yield server


async def test_four_share_a_fight_and_the_fifth_is_told_that_it_has_another(server):
    *four, fifth = [await ask(server) for _ in range(5)]
    id = four[0]["seat"]["fight"]
    assert {(each["seat"]["fight"], each["note"]) for each in four} == {(id, None)}
    assert fifth["seat"]["fight"] != id
    assert fifth["note"] == f"{' '.join(id.split('-')[1:3]).title()} has no free seat"


async def test_a_browser_gets_back_a_seat_that_no_tab_plays_even_a_dead_heros(server):
    seat = await seat_of(server)
    battle = server.arena.get(seat["fight"])
    await hurt(battle, who_has(seat), 500)
    assert await seat_of(server, seats=[seat]) == seat
    assert (battle.view(who_has(seat)).health, len(battle.combatants)) == (0, 5)
    async with sitting(server, seat):
        second = await seat_of(server, seat["fight"], [seat])
        assert second != seat
        assert await seat_of(server, seats=[seat, second]) == second


async def test_a_finished_fights_seat_comes_back_only_by_that_fights_link(server):
    seat = await seat_of(server)
    await server.arena.close(seat["fight"])
    assert await seat_of(server, seat["fight"], [seat]) == seat
    assert (await seat_of(server, seats=[seat]))["fight"] != seat["fight"]


async def test_a_fight_that_another_server_takes_as_it_wakes_is_not_given_up(tmp_path, monkeypatch):
    async def taken(*_):
        raise TakenOver("another arena has taken the battle over")

    async with demo_server(tmp_path) as server:
        id = (await seat_of(server))["fight"]
    async with demo_server(tmp_path) as server:
        with monkeypatch.context() as patch:
            patch.setattr(server.arena, "wake", taken)
            with pytest.raises(ConnectionClosed):
                await seat_of(server, id)
        assert (await seat_of(server, id))["fight"] == id


async def test_a_newcomer_has_only_the_health_of_the_bot_that_it_replaces(server):
    first = await seat_of(server)
    battle = server.arena.get(first["fight"])
    for who, amount in zip(
        [w for w in BOTS if w in battle.combatants], (500, 60, 500), strict=True
    ):
        await hurt(battle, who, amount)
    second = await seat_of(server, fight=first["fight"])
    assert who_has(second) != who_has(first)
    assert [battle.view(who).health for who in battle.combatants[1:]] == [0, 0, 100, 40]
    assert (await seat_of(server, fight=first["fight"]))["fight"] != first["fight"]


async def test_a_hero_walks_to_a_place_and_ignores_what_is_no_step(server):
    seat = await seat_of(server)
    async with sitting(server, seat) as player:
        for data in ["walk_to", 0, 9], ["walk", 1e308, 1e308], ["walk", "1", 0], {}, None:
            await player.send("message", data=data)
        there = pytest.approx([0, 9], abs=0.1)
        await scene_where(player, lambda it: it["places"].get(str(who_has(seat))) == there)


async def test_an_absent_hero_is_sheltered_until_a_bot_stands_in(server, monkeypatch):
    seat, other = await seat_of(server), await seat_of(server)
    battle = server.arena.get(seat["fight"])
    async with sitting(server, seat) as player:
        await event_where(player, event="tag", reason="lost", tag=SHELTERED, who=who_has(seat))
        assert [is_sheltered(battle, who_has(each)) for each in (seat, other)] == [False, True]
        monkeypatch.setattr(fight, "AWAY_TICKS", 30)
        await scene_where(player, lambda it: it["away"] == [who_has(other)])
        await event_where(player, event="activation", who=who_has(other))
        assert not is_sheltered(battle, who_has(other))
        async with sitting(server, other):
            await scene_where(player, lambda it: not it["away"])


async def test_a_fight_with_no_player_stands_still_and_sleeps_until_one_is_back(
    server, tmp_path, monkeypatch
):
    async def is_asleep():
        return not server.arena.get(seat["fight"])

    with monkeypatch.context() as patch:
        patch.setattr(fight, "AWAY_TICKS", 120)  # Bots that were played would have struck by then.
        seat = await seat_of(server)
        await eventually(is_asleep)
    events = {each["event"] for each in LogReader(tmp_path / f"{seat['fight']}.jsonl")}
    assert not events & {"activation", "footer"}
    assert await seat_of(server, seats=[seat]) == seat
    async with sitting(server, seat) as player:
        await event_where(player, event="damage", who=KING)


@pytest.mark.parametrize(
    "question", ["{", "[]", '{"fight": ""}', '{"fight": "", "seats": [{"fight": 1}]}']
)
async def test_a_bad_question_is_refused(server, question):
    async with calling(server.port, "/lobby") as visitor:
        await visitor.websocket.send(question)
        assert (await visitor.farewell())[0]["code"] == "bad_frame"


async def test_there_are_only_so_many_fights(server, monkeypatch):
    monkeypatch.setattr(lobby, "MOST_FIGHTS", 1)
    first = await seat_of(server)
    answers = [await ask(server, first["fight"]) for _ in range(4)]
    assert [each.get("code") for each in answers] == [None, None, None, "full"]


async def test_after_a_restart_no_hero_can_be_hit_before_its_own_page_is_back(tmp_path):
    async def stay(seat, task_status):
        async with sitting(server, seat) as player:
            await event_where(player, event="tag", reason="lost", tag=SHELTERED, who=who_has(seat))
            task_status.started()
            await player.farewell()

    async with trio.open_nursery() as pages, demo_server(tmp_path) as server:
        early, late = await seat_of(server), await seat_of(server)
        for seat in early, late:
            await pages.start(stay, seat)
    async with demo_server(tmp_path) as server:
        battle = await server.wake(early["fight"])
        assert [is_sheltered(battle, who_has(each)) for each in (early, late)] == [True, True]
        async with sitting(server, early) as player:
            await event_where(player, event="tag", reason="lost", tag=SHELTERED, who=who_has(early))
            await event_where(player, event="damage", who=KING)
            assert is_sheltered(battle, who_has(late))
        await server.arena.close(battle.id)
    records = list(LogReader(log := tmp_path / f"{battle.id}.jsonl"))
    assert not any(each["event"] == "reload" for each in records)
    assert not audit(log).violations
    assert replay(records).finished


async def test_a_fight_that_the_last_release_logged_goes_on_under_todays_rules(tmp_path):
    """It was stopped in the middle of a slam."""
    id = "bossfight-mossy-thicket-0d3ea64c"
    log = tmp_path / f"{id}.jsonl"
    log.write_bytes(gzip.decompress(Path(__file__).with_name(f"{log.name}.gz").read_bytes()))
    seat = {"fight": id, "token": "6.XosMYQYahTDLHaQsT7pIw2_UNJYVOw8Di5yD9FmNC0M"}
    async with demo_server(tmp_path) as server, sitting(server, seat) as player:
        await event_where(player, event="ended", ability="slam")
        await event_where(player, event="damage", via="swipe")
        await event_where(player, event="damage", who=KING)
        assert to_json(server.arena.get(id).rules) == to_json(RULES)
        await server.arena.close(id)
    assert not any(each.get("reason") == "failed" for each in LogReader(log))
    assert not audit(log).violations


@pytest.mark.ordeal
async def test_the_report_is_served_once_the_fight_is_over_and_after_a_restart(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(reports, "MOST_KEPT", 1)
    ids = []
    async with demo_server(tmp_path) as server:
        for _ in range(2):
            seat = await seat_of(server)
            ids.append(id := seat["fight"])
            battle = server.arena.get(id)
            await battle.send(Apply(who=3, effects=(effects.Damage(amount=9),)))
            await hurt(battle, 4, 500)
            await hurt(battle, who_has(seat), 7)
            await seat_of(server, id)
            for folder in ("recap", "inspector"):
                assert (await get(server.port, f"/{folder}/{id}"))[0] == 404
            await battle.send(End(winner="hero"))
            await server.arena.close(id)
    async with demo_server(tmp_path) as server:
        for id in (*ids, ids[0]):
            status, page = await get(server.port, f"/inspector/{id}")
            assert (status, "<title>tiltyard inspector" in page) == (200, True)
        heroes = (await report_of(server, ids[0]))["recap"]["heroes"]
    assert {each["name"]: (each["fate"], each["lost"]) for each in heroes} == {
        "Birch": ("replaced", 0),
        "Cedar": ("fell", 100),
        "Damson": ("survived", 0),
        "Rowan": ("survived", 7),
        "Hazel": ("survived", 0),
    }


@pytest.mark.ordeal
async def test_a_request_that_cannot_wait_for_the_report_is_told_to_ask_again(server, monkeypatch):
    id = (await seat_of(server))["fight"]
    await server.arena.close(id)
    with monkeypatch.context() as patch:
        patch.setattr(server, "limits", SimpleNamespace(hello_seconds=0))
        assert await get(server.port, f"/recap/{id}") == (200, '{"again":true}')
        assert 'http-equiv="refresh"' in (await get(server.port, f"/inspector/{id}"))[1]
    assert "recap" in await report_of(server, id)


async def test_a_fight_that_lasts_too_long_is_stopped_and_a_long_log_is_not_read(
    server, monkeypatch
):
    monkeypatch.setattr(reports, "MOST_LOG_BYTES", 100)
    seat = await seat_of(server)
    async with sitting(server, seat) as player:
        monkeypatch.setattr(fight, "MOST_TICKS", 30)
        assert (await player.until("over"))["winner"] is None
    assert "too long" in (await report_of(server, seat["fight"]))["trouble"]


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
    answer = await ask(server, id, [{"fight": id, "token": token}])
    assert (answer["seat"]["fight"] != id, answer["note"]) == (True, note)
    for folder in ("recap", "inspector"):
        assert (await get(server.port, f"/{folder}/{id}"))[0] == 404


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
