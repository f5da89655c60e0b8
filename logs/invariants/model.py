"""The battle as its records describe it, and the two ways that a check can object.

A check calls `fail` if a record is wrong in itself. It calls `owe` if something must follow, such
as an answer, a clean-up or an expiry at a later tick. The check of that later record calls `pay`.

The battle is *quiet* when no message is in flight. A debt that is due and unpaid by then is a
violation. So a record that comes too early fails at once, but one that comes late fails only if
chaos did not hold messages back. Only what is alive or owed is kept, so memory does not grow with
the length of a battle.
"""

from collections.abc import Callable, Hashable
from enum import StrEnum, auto
from math import inf
from operator import itemgetter
from typing import TypeAlias

from attrs import Factory, define, frozen

from ..journal import Json
from .books import AbilityBook, CombatantBook, Granted, HoldSource, LandingBook, RoundBook

# The latest revision of the engine to have made new promises.
REVISION = 3


class Invariant(StrEnum):
    """Something that holds in every battle."""

    WELL_FORMED = auto()
    """A record has its fields, and names only what earlier records made."""
    ENDS_ONCE = auto()
    """An instance ends once, and no later than `grace` after its length. Action ids are not
    reused."""
    MARKERS_IN_ORDER = auto()
    """An instance's markers land once, in order, not early, and none after a cancel."""
    STALE_CHANGES_NOTHING = auto()
    """A stale or wrong proposal changes nothing."""
    PROPOSAL_KEEPS_ITS_ID = auto()
    """A proposal is judged under the id that its clip began with."""
    SHOWN_ONCE = auto()
    """The bridge shows only rising action ids, each once."""
    TAG_FOLLOWS_SOURCES = auto()
    """A tag is effective exactly while it has a source; `gained` and `lost` alternate."""
    HOLD_FOLLOWS_SOURCE = auto()
    """No hold outlives its source or its expiry, and none is released for another's reason."""
    SUCCESSOR_FIRST = auto()
    """Nothing is preempted before its successor exists, or cancelled without an order."""
    REFUSAL_IS_FREE = auto()
    """A refused press costs no resource and starts no cooldown."""
    ONE_ANSWER = auto()
    """Every command has one answer."""
    ONE_VERDICT = auto()
    """Every queued press has one final verdict."""
    RELEASED_ONCE = auto()
    """A queued press is released at most once, after its instance ends."""
    NO_SUBSCRIPTION_LEFT = auto()
    """No listener outlives its instance."""
    FACT_GRANTED_ONCE = auto()
    """A fact reaches each target at most once."""
    STACKS_WITHIN_CAP = auto()
    """Layers rise by those that are granted, and stay within the cap."""
    STRONGER_GRANT_STAYS = auto()
    """A refresh of one layer is wasted exactly when it is the weaker."""
    RELOAD_REACHES = auto()
    """A permanent status takes a new definition at once, and any other at its next refresh."""
    AIM_IS_KEPT = auto()
    """A delayed landing is aimed as its delay begins, and no aim outlasts its target's life."""
    PAYOUT_BEFORE_DECAY = auto()
    """Each status pays once, before the round's one decay."""
    HEALTH_ADDS_UP = auto()
    """Health changes only by the recorded hits and heals."""
    DIES_ONCE = auto()
    """A combatant dies once, at health 0."""
    DEAD_HOLD_NOTHING = auto()
    """The dead, and those who left, keep no instance, hold or status."""
    SNAPSHOT_AGREES = auto()
    """A snapshot says what the records add up to."""
    VERDICT_FOLLOWS = auto()
    """Each verdict on a press, an interrupt or an effect is the one that the rules and the earlier
    records give."""
    COOLDOWN_IS_KEPT = auto()
    """A press is refused exactly while its cooldown runs."""
    EFFECT_IS_AS_WRITTEN = auto()
    """An effect is one of its landing's, with its amount, and reaches whom it is aimed at. None is
    left out."""
    ATTRIBUTES_ADD_UP = auto()
    """An attribute is what its base and the live modifiers come to. Health keeps its share of a new
    maximum."""
    DAMAGE_ADDS_UP = auto()
    """A hit's terms follow from the statuses or the `[damage]` table, and its amount from them."""
    SHIELDS_ADD_UP = auto()
    """Shields absorb oldest first, and go when spent."""
    CLOCK_IS_KEPT = auto()
    """A status pays on each beat of its `period`, and lasts as long as its grants say."""
    LANDS_WHEN_DUE = auto()
    """A delayed landing arrives once, at its tick."""
    TRIGGERS_FIRE = auto()
    """A trigger is judged on all it answers, in order, and keeps to `cooldown` and `uses`."""
    BEFORE_COMES_FIRST = auto()
    """A trigger that comes `before` is asked first, and what it leaves is what takes place."""
    VALUES_ADD_UP = auto()
    """A use has the params that were sent, within their bounds, and the values that follow."""
    TURN_IS_OPEN = auto()
    """One with open turns presses only in its own. That ends once, by its time, and only then does
    the round go on."""
    TURNS_COUNT_ONCE = auto()
    """The living have one turn a round, in order, and each counts once."""
    CREDIT_IS_DUE = auto()
    """A payout is its caster's, and a death is by whoever dealt the blow."""
    ONLY_THE_DEAD_REVIVE = auto()
    """Only the dead revive, and with health within their maximum."""
    SIDES_ARE_KEPT = auto()
    """Every side is declared. A summon and a claim are for their caster's."""
    VICTORY_IS_EARNED = auto()
    """A battle ends exactly when it is decided, for the right side. Its round stops, and nothing
    happens after."""
    ORDER_OF_A_TICK = auto()
    """Where nothing was held back, a tick keeps its order."""
    LIMITS_ARE_KEPT = auto()
    """A newcomer is `too_many` exactly when its limit has been reached."""
    BREAKDOWN_AGREES = auto()
    """A round's breakdown lists what the round's records say."""
    DICE_ADD_UP = auto()
    """Each roller's total of dice rises by what the records count."""


@frozen
class Violation:
    """A broken invariant.

    `seq` is the record that broke it. If something failed to happen, such as the end of an ability,
    `seq` is the record that called for it.
    """

    invariant: str
    seq: int
    message: str


@define
class Model:
    rules: Json = Factory(dict)  # those in force
    abilities: dict[str, AbilityBook] = Factory(dict)
    # The modifiers that follow their owner, by attribute and text. None before revision 3.
    following: set[tuple[str, str]] | None = None
    superseded: set[str] = Factory(set)  # abilities that a reload has changed since the last quiet

    tick: int = 0
    quiet_tick: int = -1  # all that was due up to this tick has happened
    held_back_at: int = -1
    disturbed: bool = False  # delivery has held messages back since the last quiet
    reordered: bool = False  # it may have strayed from the usual order, at any time
    rolls: int = 0  # the referee's

    combatants: dict[int, CombatantBook] = Factory(dict)
    leaving: list[int] = Factory(list)
    unsettled: dict[int, Json] = Factory(dict)  # whose attributes a record may have changed
    statuses: dict[int, Granted] = Factory(dict)
    removed: dict[int, Granted] = Factory(dict)  # since the last quiet
    redefined: set[int] = Factory(set)  # likewise
    settling: RoundBook | None = None
    planned: set[int] = Factory(set)
    fact_ids: set[str] = Factory(set)  # bounded by `limits.fact_ids`
    facts: dict[int, set[int | None]] = Factory(dict)  # the input's seq -> whom it has reached
    holders: dict[str, HoldSource] = Factory(dict)
    unanswered: dict[int, Json] = Factory(dict)
    unresolved: set[int] = Factory(set)
    proposal: Json | None = None
    looks: list[Json] = Factory(list)

    landings: dict[int, LandingBook] = Factory(dict)  # since the last quiet, by the firing record
    delayed: dict[int, tuple[int, Json]] = Factory(dict)  # the record's seq -> due tick, landing
    reached: tuple[tuple[float, int], int] | None = None  # a place in the tick's order, and when
    awaited_triggers: dict[tuple[int, int], Json] = Factory(dict)  # by instance and place
    chain_cut: bool = False
    orders: dict[Hashable, int] = Factory(dict)  # the latest trigger's `order`, by what it answers
    asked_before: dict[int, list[Json]] = Factory(dict)  # by owner, about the effect in hand

    sides: set[str] = Factory(set)  # that have been in the battle
    claims: set[str] = Factory(set)
    fall: Json | None = None  # a death, a departure or a claim that may have decided the battle
    over: bool = False

    debts: dict[Hashable, tuple[int, Invariant, Json, str]] = Factory(dict)
    soonest: float = inf  # no debt is due before this tick
    violations: list[Violation] = Factory(list)

    def instance(self, number: int) -> Granted:
        """A status instance that is live, or that has been removed since the last quiet."""
        return self.statuses.get(number) or self.removed[number]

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


def on(
    event: str, *reasons: str, since: int = 1, until: int = REVISION, first: bool = False
) -> Callable[[Check], Check]:
    """Have a check called for these records, in the logs of the revisions `since` to `until`.

    A check that is `first` runs before the others, so it sees the model as it was before the
    record.
    """

    def register(check: Check) -> Check:
        for revision in range(since, until + 1):
            for reason in reasons or (None,):
                checks = CHECKS[revision].setdefault((event, reason), [])
                checks.insert(0 if first else len(checks), check)
        return check

    return register
