"""Statuses, as a designer writes them. Their shorthands are spelt out here, once."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import Annotated, TypeAlias

from attrs import frozen

from .effects import Effects, mentions, sees_caster
from .freezing import FrozenTable, deeply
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
    """The side that may own a status, in rules that declare no sides."""

    HERO = "hero"
    ENEMY = "enemy"
    ANY = "any"


class Unit(StrEnum):
    """The unit of a status's `magnitude`."""

    PERCENT = "percent"
    FLAT = "flat"
    AC = "ac"


class StackPolicy(StrEnum):
    """What a second grant of a status does."""

    STACK = "stack"
    ACCUMULATE = "accumulate"
    INDEPENDENT = "independent"
    REFRESH = "refresh"


class Modifies(StrEnum):
    """What a status's `magnitude` changes."""

    OUTPUT = "output"
    DEFENCE = "defence"
    ARMOUR = "armour"
    ABSORB = "absorb"
    NOTHING = "nothing"


class Expires(StrEnum):
    """What a status loses when its time is up."""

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
    """One change to an attribute, for each layer."""

    attribute: Name
    """The one that it changes."""
    add: Number | Formula | None = None
    """Adds to the base."""
    percent: Number | Formula | None = None
    """Percentages are summed, and then applied."""
    scale: Annotated[int, Between(0, MOST_SCALE)] | Formula | None = None
    """Multiplies by so many hundredths."""
    set: Number | Formula | None = None
    """Replaces the value. The newest instance's counts."""
    group: Name | None = None
    """Modifiers in the same group do not add up. For each attribute and kind of modifier, only the
    strongest instance counts.
    """

    @cached_property
    def operations(self) -> tuple[tuple[Operation, int | str], ...]:
        """In sound rules there is exactly one."""
        given = ((each, getattr(self, each)) for each in Operation)
        return tuple((each, amount) for each, amount in given if amount is not None)

    @property
    def operation(self) -> Operation:
        return self.operations[0][0]

    @property
    def amount(self) -> int | str:
        return self.operations[0][1]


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
    LANDED = "landed"
    ROUND_END = "round_end"


class Before(StrEnum):
    """What is about to happen to a status's owner. For one hit, the first three come in order."""

    LANDING = "landing"
    DAMAGE = "damage"
    LOSS = "loss"
    GRANT = "grant"
    ATTRIBUTE = "attribute"


class By(StrEnum):
    """Whose doing a trigger's effects are, where that is not as usual."""

    OTHER = "other"


Moment: TypeAlias = On | Before


@frozen(kw_only=True, slots=False, field_transformer=deeply)
class Trigger:
    """What a status does `on` something that has happened to its owner, or `before` it does."""

    on: On | None = None
    """What has happened to the owner. A trigger has either this or `before`."""
    before: Before | None = None
    """What is about to happen to the owner, which it may change."""
    amount: Number | Formula | None = None
    """With `before`: it replaces `event.amount`."""
    cancel: bool | None = None
    """With `before`: it stops what was about to happen."""
    order: Number | None = None
    """Of those that answer one effect on one target, the lowest goes first. By default 0."""
    by: By | None = None
    """Credits its effects to the other combatant. Their damage then skips the formula."""
    if_: Formula | None = None
    """It fires only if this holds."""
    cooldown: SomeTicks | None = None
    """Fired at tick T, it may fire again at T + `cooldown`."""
    uses: Positive | None = None
    """After firing so often, its status goes as `depleted`. A refresh renews them."""
    delay: Ticks | Formula | None = None
    """Its effects land so much later: a respawn."""
    chains: bool = False
    """It may fire on what it set off itself."""
    effects: Effects = ()
    """What it fires, in order."""

    @cached_property
    def moment(self) -> Moment:
        return self.before or self.on or On.HURT  # Sound rules have exactly one of the two.

    @cached_property
    def name(self) -> str:
        """As the log has it."""
        return f"before_{self.before}" if self.before else str(self.on)

    @cached_property
    def sees_owner(self) -> bool:
        named = "owner" in f"{self.if_} {self.delay}"
        return named or any(mentions(each, "owner") for each in self.effects)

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
    """By default its id."""
    target_side: Annotated[str, Spelling(128, usual=TargetSide)] | None = None
    """The side that may own it. By default `any`."""
    magnitude: Number | Formula | None = None
    """Its value is this times its layers. Only in `flat` may it be an expression."""
    unit: Unit | None = None
    """Of its `magnitude`."""
    duration_settlements: SomeTicks | None = None
    """It lasts so many settlements."""
    duration_ticks: SomeTicks | None = None
    """It lasts so many ticks."""
    duration_turns: SomeTicks | None = None
    """It lasts so many of its owner's turns, counting those that began with it on."""
    permanent: bool = False
    """Gear or a passive. It lies dormant through death."""
    period: SomeTicks | None = None
    """It pays every so many ticks from its creation, and not in settlements."""
    stack_policy: StackPolicy | None = None
    """What a second grant does. By default `refresh`."""
    max_stack: Layers = 1
    """The most layers, for `refresh` and `stack`."""
    per_caster: bool = False
    """Grants merge only with the same caster's instance."""
    expires: Expires = Expires.WHOLE
    """At its time it goes, or loses one layer and starts its clock again."""
    kinds: Tags = ()
    """What `remove` can ask for."""
    modifies: Modifies | None = None
    """Its value changes damage dealt or taken by the default formula, adds to armour, or is a
    shield of that size. In `ac`, by default `armour`."""
    modifiers: Annotated[tuple[AttributeModifier, ...], Between(0, 32)] = ()
    """What it does to its owner's attributes."""
    holds: Tags = ()
    """Held on its owner while it lives."""
    abilities: Names = ()
    """Buttons that it lends to its owner. Nobody has them by default."""
    taunts: bool = False
    """What its owner aims at one opponent goes to its caster, while that one lives. It is always
    `per_caster`."""
    visible: Visible | None = None
    """Who sees it; its owner is whoever has it. By default all."""
    triggers: Annotated[tuple[Trigger, ...], Between(0, 16)] = ()
    """What it fires when something happens to its owner."""
    on_payout: Effects = ()
    """Fired each time that it pays."""
    on_damaged: Effects = ()
    """Short for a `hurt` trigger that chains, if its owner loses health and lives."""
    on_expiry: Effects = ()
    """Short for a `removed` trigger that chains, if its time has run out."""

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
    def hidden(self) -> bool:
        return self.visible in (Visible.SIDE, Visible.OWNER)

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
    def passive_formulas(self) -> tuple[AttributeModifier, ...]:
        """If it is permanent, those of its modifiers that are expressions."""
        return tuple(m for m in self.modifiers if self.permanent and isinstance(m.amount, str))

    @cached_property
    def magnitude_attribute(self) -> str | None:
        """`modifies` is short for a modifier that adds the magnitude to this attribute."""
        if self.modified is Modifies.OUTPUT:
            return FLAT_OUTPUT if self.unit is Unit.FLAT else OUTPUT
        return {Modifies.DEFENCE: DEFENCE, Modifies.ARMOUR: ARMOUR}.get(self.modified)

    @cached_property
    def changes_attributes(self) -> bool:
        return bool(self.modifiers or self.magnitude_attribute)

    @cached_property
    def all_triggers(self) -> tuple[tuple[str, Trigger], ...]:
        """`triggers`, then those that the shorthands stand for, each with its name in the log."""
        shorthands = (
            (DAMAGED, Trigger(on=On.HURT, chains=True, effects=self.on_damaged)),
            (EXPIRY, Trigger(on=On.REMOVED, chains=True, effects=self.on_expiry)),
        )
        written = ((each.name, each) for each in self.triggers)
        return *written, *((name, each) for name, each in shorthands if each.effects)

    @cached_property
    def triggers_on(self) -> Mapping[Moment, tuple[int, ...]]:
        """Each thing that its triggers fire on, with their places in `all_triggers`."""
        places: dict[Moment, tuple[int, ...]] = {}
        for place, (_, each) in enumerate(self.all_triggers):
            places[each.moment] = *places.get(each.moment, ()), place
        return FrozenTable(places)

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
