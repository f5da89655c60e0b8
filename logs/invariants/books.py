"""What the checks remember of rules, combatants and statuses. Nothing here judges."""

from collections.abc import Sequence
from fractions import Fraction

from attrs import Factory, define, field, frozen

from ..journal import Json

CLOCKS = ("duration_settlements", "duration_ticks", "duration_turns")
OPERATIONS = ("add", "percent", "scale", "set")
BUILT_IN: Json = {"max_health": {}, "armour": {}}  # the attributes that need no declaring

# The reasons of a grant that takes place, and of the record that says how a turn was spent.
MERGED = ("stacked", "extended", "refreshed")
GRANTED = ("created", *MERGED)
TURN_TAKEN = ("struck", "used", "lost", "opened")


def clock_of(row: Json) -> list[bool]:
    return [key in row for key in CLOCKS]


Cues = tuple[tuple[str | None, int], ...]


@frozen
class AbilityBook:
    """A `row` of the rules. Its `cues` are `(name, at)`. The last is the nameless finish."""

    row: Json
    clip: str
    cues: Cues
    priority: int
    group: str
    markers: dict[str, Json]
    may_target: str
    revives: bool


@define
class InstanceBook:
    """An instance whose end is not on record. From the tick `ends` it may count for nothing.

    `grounds` is the ending that a cancel or an interrupt has just ordered. One that started while a
    reload was on its way may follow either definition, so it is not `sure`.
    """

    name: str
    ability: AbilityBook
    cues: Cues
    started: int
    ends: int
    source: str
    stem: int
    target: int | None
    button: str
    sure: bool = True
    named: int | None = None  # the record at which its target was, if not its stem
    values: Json = Factory(dict)
    landed: int = 0
    window: str | None = None  # the phase that it has reached
    grounds: str | None = None
    listeners: set[str] = Factory(set)
    early: set[str | None] = Factory(set)


@define
class HoldSource:
    """An instance or a status that is alive, what it `holds` as (who, tag), and when it `ends`."""

    ends: int | None = None
    holds: set[tuple[int, str]] = Factory(set)


@define
class Granted:
    """A status instance. Its clock has so much `remaining`, or runs `until` a tick, or is neither.

    `by`, `duration`, `magnitude` and `values` are its latest grant's. It has paid by its period up
    to the tick `paid`. `fired` has each trigger's count and the tick at which it is ready again.
    `latest` is the record of that grant, which saw `owner_then` and `caster_then`.
    """

    number: int
    who: int
    status: str
    row: Json
    created: int
    paid: int
    stacks: int = 1
    remaining: int | None = None
    until: int | None = None
    by: int = 0
    duration: int | None = None
    magnitude: int = 0
    values: list[int] = Factory(list)
    absorbed: int = 0
    fired: dict[int, tuple[int, int]] = Factory(dict)
    latest: int = 0
    owner_then: Json = Factory(dict)
    caster_then: Json = Factory(dict)
    outdone: bool = False  # by the grant in hand, whose clock then replaces its own

    @property
    def modifies(self) -> str | None:
        return self.row.get("modifies", "armour") if "unit" in self.row else None

    @property
    def source(self) -> str:
        return f"@status:{self.number}:{self.status}"

    def left(self, now: int) -> int | None:
        return self.remaining if self.until is None else max(0, self.until - now)


@define
class CombatantBook:
    """`cooldowns` are `(ready, full)` by group and unit. Those of `doubted` groups are unknown."""

    rules: Json
    fighter: Json
    health: int
    resources: dict[str, int]
    attributes: dict[str, int]
    added: dict[str, int] = Factory(dict)
    share: Fraction | None = None
    summoner: int | None = None
    dead: bool = False
    gone: bool = False  # dead or left
    revived: int = 0  # the record of its latest revival
    action: int = 0
    shown: int = 0
    transitions: int = 0
    rolls: int = 0
    presented: dict[int, int] = Factory(dict)  # the record's seq -> its action
    running: dict[int, InstanceBook] = Factory(dict)
    cooldowns: dict[tuple[str, str], tuple[int, int]] = Factory(dict)
    doubted: set[str] = Factory(set)
    queued: dict[int, tuple[str, int]] = Factory(dict)  # the input's seq -> ability and priority
    sources: dict[str, dict[str | None, int | None]] = Factory(dict)  # tag -> source -> expiry
    published: set[str] = Factory(set)
    statuses: dict[int, Granted] = Factory(dict)
    side: str = field(init=False)

    def __attrs_post_init__(self) -> None:
        self.side = self.fighter["side"]


@define
class RoundBook:
    """A settlement under way.

    `due` are the status instances that must pay in it unless they are removed, and `counting` are
    those that must count a turn. `standing` are the combatants that have been alive all through it.
    `planned`, `acted` and `counted` are combatants too. `lines` are the records for its breakdown.
    """

    due: set[int]
    counting: set[int]
    standing: set[int]
    planned: set[int]
    disturbed: bool
    lines: list[Json] = Factory(list)
    paid: set[int] = Factory(set)
    latest: int = 0  # to have paid
    acted: set[int] = Factory(set)
    ranks: dict[int, int] | None = None  # by `turn_order`; empty if the records do not tell
    place: tuple[int, int, int] | None = None  # of the latest turn, by rank, side and number
    counted: set[int] = Factory(set)
    decayed: bool = False
    decided: bool = False  # as it began
    stopped: bool = False  # as the battle was decided
    turn: tuple[int, str] | None = None  # whose is under way, and which part, as records show
    restarted: set[int] = Factory(set)  # instances whose clock began again in their owner's turn
    opened: Json | None = None  # the record of the turn that is open
    waited: bool = False  # so its breakdown and its facts have been checked
    later_triggers: dict[tuple[int, int], Json] = Factory(dict)  # awaited once that turn has ended


@define
class LandingBook:
    """The effects that the record `fired` has fired, and their caster `by` as it was then.

    For a status, `owner` has its owner and its caster. A `kindly` landing is meant for an ally.
    `output` is the caster's statuses that change its damage, and `caster` has its numbers. Once the
    landing begins to resolve, `aims` has the effects that are still to come. It is `followed` if
    the auditor could work those out.
    """

    fired: Json
    effects: list[Json]
    by: int
    via: str
    target: int | None
    stem: int | None = None
    delay: int | str = 0
    owner: tuple[int, int] | None = None
    layers: int = 1
    periodic: bool = False
    kindly: bool = False
    output: Sequence[Json] = ()
    caster: Json | None = None
    aims: list[tuple[Json, set[int] | None]] | None = None
    followed: bool = False
    chosen: Json = Factory(dict)  # by `to`, as its delay began
    named: int | None = None  # the record at which its target was
    values: Json | None = None  # of the use whose marker fired it
    passed_on: bool = False
    postponed: int | None = None  # the record of its delay
    revived: dict[int, int] = Factory(dict)  # each target's latest revival, as its turn came
    amount: int | None = None  # of the damage that is being dealt, before any formula

    @property
    def aimer(self) -> int:
        """The combatant that its effects' `to` is relative to: a status's owner, or else `by`."""
        return self.owner[0] if self.owner else self.by
