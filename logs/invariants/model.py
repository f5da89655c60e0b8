"""The battle as its records describe it, and the two ways that a check can object.

A check either `fail`s at once, or says that something is `owe`d: a clean-up or an answer that may
still be on its way, or something that is due at a later tick. What is due and still owed when the
battle is next quiet is a violation. So being early fails at once, and being late fails only if
delivery did not hold messages back. Only what is alive or owed is kept, so memory does not grow
with the length of a battle.
"""

from collections.abc import Callable, Hashable
from enum import StrEnum, auto
from math import inf
from operator import itemgetter
from typing import TypeAlias

from attrs import Factory, define, frozen

from ..journal import Json
from .books import Ability, Combatant, Granted, Landing, Round, Source

# The latest revision of the engine to have made new promises.
REVISION = 2


class Invariant(StrEnum):
    WELL_FORMED = auto()
    ENDS_ONCE = auto()
    MARKERS_IN_ORDER = auto()
    STALE_CHANGES_NOTHING = auto()
    PROPOSAL_KEEPS_ITS_ID = auto()
    SHOWN_ONCE = auto()
    TAG_FOLLOWS_SOURCES = auto()
    HOLD_FOLLOWS_SOURCE = auto()
    SUCCESSOR_FIRST = auto()
    REFUSAL_IS_FREE = auto()
    ONE_ANSWER = auto()
    ONE_VERDICT = auto()
    RELEASED_ONCE = auto()
    NO_SUBSCRIPTION_LEFT = auto()
    FACT_GRANTED_ONCE = auto()
    STACKS_WITHIN_CAP = auto()
    PAYOUT_BEFORE_DECAY = auto()
    HEALTH_ADDS_UP = auto()
    DIES_ONCE = auto()
    DEAD_HOLD_NOTHING = auto()
    SNAPSHOT_AGREES = auto()
    VERDICT_FOLLOWS = auto()
    COOLDOWN_IS_KEPT = auto()
    EFFECT_IS_AS_WRITTEN = auto()
    ATTRIBUTES_ADD_UP = auto()
    DAMAGE_ADDS_UP = auto()
    SHIELDS_ADD_UP = auto()
    CLOCK_IS_KEPT = auto()
    LANDS_WHEN_DUE = auto()
    TRIGGERS_FIRE = auto()
    TURNS_COUNT_ONCE = auto()
    CREDIT_IS_DUE = auto()
    ONLY_THE_DEAD_REVIVE = auto()
    SIDES_ARE_KEPT = auto()
    VICTORY_IS_EARNED = auto()
    ORDER_OF_A_TICK = auto()


@frozen
class Violation:
    """`seq` is the record that broke the invariant, or that began what was never finished."""

    invariant: str
    seq: int
    message: str


@define
class Model:
    revision: int = 1
    rules: Json = Factory(dict)  # those in force
    abilities: dict[str, Ability] = Factory(dict)
    superseded: set[str] = Factory(set)  # abilities that a reload has changed since the last quiet
    caps: dict[str, int] = Factory(dict)  # the highest that each status has had

    tick: int = 0
    quiet_tick: int = -1  # all that was due up to this tick has happened
    held_back_at: int = -1
    disturbed: bool = False  # delivery has held messages back since the last quiet

    combatants: dict[int, Combatant] = Factory(dict)
    leaving: list[int] = Factory(list)
    unsettled: dict[int, Json] = Factory(dict)  # whose attributes a record may have changed
    statuses: dict[int, Granted] = Factory(dict)
    removed: dict[int, Granted] = Factory(dict)  # since the last quiet
    settling: Round | None = None
    planned: set[int] = Factory(set)
    fact_ids: set[str | int] = Factory(set)  # bounded by `limits.fact_ids`
    facts: dict[int, set[int | None]] = Factory(dict)  # the input's seq -> whom it has reached
    holders: dict[str, Source] = Factory(dict)
    unanswered: dict[int, Json] = Factory(dict)
    unresolved: set[int] = Factory(set)
    proposal: Json | None = None
    looks: list[Json] = Factory(list)

    landings: dict[int, Landing] = Factory(dict)  # since the last quiet, by the firing record
    delayed: dict[int, tuple[int, Json]] = Factory(dict)  # the record's seq -> due tick, landing
    reached: tuple[tuple[float, int], int] | None = None  # a place in the tick's order, and when
    heeding: dict[tuple[int, int], Json] = Factory(dict)  # (instance, trigger) -> what set it off
    chain_cut: bool = False

    sides: set[str] = Factory(set)  # that have been in the battle
    claims: set[str] = Factory(set)
    fall: Json | None = None  # a death, a departure or a claim that may have decided the battle
    over: bool = False

    debts: dict[Hashable, tuple[int, Invariant, Json, str]] = Factory(dict)
    soonest: float = inf  # no debt is due before this tick
    violations: list[Violation] = Factory(list)

    def fail(self, invariant: Invariant, record: Json, message: str) -> None:
        self.violations.append(Violation(invariant.value, record["seq"], message))

    def expect(self, invariant: Invariant, record: Json, key: str, value: object) -> None:
        """Fail unless the record's field is what the earlier ones add up to."""
        if (said := record.get(key)) != value and not ("abridged" in record and type(said) is list):
            self.fail(invariant, record, f"its {key} is {said}; the records say {value}")

    def owe(
        self, key: Hashable, invariant: Invariant, record: Json, message: str, by: int = 0
    ) -> None:
        """Something must follow by the end of the tick `by`, or else before the next quiet."""
        self.debts[key] = by, invariant, record, message
        if by < self.soonest:
            self.soonest = by

    def pay(self, key: Hashable) -> bool:
        return self.debts.pop(key, None) is not None

    def collect(self, tick: int) -> None:
        """The battle is quiet, so each debt that was due by `tick` is a violation."""
        debts = self.debts
        self.soonest = min(map(_DUE, debts.values())) if debts else inf
        if self.soonest <= tick:
            for key in [key for key, debt in debts.items() if debt[0] <= tick]:
                by, invariant, record, message = debts.pop(key)
                self.fail(invariant, record, f"{message}, as of tick {by}" if by else message)


_DUE = itemgetter(0)

Check: TypeAlias = Callable[[Model, Json], None]

# revision -> (event, reason) -> the checks that care. The header and the footer have no reason.
CHECKS: dict[int, dict[tuple[str, str | None], list[Check]]] = {
    revision: {} for revision in range(1, REVISION + 1)
}


def on(event: str, *reasons: str, since: int = 1, first: bool = False) -> Callable[[Check], Check]:
    """Have a check called for these records, if the engine's revision was `since` or later.

    One that is `first` sees the books as they were before the record.
    """

    def register(check: Check) -> Check:
        for revision in range(since, REVISION + 1):
            for reason in reasons or (None,):
                checks = CHECKS[revision].setdefault((event, reason), [])
                checks.insert(0 if first else len(checks), check)
        return check

    return register
