"""The log does not depend on trio's order of tasks or on Python's hash seed.

Hypothesis makes trio's order repeatable in this process, so the battles are fought in others.
"""

import os
import subprocess
import sys

from kit import ROOT

BRAWL = """
import json, random, trio
from kit import GOBLIN, HERO, RULES
from tiltyard.actors import open_battle
from tiltyard.messages import Fact, Press, Settle

class Order(trio.abc.Instrument):
    names = []
    def before_task_step(self, task):
        self.names.append(task.name)

async def main():
    dice, records = random.Random(1), []
    roster = [side | {"armour": 9, "health": 60, "round_attack": 3} for side in (HERO, GOBLIN) * 3]
    async with open_battle(RULES, roster, seed=5, taps=[records.append]) as battle:
        while not battle.outcome:
            abilities = dice.choices(list(RULES.abilities), k=6)
            await battle.send_together(
                *(Press(who=who, ability=name) for who, name in enumerate(abilities, start=1)),
                Fact(who=dice.randint(1, 6), status=dice.choice(list(RULES.statuses))),
                Settle(),
            )
            await battle.advance(7)
    del records[0]["time"]
    print(json.dumps(records), json.dumps(Order.names), sep="\\n")

trio.run(main, instruments=[Order()])
"""


def test_processes_that_schedule_differently_write_the_same_log():
    def brawl(hash_seed):
        env = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": str(ROOT / "tests")}
        command = [sys.executable, "-P", "-c", BRAWL]
        return subprocess.run(command, env=env, capture_output=True, check=True).stdout.splitlines()

    (log, order), (other_log, other_order) = brawl("1"), brawl("2")
    assert order != other_order
    assert log == other_log
    assert b'"death"' in log
