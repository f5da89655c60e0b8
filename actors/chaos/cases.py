"""One run, written down: its inputs, and how its delivery departed from the usual order."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, TypeAlias

from attrs import field, frozen

from tiltyard.messages import Command
from tiltyard.messages.commands import CombatantCommand, RefereeCommand
from tiltyard.messages.scalars import Number, Positive, Seed, Spelling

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
    """One input. Its `number` stays the same when others are deleted, and so do the names below it.

    If its `action` is that of an instance which a press started, `of` is the number of that press.
    The step follows that instance when deleting other presses gives it another id.
    """

    number: Positive
    input: Input
    with_next: bool = False
    of: Positive | None = None


@frozen(kw_only=True)
class Case:
    """`delays` says for how many turns of delivery each message, by its causal path, is held back.

    That can spell any order. `cancel_at` is the turn at which the battle is cancelled.
    """

    seed: Seed
    steps: tuple[Step, ...]
    delays: Mapping[CausalPath, Positive] = field(factory=dict)
    cancel_at: Positive | None = None
