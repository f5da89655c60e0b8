"""No battle and no outage takes more than its share of the disk, the core or memory."""

import errno
import os
import shutil
import sqlite3
import time
import tracemalloc
from types import SimpleNamespace

import pytest
from actors.hosting.arena_kit import SLASH, assert_sound, until
from kit import DUEL, RULES, rules_with
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import BattleClosed
from tiltyard.actors.hosting import (
    ArenaLimits,
    LogTooLarge,
    NoSuchBattle,
    StorageDown,
    StorageFull,
    open_arena,
    writer,
)
from tiltyard.logs.write_ahead import LogEnd, WriteAhead
from tiltyard.messages import BadInput, Look, Wait

BUSY = rules_with("round_ticks = 1")  # It writes some 60 kB a second by itself.
SLOW = ArenaLimits(log_bytes_per_second=2000)
LONG = Look(label="x" * 1000)


@pytest.fixture
def room(monkeypatch):
    """A disk of 100 GiB, whose `free` bytes the test sets."""
    room = SimpleNamespace(total=100 * 2**30, free=50 * 2**30)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: room)
    return room


async def let_pass(arena, clock, seconds):
    for _ in range(20 * seconds):
        clock.jump(1 / 20)
        await wait_all_tasks_blocked()
        await until(lambda: not arena.statistics().unwritten_bytes)


def named(events, name):
    return [each for each in events if each["event"] == name]


async def test_a_battle_that_writes_too_fast_is_slowed_and_named_and_no_other_is(
    tmp_path, mock_clock, events
):
    async with open_arena(tmp_path, limits=SLOW, synced=False) as arena:
        busy, calm = await arena.open("busy", BUSY, DUEL), await arena.open("calm", RULES, DUEL)
        header = (tmp_path / "busy.jsonl").stat().st_size
        await let_pass(arena, mock_clock, 10)
        [heaviest] = arena.heaviest(1)
        assert (heaviest.id, heaviest.size) == ("busy", (tmp_path / "busy.jsonl").stat().st_size)
        assert (16 + 9) * 2000 < heaviest.size - header < (16 + 13) * 2000
        assert (calm.tick, calm.statistics().slipped_ticks) == (600, 0)
        assert busy.tick < 100 < busy.statistics().slipped_ticks
        promise = busy.submit(SLASH)
        await let_pass(arena, mock_clock, 4)
        assert promise.answer.accepted
        last = busy.submit(Look())
    assert last.answer, "a drain does not wait for the rate"
    assert [each["battle"] for each in named(events, "battle_slowed")] == ["busy"]
    assert_sound(tmp_path / "busy.jsonl", finished=False)


async def test_commands_wait_for_the_rate_too_but_not_in_an_unpaced_battle(tmp_path, mock_clock):
    async with open_arena(tmp_path, limits=SLOW, synced=False) as arena:
        paced = await arena.open("paced", RULES, DUEL)
        unpaced = await arena.open("unpaced", RULES, DUEL, paced=False)
        for battle in (paced, unpaced, unpaced):
            await battle.send_together(*[LONG] * 20)
        promise = paced.submit(Look())
        await let_pass(arena, mock_clock, 1)
        assert not promise.done
        await let_pass(arena, mock_clock, 15)
        assert promise.answer.accepted


async def test_a_battle_ends_at_the_limit_on_its_log_even_in_one_long_wait(tmp_path, events):
    left = []
    async with open_arena(tmp_path, limits=ArenaLimits(log_bytes=10**5), on_leave=left.append) as a:
        busy = await a.open("busy", BUSY, DUEL, paced=False)
        other = await a.open("other", RULES, DUEL)
        with pytest.raises(BattleClosed, match="past the limit `log_bytes`"):
            await busy.advance(10**6)
        await until(lambda: left)
        assert (left[0].id, type(left[0].error)) == ("busy", LogTooLarge)
        assert (await other.send(SLASH)).accepted
    assert (tmp_path / "busy.jsonl").stat().st_size < 3 * 10**5
    assert [each["battle"] for each in named(events, "battle_failed")] == ["busy"]
    assert_sound(tmp_path / "busy.jsonl")


async def test_bad_limits_are_refused_before_a_folder_is_made(tmp_path):
    with pytest.raises(BadInput, match=r"limits\.log_bytes_per_second"):
        await open_arena(tmp_path / "a", limits=ArenaLimits(log_bytes_per_second=0)).__aenter__()
    assert list(tmp_path.iterdir()) == []


# ---- The disk


@pytest.mark.parametrize(("total", "reserve"), [(100 * 2**30, 2**30), (10**8, 10**7)])
async def test_the_reserve_is_kept_for_the_battles_that_have_begun(
    tmp_path, room, events, total, reserve
):
    room.total, room.free = total, reserve
    async with open_arena(tmp_path) as arena:
        await arena.open("begun", RULES, DUEL)
        room.free -= 1
        with pytest.raises(StorageFull, match="reserve"):
            await arena.open("new", RULES, DUEL)
        await arena.sleep("begun")
        assert (await (await arena.wake("begun")).send(SLASH)).accepted
        assert (arena.healthy, arena.statistics().low_on_room) == (True, True)
        room.free += 1
        await arena.open("new", RULES, DUEL)
    assert ["begun" in each["heaviest"] for each in named(events, "disk_low")] == [True]


async def test_a_battle_that_is_past_its_rate_does_not_get_the_reserve(tmp_path, room, mock_clock):
    left = []
    async with open_arena(tmp_path, limits=SLOW, on_leave=left.append, synced=False) as arena:
        await arena.open("busy", BUSY, DUEL)
        await arena.open("calm", rules_with("round_ticks = 120"), DUEL)
        room.free = 0
        await let_pass(arena, mock_clock, 4)
        await until(lambda: left)
        assert [(each.id, type(each.error)) for each in left] == [("busy", LogTooLarge)]


async def test_it_starts_on_a_full_disk_and_goes_on_once_retention_has_made_room(
    tmp_path, monkeypatch, tiltyard
):
    def full_until_the_old_log_goes(end, log):
        if (folder / "old.jsonl").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write_to(end, log)

    async with open_arena(tmp_path / "battles") as arena:
        await arena.close((await arena.open("old", RULES, DUEL)).id)
        answer = await (await arena.open("duel", RULES, DUEL)).send(Look(id=1))
        folder, write_to = shutil.copytree(arena.folder, tmp_path / "full"), LogEnd.write_to
    size = (folder / "duel.jsonl").stat().st_size
    os.truncate(folder / "duel.jsonl", 100)
    os.utime(folder / "old.jsonl", (time.time() - 7200,) * 2)
    monkeypatch.setattr("tiltyard.actors.hosting.upkeep.PREPARE_SECONDS", 0.01)
    monkeypatch.setattr(LogEnd, "write_to", full_until_the_old_log_goes)
    async with open_arena(folder) as arena:
        assert not arena.healthy
        with pytest.raises(StorageDown, match="disk is full"):
            await arena.header("duel")
        with monkeypatch.context() as elsewhere:
            elsewhere.setattr(LogEnd, "write_to", write_to)
            assert (await arena.listing())[0].size == size
    async with open_arena(folder, keep_finished_seconds=3600) as arena:
        await until(lambda: arena.healthy)
        assert await (await arena.wake("duel")).send(Look(id=1)) == answer


async def test_a_write_ahead_store_with_no_room_to_be_emptied_is_made_anew(tmp_path, monkeypatch):
    def no_room(_):
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        raise error

    async with open_arena(tmp_path / "battles") as arena:
        answer = await (await arena.open("duel", RULES, DUEL)).send(Look(id=1))
        folder = shutil.copytree(arena.folder, tmp_path / "full")
    os.truncate(folder / "duel.jsonl", 100)
    monkeypatch.setattr(WriteAhead, "clear", no_room)
    async with open_arena(folder) as arena:
        assert await (await arena.wake("duel")).send(Look(id=1)) == answer


async def test_retention_ends_a_battle_that_has_slept_for_long_and_no_other(tmp_path, events):
    async with open_arena(tmp_path) as arena:
        for id in ("abandoned", "recent", "finished", "running"):
            await (await arena.open(id, RULES, DUEL)).send_together(*[LONG] * 10)
        await arena.close("finished")
    (tmp_path / "the-hosts-own.jsonl").write_text('{"score": 1}\n')
    for name in ("abandoned", "finished", "running", "the-hosts-own"):
        os.utime(tmp_path / f"{name}.jsonl", (time.time() - 7200,) * 2)
    async with open_arena(tmp_path, keep_unfinished_seconds=3600) as arena:
        await arena.wake("running")
        await until(lambda: named(events, "logs_removed"))
        kept = [each.id for each in await arena.listing()]
        assert kept == ["finished", "recent", "running", "the-hosts-own"]
        with pytest.raises(NoSuchBattle):
            await arena.wake("abandoned")
    assert [each["battle"] for each in named(events, "battle_abandoned")] == ["abandoned"]
    checkpoints = WriteAhead(tmp_path / "arena.sqlite")
    assert (checkpoints.checkpoint("abandoned"), bool(checkpoints.checkpoint("recent"))) == (
        None,
        True,
    )
    checkpoints.close()


async def test_the_age_of_a_quiet_battle_counts_from_when_it_last_ran(tmp_path, mock_clock):
    async def age():
        return time.time() - (await arena.listing())[0].written.timestamp()

    async with open_arena(tmp_path, keep_unfinished_seconds=3600) as arena:
        await arena.open("quiet", RULES, DUEL, paced=False)
        os.utime(log := tmp_path / "quiet.jsonl", (0, 0))
        await until(lambda: mock_clock.jump(3600) or log.stat().st_mtime)
    async with open_arena(tmp_path) as arena:
        await arena.wake("quiet")
        os.utime(log, (0, 0))
        await arena.sleep("quiet")
        assert await age() < 3600


# ---- An outage


@pytest.fixture
def outage(monkeypatch):
    """While it is `on` no commit works. `tries` has the size of each."""
    outage, commit = SimpleNamespace(on=False, tries=[]), WriteAhead.commit

    def failing(store, appends, checkpoints):
        if outage.on:
            outage.tries.append(len(b"".join(data for *_, data in appends)))
            raise sqlite3.OperationalError("disk I/O error")
        commit(store, appends, checkpoints)

    monkeypatch.setattr(WriteAhead, "commit", failing)
    monkeypatch.setattr(writer, "RETRY_SECONDS", 0.001)
    yield outage
    outage.on = False


async def test_an_outage_costs_no_more_memory_the_longer_it_lasts(tmp_path, outage, no_collector):
    async with open_arena(tmp_path) as arena:
        battles = [await arena.open(f"b{n}", RULES, DUEL) for n in range(40)]
        outage.on = True
        promises = [(each, each.submit_together(*[LONG] * 10)[-1]) for each in battles]
        await until(lambda: len(outage.tries) > 10)
        unwritten = arena.statistics().unwritten_bytes
        tracemalloc.start()
        await until(lambda: len(outage.tries) > 110)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert max(outage.tries[10:]) < peak < 2 * unwritten
        outage.on = False
        for battle, promise in promises:
            assert (await battle.wait(promise)).accepted
        await until(lambda: arena.healthy)


async def test_a_long_wait_does_not_run_on_ahead_of_a_store_that_is_down(tmp_path, outage):
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("busy", BUSY, DUEL, paced=False)
        outage.on = True
        promise = battle.submit(Wait(ticks=3000))
        await wait_all_tasks_blocked()
        await until(lambda: arena.statistics().unwritten_bytes > 2**20)
        await wait_all_tasks_blocked()
        assert arena.statistics().unwritten_bytes < 1.2 * 2**20
        outage.on = False
        await battle.wait(promise)
        assert battle.tick == 3000
