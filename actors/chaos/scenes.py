"""What the choice of the next input goes by: the battle's state so far, and what it lacks."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import frozen

from tiltyard.combat.combatant.moves import Move, moves_of
from tiltyard.logs.entries import Entry, Header, read_entry
from tiltyard.logs.journal import FORMAT, Json
from tiltyard.logs.state import Reconstruction
from tiltyard.messages import (
    Apply,
    Command,
    Fighter,
    Fix,
    Reason,
    Release,
    Rules,
    Spawn,
    To,
    effects,
)
from tiltyard.messages.decisions import Activation, Death, Ended, Hit, RosterChange
from tiltyard.messages.evidence import Blocker, TagsForbid, Unaffordable
from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.state import Instance

from .games import bounded_wait


@frozen
class Started:
    who: int
    action: int
    move: Move
    tick: int


class Scene:
    """`fighters` are the living. `needs` are commands that would keep the battle going."""

    def __init__(self, rules: Rules, roster: Sequence[Fighter]) -> None:
        self.tick = 0
        self.fighters = dict(enumerate(roster, start=1))
        self.spawned = len(roster)
        self.running: list[Started] = []
        self.ended: list[Started] = []
        self.needs: list[Command] = []
        self._rules = rules
        self._rebuilt = Reconstruction(
            Header(format=FORMAT, version="", battle="", seed=0, rules=rules, combatants=(*roster,))
        )
        self._seen = 1

    @property
    def fallen(self) -> list[int]:
        return [who for who in range(1, self.spawned + 1) if who not in self.fighters]

    def catch_up(self, records: list[Json]) -> None:
        if len(records) <= self._seen:
            return
        for entry in map(read_entry, records[self._seen :]):
            # A record that does not fit is the engine's fault, and the invariants will name it.
            with suppress(LookupError, ValueError):
                self._notice(entry)
                self._rebuilt.follow(entry)
        self._seen = len(records)
        state = self._rebuilt.rest()
        members = {who: each.combatant for who, each in state.members.items()}
        self.tick, self.spawned = state.tick, state.referee.spawned
        self.fighters = {who: own.fighter for who, own in members.items() if self._stands(who)}
        self.running = [
            self._started(who, each)
            for who, own in members.items()
            for each in own.running.values()
        ]

    def is_busy(self, who: int) -> bool:
        return any(each.who == who and each.move.priority for each in self.running)

    def in_window(self) -> list[int]:
        """Those whose presses would go to their buffers."""
        return [who for who, each in self._rebuilt.state.members.items() if each.buffer.window]

    def _stands(self, who: int) -> bool:
        return self._rebuilt.state.members[who].combatant.alive and who not in self._rebuilt.leaving

    def _started(self, who: int, run: Instance) -> Started:
        return Started(who, run.action, moves_of(self._rules).by_name[run.name], run.started)

    def _notice(self, entry: Entry) -> None:
        """What a record calls for, given the state just before it."""
        members = self._rebuilt.state.members
        match entry.decision:
            case Activation(who=who, blockers=(first, *_)):
                self.needs += self._unblocking(who, first, entry.tick)
            case Ended(who=who, action=action):
                self.ended.append(self._started(who, members[who].combatant.running[action]))
            case Hit(who=who, health=health, amount=amount) if 0 < health < 2 * amount:
                heal = effects.Heal(amount=min(5 * amount, MAX_INT))
                self.needs.append(Apply(who=who, effects=(heal,)))
            case Death(who=who) | RosterChange(Reason.LEFT, int(who)) if self._stands(who):
                self.needs.append(Spawn(fighter=members[who].combatant.fighter))

    def _unblocking(self, who: int, blocker: Blocker, now: int) -> Iterator[Command]:
        match blocker:
            case Unaffordable():
                for name, needed in blocker.needs.items():
                    amount = min(5 * needed, MAX_INT)
                    refill = effects.Resource(name=name, amount=amount, to=To.SELF)
                    yield Apply(who=who, effects=(refill,))
            case TagsForbid():
                for tag in (*blocker.missing, *blocker.none_of_any[:1]):
                    yield Fix(who=who, tag=tag)
                for hold in blocker.forbidden[:1]:
                    if hold.until and hold.until > now:
                        yield bounded_wait(self._rules, hold.until - now)
                    elif hold.source and not hold.source.startswith("@"):
                        yield Release(who=who, source=hold.source)
