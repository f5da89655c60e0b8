"""What actors say to each other. Any of these may be overtaken by a later one; none is lost.

The referee only collects what it is sent, and acts when the battle is `Quiet`. So of its own
messages, no two that bear on one thing are ever in flight together, and none needs a version.
"""

from collections.abc import Mapping
from typing import TypeAlias

from attrs import frozen

from .commands import CombatantCommand, Command, Look, Plan, Press, Proposal
from .decisions import Granting, Healing, Hit, Removal, Turn
from .definitions import Rules
from .effects import Effect, OnStatuses, Targeted
from .evidence import Attribution, Blocker, Reads
from .landings import Cause, Event, Origin, Sheet
from .landings import Landing as Landing
from .reasons import Reason
from .scalars import Phase
from .state import Queued, StatusInstance, TriggerUse
from .state import Window as Window
from .statuses import Status


@frozen
class Due:
    """The tick that an actor asked to be woken at has come."""


# ---- To a combatant


@frozen
class Lineup:
    """The roster: the side of each combatant present, and which are dead."""

    sides: Mapping[int, str]
    dead: frozenset[int]


@frozen
class Statuses:
    """All that it now has. A shield among them may have been `refilled`."""

    instances: tuple[StatusInstance, ...]
    refilled: int | None = None


@frozen
class Guard:
    """A trigger that comes `before`, at its `place` in an instance, and its `use` so far."""

    instance: StatusInstance
    place: int
    use: TriggerUse


@frozen
class Deliver:
    """One effect for one target. A plain hit or heal is told of only if a `report` is asked for.

    `lapsed` says that the instance which would sustain a hold has ended. A `fact`'s grant is
    refused by the pool, so that it shows in the breakdown. The target asks its `guards` in order.
    """

    effect: Targeted
    origin: Origin
    report: bool = False
    lapsed: bool = False
    fact: Attribution | None = None
    guards: tuple[Guard, ...] = ()


@frozen
class SourceEnded:
    """Release what somebody's instance sustained here."""

    source: str


@frozen
class Describe:
    """Answer with a `Described`: with its `instances` if asked, and the values of any `plan`."""

    instances: bool = False
    plan: Plan | None = None


@frozen
class NewRules:
    rules: Rules


@frozen
class Redefine:
    """An instance with its new definition. Its owner works out its values for the pool."""

    instance: StatusInstance


@frozen
class CancelForQueued:
    action: int


@frozen
class Detached:
    """The buffer is done with an instance, and releases this press if it had one."""

    queued: Queued | None


@frozen
class JudgeNow:
    """A press that had to wait for its combatant's earlier landings."""

    press: Press


@frozen
class Looking:
    """A `look` on its way through the buffer and the bridge, gathering their part."""

    look: Look
    phase: Phase
    queued: tuple[str, ...]
    transitions: int = 0


@frozen
class TakeTurn:
    """`planned` is the plan's record."""

    plan: Plan | None
    planned: Cause | None = None


@frozen
class TurnOver:
    """Its open turn has ended."""


@frozen
class Dismiss:
    """The combatant has `left`, or it is `battle_over`."""

    reason: Reason


# ---- To an input buffer


@frozen
class WindowPress:
    """A press made in a window, with what would block it if that instance were gone."""

    window: Window
    press: Press
    ability: str
    priority: int
    blockers: tuple[Blocker, ...]


@frozen
class InstanceEnded:
    action: int
    reason: Reason


@frozen
class ReleaseNow:
    """It is the time for queued presses."""


# ---- To an animation bridge


@frozen
class Show:
    """A snapshot to present. `request` asks for one transition; `running` may go on playing.

    `ends` is the tick of its finish, if it has a length.
    """

    action: int
    clip: str
    request: bool
    ends: int | None
    running: tuple[int, ...]


@frozen
class Halt:
    """Play nothing more of this action, or of any before it."""

    action: int


# ---- To the referee: work that waits for its turn, beside a `Landing`


@frozen
class Started:
    """An ability has started, and one of its owner's statuses has a trigger for that."""

    who: int
    ability: str
    target: int | None
    stem: Cause
    values: Reads | None = None


@frozen
class PressWaits:
    """Send this back as a `JudgeNow`, once the landings of earlier inputs have resolved."""

    press: Press


@frozen
class ReadyToRelease:
    """A buffer's instance has ended, and it has a press."""

    who: int


@frozen
class SustainerEnded:
    """An instance that may have held tags on others has ended."""

    source: str


@frozen
class Quiet:
    """No message is in flight. Delivery tells the referee so, if it asked."""


# ---- To the referee: a combatant's one reply to a `Deliver`, a `Describe` or a `TakeTurn`


@frozen
class Interception:
    """A `guard` has fired on an `event`, as the record `cause` says. `use` is its new count."""

    guard: Guard
    event: Event
    owner: Sheet
    use: TriggerUse
    cause: Cause


@frozen
class Intercepted:
    """What a target's guards did. It comes beside any other reply.

    `landing` says that those before a landing were asked, and `spared_by` names one that cancelled.
    """

    who: int
    fired: tuple[Interception, ...]
    landing: bool
    spared_by: str | None


@frozen
class Leaves:
    who: int


@frozen
class Struck:
    """A hit or a miss, and the shields that it has `spent`."""

    who: int
    hit: Hit
    spent: tuple[int, ...] = ()


@frozen
class Healed:
    who: int
    healing: Healing


@frozen
class Revived:
    who: int


@frozen
class Claimed:
    who: int


@frozen
class AskGrant:
    """A grant, with what its owner worked out for it. `refusal` is a reason that is already known.

    `definition` is None for a status that the rules lack, and `who` for no target at all.
    """

    who: int | None
    status: str
    definition: Status | None
    duration: int | None
    attribution: Attribution
    origin: Origin
    refusal: Reason | None = None
    magnitude: int = 0
    values: tuple[int, ...] = ()
    owner_then: Sheet | None = None
    stronger: bool = False  # than the instance that it refreshes, whose clock it then replaces
    layers: int = 1


@frozen
class ChangeStatuses:
    """An effect that has reached `who`, and works on its statuses. The pool carries it out."""

    who: int
    effect: OnStatuses
    by: int


@frozen
class Replaced:
    """The effects that a hook fires in a custom effect's place."""

    who: int
    effects: tuple[Effect, ...]


@frozen
class Described:
    who: int
    sheet: Sheet
    values: Reads | None = None


@frozen
class TurnTaken:
    who: int
    turn: Turn


@frozen
class TurnOpens:
    who: int


@frozen
class TurnWaits:
    """Its ability has just ended, and a queued press has first claim. Ask again after that."""

    who: int


# ---- To the status pool, and back


@frozen
class PoolBegin:
    pass


@frozen
class PoolGrant:
    grant: AskGrant


@frozen
class PoolDecay:
    """A settlement has passed."""


@frozen
class PoolCount:
    """A turn of the owner's has passed, for these instances."""

    owner: int
    instances: tuple[int, ...]


@frozen
class PoolRemove:
    """Remove these instances. If the reason is `expired`, some lose only a layer."""

    instances: tuple[StatusInstance, ...]
    reason: Reason


@frozen
class PoolEnd:
    pass


@frozen
class Gone:
    """An instance as it was when it went, and the record of that."""

    instance: StatusInstance
    removal: Removal
    cause: Cause


@frozen
class PoolReply:
    """What the pool decided, and all that each owner concerned now has."""

    owners: Mapping[int, tuple[StatusInstance, ...]]
    granted: Granting | None = None
    gone: tuple[Gone, ...] = ()


ToCombatant: TypeAlias = (
    Deliver
    | Proposal
    | CombatantCommand
    | Due
    | Statuses
    | Lineup
    | SourceEnded
    | Describe
    | NewRules
    | Redefine
    | CancelForQueued
    | Detached
    | JudgeNow
    | Looking
    | TakeTurn
    | TurnOver
    | Dismiss
)
ToBuffer: TypeAlias = Window | WindowPress | InstanceEnded | ReleaseNow | Look
ToBridge: TypeAlias = Show | Due | Proposal | Looking | Halt
ToPool: TypeAlias = (
    PoolBegin | PoolGrant | PoolDecay | PoolCount | PoolRemove | ChangeStatuses | Redefine | PoolEnd
)
Result: TypeAlias = (
    Intercepted
    | Leaves
    | Struck
    | Healed
    | Revived
    | Claimed
    | AskGrant
    | ChangeStatuses
    | Replaced
)
Reply: TypeAlias = Result | Described | TurnTaken | TurnOpens | TurnWaits | Redefine | PoolReply
Work: TypeAlias = Landing | Started | PressWaits
ToReferee: TypeAlias = Work | Reply | ReadyToRelease | SustainerEnded | Due | Quiet | Command
Message: TypeAlias = ToCombatant | ToBuffer | ToBridge | ToPool | ToReferee
