"""One run as plain data: its inputs, and how its delivery departed from the usual order."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, ClassVar, TypeAlias

from attrs import evolve, field, frozen

from tiltyard.logs.invariants import Violation
from tiltyard.logs.journal import Json
from tiltyard.messages import Cancel, Command, ProposeFinish, ProposeMarker, Reason
from tiltyard.messages.commands import CombatantCommand, RefereeCommand
from tiltyard.messages.scalars import Number, Positive, Seed, Spelling

from ..engine.answers import Promise

CausalPath: TypeAlias = Annotated[str, Spelling(2**20)]


@frozen(kw_only=True)
class Unlisten:
    """Call `battle.unlisten` for the last listener that a `Listen` put on this instance."""

    do: ClassVar[str] = "unlisten"
    who: Number = 1
    action: Number


Reaction: TypeAlias = CombatantCommand | RefereeCommand | Unlisten


@frozen(kw_only=True)
class Listen:
    """Call `battle.listen`. The callback submits `then`; it may listen `again`, or raise."""

    do: ClassVar[str] = "listen"
    who: Number = 1
    action: Number
    then: tuple[Reaction, ...] = ()
    again: bool = False
    raises: bool = False


Input: TypeAlias = Command | Listen | Unlisten


@frozen
class Step:
    """One input. Deleting other steps changes neither its `number` nor its messages' names.

    If the input names an instance that a press started, `of` is the number of that press. The step
    then follows the instance when deleting other presses gives it another action id.
    """

    number: Positive
    input: Input
    with_next: bool = False
    of: Positive | None = None


def aimed(step: Step, presses: dict[int, Promise]) -> Step:
    """Keep a step pointing at the same instance, even after other presses have been deleted.

    A step with an `of` gets the action id that this press started. A step without one gets its `of`
    filled in. `presses` has the promises of the earlier presses, by step number.
    """
    input = step.input
    if not isinstance(input, Cancel | ProposeMarker | ProposeFinish | Listen | Unlisten):
        return step
    for number, promise in presses.items():
        answer = promise.answer
        if answer and answer.final:
            answer = answer.final.answer
        if not (answer and answer.reason is Reason.STARTED and answer.who == input.who):
            continue
        if number == step.of and answer.action:
            return evolve(step, input=evolve(input, action=answer.action))
        if step.of is None and answer.action == input.action:
            return evolve(step, of=number)
    return step


class Property(StrEnum):
    """A change that must make no difference to a battle. Each value names its violation."""

    SAME_IN_ANY_ORDER = "same_in_any_order"
    """The order in which messages are delivered within a tick."""
    SAME_ON_A_CLIENT = "same_on_a_client"
    """Whether the server or the clients animate, whatever the clients propose."""
    SAME_AFTER_RESTORE = "same_after_restore"
    """Saving the battle as JSON, and going on from that."""
    SAME_TICK_BY_TICK = "same_tick_by_tick"
    """Whether time passes in one wait or a tick at a time."""
    LOG_TELLS_THE_STATE = "log_tells_the_state"
    """Whether the state comes from `save()` or is added up from the log."""
    LOG_REPLAYS = "log_replays"
    """Whether the host plays the battle, or it is replayed from its log."""
    VIEWS_FORETELL = "views_foretell"
    """Whether you ask `options` and `view`, or really press and look."""


@frozen(kw_only=True)
class Case:
    """Everything that is needed to repeat a run.

    `delays` says for how many turns of delivery each message is held back, by its causal path. Any
    order can be written that way. `cancel_at` is the turn at which the battle is cancelled. If
    there is a `property`, running the case checks it.
    """

    seed: Seed
    steps: tuple[Step, ...]
    delays: Mapping[CausalPath, Positive] = field(factory=dict)
    cancel_at: Positive | None = None
    property: Property | None = None

    def goes_one_at_a_time(self) -> bool:
        """Whether the steps enter singly, as they do to check any property but `LOG_REPLAYS`."""
        return self.property not in (None, Property.LOG_REPLAYS)


@frozen
class Run:
    """A case that has been played. `left_over` is true if its steps left messages held back."""

    case: Case
    records: list[Json]
    violations: list[Violation]
    turns: int
    left_over: bool = False
