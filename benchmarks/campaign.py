"""A long chaos campaign, with every kind of command and the properties.

python benchmarks/campaign.py --runs 20000 --jobs 2
python benchmarks/campaign.py --games bundled minesweeper bossfight
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from attrs import evolve

from tiltyard import examples
from tiltyard.actors import load_scenario
from tiltyard.actors.chaos import EVERYTHING, Game, Report, campaign
from tiltyard.combat import bundled_rules
from tiltyard.examples import bossfight, minesweeper

INPUTS = 50
RULE_SETS = ("action_rpg", "free_for_all", "turn_duel")


def rule_set(name: str) -> Game:
    scenario = load_scenario(Path(examples.__file__).with_name(name) / "scenario.toml")
    return Game(scenario.rules, scenario.combatants)


GAMES = {
    **{name: rule_set(name) for name in RULE_SETS},
    "bundled": Game(bundled_rules()),
    "minesweeper": Game(minesweeper.RULES, minesweeper.ROSTER),
    "bossfight": Game(bossfight.RULES, bossfight.ROSTER, hooks=bossfight.make_hooks),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3000, help="in all, shared among the games")
    parser.add_argument("--games", nargs="+", choices=GAMES, default=RULE_SETS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    total, violations, began = Report(), 0, time.perf_counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for place, name in enumerate(names := options.games):
            game = evolve(GAMES[name], commands=EVERYTHING)
            runs = len(range(place, max(options.runs, len(names)), len(names)))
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
    played = f"{report.runs:,} runs, {report.inputs:,} inputs, {report.reached.total():,} records"
    return f"{played}, {report.checked.total():,} checks of properties"


if __name__ == "__main__":
    sys.exit(main())
