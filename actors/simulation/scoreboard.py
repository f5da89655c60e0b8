"""What is kept of one fight's decisions: who is in it, and who did what."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from attrs import Factory, define

from tiltyard.logs.recap.totals import Total
from tiltyard.messages import Fighter, Reason
from tiltyard.messages.decisions import Activation, Decision, Healing, Hit, RosterChange

# A side, a combatant's name, and an ability or a status. Names are used because a summon's spawn
# number differs between fights.
Doing: TypeAlias = tuple[str, str, str]

_COUNTED = frozenset({Activation, Healing, Hit, RosterChange})
_FAILED = Reason.FAILED  # Looking up an enum member is slow.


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
    """Counts one fight's hits, heals and starts. `fighters` includes those who have left."""

    def __init__(self, combatants: tuple[Fighter, ...]) -> None:
        self.fighters = dict(enumerate(combatants, 1))
        self.failures = 0
        # These three go by spawn number, and then by ability or status.
        self._damage: defaultdict[tuple[int, str], Total] = defaultdict(Total)
        self._healing: defaultdict[tuple[int, str], Total] = defaultdict(Total)
        self._starts: Counter[tuple[int, str]] = Counter()

    def hear(self, decision: Decision, *_: object) -> None:
        if decision.reason is _FAILED:
            self.failures += 1
        if type(decision) not in _COUNTED:
            return
        match decision:
            case Hit():
                self._damage[decision.by, decision.via].add(decision)
            case Healing():
                self._healing[decision.by, decision.via].add(decision)
            case Activation(Reason.STARTED):
                self._starts[decision.who, decision.ability] += 1
            case RosterChange(Reason.JOINED, int(who), Fighter() as fighter):
                self.fighters[who] = fighter

    def tally(self) -> FightTotals:
        tally = FightTotals(failures=self.failures)
        for sums, totals in ((tally.damage, self._damage), (tally.healing, self._healing)):
            _add(sums, ((self._doing(*key), total) for key, total in totals.items()))
        for (who, ability), count in self._starts.items():
            tally.starts[self._doing(who, ability)] += count
        return tally

    def _doing(self, who: int, what: str) -> Doing:
        return str(self.fighters[who].side), self.fighters[who].name, what


def _add(sums: dict[Doing, Total], totals: Iterable[tuple[Doing, Total]]) -> None:
    for doing, total in totals:
        sums[doing] = sums[doing] + total if doing in sums else total
