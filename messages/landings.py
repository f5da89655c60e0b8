"""A landing, which is one list of effects fired at once, and all that it carries with it."""

from collections.abc import Mapping
from typing import TypeAlias

from attrs import define, frozen

from .effects import Effects
from .evidence import Modifier, Reads
from .freezing import FrozenTable
from .reasons import Reason
from .scalars import SideName
from .statuses import MAX_HEALTH

NOBODY = 0
REACTIONS = 256  # that the branches of one chain share out

TriggerId: TypeAlias = tuple[int, int]  # a status instance, and a place in its `all_triggers`


def satisfies(tag: str, query: str) -> bool:
    """Queries follow the hierarchy: `action.cast` is an `action`, and `actionable` is not."""
    return tag.startswith(query) and (len(tag) == len(query) or tag[len(query)] == ".")


@define(unsafe_hash=True)
class Cause:
    """The `seq` of a record. Delivery fills it in as it merges that wave, and it never changes."""

    seq: int = 0


@frozen
class Worn:
    """One status instance on a sheet. It has so much `remaining`, or 0 if it is permanent."""

    status: str
    caster: int
    layers: int
    remaining: int


@frozen
class Sheet:
    """One combatant at one moment, as expressions and hooks see it. `layers` goes by status.

    It lists its `instances` only where an expression may ask about them.
    """

    health: int = 0
    attributes: Mapping[str, int] = FrozenTable()
    resources: Mapping[str, int] = FrozenTable()
    tags: tuple[str, ...] = ()
    layers: Mapping[str, int] = FrozenTable()
    instances: tuple[Worn, ...] | None = None

    @property
    def max_health(self) -> int:
        return self.attributes.get(MAX_HEALTH, 0)

    def has(self, query: str) -> bool:
        return any(satisfies(tag, query) for tag in self.tags)


@frozen
class Output:
    """What an attacker's statuses add to the default formula, and which they are."""

    flat: int = 0
    percent: int = 0
    statuses: tuple[Modifier, ...] = ()


@frozen
class Event:
    """What set a trigger off, as its expressions read it. `values` are those of its `ability`."""

    via: str = ""
    amount: int = 0
    lost: int = 0
    periodic: bool = False
    types: tuple[str, ...] = ()
    terms: Mapping[str, int | str] = FrozenTable()  # with a fraction as its text
    reason: Reason | None = None
    values: Reads | None = None
    status: str | None = None
    name: str | None = None
    hits: int | None = None


NO_EVENT = Event()


@frozen
class Chain:
    """How a landing came to be set off: `depth` reactions deep, by these `triggers`.

    Depth alone would not bound a chain that branches, so the branches also share out a `budget`.
    """

    depth: int = 0
    budget: int = REACTIONS
    triggers: tuple[TriggerId, ...] = ()


NEW_CHAIN = Chain()


@frozen
class Origin:
    """Where some effects come from: `by` whom, and `via` which ability or status.

    `caster` is that combatant as of the record `seen`. `stem` is the input that it all goes back
    to, which decides the landing's turn. `action` is the instance, if a marker fired them, and
    `values` are that use's. A trigger's effects may know its `owner`. If they are the `other` one's
    doing, `by` is that one, and `caster` is still the owner. `place` counts an effect's targets.
    """

    by: int
    side: SideName
    via: str
    caster: Sheet
    seen: Cause
    stem: Cause
    action: int | None = None
    output: Output | None = None
    chain: Chain | None = None
    event: Event | None = None
    periodic: bool | None = None
    layers: int | None = None
    values: Reads | None = None
    owner: Sheet | None = None
    other: Sheet | None = None
    place: int | None = None

    @property
    def served(self) -> Reads | None:
        """The values of the use that fired these effects, or that their trigger answers."""
        return self.event.values if self.event else self.values

    @property
    def doer(self) -> Sheet:
        """The one whom they are `by`."""
        return self.other or self.caster


@frozen
class Owner:
    """The one whose status fires some effects. `to` is relative to it, whoever they are by."""

    who: int
    side: SideName
    caster: int


@frozen
class Landing:
    """A landing. `target` is whom `single` means: None if nobody was named, or else `NOBODY`.

    `named` is the record at which a press or a plan named that target. A delayed landing has
    `aims`: for each `to` that means one combatant, the one that was chosen as the delay began.
    """

    effects: Effects
    origin: Origin
    target: int | None = None
    owner: Owner | None = None
    delay: int | None = None
    named: Cause | None = None
    aims: Mapping[str, int] | None = None
