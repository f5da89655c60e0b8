"""What actors decide. Each class is one `event` of the log, and its fields are that record's.

A field that defaults to None is left out of the log when it is None.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias, get_args

from attrs import evolve, frozen

from .abilities import Ability
from .commands import Command
from .definitions import Attribute, Fighter, Rules, Summon
from .evidence import (
    Attribution,
    Blocker,
    Change,
    Contribution,
    Holder,
    Modifier,
    Reads,
    StatusLine,
    Terms,
)
from .landings import Landing, Origin, Sheet
from .reasons import Reason
from .scalars import CommandId, Phase, SideName, Visible
from .statuses import Status, StatusClock, Unit


@frozen
class Decision:
    event: ClassVar[str]
    reason: Reason


@frozen
class Entered(Decision):
    """An input entered.

    The log adds the command's own fields, and in a paced battle the `time`. `batch` is the `seq` of
    the first input that entered with it; `first`, for a repeat or a conflict, that of its id's
    original. A `reaction` was sent by a listener.
    """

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
    """The verdict on a press.

    `button` is what was pressed, where a combo made another ability of it. `before` and `after` are
    the resources that it cost. `pace` and `cooldown` are what the ability's keys came to, if they
    had to be worked out. `planned` is the `seq` of the `plan` record that named its target.
    `values` are those of this use, with its params, and `reads` has what each of them read.
    """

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
    pace: int | None = None
    cooldown: int | None = None
    planned: int | None = None
    values: Reads | None = None
    reads: Mapping[str, Reads] | None = None


@frozen
class Buffering(Decision):
    """A press in the window of `action`.

    `against` is the ability that it was compared with, and `queued` what was queued before.
    `because` says why it was dropped or released.
    """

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
    """One instance's `priority`, against an interrupt's `min`, `max` and `strength`."""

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
    """`running` has the ids that were running."""

    event = "cancel"
    who: int
    action: int
    running: tuple[int, ...]


@frozen
class Ended(Decision):
    """`successor` is the action that took over."""

    event = "ended"
    who: int
    ability: str
    action: int
    successor: int | None = None


@frozen
class Subscription(Decision):
    """`ending` is how the instance ended, when a listener is told so; `error`, what that raised."""

    event = "subscription"
    who: int
    action: int
    listener: str
    ending: Reason | None = None
    error: str | None = None


@frozen
class Holding(Decision):
    """It expires at the tick `until`. For one already held, that is the tick which now holds.

    `because` says why it was released. It is as `visible` as the ability or status that takes it,
    if that is hidden.
    """

    event = "hold"
    who: int
    source: str
    tag: str | None = None
    until: int | None = None
    by: int | None = None
    because: Reason | None = None
    visible: Visible | None = None


@frozen
class Fixing(Decision):
    event = "fix"
    who: int
    tag: str


@frozen
class TagEdge(Decision):
    """One edge of the exact tag."""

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
    """On a proposal: of the marker `name`, or of the finish if there is none.

    An early one waits until `due`. `expected` is the right clip, and `running` has the ids that
    were running.
    """

    event = "animation"
    who: int
    action: int
    clip: str
    name: str | None = None
    due: int | None = None
    expected: str | None = None
    running: tuple[int, ...] | None = None


@frozen
class MarkerReached(Decision):
    event = "marker"
    who: int
    action: int
    ability: str
    name: str


@frozen
class Hit(Decision):
    """`amount` is after the formula; `absorbed` of it went into `shields`.

    Under a `[damage]` table, `terms` are its own and `usual` has the default formula's, if those
    were needed. A term that is not whole is a text, such as `"3/4"`. `reads` has what each term
    read and rolled, and under `amount` what the effect's own `formula` did. `layers` are those of
    a status that dealt it. The caster was read as of the record `seen`. `changes` are those of
    triggers that came before it. A hit that was passed on has no `terms`.
    """

    event = "damage"
    who: int
    by: int
    via: str
    amount: int
    before: int
    health: int
    terms: Terms | Reads | None
    absorbed: int | None = None
    shields: tuple[Modifier, ...] | None = None
    types: tuple[str, ...] | None = None
    periodic: bool | None = None
    layers: int | None = None
    usual: Terms | None = None
    formula: str | None = None
    reads: Mapping[str, Reads] | None = None
    seen: int | None = None
    changes: tuple[Change, ...] | None = None


@frozen
class Healing(Decision):
    """`amount` was gained, and `overheal` found no room. `formula` is their sum's expression, with
    what that `reads`. Under a `[healing]` table it has `terms`, and what those read.
    """

    event = "heal"
    who: int
    by: int
    via: str
    amount: int
    before: int
    health: int
    formula: str | None = None
    reads: Reads | None = None
    overheal: int | None = None
    terms: Reads | None = None
    term_reads: Mapping[str, Reads] | None = None


@frozen
class BaseChange(Decision):
    """`added` is all that effects have now added to the base of the attribute."""

    event = "base"
    who: int
    by: int
    via: str
    name: str
    amount: int
    added: int


@frozen
class AttributeChange(Decision):
    """`after` comes of the `base` and the `modifiers`. `health` is what a new maximum leaves."""

    event = "attribute"
    who: int
    name: str
    before: int
    after: int
    base: int
    modifiers: tuple[Contribution, ...]
    health: int | None = None


@frozen
class CooldownChange(Decision):
    """One charge is now `ready` at that tick, and all are at `full`; and the same in `rounds`."""

    event = "cooldown"
    who: int
    by: int
    via: str
    group: str
    amount: int
    ready: int | None = None
    full: int | None = None
    rounds: int | None = None
    ready_round: int | None = None
    full_round: int | None = None


@frozen
class Claim(Decision):
    """An `end` effect, for this `side`."""

    event = "claim"
    who: int
    by: int
    via: str
    side: SideName


@frozen
class Delay(Decision):
    """A landing by `who` that waits until `due`. It is whole in the record that postpones it."""

    event = "delay"
    who: int
    via: str
    due: int
    landing: Landing | None = None


@frozen
class Rolling(Decision):
    """Dice that no other record counts: `count` of the `total` of `who`, or of the referee."""

    event = "dice"
    who: int | None
    count: int
    total: int


@frozen
class Miscalculation(Decision):
    """An expression with no value, where that counts as 0."""

    event = "expression"
    who: int
    formula: str
    error: str


@frozen
class ResourceChange(Decision):
    """`amount` is the change that was asked for."""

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
    """An effect that did not take place. `via` is the ability or status that fired it.

    `formula` is its `if` that did not hold, with what that `reads`, or the one with the `error`.
    `status` is what has prevented it.
    """

    event = "effect"
    who: int | None
    by: int
    via: str
    effect: str
    blockers: tuple[Blocker, ...] | None = None
    formula: str | None = None
    reads: Reads | None = None
    error: str | None = None
    status: str | None = None


@frozen
class Triggering(Decision):
    """`on` is the trigger's own, or such as `before_damage`, or `damaged` or `expiry` for a
    shorthand, or `spawn`.

    `trigger` is its place among its status's, from 0. `reads` is what its `if` read. One that
    counts has now fired so many `times`, and is `ready` again at that tick. One that came before
    has made an `amount` of what `was`, or has `cancelled` it.
    """

    event = "trigger"
    who: int
    status: str
    instance: int | None
    on: str
    depth: int
    trigger: int | None = None
    formula: str | None = None
    reads: Reads | None = None
    times: int | None = None
    ready: int | None = None
    was: int | None = None
    amount: int | None = None
    cancelled: bool | None = None


@frozen
class Applied(Decision):
    """`problems` say why it was refused."""

    event = "apply"
    who: int
    problems: tuple[str, ...] | None = None


@frozen
class HookCall(Decision):
    """What a hook answered, so that a replay needs no host code.

    Its `kind` is `effect`, `selector`, `formula` or `check`.
    """

    event = "hook"
    who: int | None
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
    """`who` reported it."""

    event = "fact"
    who: int
    status: str
    source: str
    cell: str | None = None


@frozen
class Granting(Decision):
    """`who` owns it.

    `reported` is the round in which its fact was reported, or its ability cast; `fact` is that
    fact's id, and `input` its `seq`. An accepted one has what the instance keeps of it: the
    `duration` that it gave, the `values` of the status's modifiers, and the `origin` of its
    payouts, with the caster as it was. It names its `clock` if that counts ticks or turns.
    `owner_then` is the owner as a permanent status's expressions saw it. A refresh says if it has
    `renewed` any uses, or `redefined` the instance as the rules now have it. One that is outdone
    has the `value` and `values` that it offered. `layers` were asked for, if not one.
    """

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
    duration: int | None = None
    values: tuple[int, ...] | None = None
    origin: Origin | None = None
    clock: StatusClock | None = None
    owner_then: Sheet | None = None
    renewed: bool | None = None
    redefined: bool | None = None
    layers: int | None = None

    @property
    def restarts(self) -> bool:
        """Whether it starts the clock of an instance again."""
        return self.reason is Reason.REFRESHED and self.remaining == self.duration

    def as_line(self) -> "Granting":
        """As a round's breakdown lists it."""
        return evolve(self, origin=None, owner_then=None)


@frozen
class Redefining(Decision):
    """A permanent instance takes the definition that the rules now have, with these numbers."""

    event = "redefine"
    who: int
    status: str
    instance: int
    value: int
    values: tuple[int, ...] | None = None
    owner_then: Sheet | None = None


@frozen
class Payout(Decision):
    """It is `by` its caster. `earlier_grants` counts those too old to be listed in `grants`."""

    event = "payout"
    who: int
    status: str
    instance: int
    stacks: int
    remaining: int | None
    value: int
    unit: Unit | None
    grants: tuple[Attribution, ...]
    earlier_grants: int | None = None
    by: int | None = None


@frozen
class Removal(Decision):
    """With nothing to remove, `status` is the status or the kind that was asked for."""

    event = "status_removed"
    who: int
    status: str
    instance: int | None = None


@frozen
class LayerLoss(Decision):
    """An instance has `lost` some of its layers, and has these `stacks` left."""

    event = "layer"
    who: int
    status: str
    instance: int
    lost: int
    stacks: int
    remaining: int | None


@frozen
class Countdown(Decision):
    """These `instances` each count one of their owner's turns."""

    event = "countdown"
    who: int
    instances: tuple[int, ...]


@frozen
class Planning(Decision):
    event = "plan"
    who: int
    ability: str
    target: int | None = None
    blockers: tuple[Blocker, ...] | None = None


@frozen
class Decay(Decision):
    """Of so many `instances`, so many were `removed`."""

    event = "decay"
    instances: int
    removed: int


@frozen
class Turn(Decision):
    """`passed_over` has the blockers of each ability that could not start.

    `blockers` is how the combatant failed the rules' `turn_requires`. A turn that opens times out
    at the tick `until`. The instances that are `counting` will count it, and those who are `next`
    have their turns after it.
    """

    event = "turn"
    who: int
    ability: str | None = None
    passed_over: Mapping[str, tuple[Blocker, ...]] | None = None
    blockers: tuple[Blocker, ...] | None = None
    until: int | None = None
    counting: tuple[int, ...] | None = None
    next: tuple[int, ...] | None = None


@frozen
class Breakdown:
    """One round, as records less their envelope.

    `grants` has the wasted ones too. `omitted` counts the lines past 8 MiB, which the log has
    singly.
    """

    round: int
    grants: tuple[Granting, ...]
    payouts: tuple[Payout, ...]
    turns: tuple[Turn, ...]
    hits: tuple[Hit, ...]
    heals: tuple[Healing, ...]
    expired: tuple[Removal, ...]
    earlier_grants: int | None = None
    omitted: int | None = None


@frozen
class Settlement(Decision):
    """Of so many `facts`. It has the `breakdown` once it is settled, or first has to wait."""

    event = "settlement"
    facts: int
    breakdown: Breakdown | None = None


@frozen
class Reloading(Decision):
    """`changed` has each status that is new or different, whole.

    So do the other tables, with None for an entry that is gone.
    """

    event = "reload"
    changed: Mapping[str, Status] | None = None
    removed: tuple[str, ...] | None = None
    problems: tuple[str, ...] | None = None
    abilities: Mapping[str, Ability | None] | None = None
    attributes: Mapping[str, Attribute | None] | None = None
    fighters: Mapping[str, Summon | None] | None = None
    damage: Mapping[str, int | str | None] | None = None
    resources: tuple[str, ...] | None = None
    healing: Mapping[str, int | str | None] | None = None
    values: Mapping[str, int | str | None] | None = None
    tables: Mapping[str, Any] | None = None

    def applied_to(self, rules: Rules) -> Rules:
        """The rules that are in force after this. Entries keep their places; new ones go last."""
        changes: dict[str, Any] = {} if self.resources is None else {"resources": self.resources}
        for key, entries in (
            ("statuses", {**(self.changed or {}), **dict.fromkeys(self.removed or ())}),
            ("abilities", self.abilities),
            ("attributes", self.attributes),
            ("fighters", self.fighters),
            ("damage", self.damage),
            ("healing", self.healing),
            ("values", self.values),
            ("tables", self.tables),
        ):
            table = {**getattr(rules, key), **(entries or {})}
            changes[key] = {name: each for name, each in table.items() if each is not None}
        return evolve(rules, **changes)


@frozen
class RosterChange(Decision):
    """A newcomer's `fighter`, with the `health` and `attributes` that it starts with.

    A summons, a revival or the effect `leave` is `by` somebody.
    """

    event = "roster"
    who: int | None
    fighter: Fighter | None = None
    problems: tuple[str, ...] | None = None
    by: int | None = None
    via: str | None = None
    health: int | None = None
    attributes: Mapping[str, int] | None = None


@frozen
class Outcome(Decision):
    """The `winner` is a side, or null."""

    event = "battle"
    winner: SideName | None


@frozen
class Snapshot(Decision):
    """One combatant, its buffer and its bridge.

    `action` is its current id, and `actions` are those of `running`, oldest first. `has` lists the
    tags asked about that a query finds.
    """

    event = "snapshot"
    who: int
    label: str
    name: str
    side: SideName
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
    attributes: Mapping[str, int]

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


@frozen
class Resumption(Decision):
    """From here on the log is written by another `revision` of the engine.

    The log adds the `state` that it goes on from, unless the battle begins afresh. The records from
    the `seq` `rest` up to this one were cut short, and are set aside. The commands in `again` enter
    next: the inputs among those records, and what was left of a wait.
    """

    event = "engine"
    revision: int
    version: str
    rest: int
    again: tuple[Command, ...]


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
    | MarkerReached
    | Hit
    | Healing
    | ResourceChange
    | Miss
    | Triggering
    | Applied
    | HookCall
    | Death
    | FactTaken
    | Granting
    | Redefining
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
    | BaseChange
    | AttributeChange
    | CooldownChange
    | Claim
    | Delay
    | Rolling
    | Miscalculation
    | LayerLoss
    | Countdown
    | Planning
    | Resumption
)
BY_EVENT: Mapping[str, type[AnyDecision]] = {kind.event: kind for kind in get_args(AnyDecision)}
