"""The inputs of a battle. Each is also a scenario step, under the name in its `do`."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeAlias

from attrs import frozen

from .definitions import SKILL, Fighter
from .effects import Effects
from .scalars import (
    MAX_RULES_BYTES,
    Amount,
    CommandId,
    Meta,
    Name,
    Number,
    Opaque,
    Params,
    SideName,
    SomeTicks,
    SourceName,
    Tag,
    Tags,
    Text,
    Ticks,
    To,
)


@frozen(kw_only=True)
class Input:
    """What every command may carry. `event` is where the log files its answer."""

    do: ClassVar[str]
    event: ClassVar[str]
    id: CommandId | None = None
    """It belongs to the command's `who`, or else to the battle. A repeat changes nothing and gets
    the first answer; another command under it is `id_conflict`."""
    meta: Meta = None
    """The host's own, carried into the log."""


@frozen(kw_only=True)
class About(Input):
    """A command about one combatant, known by its spawn number."""

    who: Number = 1
    """The combatant's spawn number."""


@frozen(kw_only=True)
class Press(About):
    """Ask for an ability to start."""

    do = "press"
    event = "activation"
    ability: Name
    target: Number | None = None
    params: Params | None = None


@frozen(kw_only=True)
class Plan(About):
    """Choose what to do with one's turn in the next settlement, where it is judged as a press."""

    do = event = "plan"
    ability: Name
    target: Number | None = None
    params: Params | None = None


@frozen(kw_only=True)
class EndTurn(About):
    """End one's open turn, so that the settlement goes on."""

    do = "end_turn"
    event = "turn"


@frozen(kw_only=True)
class Cancel(About):
    """End one running instance."""

    do = event = "cancel"
    action: Number


@frozen(kw_only=True)
class Interrupt(About):
    """End each running instance whose priority is in `min`..`max` and at most `strength`."""

    do = event = "interrupt"
    min: Amount | None = None
    max: Amount | None = None
    strength: Amount | None = None


@frozen(kw_only=True)
class Hold(About):
    """Hold a tag in the name of `source`, until that is released or `ticks` have passed."""

    do = event = "hold"
    tag: Tag
    source: SourceName
    ticks: SomeTicks | None = None


@frozen(kw_only=True)
class Release(About):
    """Release every hold of `source`."""

    do = "release"
    event = "hold"
    source: SourceName


@frozen(kw_only=True)
class Fix(About):
    """Make a tag effective whatever holds it."""

    do = event = "fix"
    tag: Tag


@frozen(kw_only=True)
class Unfix(About):
    """Leave a tag to its holds again."""

    do = "unfix"
    event = "fix"
    tag: Tag


@frozen(kw_only=True)
class ProposeMarker(About):
    """An animation reached a marker. `action` is the id captured when its clip started."""

    do = "marker"
    event = "animation"
    action: Number
    clip: Name
    name: Name


@frozen(kw_only=True)
class ProposeFinish(About):
    """An animation finished. `action` is the id captured when its clip started."""

    do = "finish"
    event = "animation"
    action: Number
    clip: Name


@frozen(kw_only=True)
class Look(About):
    """Write a snapshot of a combatant to the log. `ask` lists tags to query."""

    do = "look"
    event = "snapshot"
    label: Text = ""
    ask: Tags = ()


@frozen(kw_only=True)
class Subscribe(About):
    """Start listening for an instance's end. `battle.listen` sends it."""

    do = "subscribe"
    event = "subscription"
    action: Number
    listener: Name


@frozen(kw_only=True)
class Unsubscribe(About):
    """Stop listening. `battle.unlisten` sends it."""

    do = "unsubscribe"
    event = "subscription"
    action: Number
    listener: Name


@frozen(kw_only=True)
class ListenerRaised(About):
    """A listener's callback raised. The battle sends it, so that the log has it."""

    do = "listener_raised"
    event = "subscription"
    action: Number
    listener: Name
    error: Text


@frozen(kw_only=True)
class Fact(About):
    """Something happened in the host's game; the next settlement turns it into a grant."""

    do = event = "fact"
    status: Name
    to: To = To.SELF
    target: Number | None = None
    source: Name = SKILL
    cell: Text | None = None
    duration: SomeTicks | None = None


@frozen(kw_only=True)
class Apply(About):
    """Fire effects as if `who` had cast them, with none of an ability's checks."""

    do = event = "apply"
    effects: Effects
    target: Number | None = None


@frozen(kw_only=True)
class Leave(About):
    """Take a combatant, living or dead, out of the battle. Its number is never used again."""

    do = "leave"
    event = "roster"


@frozen(kw_only=True)
class Spawn(Input):
    """Add a combatant. The answer's `who` is its spawn number."""

    do = "spawn"
    event = "roster"
    fighter: Fighter


@frozen(kw_only=True)
class Settle(Input):
    """Settle the round. The answer is its breakdown, as far as any open turn."""

    do = "settle"
    event = "settlement"


Fields: TypeAlias = Mapping[Name, Annotated[Any, Opaque(MAX_RULES_BYTES, most_deep=32)]]


@frozen(kw_only=True)
class Reload(Input):
    """Change fields of the rules' entries, by name, all or nothing.

    With `whole`, each table that is given is the entire new one. `settings` has any other key.
    """

    do = event = "reload"
    statuses: Mapping[Name, Fields] | None = None
    abilities: Mapping[Name, Fields] | None = None
    attributes: Mapping[Name, Fields] | None = None
    fighters: Mapping[Name, Fields] | None = None
    damage: Fields | None = None
    healing: Fields | None = None
    values: Fields | None = None
    tables: Fields | None = None
    settings: Fields | None = None
    whole: bool = False


@frozen(kw_only=True)
class End(Input):
    """End the battle, with or without a winner."""

    do = "end"
    event = "battle"
    winner: SideName | None = None


@frozen(kw_only=True)
class Wait(Input):
    """Let time pass."""

    do = "wait"
    event = "clock"
    ticks: Ticks


Listening: TypeAlias = Subscribe | Unsubscribe | ListenerRaised
Proposal: TypeAlias = ProposeMarker | ProposeFinish
Tagging: TypeAlias = Hold | Release | Fix | Unfix
CombatantCommand: TypeAlias = Press | Cancel | Interrupt | Apply | Tagging | Listening
RefereeCommand: TypeAlias = Fact | Plan | EndTurn | Spawn | Leave | Settle | Reload | End
Command: TypeAlias = CombatantCommand | Proposal | Look | RefereeCommand | Wait
"""Anything that a battle can be sent, such as a `Press`."""
# What a scenario or a remote host may send as data: all but the clock and the listeners' own.
Order: TypeAlias = Press | Cancel | Interrupt | Apply | Tagging | Proposal | Look | RefereeCommand
