"""Short ways to write a test's rules, and a battle on real tasks that is checked afterwards."""

from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from kit import DUEL, Log

from tiltyard.actors import open_battle, replay
from tiltyard.logs import audit
from tiltyard.messages import Ability, Apply, Marker, Status, effects


def instant(*fired, **keys):
    return Ability(markers=(Marker(name="now", at=0, effects=fired),), **keys)


def status(**keys):
    plain = {
        "target_side": "any",
        "magnitude": 1,
        "unit": "flat",
        "duration_settlements": 3,
        "stack_policy": "stack",
        "modifies": "nothing",
    }
    return Status(**plain | keys)


def give(name, who):
    """The host grants a status."""
    return Apply(who=who, effects=(effects.Grant(status=name),), target=who)


def hit(amount, who=2, by=1):
    return Apply(who=by, effects=(effects.Damage(amount=amount),), target=who)


def healths(battle):
    return [battle.view(who).health for who in battle.combatants]


def statuses(battle, who):
    return [line.status for line in battle.view(who).statuses]


def has(battle, who, tag):
    return bool(battle.view(who, tag).has)


@asynccontextmanager
async def on_tasks(rules, roster=DUEL, hooks=None):
    """Its log must pass the audit, and replay without the hooks."""
    log = Log()
    with TemporaryDirectory() as folder:
        path = Path(folder, "battle.jsonl")
        opening = open_battle(rules, roster, seed=0, hooks=hooks, log=path, taps=[log.append])
        async with opening as battle:
            yield battle, log
        assert audit(path).violations == ()
    replayed = replay(log)
    assert (replayed.difference, replayed.finished) == (None, True)
