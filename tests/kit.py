"""What the tests share: the conformance rules, a small roster, and a battle that keeps its log."""

import subprocess
import sys
import tomllib
from pathlib import Path

from tiltyard.actors import SyncBattle
from tiltyard.actors.scenarios.expecting import differing
from tiltyard.combat import load_rules, read_rules
from tiltyard.messages import Wait, to_json

ROOT = Path(__file__).parent.parent
TILTYARD = str(Path(sys.executable).with_name("tiltyard"))
CONFORMANCE = ROOT / "tests" / "conformance"
RULES = load_rules(CONFORMANCE / "rules.toml")
HERO = {"name": "hero", "side": "hero", "resources": {"stamina": 100}}
GOBLIN = {"name": "goblin", "side": "enemy"}
DUEL = (HERO, GOBLIN)


def rules_with(toml):
    """The conformance rules, with these keys winning entry by entry."""
    data = to_json(RULES)
    for key, value in tomllib.loads(toml).items():
        data[key] = data[key] | value if key in ("abilities", "statuses", "limits") else value
    return read_rules(data)


def run_installed(*arguments, **options):
    """The `tiltyard` command in a process of its own. The options are `subprocess.run`'s."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [TILTYARD, *map(str, arguments)]
    return subprocess.run(command, text=True, check=False, **pipes | options)


class Log(list):
    """A battle's records as dicts. Pass `taps=[log.append]`."""

    def find(self, event, reason=None, **fields):
        wanted = {"event": event, **({"reason": reason} if reason else {}), **fields}
        return [record for record in self if not differing(wanted, record)]

    def one(self, event, reason=None, **fields):
        [record] = self.find(event, reason, **fields)
        return record

    def reasons(self, event, **fields):
        return [record["reason"] for record in self.find(event, **fields)]


class Fight(SyncBattle):
    """A task-free battle whose records are in `log`."""

    def __init__(self, rules=RULES, roster=DUEL, **options):
        self.log = Log()
        rules = rules_with(rules) if isinstance(rules, str) else rules
        super().__init__(rules, roster, **{"seed": 0, "taps": [self.log.append], **options})

    def play(self, *commands):
        """Send each in turn. A number is a wait of so many ticks."""
        for command in commands:
            self.send(Wait(ticks=command) if isinstance(command, int) else command)


# `duels` has whole rules, and no scenario.
SCENARIO_FILES = sorted({*CONFORMANCE.glob("*/*.toml")} - {CONFORMANCE / "duels" / "rules.toml"})
