"""What an arena pays for syncing, and what its checkpoints save."""

import os
import shutil
import tempfile
import time
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import trio
from density import population
from long_battles import BRAWLERS, brawl
from workload import Figures, apart, compare

from tiltyard.actors import replay
from tiltyard.actors.hosting import open_arena
from tiltyard.actors.hosting.server import ServerLimits
from tiltyard.actors.hosting.server.room import Room
from tiltyard.combat import bundled_rules
from tiltyard.logs import LogReader
from tiltyard.messages import Press

BATTLES = 1000


async def _serve(pipe: Connection, synced: bool) -> None:
    async with population(paced=False, synced=synced) as battles:
        await battles.grow(BATTLES)
        pipe.send(await trio.to_thread.run_sync(pipe.recv))
        while request := await trio.to_thread.run_sync(pipe.recv):
            began = time.perf_counter()
            await battles.cpu_per_attack(*request, at_once=BATTLES)
            pipe.send(request[0] / (time.perf_counter() - began))


def synced_vs_unsynced(quick: bool) -> Figures:
    """A full repeat is long enough for the logs themselves to be synced in it."""
    attacks, repeats = (BATTLES, 1) if quick else (20 * BATTLES, 3)
    with apart(_serve, True) as synced, apart(_serve, False) as unsynced:
        synced("ready"), unsynced("ready")
        ratio, rate, _ = compare(repeats, lambda: synced(attacks), lambda: unsynced(attacks))
    return {"synced_vs_unsynced": ratio, "synced_attacks_per_second": rate}


async def _leave_as_a_kill_would(folder: Path, ids: bool) -> None:
    async with open_arena(folder / "live", synced=False) as arena:
        battle = await arena.open("long", bundled_rules(), BRAWLERS, seed=1, paced=False)
        for command in brawl(minutes=10, ids=ids):
            await battle.send(command)
        shutil.copytree(folder / "live", folder / "killed")


async def _seconds_to_wake(folder: Path, returning: bool) -> float:
    """A player who is `returning` is also told what it missed, and has its first id looked up."""
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        async with await trio.Path(copy, "long.jsonl").open("rb") as log:
            os.fsync(log.fileno())  # or waking would be timed as it synced the whole copy
        async with open_arena(copy) as arena:
            began = time.perf_counter()
            battle = await arena.wake("long")
            woken = time.perf_counter()
            room = Room(battle, ServerLimits(), arena, None)
            await room.count_events()
            await battle.wait_quiet()
            seq = battle.statistics().records - 1
            read = partial(room.history.missed, 1, seq - 20, seq, battle.has_secrets)
            missed = await arena.read_log("long", read)
            if missed.gap or battle.remembers(Press(who=1, ability="slash", id="@1:new")):
                raise AssertionError("the player could not come back")
            return (time.perf_counter() if returning else woken) - began


def _seconds_to_replay(log: Path) -> float:
    began = time.perf_counter()
    if replay(LogReader(log)).difference:
        raise AssertionError("the battle does not replay")
    return time.perf_counter() - began


def _wake_vs_replay(repeats: int, ids: bool, returning: bool = False) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as name:
        killed = Path(name, "killed")
        trio.run(_leave_as_a_kill_would, Path(name), ids)
        return compare(
            repeats,
            lambda: trio.run(_seconds_to_wake, killed, returning),
            lambda: _seconds_to_replay(killed / "long.jsonl"),
        )


def wake_vs_replay(quick: bool) -> Figures:
    ratio, seconds, _ = _wake_vs_replay(1 if quick else 5, ids=False)
    figures: Figures = {"wake_vs_replay": ratio, "wake_seconds_ten_minutes": seconds}
    if not quick:
        figures["wake_vs_replay_with_ids"] = _wake_vs_replay(5, ids=True)[0]
        figures["return_vs_replay_with_ids"] = _wake_vs_replay(5, ids=True, returning=True)[0]
    return figures
