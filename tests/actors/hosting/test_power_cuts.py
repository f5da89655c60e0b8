"""A power cut keeps what was synced. Of the rest it may keep nothing, a part, or parts."""

import os
import shutil
import sqlite3
import threading
from functools import partial
from random import Random

import pytest
import trio
from actors.hosting.arena_kit import assert_sound
from kit import DUEL, RULES

from tiltyard.actors.hosting import open_arena
from tiltyard.logs.write_ahead import FILE_NAME
from tiltyard.messages import Look, Press, Wait

FULL = 2  # SQLite's `synchronous` at which a commit is synced


class Platter:
    """Follows what is synced in a folder, and before each write or sync keeps what a cut leaves.

    SQLite is taken at its word: it holds what it last committed while it was set to sync.
    """

    def __init__(self, folder, dice, patch):
        self.told = {}  # by battle: the latest `seq` that anybody has heard of
        self.cuts = []
        self._folder, self._dice, self._lock = folder, dice, threading.RLock()
        self._names, self._synced, self._database = set(), {}, b""
        write, platter = os.write, self

        class Connection(sqlite3.Connection):
            def __exit__(self, *error):
                platter._commit(self, partial(super().__exit__, *error))

            def executescript(self, script):
                platter._commit(self, partial(super().executescript, script))

        patch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Connection))
        patch.setattr(os, "write", partial(self._write, write))
        patch.setattr(os, "fsync", self._fsync)

    def tell(self, id, seq):
        self.told[id] = max(seq, self.told.get(id, 0))

    def _write(self, write, descriptor, data):
        with self._lock:
            self._cut()
            return write(descriptor, data)

    def _fsync(self, descriptor):
        with self._lock:
            self._cut()
            status, logs = os.fstat(descriptor), list(self._folder.glob("*.jsonl"))
            if os.path.samestat(status, self._folder.stat()):
                self._names = {log.name for log in logs}
            for log in logs:
                if os.path.samestat(status, log.stat()):
                    self._synced[log.name] = log.read_bytes()

    def _commit(self, connection, commit):
        with self._lock:
            self._cut()
            commit()
            if connection.execute("PRAGMA synchronous").fetchone()[0] >= FULL:
                self._database = connection.serialize()

    def _cut(self):
        told, files = dict(self.told), {FILE_NAME: self._database}
        for log in sorted(self._folder.glob("*.jsonl")):
            if log.name in self._names or self._dice.random() < 0.5:
                synced = self._synced.get(log.name, b"")
                files[log.name] = synced + self._remains(log.read_bytes()[len(synced) :])
        self.cuts.append((told, files))

    def _remains(self, unsynced):
        start, end = sorted(self._dice.randint(0, len(unsynced)) for _ in range(2))
        holed = unsynced[:start] + bytes(end - start) + unsynced[end:]
        return self._dice.choice([b"", b"", unsynced[:end], holed, bytes(end)])


async def play(arena, platter, id, dice):
    def hear(records):
        platter.tell(id, records[-1].seq)

    battle = await arena.open(id, RULES, DUEL, seed=1, paced=False)
    platter.tell(id, 0)
    battle.watch(hear)
    for number in range(dice.randint(2, 8)):
        command = dice.choice([Press(ability="jab", id=number), Wait(ticks=9), Look()])
        platter.tell(id, (await battle.send(command)).seq)
        if dice.random() < 0.15:
            await arena.sleep(id)
            battle = await arena.wake(id)
            battle.watch(hear)
    if dice.random() < 0.5:
        await arena.close(id)


async def cuts_of_one_run(folder, seed, count, synced=True):
    dice = Random(seed)
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tiltyard.actors.hosting.folder.SYNC_BYTES", dice.choice([2**11, 2**14]))
        patch.setattr("tiltyard.actors.hosting.checkpoints.EVERY_BYTES", 2**10)
        platter = Platter(folder, Random(seed), patch)
        async with open_arena(folder, synced=synced) as arena:
            for ids in ("ab", "cd"):
                async with trio.open_nursery() as nursery:
                    for id in ids:
                        nursery.start_soon(play, arena, platter, id, Random(dice.random()))
    return dice.sample(platter.cuts, count)


async def check(original, told, files):
    folder = original.with_name("after")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    async with open_arena(folder) as arena:
        logs = {log.stem: log.read_bytes() for log in folder.glob("*.jsonl")}
        for id, seq in told.items():
            assert logs.get(id, b"").count(b"\n") > seq, "something that was told is lost"
        for id, log in logs.items():
            assert (original / f"{id}.jsonl").read_bytes().startswith(log), "it is lost or changed"
        recovery = await arena.resume()
        assert recovery.failed == {}
        for id in recovery.resumed[:1]:
            await arena.close(id)
            assert_sound(folder / f"{id}.jsonl")


@pytest.mark.parametrize(
    "seeds",
    [
        range(1),
        *(pytest.param(range(at, at + 10), marks=pytest.mark.ordeal) for at in (1, 11, 21, 31)),
    ],
    ids=str,
)
async def test_a_power_cut_loses_nothing_that_was_answered_or_heard(tmp_path, seeds, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # Only the `Platter` need hear of it.
    for seed in seeds:
        for cut in await cuts_of_one_run(tmp_path / str(seed), seed, count=25):
            await check(tmp_path / str(seed), *cut)


async def test_an_arena_that_is_told_not_to_sync_does_lose_some(tmp_path):
    cuts = await cuts_of_one_run(tmp_path / "run", 0, count=10, synced=False)
    with pytest.raises(AssertionError, match="is lost"):  # noqa: PT012
        for cut in cuts:
            await check(tmp_path / "run", *cut)
