import errno
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing

import pytest
import trio
from actors.hosting.arena_kit import SLASH, assert_sound, events_of, until
from kit import DUEL, RULES, rules_with
from trio.testing import wait_all_tasks_blocked

from tiltyard.actors import BattleClosed, SyncBattle
from tiltyard.actors.hosting import open_arena
from tiltyard.logs import LogError
from tiltyard.logs.write_ahead import FILE_NAME, WriteAhead
from tiltyard.messages import BadInput, Look

LONG = Look(label="x" * 1000)


def as_after_a_kill(folder):
    return shutil.copytree(folder, folder.with_name("copy"))


async def test_many_battles_share_each_commit_and_sync_no_file_of_their_own(tmp_path, monkeypatch):
    calls, commit = [], WriteAhead.commit
    async with open_arena(tmp_path) as arena:
        battles = [await arena.open(f"b{n}", RULES, DUEL, paced=False) for n in range(30)]
        monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
        monkeypatch.setattr(WriteAhead, "commit", lambda *all: calls.append(commit(*all)))
        promises = [battle.submit(Look()) for battle in battles]
        for battle, promise in zip(battles, promises, strict=True):
            await battle.wait(promise)
        assert "fsync" not in calls
        assert len(calls) < 6


@pytest.mark.parametrize("failures", [0, 3])
async def test_the_write_ahead_store_stays_bounded_even_if_a_sync_fails(
    tmp_path, monkeypatch, failures
):
    def fsync(_):
        if errors:
            raise errors.pop()

    monkeypatch.setattr("tiltyard.actors.hosting.folder.SYNC_BYTES", 10_000)
    async with open_arena(tmp_path / "logs") as arena:
        battle = await arena.open("duel", RULES, DUEL)
        errors = [OSError(errno.EIO, "Input/output error")] * failures
        monkeypatch.setattr(os, "fsync", fsync)
        for _ in range(60):
            await battle.send(LONG)
        with closing(sqlite3.connect(as_after_a_kill(arena.folder) / FILE_NAME)) as database:
            [(kept,)] = database.execute("SELECT total(length(data)) FROM batches")
        assert (errors, arena.healthy) == ([], True)
        assert kept < 40_000 < (arena.folder / "duel.jsonl").stat().st_size / 3
        await arena.close("duel")
    assert_sound(tmp_path / "logs" / "duel.jsonl")


async def test_a_removed_log_stays_so_after_a_kill_and_its_id_can_be_used_again(tmp_path):
    async with open_arena(tmp_path / "logs") as arena:
        for id in ("gone", "again"):
            await (await arena.open(id, RULES, DUEL)).send(LONG)
            await arena.close(id)
            (arena.folder / f"{id}.jsonl").unlink()
        await arena.open("again", RULES, DUEL)
        copy, log = as_after_a_kill(arena.folder), (arena.folder / "again.jsonl").read_bytes()
    async with open_arena(copy) as arena:
        assert [each.id for each in await arena.listing()] == ["again"]
        assert (copy / "again.jsonl").read_bytes() == log


# ---- Failing writes


async def test_a_full_disk_holds_answers_and_time_until_it_has_room(
    tmp_path, disk, mock_clock, events
):
    async with open_arena(tmp_path) as arena:
        battle, heard = await arena.open("duel", rules_with("round_ticks = 6"), DUEL), []
        battle.watch(heard.append)
        disk.full_for = "duel"
        promise = battle.submit(SLASH)
        await until(lambda: not arena.healthy)
        mock_clock.jump(3600)
        await wait_all_tasks_blocked()
        assert (promise.done, heard, battle.tick) == (False, [], 0)
        disk.full_for = None
        assert (await battle.wait(promise)).accepted
        mock_clock.jump(0.5)
        await until(lambda: battle.tick == 30)
        assert (arena.healthy, battle.view(2).health) == (True, 80)
        await arena.close("duel")
    assert_sound(tmp_path / "duel.jsonl")
    assert [each["event"] for each in events] == [
        "battle_opened",
        "storage_down",
        "storage_back",
        "battle_finished",
    ]
    assert "No space left" in events[1]["cause"]


async def test_a_disk_that_hangs_is_unhealthy_too(tmp_path, disk, monkeypatch):
    async with open_arena(tmp_path) as arena:
        battle = await arena.open("duel", RULES, DUEL)
        monkeypatch.setattr("tiltyard.actors.hosting.writer.STUCK_SECONDS", 0.01)
        disk.stall()
        promise = battle.submit(SLASH)
        await until(lambda: not arena.healthy)
        disk.recover()
        await battle.wait(promise)
        await until(lambda: arena.healthy)


async def test_an_opening_on_a_full_disk_waits_and_leaves_no_half_header(tmp_path, disk):
    disk.full_for = "duel"
    async with open_arena(tmp_path / "logs") as arena, trio.open_nursery() as nursery:
        nursery.start_soon(arena.open, "duel", RULES, DUEL)
        await until(lambda: not arena.healthy)
        killed = as_after_a_kill(arena.folder)
        disk.full_for = None
        await arena.close("duel")
    assert_sound(tmp_path / "logs" / "duel.jsonl")
    async with open_arena(killed) as arena:
        await arena.wake("duel")


async def test_a_drain_gives_up_on_a_storage_that_stays_down(tmp_path, monkeypatch):
    def refuse(*_):
        raise sqlite3.OperationalError("database or disk is full")

    async def open_late():
        with pytest.raises(LogError, match="disk is full"):
            await arena.open("late", RULES, DUEL)

    departures = []
    with monkeypatch.context() as patch:
        patch.setattr("tiltyard.actors.hosting.upkeep.PATIENCE_SECONDS", 0.01)
        async with (
            trio.open_nursery() as nursery,
            open_arena(tmp_path, on_leave=departures.append) as arena,
        ):
            battle = await arena.open("duel", RULES, DUEL)
            patch.setattr(WriteAhead, "commit", refuse)
            promise = battle.submit(SLASH)
            nursery.start_soon(open_late)
            await until(lambda: not arena.healthy)
    with pytest.raises(BattleClosed, match="disk is full"):
        await battle.wait(promise)
    assert [type(each.error) for each in departures] == [LogError]
    async with open_arena(tmp_path) as arena:
        assert (await arena.resume()).resumed == ("duel",)
        assert "input" not in events_of(tmp_path / "duel.jsonl")
        await arena.open("late", RULES, DUEL)


# ---- Who may have the folder

FORKER = """
import multiprocessing, os, sys, trio
from concurrent.futures import ProcessPoolExecutor
from tiltyard.actors.hosting import open_arena

async def main():
    async with open_arena(sys.argv[1]):
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        print(pool.submit(os.getpid).result(), flush=True)
        await trio.sleep(60)

trio.run(main)
"""


async def test_a_forked_worker_that_outlives_its_arena_does_not_keep_the_folder(tmp_path):
    command = [sys.executable, "-c", FORKER, tmp_path]
    host = await trio.lowlevel.open_process(command, stdout=subprocess.PIPE)
    worker = int(await host.stdout.receive_some())
    try:
        with pytest.raises(LogError, match="another arena"):
            await open_arena(tmp_path).__aenter__()
        host.kill()
        await host.wait()
        async with open_arena(tmp_path) as arena:
            await arena.open("duel", RULES, DUEL)
    finally:
        host.kill()
        os.kill(worker, signal.SIGKILL)


async def test_only_its_owner_can_read_a_log_or_the_folder(tmp_path):
    before = os.umask(0)
    try:
        with SyncBattle(RULES, DUEL, log=tmp_path / "alone.jsonl"):
            pass
        async with open_arena(tmp_path / "logs") as arena:
            await arena.open("duel", RULES, DUEL)
            modes = {each.name: stat.S_IMODE(each.stat().st_mode) for each in tmp_path.rglob("*")}
    finally:
        os.umask(before)
    assert modes.pop("logs") == 0o700
    assert (len(modes), set(modes.values())) == (6, {0o600})


# ---- Listing and removing


async def test_battles_are_listed_beside_a_running_arena(tmp_path, tiltyard):
    async with open_arena(tmp_path) as arena:
        for id in ("going", "over"):
            await arena.open(id, RULES, DUEL)
        await arena.close("over")
        going, over = await arena.listing()
        assert (going.id, going.finished, over.finished) == ("going", False, True)
        assert over.size == (tmp_path / "over.jsonl").stat().st_size
        rows = [line.split() for line in tiltyard("battles", tmp_path).out.splitlines()]
    assert [row[:2] for row in rows[:2]] == [["going", "unfinished"], ["over", "finished"]]
    missing = tiltyard("battles", tmp_path / "none")
    assert (missing.code, "No such file" in missing.err) == (2, True)


async def test_only_logs_that_have_been_finished_for_long_enough_are_removed(tmp_path, events):
    async with open_arena(tmp_path) as arena:
        for id in ("asleep", "old", "recent"):
            await arena.open(id, RULES, DUEL)
        await arena.close("old")
        await arena.close("recent")
    for id in ("asleep", "old"):
        os.utime(tmp_path / f"{id}.jsonl", (time.time() - 7200,) * 2)
    async with open_arena(tmp_path, keep_finished_seconds=3600) as arena:
        await until(lambda: events[-1]["event"] == "logs_removed")
        assert [each.id for each in await arena.listing()] == ["asleep", "recent"]
    with pytest.raises(BadInput, match="more than 0"):
        await open_arena(tmp_path, keep_finished_seconds=0).__aenter__()
