"""How soon each strategy finds each planted bug in the conformance rules, and how small it gets.

python benchmarks/planted.py --seeds 5
"""

import argparse
import runpy
from pathlib import Path
from statistics import median_high

from tiltyard.actors.chaos import EVERYTHING, Game, Strategy, campaign
from tiltyard.combat import load_rules

TESTS = Path(__file__).parents[1] / "tests"
BUGS = runpy.run_path(str(TESTS / "actors/chaos/planted_bugs.py"))["BUGS"]
RUNS = 1000


def measure(game: Game, strategy: Strategy, seeds: int) -> str:
    reports = [campaign(game, RUNS, seed=seed, strategy=strategy) for seed in range(seeds)]
    sizes = [len(each.failure.case.steps) for each in reports if each.failure]
    if len(sizes) < seeds:
        return f"missed by {seeds - len(sizes)} of {seeds} seeds | "
    runs = [each.runs for each in reports]
    return f"{median_high(runs)} ({max(runs)}) | {median_high(sizes)} ({max(sizes)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    game = Game(load_rules(TESTS / "conformance/rules.toml"), commands=EVERYTHING)
    print(f"The median of {seeds} seeds, and the worst in brackets.\n")
    print("| Bug |", " | ".join(f"{each}: runs | {each}: inputs" for each in Strategy), "|")
    print("|---" * (1 + 2 * len(Strategy)) + "|")
    for name, planted in BUGS.items():
        with planted():
            cells = " | ".join(measure(game, strategy, seeds) for strategy in Strategy)
        print(f"| {name.replace('_', ' ').capitalize()} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
