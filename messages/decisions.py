"""What actors decide. Each class is one `event` of the log, and its fields are that record's.

A field that defaults to None is left out of the log when it is None.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias, get_args

from attrs import frozen

from .definitions import Fighter, Status, Unit
from .evidence import Attribution, Blocker, Holder, Modifier, StatusLine, Terms
from .reasons import Reason
from .scalars import CommandId, Phase, Side


@frozen
class Decision:
    event: ClassVar[str]
    reason: Reason


@frozen
class Entered(Decision):
    """An input entered. The log adds the command's own fields."""

    event = "input"
    batch: int
    first: int | None = None
    reaction: bool | None = None


@frozen
class Refusal(Decision):
    """A command that found nobody to judge it. The log files it `under` the command's event."""

    event = "refusal"
    under: str
    who: int | None = None
    ability: str | None = None
    status: str | None = None
    tag: str | None = None
    action: int | None = None


@frozen
class Activation(Decision):
    """`button` is what was pressed, where a combo made another ability of it."""

    event = "activation"
    who: int
    ability: str
    priority: int | None = None
    phase: Phase | None = None
    button: str | None = None
    target: int | None = None
    action: int | None = None
    blockers: tuple[Blocker, ...] | None = None
    before: Mapping[str, int] | None = None
    after: Mapping[str, int] | None = None


@frozen
class Buffering(Decision):
    """`priority` is this press's; `against` is the ability that it was compared with."""

    event = "buffer"
    who: int
    ability: str
    action: int
    phase: Phase
    phase_after: Phase
    priority: int
    against: str
    against_priority: int
    queued: str | None = None
    blockers: tuple[Blocker, ...] | None = None
    because: Reason | None = None


QUEUEING = frozenset(
    {Reason.BUFFERED, Reason.HIGHER_CANCELS, Reason.POST_WINDOW_CANCELS, Reason.REPLACED_QUEUED}
)


@frozen
class Interruption(Decision):
    event = "interrupt"
    who: int
    by: int | None
    min: int | None
    max: int | None
    strength: int | None
    ability: str | None
    action: int | None = None
    priority: int | None = None


@frozen
class Cancellation(Decision):
    event = "cancel"
    who: int
    action: int
    running: tuple[int, ...]


@frozen
class Ended(Decision):
    event = "ended"
    who: int
    ability: str
    action: int
    successor: int | None = None


@frozen
class Subscription(Decision):
    """`ending` is how the instance ended, when that is what the listener is being told."""

    event = "subscription"
    who: int
    action: int
    listener: str
    ending: Reason | None = None
    error: str | None = None


@frozen
class Holding(Decision):
    """`because` says why a hold was released: `released`, `expired`, `source_ended`, `died`..."""

    event = "hold"
    who: int
    source: str
    tag: str | None = None
    until: int | None = None
    by: int | None = None
    because: Reason | None = None


@frozen
class Fixing(Decision):
    event = "fix"
    who: int
    tag: str


@frozen
class TagEdge(Decision):
    event = "tag"
    who: int
    tag: str


@frozen
class Presentation(Decision):
    """`shown` is the id that the bridge had last shown. `request` asks for a transition."""

    event = "presentation"
    who: int
    action: int
    clip: str
    shown: int
    request: bool


@frozen
class Judgement(Decision):
    """On a proposal: of the marker `name`, or of the finish if there is none."""

    event = "animation"
    who: int
    action: int
    clip: str
    name: str | None = None
    due: int | None = None
    expected: str | None = None
    running: tuple[int, ...] | None = None


@frozen
class Landing(Decision):
    event = "marker"
    who: int
    action: int
    ability: str
    name: str


@frozen
class Hit(Decision):
    """`amount` is after the formula; `absorbed` of it went into `shields`."""

    event = "damage"
    who: int
    by: int
    via: str
    amount: int
    before: int
    health: int
    terms: Terms | None
    absorbed: int | None = None
    shields: tuple[Modifier, ...] | None = None


@frozen
class Healing(Decision):
    event = "heal"
    who: int
    by: int
    via: str
    amount: int
    before: int
    health: int


@frozen
class ResourceChange(Decision):
    event = "resource"
    who: int
    by: int
    via: str
    name: str
    amount: int
    before: int
    after: int


@frozen
class Miss(Decision):
    """An effect that did not take place. `via` is the ability or status that fired it."""

    event = "effect"
    who: int | None
    by: int
    via: str
    effect: str
    blockers: tuple[Blocker, ...] | None = None


@frozen
class Trigger(Decision):
    """`on` is `damaged` or `expiry`; a payout's own record says that its effects fire."""

    event = "trigger"
    who: int
    status: str
    instance: int
    on: str
    depth: int


@frozen
class Applied(Decision):
    event = "apply"
    who: int


@frozen
class HookCall(Decision):
    """What a hook answered, as JSON, so that a replay needs no host code."""

    event = "hook"
    who: int
    kind: str
    hook: str
    answer: Any = None
    error: str | None = None


@frozen
class Death(Decision):
    event = "death"
    who: int
    by: int


@frozen
class FactTaken(Decision):
    event = "fact"
    who: int
    status: str
    source: str
    cell: str | None = None


@frozen
class Granting(Decision):
    """`reported` is the round in which its fact was reported, or its ability cast."""

    event = "grant"
    who: int | None
    status: str
    source: str
    cell: str | None
    reported: int
    issuer: int
    fact: CommandId | None
    input: int | None
    via: str | None
    instance: int | None = None
    max_stack: int | None = None
    stacks_before: int | None = None
    remaining_before: int | None = None
    stacks: int | None = None
    remaining: int | None = None
    value: int | None = None
    unit: Unit | None = None


@frozen
class Payout(Decision):
    """`earlier_grants` counts the grants that are too old to be listed in `grants`."""

    event = "payout"
    who: int
    status: str
    instance: int
    stacks: int
    remaining: int
    value: int
    unit: Unit
    grants: tuple[Attribution, ...]
    earlier_grants: int | None = None


@frozen
class Removal(Decision):
    event = "status_removed"
    who: int
    status: str
    instance: int | None = None


@frozen
class Decay(Decision):
    event = "decay"
    instances: int
    removed: int


@frozen
class Turn(Decision):
    """`passed_over` has the blockers of each ability in the list that could not start."""

    event = "turn"
    who: int
    ability: str | None = None
    passed_over: Mapping[str, tuple[Blocker, ...]] | None = None


@frozen
class Breakdown:
    """One round, line by line. `grants` has the wasted ones too."""

    round: int
    grants: tuple[Granting, ...]
    payouts: tuple[Payout, ...]
    turns: tuple[Turn, ...]
    hits: tuple[Hit, ...]
    heals: tuple[Healing, ...]
    expired: tuple[Removal, ...]
    earlier_grants: int | None = None


@frozen
class Settlement(Decision):
    event = "settlement"
    facts: int
    breakdown: Breakdown | None = None


@frozen
class Reloading(Decision):
    """`changed` has each status that is new or different, whole."""

    event = "reload"
    changed: Mapping[str, Status] | None = None
    removed: tuple[str, ...] | None = None
    problems: tuple[str, ...] | None = None


@frozen
class RosterChange(Decision):
    event = "roster"
    who: int | None
    fighter: Fighter | None = None
    problems: tuple[str, ...] | None = None


@frozen
class Outcome(Decision):
    event = "battle"
    winner: Side | None


@frozen
class Snapshot(Decision):
    """One combatant, its buffer and its bridge. `actions` are the ids of `running`."""

    event = "snapshot"
    who: int
    label: str
    name: str
    side: Side
    health: int
    max_health: int
    resources: Mapping[str, int]
    max_resources: Mapping[str, int]
    action: int
    running: tuple[str, ...]
    actions: tuple[int, ...]
    phase: Phase
    queued: tuple[str, ...]
    listeners: int
    transitions: int
    fixed: tuple[str, ...]
    holds: tuple[Holder, ...]
    has: tuple[str, ...]
    statuses: tuple[StatusLine, ...]

    @property
    def tags(self) -> frozenset[str]:
        """Every effective tag, exactly as it is fixed or held."""
        return frozenset((*self.fixed, *(holder.tag for holder in self.holds)))


@frozen
class Picked(Decision):
    """At its `step`th choice, delivery took these places among the `pending` messages."""

    event = "delivery"
    step: int
    pending: int
    picks: tuple[int, ...]


# Readers of logs `match` on this, so that mypy names each one that a new decision has yet to reach.
AnyDecision: TypeAlias = (
    Entered
    | Refusal
    | Activation
    | Buffering
    | Interruption
    | Cancellation
    | Ended
    | Subscription
    | Holding
    | Fixing
    | TagEdge
    | Presentation
    | Judgement
    | Landing
    | Hit
    | Healing
    | ResourceChange
    | Miss
    | Trigger
    | Applied
    | HookCall
    | Death
    | FactTaken
    | Granting
    | Payout
    | Removal
    | Decay
    | Turn
    | Settlement
    | Reloading
    | RosterChange
    | Outcome
    | Snapshot
    | Picked
)
BY_EVENT: Mapping[str, type[AnyDecision]] = {kind.event: kind for kind in get_args(AnyDecision)}
