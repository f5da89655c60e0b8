"""A long chaos campaign over the bundled rules and both example games.

python benchmarks/campaign.py --runs 100000 --jobs 2
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from tiltyard.actors.chaos import Game, Report, campaign
from tiltyard.combat import bundled_rules
from tiltyard.examples import bossfight, minesweeper

INPUTS = 50
GAMES = {
    "bundled rules": Game(bundled_rules()),
    "minesweeper": Game(minesweeper.RULES, minesweeper.ROSTER),
    "boss fight": Game(bossfight.RULES, bossfight.ROSTER, hooks=bossfight.make_hooks),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3000, help="in all, shared among the games")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    total, violations, began = Report(), 0, time.perf_counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for place, (name, game) in enumerate(GAMES.items()):
            runs = len(range(place, max(options.runs, len(GAMES)), len(GAMES)))
            report = campaign(game, runs, seed=options.seed, inputs=INPUTS, executor=pool)
            total += report
            print(f"{name}: {describe(report)}", flush=True)
            if report.failure:
                violations += 1
                print(*report.failure.story(), f"Saved as {report.failure.save()}", sep="\n")
    print(f"total: {describe(total)}, in {time.perf_counter() - began:.0f} s")
    print(f"violations: {violations}")
    print("never reached:", ", ".join(map("/".join, total.unreached)) or "none")
    return 1 if violations else 0


def describe(report: Report) -> str:
    return f"{report.runs:,} runs, {report.inputs:,} inputs, {report.reached.total():,} records"


if __name__ == "__main__":
    sys.exit(main())
