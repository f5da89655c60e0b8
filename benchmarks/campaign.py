"""A long chaos campaign, with every kind of command and the properties.

python benchmarks/campaign.py --minutes 30 --jobs 2
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

from attrs import evolve

from tiltyard import examples
from tiltyard.actors import load_scenario
from tiltyard.actors.chaos import EVERYTHING, Game, Report, campaign
from tiltyard.combat import bundled_rules
from tiltyard.examples import bossfight, minesweeper

INPUTS = 50
RUNS_A_ROUND = 500  # of each game
RULE_SETS = ("action_rpg", "card_battler", "free_for_all", "turn_duel")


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
    parser.add_argument("--minutes", type=float, default=1, help="it then finishes its round")
    parser.add_argument("--games", nargs="+", choices=GAMES, default=GAMES)
    parser.add_argument("--seed", type=int, default=0, help="of the first round")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    reports, began = dict.fromkeys(options.games, Report()), time.perf_counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for seed in count(options.seed):
            for name in reports:
                game = evolve(GAMES[name], commands=EVERYTHING)
                report = campaign(game, RUNS_A_ROUND, seed=seed, inputs=INPUTS, executor=pool)
                reports[name] += report
                if failure := report.failure:
                    print(*failure.story(), f"Saved as {failure.save()}", sep="\n", flush=True)
            total, seconds = sum(reports.values(), Report()), time.perf_counter() - began
            print(f"after {seconds:.0f} s: {describe(total)}", flush=True)
            if seconds >= 60 * options.minutes:
                break
    for name, report in reports.items():
        print(f"{name}: {describe(report)}, {'a' if report.failure else 'no'} violation")
    print("never reached:", ", ".join(map("/".join, total.unreached)) or "none")
    return 1 if total.failure else 0


def describe(report: Report) -> str:
    played = f"{report.runs:,} runs, {report.inputs:,} inputs, {report.reached.total():,} records"
    return f"{played}, {report.checked.total():,} checks of properties"


if __name__ == "__main__":
    sys.exit(main())
