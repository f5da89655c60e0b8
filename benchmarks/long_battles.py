"""What grows with a battle's length: memory should not, auditing and resuming do.

Run alone, it writes a long log to try commands on: `python benchmarks/long_battles.py FILE MINUTES`
"""

import gc
import shutil
import statistics
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path
from random import Random

import orjson
import trio
from attrs import evolve
from workload import DUEL, RULES, Figures, attack, compare

from tiltyard.actors import SyncBattle, open_battle
from tiltyard.actors.hosting import open_arena
from tiltyard.combat import bundled_rules
from tiltyard.logs import audit
from tiltyard.messages import Fact, Limits, Press, To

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


def write_brawl(log: Path, minutes: int) -> None:
    """A hero and three goblins, too healthy to die, press the bundled rules' buttons at random."""
    hero = {"name": "hero", "side": "hero", "health": 10**9, "resources": {"stamina": 10**8}}
    goblin = {"name": "goblin", "side": "enemy", "health": 10**9, "turn": ["empower", "claw"]}
    dice = Random(1)
    with SyncBattle(bundled_rules(), [hero, goblin, goblin, goblin], seed=1, log=log) as battle:
        while battle.tick < minutes * 60 * battle.rules.tick_rate:
            battle.send(Press(ability=dice.choice(["slash", "slash", "dodge", "bash"])))
            battle.send(Press(who=dice.randint(2, 4), ability=dice.choice(["stab", "grapple"])))
            if dice.random() < 0.1:
                battle.send(Fact(status="enrage", to=To.FRONTMOST, source="mine_hit", cell="b3"))
            battle.advance(dice.randint(3, 25))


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
        write_brawl(log, minutes=10)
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


if __name__ == "__main__":
    write_brawl(Path(sys.argv[1]), int(sys.argv[2]))
