"""Statuses, as a designer writes them. Their shorthands are spelt out here, once."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated

from attrs import frozen

from .effects import Effects, sees_caster
from .freezing import deeply
from .scalars import (
    Between,
    Formula,
    Layers,
    Name,
    Names,
    Number,
    Positive,
    SomeTicks,
    Spelling,
    Tags,
    Text,
    Ticks,
    Visible,
)

# Of a row of the status table: a status with a magnitude and a duration in settlements.
MOST_SETTLEMENTS = 99
MOST_LAYERS_OF_A_ROW = 16

MOST_FLAT = MOST_SCALE = 1_000_000

# Every combatant has these attributes. Only `modifies` reaches those with an `@`, and only the
# default formula reads them.
MAX_HEALTH = "max_health"
ARMOUR = "armour"
OUTPUT = "@output"
FLAT_OUTPUT = "@flat_output"
DEFENCE = "@defence"


class TargetSide(StrEnum):
    HERO = "hero"
    ENEMY = "enemy"
    ANY = "any"


class Unit(StrEnum):
    PERCENT = "percent"
    FLAT = "flat"
    AC = "ac"


class StackPolicy(StrEnum):
    STACK = "stack"
    ACCUMULATE = "accumulate"
    INDEPENDENT = "independent"
    REFRESH = "refresh"


class Modifies(StrEnum):
    OUTPUT = "output"
    DEFENCE = "defence"
    ARMOUR = "armour"
    ABSORB = "absorb"
    NOTHING = "nothing"


class Expires(StrEnum):
    WHOLE = "whole"
    LAYER = "layer"


class StatusClock(StrEnum):
    """What a status's duration counts."""

    SETTLEMENTS = "settlements"
    TICKS = "ticks"
    TURNS = "turns"
    PERMANENT = "permanent"


class Operation(StrEnum):
    """What a modifier does to its attribute."""

    ADD = "add"
    PERCENT = "percent"
    SCALE = "scale"
    SET = "set"


@frozen(kw_only=True)
class AttributeModifier:
    """One change to an attribute, for each layer. Of a `group`, only the strongest counts."""

    attribute: Name
    add: Number | Formula | None = None
    percent: Number | Formula | None = None
    scale: Annotated[int, Between(0, MOST_SCALE)] | Formula | None = None
    set: Number | Formula | None = None
    group: Name | None = None

    @cached_property
    def operations(self) -> tuple[tuple[Operation, int | str], ...]:
        """In sound rules there is exactly one."""
        given = ((each, getattr(self, each)) for each in Operation)
        return tuple((each, amount) for each, amount in given if amount is not None)


class On(StrEnum):
    """What happens to a status's owner. For one hit, they come in this order."""

    HURT = "hurt"
    HIT = "hit"
    DEATH = "death"
    KILL = "kill"
    HEALED = "healed"
    STARTED = "started"
    TURN_START = "turn_start"
    TURN_END = "turn_end"
    REMOVED = "removed"


@frozen(kw_only=True, slots=False, field_transformer=deeply)
class Trigger:
    """Effects that a status fires `on` something that happens to its owner."""

    on: On
    if_: Formula | None = None
    cooldown: SomeTicks | None = None
    uses: Positive | None = None
    delay: Ticks | Formula | None = None
    chains: bool = False
    effects: Effects = ()

    @cached_property
    def sees_caster(self) -> bool:
        """False if nothing that it does can depend on how its caster stands."""
        named = "caster" in (self.if_ or "")
        return named or bool(self.delay) or any(map(sees_caster, self.effects))


DAMAGED = "damaged"
EXPIRY = "expiry"


@frozen(kw_only=True)
class StatusRow:
    """The eight fields of a row in a table of statuses."""

    effect_id: str
    display_name: str
    target_side: str
    magnitude: int | str | None
    unit: Unit | None
    duration_settlements: int | None
    stack_policy: StackPolicy
    max_stack: int


@frozen(kw_only=True, slots=False, field_transformer=deeply)
class Status:
    """Something that a combatant has for a while, or for good. Its id is its key in the rules."""

    display_name: Text | None = None
    target_side: Annotated[str, Spelling(128, usual=TargetSide)] | None = None
    magnitude: Number | Formula | None = None
    unit: Unit | None = None
    duration_settlements: SomeTicks | None = None
    duration_ticks: SomeTicks | None = None
    duration_turns: SomeTicks | None = None
    permanent: bool = False
    period: SomeTicks | None = None
    stack_policy: StackPolicy | None = None
    max_stack: Layers = 1
    per_caster: bool = False
    expires: Expires = Expires.WHOLE
    kinds: Tags = ()
    modifies: Modifies | None = None
    modifiers: Annotated[tuple[AttributeModifier, ...], Between(0, 32)] = ()
    holds: Tags = ()
    abilities: Names = ()
    taunts: bool = False
    visible: Visible | None = None
    triggers: Annotated[tuple[Trigger, ...], Between(0, 16)] = ()
    on_payout: Effects = ()
    on_damaged: Effects = ()
    on_expiry: Effects = ()

    @property
    def is_table_row(self) -> bool:
        """Such a status keeps to the bounds of a table's row, and takes no defaults for one."""
        return self.magnitude is not None and self.duration_settlements is not None

    @property
    def policy(self) -> StackPolicy:
        return self.stack_policy or StackPolicy.REFRESH

    @property
    def modified(self) -> Modifies:
        """`modifies`, or its default: a magnitude in `ac` may leave it out."""
        return self.modifies or (Modifies.ARMOUR if self.unit else Modifies.NOTHING)

    @property
    def duration(self) -> int | None:
        return self.duration_settlements or self.duration_ticks or self.duration_turns

    @cached_property
    def clock(self) -> StatusClock:
        if self.duration_settlements:
            return StatusClock.SETTLEMENTS
        if self.duration_ticks:
            return StatusClock.TICKS
        return StatusClock.TURNS if self.duration_turns else StatusClock.PERMANENT

    @property
    def stated_clock(self) -> StatusClock | None:
        """The clock, where a record has to name it: `remaining` alone tells the other two apart."""
        return self.clock if self.duration_ticks or self.duration_turns else None

    @cached_property
    def magnitude_attribute(self) -> str | None:
        """`modifies` is short for a modifier that adds the magnitude to this attribute."""
        if self.modified is Modifies.OUTPUT:
            return FLAT_OUTPUT if self.unit is Unit.FLAT else OUTPUT
        return {Modifies.DEFENCE: DEFENCE, Modifies.ARMOUR: ARMOUR}.get(self.modified)

    @cached_property
    def all_triggers(self) -> tuple[tuple[str, Trigger], ...]:
        """`triggers`, then those that the shorthands stand for, each with its name in the log."""
        shorthands = (
            (DAMAGED, Trigger(on=On.HURT, chains=True, effects=self.on_damaged)),
            (EXPIRY, Trigger(on=On.REMOVED, chains=True, effects=self.on_expiry)),
        )
        written = ((each.on.value, each) for each in self.triggers)
        return *written, *((name, each) for name, each in shorthands if each.effects)

    @cached_property
    def heeds(self) -> frozenset[On]:
        return frozenset(each.on for _, each in self.all_triggers)

    def row(self, effect_id: str) -> StatusRow:
        """Its row, with the defaults filled in."""
        return StatusRow(
            effect_id=effect_id,
            display_name=self.display_name or effect_id,
            target_side=self.target_side or TargetSide.ANY,
            magnitude=self.magnitude,
            unit=self.unit,
            duration_settlements=self.duration_settlements,
            stack_policy=self.policy,
            max_stack=self.max_stack,
        )
