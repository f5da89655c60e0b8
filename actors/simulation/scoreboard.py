"""What is kept of one fight's decisions: who is in it, and who did what."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from attrs import Factory, define

from tiltyard.logs.recap.totals import Total, Totals
from tiltyard.messages import Fighter, Reason
from tiltyard.messages.decisions import (
    Activation,
    Death,
    Decision,
    Delay,
    Healing,
    Hit,
    RosterChange,
)

# A side, a combatant's name, and an ability or a status. A summon's number differs between fights.
Doing: TypeAlias = tuple[str, str, str]

_COUNTED = frozenset({Activation, Death, Delay, Healing, Hit, RosterChange})
_FAILED = Reason.FAILED  # An enum is slow to look into.


@define
class FightTotals:
    """The totals of any number of fights. `failures` counts hooks and expressions that failed."""

    damage: dict[Doing, Total] = Factory(dict)
    healing: dict[Doing, Total] = Factory(dict)
    starts: Counter[Doing] = Factory(Counter)
    failures: int = 0

    def add(self, other: "FightTotals") -> None:
        _add(self.damage, other.damage.items())
        _add(self.healing, other.healing.items())
        self.starts.update(other.starts)
        self.failures += other.failures


class Scoreboard:
    """`fighters` has all who ever joined. `last_arrival` is when the last projectile is due."""

    def __init__(self, combatants: tuple[Fighter, ...]) -> None:
        self.fighters = dict(enumerate(combatants, 1))
        self.living = set(self.fighters)
        self.dead: set[int] = set()
        self.last_arrival = 0
        self.failures = 0
        self._totals = Totals()
        self._starts: Counter[tuple[int, str]] = Counter()

    def hear(self, decision: Decision, *_: object) -> None:
        if decision.reason is _FAILED:
            self.failures += 1
        if type(decision) not in _COUNTED:
            return
        match decision:
            case Hit() | Healing():
                self._totals.add(decision)
            case Activation(Reason.STARTED):
                self._starts[decision.who, decision.ability] += 1
            case Delay(Reason.POSTPONED):
                self.last_arrival = max(self.last_arrival, decision.due)
            case Death(who=who):
                self.living.discard(who)
                self.dead.add(who)
            case RosterChange(Reason.JOINED | Reason.REVIVED, int(who)):
                self.fighters[who] = decision.fighter or self.fighters[who]
                self.living.add(who)
                self.dead.discard(who)
            case RosterChange(Reason.LEFT, int(who)):
                self.living.discard(who)
                self.dead.discard(who)

    def on_side(self, side: str, *, alive: bool = True) -> list[int]:
        among = self.living if alive else self.dead
        return sorted(who for who in among if self.fighters[who].side == side)

    def against(self, side: str) -> list[int]:
        return sorted(who for who in self.living if self.fighters[who].side != side)

    def tally(self) -> FightTotals:
        tally, totals = FightTotals(failures=self.failures), self._totals
        for sums, flows in ((tally.damage, totals.damage), (tally.healing, totals.healing)):
            _add(sums, ((self._doing(by, via), total) for (by, via, _), total in flows.items()))
        for (who, ability), count in self._starts.items():
            tally.starts[self._doing(who, ability)] += count
        return tally

    def _doing(self, who: int, what: str) -> Doing:
        return str(self.fighters[who].side), self.fighters[who].name, what


def _add(sums: dict[Doing, Total], totals: Iterable[tuple[Doing, Total]]) -> None:
    for doing, total in totals:
        sums[doing] = sums[doing] + total if doing in sums else total
