"""The battle as its records describe it, and the two ways that a check can object.

A check either `fail`s at once, or says that something is `owe`d: a clean-up or an answer that may
still be on its way. What is still owed when the battle is next quiet is a violation. Only what is
alive or owed is kept, so memory does not grow with the length of a battle.
"""

from collections.abc import Callable, Hashable
from enum import StrEnum, auto
from typing import TypeAlias

from attrs import Factory, define, frozen

from ..journal import Json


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


@frozen
class Violation:
    """`seq` is the record that broke the invariant, or that began what was never finished."""

    invariant: str
    seq: int
    message: str


@frozen
class Timeline:
    """An ability's cues as `(name, at)`, ending in the finish, which has no name."""

    clip: str
    cues: tuple[tuple[str | None, int], ...]
    priority: int
    cost: dict[str, int]
    cooldown_group: str


@define
class Running:
    """`grounds` is the ending that a cancel or an interrupt has just ordered."""

    ability: str
    timeline: Timeline
    started: int
    source: str
    landed: int = 0
    grounds: str | None = None
    listeners: set[str] = Factory(set)


@define
class Combatant:
    health: int
    resources: dict[str, int]
    dead: bool = False
    gone: bool = False  # dead or left
    action: int = 0
    shown: int = 0
    transitions: int = 0
    presented: dict[int, int] = Factory(dict)  # the record's seq -> its action
    running: dict[int, Running] = Factory(dict)
    cooled: set[str] = Factory(set)
    queued: dict[int, str] = Factory(dict)  # the input's seq -> its ability
    sources: dict[str, dict[str | None, int | None]] = Factory(dict)  # tag -> source -> expiry
    published: set[str] = Factory(set)


@define
class Granted:
    who: int
    status: str
    stacks: int
    remaining: int


@define
class Round:
    """A settlement under way. `due` are the instances that must pay in it, if they last."""

    due: set[int]
    paid: set[int] = Factory(set)
    decayed: bool = False


@define
class Model:
    timelines: dict[str, Timeline] = Factory(dict)
    caps: dict[str, int] = Factory(dict)  # the highest that each status has had
    grace: int = 0

    combatants: dict[int, Combatant] = Factory(dict)
    leaving: list[int] = Factory(list)
    statuses: dict[int, Granted] = Factory(dict)
    settling: Round | None = None
    fact_ids: set[str | int] = Factory(set)  # bounded by `limits.fact_ids`
    facts: dict[int, set[int | None]] = Factory(dict)  # the input's seq -> whom it has reached
    holders: dict[str, set[tuple[int, str]]] = Factory(dict)  # a live source -> (who, tag)
    unanswered: dict[int, Json] = Factory(dict)
    unresolved: set[int] = Factory(set)
    proposal: Json | None = None
    looks: list[Json] = Factory(list)
    held_back_at: int = -1

    debts: dict[Hashable, tuple[Invariant, Json, str]] = Factory(dict)
    violations: list[Violation] = Factory(list)

    def fail(self, invariant: Invariant, record: Json, message: str) -> None:
        self.violations.append(Violation(invariant.value, record["seq"], message))

    def owe(self, key: Hashable, invariant: Invariant, record: Json, message: str) -> None:
        self.debts[key] = invariant, record, message

    def pay(self, key: Hashable) -> bool:
        return self.debts.pop(key, None) is not None


Check: TypeAlias = Callable[[Model, Json], None]

# event -> reason -> the checks that care. The header and the footer have no reason.
CHECKS: dict[str, dict[str | None, list[Check]]] = {}


def on(event: str, *reasons: str) -> Callable[[Check], Check]:
    """Have a check called for these records."""

    def register(check: Check) -> Check:
        for reason in reasons or (None,):
            CHECKS.setdefault(event, {}).setdefault(reason, []).append(check)
        return check

    return register
