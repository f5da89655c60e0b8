"""Attacks a second between bots, with their totals kept: against Showdown, and on two cores."""

import shutil
import time
from concurrent.futures import Executor, ProcessPoolExecutor

from throughput import BATTLES, open_showdown
from workload import ATTACK_TICKS, DUEL, RULES, Figures, compare

from tiltyard.actors import Scenario
from tiltyard.actors.simulation import simulate

TURNS = 30  # in which each side attacks, as in Showdown's battles
SCENARIO = Scenario(id="duel", rules=RULES, combatants=DUEL)


def attacks_per_second(fights: int, executor: Executor | None = None) -> float:
    """Opening each battle and summing them all up are timed too."""
    began = time.perf_counter()
    result = simulate(SCENARIO, fights, max_ticks=TURNS * ATTACK_TICKS, executor=executor)
    seconds = time.perf_counter() - began
    hits = sum(each.count for each in result.variants[0].damage)
    if hits != 2 * TURNS * fights:
        raise AssertionError(f"{hits} attacks landed")
    return hits / seconds


def measure(quick: bool) -> Figures:
    fights, repeats = (50, 1) if quick else (500, 5)
    with ProcessPoolExecutor(2) as pool:
        attacks_per_second(50, pool)  # Starting the workers is not timed.
        scaling, _, on_one = compare(
            repeats, lambda: attacks_per_second(fights, pool), lambda: attacks_per_second(fights)
        )
    return {
        "simulated_attacks_per_second": on_one,
        "simulated_two_cores_vs_one": scaling,
        "simulated_vs_showdown": None if quick or not shutil.which("npm") else _vs_showdown(),
    }


def _vs_showdown() -> float:
    with open_showdown("tackle.cjs") as showdown:
        return compare(7, lambda: attacks_per_second(BATTLES), lambda: showdown(TURNS))[0]
