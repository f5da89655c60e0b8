"""What actors say to each other. Any of these may be overtaken by a later one; none is lost."""

from collections.abc import Mapping
from typing import TypeAlias

from attrs import frozen

from .commands import CombatantCommand, Command, Look, Press, Proposal
from .decisions import Granting, Healing, Hit, Removal, Turn
from .definitions import Status
from .effects import Effect, Grant, Remove
from .evidence import Attribution, Blocker, Modifier
from .reasons import Reason
from .scalars import Phase, Side
from .state import Cue as Cue
from .state import StatusInstance as StatusInstance
from .state import Window as Window

# ---- What messages carry


@frozen
class Lineup:
    """The roster at one moment: the side of each combatant present, and which are dead."""

    version: int
    sides: Mapping[int, Side]
    dead: frozenset[int]
    spawned: int

    def has_left(self, who: int) -> bool:
        return who <= self.spawned and who not in self.sides


@frozen
class Horizon:
    """Which of `who`'s instances may still hold tags on others: those in `live`, or past `latest`.

    It is a watermark, so remembering every instance that has ended takes constant room.
    """

    who: int
    version: int
    latest: int
    live: frozenset[int]

    def has_ended(self, action: int) -> bool:
        return action <= self.latest and action not in self.live


@frozen
class Origin:
    """Where some effects come from.

    `via` names the ability or status. `output` is the attacker's statuses as its marker landed.
    `settling` marks a settlement's own effects, which do not wait for it. `depth` counts the
    reactions that led here, and `budget` is this branch's share of those that the chain may have.
    `unaimed` says that nobody was named, so that `single` may have fallen on an enemy by default.
    """

    by: int
    side: Side
    via: str
    action: int | None = None
    output: tuple[Modifier, ...] = ()
    settling: bool = False
    depth: int = 0
    budget: int = 256
    unaimed: bool = False


# ---- To a combatant


@frozen
class Statuses:
    version: int
    instances: tuple[StatusInstance, ...]


@frozen
class Deliver:
    """Effects for one target, in order. `statuses` is the result of a grant just before them."""

    effects: tuple[Effect, ...]
    origin: Origin
    horizon: Horizon | None = None
    statuses: Statuses | None = None


@frozen
class Deadline:
    action: int


@frozen
class HoldExpires:
    source: str
    tag: str
    until: int


@frozen
class CancelForQueued:
    action: int


@frozen
class Detached:
    """The buffer is done with an instance, and releases this press if it had one."""

    press: Press | None
    ability: str | None


@frozen
class Looking:
    """A `look` on its way through the buffer and the bridge, gathering their part."""

    look: Look
    phase: Phase
    queued: tuple[str, ...]
    transitions: int = 0


@frozen
class TakeTurn:
    pass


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


# ---- To an animation bridge


@frozen
class Show:
    """A snapshot to present. `request` asks for one transition; `running` may go on playing."""

    action: int
    clip: str
    request: bool
    started: int
    cues: tuple[Cue, ...]
    running: tuple[int, ...]


@frozen
class CueDue:
    action: int


@frozen
class Halt:
    pass


# ---- To the referee


@frozen
class Fire:
    """Effects to aim. `target` is whom `single` means, if anybody was named."""

    effects: tuple[Effect, ...]
    origin: Origin
    target: int | None


@frozen
class ChangeStatus:
    """A grant or a dispel that passed its target's gate, and the effects to go on with after it."""

    who: int
    effect: Grant | Remove
    origin: Origin
    rest: tuple[Effect, ...]


@frozen
class ShieldSpent:
    instance: StatusInstance
    settling: bool


@frozen
class Died:
    who: int


@frozen
class Report:
    """A line for the breakdown of the settlement under way."""

    line: Turn | Hit | Healing


@frozen
class PoolReply:
    """What the pool decided, and all that each owner concerned now has."""

    lines: tuple[Granting | Removal, ...] = ()
    owners: Mapping[int, tuple[StatusInstance, ...]] | None = None
    instances: tuple[StatusInstance, ...] = ()


@frozen
class RoundDue:
    pass


@frozen
class Quiet:
    """No message is in flight. Delivery tells the referee so, if it asked."""


# ---- To the status pool


@frozen
class PoolBegin:
    pass


@frozen
class PoolGrant:
    """`definition` is None for a status that the table lacks, and `owner` for no target at all."""

    owner: int | None
    side: Side | None
    alive: bool
    status: str
    definition: Status | None
    duration: int | None
    attribution: Attribution


@frozen
class PoolList:
    pass


@frozen
class PoolDecay:
    pass


@frozen
class PoolRemove:
    """An owner's instances: all, those of a `status`, or one that is `spent` and has not grown."""

    owner: int
    reason: Reason
    status: str | None = None
    spent: StatusInstance | None = None


@frozen
class PoolEnd:
    pass


ToCombatant: TypeAlias = (
    Deliver
    | Proposal
    | CombatantCommand
    | Deadline
    | Statuses
    | Lineup
    | Horizon
    | HoldExpires
    | CancelForQueued
    | Detached
    | Looking
    | TakeTurn
    | Dismiss
)
ToBuffer: TypeAlias = Window | WindowPress | InstanceEnded | Look
ToBridge: TypeAlias = Show | CueDue | Proposal | Looking | Halt
ToPool: TypeAlias = PoolBegin | PoolGrant | PoolList | PoolDecay | PoolRemove | PoolEnd
RefereeRequest: TypeAlias = Fire | ChangeStatus | ShieldSpent | RoundDue | Command
ToReferee: TypeAlias = RefereeRequest | Horizon | Died | Report | PoolReply | Quiet
Message: TypeAlias = ToCombatant | ToBuffer | ToBridge | ToPool | ToReferee
