import io
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest
import trio
from actors.hosting.arena_kit import SLASH, assert_sound, until
from hypothesis import given
from hypothesis import strategies as st
from kit import DUEL, RULES, rules_with
from trio.testing import wait_all_tasks_blocked, wait_all_threads_completed

from tiltyard.actors.engine.script import Script
from tiltyard.actors.hosting import (
    ArenaClosed,
    BattleFinished,
    Departure,
    NoSuchBattle,
    checkpoints,
    ends,
    open_arena,
)
from tiltyard.logs import LogError
from tiltyard.logs.write_ahead import FILE_NAME
from tiltyard.messages import BadInput, Fact, Leave, Look, Press, Reason, Settle, Wait, to_json
from tiltyard.messages.ids import entries_of

STURDY = [fighter | {"health": 10**6, "armour": 10, "round_attack": 6} for fighter in DUEL]


async def brawl(battle, steps, seed=0):
    dice = Random(seed)
    for step in range(steps):
        id = f"{seed}-{step}"
        press = Press(who=dice.randint(1, 2), ability=dice.choice(["jab", "slash", "zap"]), id=id)
        others = [Wait(ticks=dice.randint(1, 20)), Fact(status="whetted", id=id), Settle()]
        await battle.send(dice.choice([press, press, *others]))


@pytest.fixture
def replayed(monkeypatch):
    """The records that replays have passed."""
    records, pop = [], Script.pop
    monkeypatch.setattr(Script, "pop", lambda self: records.append(pop(self)) or records[-1])
    return records


async def test_a_sleeping_battle_costs_nothing_and_wakes_where_it_was(tmp_path, mock_clock):
    departures, log = [], tmp_path / "duel.jsonl"
    async with open_arena(tmp_path, on_leave=departures.append) as arena:
        await (await arena.open("duel", rules_with("round_ticks = 6"), DUEL)).send(SLASH)
        await arena.sleep("duel")
        await arena.sleep("duel")
        before = log.read_bytes()
        mock_clock.jump(3600)
        await wait_all_tasks_blocked()
        assert (departures, log.read_bytes()) == ([Departure("duel", None, None)], before)
        assert (arena.statistics().battles, arena.statistics().open_files) == (0, 0)
        battle = await arena.wake("duel")
        assert (battle.tick, battle.view(1).running) == (0, ("slash",))
        await arena.close("duel")
    assert_sound(log)


async def test_those_who_wake_a_battle_together_share_it_even_as_it_falls_asleep(tmp_path):
    async def wake():
        woken.append(await arena.wake("duel"))

    woken = []
    async with open_arena(tmp_path) as arena:
        first = await arena.open("duel", RULES, DUEL)
        assert await arena.wake("duel") is first
        async with trio.open_nursery() as nursery:
            nursery.start_soon(arena.sleep, "duel")
            await until(lambda: first.closed)
            for _ in range(5):
                nursery.start_soon(wake)
        assert (woken, arena.statistics().resumed) == ([arena.get("duel")] * 5, 1)


async def test_what_cannot_be_woken_says_why_and_frees_its_id(tmp_path):
    (tmp_path / "empty.jsonl").touch()
    (tmp_path / "junk.jsonl").write_text("not a log\n")
    async with open_arena(tmp_path) as arena:
        await arena.close((await arena.open("over", RULES, DUEL)).id)
        why = {"none": NoSuchBattle, "empty": NoSuchBattle, "over": BattleFinished}
        for id, kind in (why | {"junk": LogError, "../up": BadInput}).items():
            with pytest.raises(kind) as raised:
                await arena.wake(id)
            assert type(raised.value) is kind
        await arena.open("none", RULES, DUEL)
        await arena.drain()
        with pytest.raises(ArenaClosed):
            await arena.wake("none")


async def test_the_ends_of_a_log_are_read_without_waking_it(tmp_path):
    async with open_arena(tmp_path) as arena:
        for id in ("asleep", "over"):
            await arena.open(id, RULES, DUEL, meta={"room": id})
        await arena.sleep("asleep")
        await arena.close("over")
        assert (await arena.header("asleep"))["meta"] == {"room": "asleep"}
        assert await arena.outcome("asleep") is None
        assert (await arena.outcome("over")).reason is Reason.STOPPED
        with pytest.raises(NoSuchBattle):
            await arena.header("none")
        assert arena.statistics().resumed == 0


async def test_the_header_of_a_battle_that_is_being_opened_is_waited_for(tmp_path, disk):
    async def let_the_disk_go_on():
        await wait_all_tasks_blocked()
        await wait_all_threads_completed()
        disk.recover()

    async with open_arena(tmp_path) as arena, trio.open_nursery() as nursery:
        disk.stall()
        nursery.start_soon(arena.open, "duel", RULES, DUEL)
        await until((tmp_path / "duel.jsonl").exists)
        nursery.start_soon(let_the_disk_go_on)
        assert (await arena.header("duel"))["battle"] == "duel"


@given(st.lists(st.integers(0, 40_000), max_size=6), st.integers(0, 100_000))
def test_reading_backwards_gives_the_whole_lines_in_reach(sizes, most):
    log = b"\n".join(bytes([65 + place]) * size for place, size in enumerate(sizes))
    whole = log[max(0, len(log) - most) :].split(b"\n")[1:-1]
    assert list(ends.backwards(io.BytesIO(log), most)) == whole[::-1]


async def test_a_long_wake_holds_up_neither_a_short_one_nor_a_drain(tmp_path, replayed):
    async def wake_long():
        with pytest.raises(ArenaClosed):
            await arena.wake("long")

    async with open_arena(tmp_path, synced=False) as arena:
        await arena.open("short", RULES, DUEL)
        battle = await arena.open("long", rules_with("round_ticks = 1"), STURDY, paced=False)
        await battle.advance(3000)
    (tmp_path / FILE_NAME).unlink()
    async with trio.open_nursery() as nursery, open_arena(tmp_path) as arena:
        nursery.start_soon(wake_long)
        await until(lambda: replayed)
        await arena.wake("short")
    assert len(replayed) < battle.statistics().records - 1


# ---- Checkpoints


async def test_a_battle_that_sleeps_after_every_command_writes_the_same_log(
    tmp_path, monkeypatch, replayed
):
    monkeypatch.setattr(checkpoints, "WORTHWHILE_BYTES", 1)
    logs = []
    for sleeps in (False, True):
        async with open_arena(tmp_path / str(sleeps)) as arena:
            await arena.open("duel", RULES, STURDY, seed=5, paced=False)
            for seed in range(40):
                await brawl(await arena.wake("duel"), 1, seed)
                if sleeps and seed < 39:
                    await arena.sleep("duel")
            await arena.close("duel")
            logs.append((arena.folder / "duel.jsonl").read_bytes().splitlines()[1:])
    assert replayed == []
    assert logs[0] == logs[1]


async def test_after_a_kill_only_what_follows_the_checkpoint_is_replayed(
    tmp_path, monkeypatch, replayed
):
    monkeypatch.setattr(checkpoints, "EVERY_BYTES", 2**14)
    async with open_arena(tmp_path / "logs", synced=False) as arena:
        battle = await arena.open("duel", RULES, STURDY, seed=5, paced=False)
        first = await battle.send(Press(ability="zap", id="first"))
        await brawl(battle, 200)
        killed = shutil.copytree(arena.folder, tmp_path / "killed")
    with (killed / "duel.jsonl").open("ab") as log:
        log.write(b'{"seq":')
    async with open_arena(killed) as arena:
        woken = await arena.wake("duel")
        assert 0 < len(replayed) < battle.statistics().records / 3
        assert to_json(woken.save()) == to_json(battle.save())
        assert await woken.send(Press(ability="zap", id="first")) == first
        await arena.close("duel")
    assert_sound(killed / "duel.jsonl")


async def test_a_battle_that_is_killed_as_a_wait_pauses_wakes_at_the_end_of_that_wait(
    tmp_path, monkeypatch
):
    """A checkpoint falls due in the pauses. It must be put off, as a state holds no wait."""

    def kill(_):
        if 0 < battle.tick < 16:
            killed.append(shutil.copytree(arena.folder, tmp_path / str(len(killed))))

    monkeypatch.setattr(checkpoints, "EVERY_BYTES", 1)
    killed = []
    async with open_arena(tmp_path / "logs") as arena:
        battle = await arena.open("duel", rules_with("round_ticks = 1"), STURDY, paced=False)
        battle.watch(kill)  # A wait pauses wherever a watcher has something to hear.
        await battle.send(Wait(ticks=16))
    assert len(killed) == 15
    for folder in killed:
        async with open_arena(folder) as arena:
            woken = await arena.wake("duel")
            assert woken.tick == 16
            assert to_json(woken.save()) == to_json(battle.save())
            await arena.close("duel")
        assert_sound(folder / "duel.jsonl")


async def test_a_checkpoint_keeps_the_ids(tmp_path, monkeypatch, replayed):
    monkeypatch.setattr(ends, "_PIECE_BYTES", 100)
    async with open_arena(tmp_path, synced=False) as arena:
        battle = await arena.open("duel", RULES, [*STURDY, STURDY[1]], seed=5, paced=False)
        await brawl(battle, 800)
        await battle.send(Look(id=1, meta={"by": "管理员"}))
        await battle.send(Leave(who=2, id=2))
        await arena.sleep("duel")
        ids = (await arena.wake("duel")).save().ids
    assert (ids, replayed) == (battle.save().ids, [])
    assert any(each.verdict for book in ids.players.values() for each in entries_of(book))
    assert ids.players[0].pages


def spoil_the_checkpoint(folder, _):
    with closing(sqlite3.connect(folder / FILE_NAME)) as database, database:
        assert database.execute("UPDATE checkpoints SET data = substr(data, 1, 99)").rowcount == 1


def shorten_the_log(folder, _):
    log = folder / "duel.jsonl"
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:40]))


def upgrade(_, monkeypatch):
    monkeypatch.setattr(checkpoints, "library_version", lambda: "99")


@pytest.mark.parametrize("change", [spoil_the_checkpoint, shorten_the_log, upgrade])
async def test_a_checkpoint_that_does_not_fit_is_passed_over(
    tmp_path, monkeypatch, replayed, change
):
    async with open_arena(tmp_path, synced=False) as arena:
        await brawl(await arena.open("duel", RULES, STURDY, paced=False), 30)
    change(tmp_path, monkeypatch)
    async with open_arena(tmp_path) as arena:
        await (await arena.wake("duel")).send(Look())
        assert replayed[0]["seq"] == 1
        await arena.close("duel")
    assert_sound(tmp_path / "duel.jsonl")


async def test_a_checkpoint_hides_no_damage_before_it(tmp_path):
    async with open_arena(tmp_path, synced=False) as arena:
        await brawl(await arena.open("duel", RULES, STURDY, paced=False), 30)
    log = tmp_path / "duel.jsonl"
    log.write_bytes(log.read_bytes().replace(b'{"seq":3,', b'{"seq" 3,'))
    async with open_arena(tmp_path) as arena:
        with pytest.raises(LogError, match=r"duel\.jsonl:4: is damaged"):
            await arena.wake("duel")


@pytest.mark.ordeal
async def test_battles_that_cannot_keep_up_slow_down_and_still_answer_after_a_restart(tmp_path):
    rules = rules_with("round_ticks = 1\ntick_rate = 1000")  # too much for any machine
    ids = [f"b{n}" for n in range(150)]

    async def play(id, restarted):
        battle = await (arena.wake(id) if restarted else arena.open(id, rules, STURDY))
        assert (await battle.send(Look())).accepted

    for restarted in (False, True):
        async with open_arena(tmp_path) as arena:
            async with trio.open_nursery() as nursery:
                for id in ids:
                    nursery.start_soon(play, id, restarted)
            await until(lambda: all(arena.get(id).statistics().slipped_ticks for id in ids))
            assert arena.statistics().failed == 0
    assert_sound(tmp_path / "b0.jsonl", finished=False)
