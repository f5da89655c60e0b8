"""What grows with a battle's length: memory should not, auditing does.

Run alone, it writes a long log to try commands on: `python benchmarks/long_battles.py FILE MINUTES`
"""

import gc
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from itertools import count, repeat
from pathlib import Path
from random import Random

import orjson
import trio
from attrs import evolve
from workload import ATTACK_TICKS, DUEL, RULES, Figures, attack, compare

from tiltyard.actors import SyncBattle, open_battle
from tiltyard.combat import bundled_rules
from tiltyard.logs import audit
from tiltyard.messages import Command, Fact, Limits, Press, To, Wait

# The ids that a battle remembers are bounded. Both lengths must be past that bound, or this would
# measure its filling up; a low one keeps the short battle short.
_FORGETFUL = evolve(RULES, limits=Limits(command_ids=1))

_HERO = {"name": "hero", "side": "hero", "health": 10**9, "resources": {"stamina": 10**8}}
_GOBLIN = {"name": "goblin", "side": "enemy", "health": 10**9, "turn": ["empower", "claw"]}
BRAWLERS = _HERO, _GOBLIN, _GOBLIN, _GOBLIN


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


def bytes_per_id(quick: bool) -> Figures:
    """What a battle keeps for each press that it remembers, with ids like the clients'."""
    battle, presses = SyncBattle(RULES, DUEL), 2000 if quick else 20_000
    tracemalloc.start()
    for number in range(presses):
        battle.send(Press(ability="attack", id=f"@1:0123456789abcdef-{number}"))
        battle.advance(ATTACK_TICKS)
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {"bytes_per_id": kept / presses}


def brawl(minutes: int, ids: bool = False) -> Iterator[Command]:
    """The `BRAWLERS`, too healthy to die, press the bundled rules' buttons at random."""
    dice, tick, numbers = Random(1), 0, count() if ids else repeat(None)
    while tick < minutes * 60 * bundled_rules().tick_rate:
        yield Press(ability=dice.choice(["slash", "slash", "dodge", "bash"]), id=next(numbers))
        who, ability = dice.randint(2, 4), dice.choice(["stab", "grapple"])
        yield Press(who=who, ability=ability, id=next(numbers))
        if dice.random() < 0.1:
            yield Fact(status="enrage", to=To.FRONTMOST, source="mine_hit", cell="b3")
        tick += (ticks := dice.randint(3, 25))
        yield Wait(ticks=ticks)


def write_brawl(log: Path, minutes: int) -> None:
    with SyncBattle(bundled_rules(), BRAWLERS, seed=1, log=log) as battle:
        for command in brawl(minutes):
            battle.send(command)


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


def audit_vs_parse(quick: bool) -> Figures:
    repeats = 3 if quick else 9
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "long.jsonl")
        write_brawl(log, minutes=10)
        ratio, audited, _ = compare(
            repeats, lambda: _audited_per_second(log), lambda: _parsed_per_second(log)
        )
        return {
            "audit_vs_parse": ratio,
            "records_audited_per_second": audited,
            "log_mib_ten_minutes": log.stat().st_size / 2**20,
        }


if __name__ == "__main__":
    write_brawl(Path(sys.argv[1]), int(sys.argv[2]))
