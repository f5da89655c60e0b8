"""Attacks a second: against Pokémon Showdown, against no tasks, and in a crowd."""

import json
import runpy
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import rich_attack
import trio
from workload import ATTACK_TICKS, DUEL, GOBLIN, HERO, RULES, Figures, attack, compare

from tiltyard.actors import SyncBattle, open_battle
from tiltyard.actors.opening import FighterList
from tiltyard.combat import load_rules
from tiltyard.messages import Press, Rules

BATTLES = 100
DUELS = Path(__file__).resolve().parents[1] / "tests" / "conformance" / "duels"


async def _on_tasks(attacks: int, folder: str, rules: Rules, duel: FighterList) -> float:
    start, ends = trio.Event(), []

    async def fight(number: int, task_status: trio.TaskStatus[None]) -> None:
        async with open_battle(rules, duel, log=f"{folder}/{number}.jsonl") as battle:
            task_status.started()
            await start.wait()
            for _ in range(attacks):
                await attack(battle)
            ends.append(time.perf_counter())

    async with trio.open_nursery() as nursery:
        for number in range(BATTLES):
            await nursery.start(fight, number)
        began = time.perf_counter()
        start.set()
    return attacks * BATTLES / (max(ends) - began)


def on_tasks(attacks: int, rules: Rules = RULES, duel: FighterList = DUEL) -> float:
    with tempfile.TemporaryDirectory() as folder:
        return trio.run(_on_tasks, attacks, folder, rules, duel)


def without_tasks(attacks: int) -> float:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        battles = [
            stack.enter_context(SyncBattle(RULES, DUEL, log=f"{folder}/{number}.jsonl"))
            for number in range(BATTLES)
        ]
        began = time.perf_counter()
        for _ in range(attacks):
            for battle in battles:
                battle.send(Press(ability="attack"))
                battle.advance(ATTACK_TICKS)
        return attacks * BATTLES / (time.perf_counter() - began)


def vs_no_tasks(quick: bool) -> Figures:
    attacks, repeats = (15, 3) if quick else (60, 7)
    ratio, tasks, none = compare(repeats, lambda: on_tasks(attacks), lambda: without_tasks(attacks))
    return {"vs_no_tasks": ratio, "attacks_per_second": tasks, "attacks_per_second_no_tasks": none}


@contextmanager
def open_showdown(*script: str) -> Iterator[Callable[[int], float]]:
    """A function that asks one of the scripts in `showdown/` for its rate."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(__file__).with_name("showdown"), folder, dirs_exist_ok=True)
        subprocess.run(["npm", "install", "--silent"], cwd=folder, check=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(["node", *script], cwd=folder, text=True, **pipes) as node:

            def per_second(turns: int) -> float:
                print(turns, file=node.stdin, flush=True)
                return float(node.stdout.readline())

            for _ in range(3):  # until its JIT is warm
                per_second(30)
            yield per_second


def vs_showdown(quick: bool) -> Figures:
    """Needs Node.js and npm. A turn is two moves, so each side makes 60 in each battle."""
    if quick or not shutil.which("npm"):
        return {"vs_showdown": None, "rich_vs_showdown": None}
    with open_showdown("tackle.cjs") as showdown:
        ratio, _, moves = compare(7, lambda: on_tasks(60), lambda: showdown(30))
        rich = partial(on_tasks, 60, rich_attack.RULES, rich_attack.DUEL)
        richly, _, _ = compare(7, rich, lambda: showdown(30))
    return {
        "vs_showdown": ratio,
        "rich_vs_showdown": richly,
        "showdown_moves_per_second": moves,
    }


def duels_per_second() -> float:
    """The recorded duels, each on a new `SyncBattle` with no log, and checked after every turn."""
    rules, data = load_rules(DUELS / "rules.toml"), json.loads((DUELS / "duels.json").read_bytes())
    difference = runpy.run_path(str(DUELS / "play.py"))["difference"]
    began = time.perf_counter()
    for duel in data["duels"]:
        if found := difference(rules, duel, data["types"]):
            raise AssertionError(found)
    return len(data["duels"]) / (time.perf_counter() - began)


def duels_vs_showdown(quick: bool) -> Figures:
    """Needs Node.js and npm. Neither side's time includes loading its rules."""
    if quick or not shutil.which("npm"):
        return {"duels_vs_showdown": None}
    with open_showdown("duels.cjs", str(DUELS / "duels.json")) as showdown:
        ratio, ours, theirs = compare(7, duels_per_second, lambda: showdown(0))
    return {
        "duels_vs_showdown": ratio,
        "duels_per_second": ours,
        "showdown_duels_per_second": theirs,
    }


async def _cpu_per_hit(combatants: int, hits: int) -> float:
    """Everybody takes a turn to hit somebody on the other side, by name."""
    half = combatants // 2
    with tempfile.TemporaryDirectory() as folder:
        roster = [HERO] * half + [GOBLIN] * half
        async with open_battle(RULES, roster, log=f"{folder}/crowd.jsonl") as battle:
            began = time.process_time()
            for hit in range(hits):
                who = hit % combatants
                await attack(battle, who=who + 1, target=(who + half) % combatants + 1)
            return (time.process_time() - began) / hits


def hit_100_vs_10(quick: bool) -> Figures:
    hits, repeats = (500, 3) if quick else (2000, 7)
    ratio, _, _ = compare(
        repeats, lambda: trio.run(_cpu_per_hit, 100, hits), lambda: trio.run(_cpu_per_hit, 10, hits)
    )
    return {"hit_100_vs_10": ratio}
