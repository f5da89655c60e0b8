"""Measure tiltyard against its targets. docs/performance.md says what each figure means.

uv run python benchmarks/run.py [--quick] [--json]
"""

import argparse
import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import density
import durability
import forking
import long_battles
import simulation
import throughput
import websocket
from workload import Figures, compare

from tiltyard.actors.chaos import Game, campaign
from tiltyard.combat import bundled_rules

AT_LEAST = {
    "simulated_vs_showdown": 2.0,
    "simulated_two_cores_vs_one": 1.8,
    "duels_vs_showdown": 0.7,
    "vs_showdown": 1.1,
    "rich_vs_showdown": 0.6,
    "websocket_vs_echo": 0.12,
    "vs_no_tasks": 0.5,
    "audit_vs_parse": 0.2,
    "synced_vs_unsynced": 0.8,
}
AT_MOST = {
    "cost_5000_vs_100": 1.3,
    "p99_5000_vs_100": 3,
    "idle_kib": 32,
    "hit_100_vs_10": 1.5,
    "memory_10x_longer": 1.1,
    "wake_vs_replay": 0.1,
    "fork_in_attacks": 10,
    "fork_1000_vs_1": 1.5,
}


def chaos_runs(quick: bool) -> Figures:
    game, runs, repeats = Game(bundled_rules()), *((50, 1) if quick else (400, 3))

    def per_second(pool: ProcessPoolExecutor) -> float:
        began = time.perf_counter()
        campaign(game, runs, executor=pool).check()
        return runs / (time.perf_counter() - began)

    with ProcessPoolExecutor(2) as two, ProcessPoolExecutor(1) as one:
        for pool in (two, one):  # Starting the workers is not timed.
            list(pool.map(int, "12"))
        _, on_two, on_one = compare(repeats, lambda: per_second(two), lambda: per_second(one))
    return {"chaos_runs_per_second_one_core": on_one, "chaos_runs_per_second_two_cores": on_two}


MEASURES = (
    throughput.duels_vs_showdown,
    throughput.vs_showdown,
    throughput.vs_no_tasks,
    density.cost_5000_vs_100,
    density.p99_5000_vs_100,
    density.idle_with_rounds,
    throughput.hit_100_vs_10,
    long_battles.memory_10x_longer,
    long_battles.bytes_per_id,
    long_battles.audit_vs_parse,
    durability.synced_vs_unsynced,
    durability.wake_vs_replay,
    forking.measure,
    simulation.measure,
    chaos_runs,
    websocket.measure,
)


def describe(key: str, value: float | None) -> str:
    if value is None:
        return f"{key:40}{'left out':>12}"
    line = f"{key:40}{value:12,.{0 if value >= 100 else 2}f}"
    if key in AT_LEAST:
        return f"{line}   {'meets' if value >= AT_LEAST[key] else 'MISSES'} {AT_LEAST[key]} or more"
    if key in AT_MOST:
        return f"{line}   {'meets' if value <= AT_MOST[key] else 'MISSES'} {AT_MOST[key]} or less"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer, shorter repeats, and no peer")
    parser.add_argument("--json", action="store_true", help="print one JSON object at the end")
    options = parser.parse_args()
    figures: Figures = {}
    for measure in MEASURES:
        for key, value in measure(options.quick).items():
            figures[key] = value
            print(describe(key, value), file=sys.stderr if options.json else sys.stdout, flush=True)
    if options.json:
        print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
