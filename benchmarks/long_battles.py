"""What grows with a battle's length: memory should not, auditing and resuming do."""

import gc
import shutil
import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

import orjson
import trio
from attrs import evolve
from workload import ATTACK_TICKS, DUEL, RULES, Figures, attack, compare

from tiltyard.actors import SyncBattle, open_battle
from tiltyard.actors.hosting import open_arena
from tiltyard.logs import audit
from tiltyard.messages import Limits, Press

# The ids that a battle remembers are bounded. Both lengths must be past that bound, or this would
# measure its filling up; a low one keeps the short battle short.
_FORGETFUL = evolve(RULES, limits=Limits(command_ids=64))


async def _peak_bytes(attacks: int) -> float:
    """Python's own count of what the battle allocates: the interpreter's size would drown it."""
    with tempfile.TemporaryDirectory() as folder:
        gc.collect()
        tracemalloc.start()
        async with open_battle(_FORGETFUL, DUEL, log=f"{folder}/long.jsonl") as battle:
            for number in range(attacks):
                await attack(battle, id=number)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    return peak


def memory_10x_longer(quick: bool) -> Figures:
    attacks, repeats = (200, 1) if quick else (1000, 3)
    trio.run(_peak_bytes, 10)  # fills the caches that all battles share
    ratio, peak, _ = compare(
        repeats, lambda: trio.run(_peak_bytes, 10 * attacks), lambda: trio.run(_peak_bytes, attacks)
    )
    return {"memory_10x_longer": ratio, "peak_kib_of_the_longer": peak / 1024}


def _write_ten_minutes(log: Path) -> None:
    """Both sides attack three times a second."""
    with SyncBattle(RULES, DUEL, log=log) as battle:
        while battle.tick < 10 * 60 * RULES.tick_rate:
            for who in (1, 2):
                battle.send(Press(who=who, ability="attack"))
                battle.advance(ATTACK_TICKS)


def _parsed_per_second(log: Path) -> float:
    began, records = time.perf_counter(), 0
    with log.open("rb") as lines:
        for line in lines:
            orjson.loads(line)
            records += 1
    return records / (time.perf_counter() - began)


def _audited_per_second(log: Path) -> float:
    began = time.perf_counter()
    report = audit(log)
    if report.violations:
        raise AssertionError(report)
    return report.records / (time.perf_counter() - began)


async def _seconds_to_resume(log: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        crashed = Path(shutil.copy(log, folder))
        content = await trio.Path(crashed).read_bytes()
        await trio.Path(crashed).write_bytes(content[: content.rindex(b'{"event":"footer"')])
        async with open_arena(folder) as arena:
            began = time.perf_counter()
            if not (await arena.resume()).resumed:
                raise AssertionError("the battle did not resume")
            return time.perf_counter() - began


def audit_and_resume(quick: bool) -> Figures:
    repeats = 3 if quick else 9
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "long.jsonl")
        _write_ten_minutes(log)
        ratio, audited, _ = compare(
            repeats, lambda: _audited_per_second(log), lambda: _parsed_per_second(log)
        )
        resumes = [trio.run(_seconds_to_resume, log) for _ in range(repeats // 3)]
        return {
            "audit_vs_parse": ratio,
            "records_audited_per_second": audited,
            "resume_seconds_ten_minutes": statistics.median(resumes),
            "log_mib_ten_minutes": log.stat().st_size / 2**20,
        }
