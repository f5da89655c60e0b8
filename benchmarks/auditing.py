"""How fast an audit runs, beside only parsing the same lines.

    python benchmarks/auditing.py FILE [RECORDS]

If FILE does not exist, a long battle on the bundled rules is first logged there.
"""

import random
import sys
import time
import timeit
from importlib.resources import files
from pathlib import Path

import orjson

from tiltyard.actors import SyncBattle
from tiltyard.combat import load_rules
from tiltyard.logs import audit
from tiltyard.messages import Fact, Press, To

HERO = {"name": "hero", "side": "hero", "health": 10**9, "resources": {"stamina": 10**8}}
GOBLIN = {"name": "goblin", "side": "enemy", "health": 10**9, "turn": ["empower", "claw"]}


def fight(log: Path, records: int) -> None:
    rules, dice = load_rules(str(files("tiltyard.combat") / "content/rules.toml")), random.Random(1)
    with SyncBattle(rules, [HERO, GOBLIN, GOBLIN, GOBLIN], seed=1, log=log) as battle:
        while battle.statistics().records < records:
            battle.send(Press(ability=dice.choice(["slash", "slash", "dodge", "bash"])))
            battle.send(Press(who=dice.randint(2, 4), ability=dice.choice(["stab", "grapple"])))
            if dice.random() < 0.1:
                battle.send(Fact(status="enrage", to=To.FRONTMOST, source="mine_hit", cell="B3"))
            battle.advance(dice.randint(3, 25))


def parse(log: Path) -> None:
    with log.open("rb") as file:
        for line in file:
            orjson.loads(line)


def main(name: str, length: str = "100000") -> None:
    log = Path(name)
    if not log.exists():
        fight(log, int(length))
    records = audit(log).records
    parsing, auditing = (
        records / min(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))
        for work in (lambda: parse(log), lambda: audit(log))
    )
    print(f"{records:,} records. A second: {parsing:,.0f} parsed, {auditing:,.0f} audited", end="")
    print(f" ({auditing / parsing:.2f}x)")


if __name__ == "__main__":
    main(*sys.argv[1:])
