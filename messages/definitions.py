"""What a designer writes down: abilities, statuses, combatants and the rules that hold them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, TypeAlias

from attrs import field, frozen

from .effects import Condition, Effects
from .freezing import deeply
from .scalars import (
    Amount,
    Between,
    Duration,
    Meta,
    Name,
    Number,
    Positive,
    Side,
    SomeTicks,
    Tags,
    Text,
    Ticks,
)

Amounts: TypeAlias = Annotated[Mapping[Name, Amount], Between(0, 32)]
Names: TypeAlias = Annotated[tuple[Name, ...], Between(0, 256)]

WINDOW_OPEN = "window_open"
WINDOW_CLOSE = "window_close"
SKILL = "skill"


class MayTarget(StrEnum):
    ENEMY = "enemy"
    ALLY = "ally"
    ANY = "any"


@frozen(kw_only=True, field_transformer=deeply)
class Marker:
    """A moment of an ability, `at` ticks after its start."""

    name: Name
    at: Ticks
    effects: Effects = ()


@frozen(kw_only=True, field_transformer=deeply)
class Ability:
    """Something that a combatant can start. Its name is its key in the rules."""

    priority: Amount = 0
    ticks: Ticks = 0
    clip: Name | None = None
    cost: Amounts = field(factory=dict)
    cooldown: Ticks = 0
    cooldown_rounds: Amount = 0
    cooldown_group: Name | None = None
    charges: Annotated[int, Between(1, 99)] = 1
    holds: Tags = ()
    requires: Condition | None = None
    may_target: MayTarget = MayTarget.ANY
    window: Annotated[tuple[Ticks, ...], Between(2, 2)] | None = None
    combo: Names = ()
    markers: Annotated[tuple[Marker, ...], Between(0, 64)] = ()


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


class Modifies(StrEnum):
    OUTPUT = "output"
    DEFENCE = "defence"
    ARMOUR = "armour"
    ABSORB = "absorb"
    NOTHING = "nothing"


@frozen(kw_only=True)
class StatusRow:
    """The eight fields that the status pool knows of a status."""

    effect_id: str
    display_name: str
    target_side: TargetSide
    magnitude: int
    unit: Unit
    duration_settlements: int
    stack_policy: StackPolicy
    max_stack: int


@frozen(kw_only=True, field_transformer=deeply)
class Status:
    """A row of the status table, and how the battle uses it. Its id is its key in the rules."""

    display_name: Text | None = None
    target_side: TargetSide
    magnitude: Number
    unit: Unit
    duration_settlements: Duration
    stack_policy: StackPolicy
    max_stack: Annotated[int, Between(1, 16)] = 1
    modifies: Modifies | None = None
    holds: Tags = ()
    on_payout: Effects = ()
    on_damaged: Effects = ()
    on_expiry: Effects = ()

    @property
    def modified(self) -> Modifies:
        """`modifies`, or its default: only a status in `ac` may leave it out."""
        return self.modifies or Modifies.ARMOUR

    def row(self, effect_id: str) -> StatusRow:
        return StatusRow(
            effect_id=effect_id,
            display_name=self.display_name or effect_id,
            target_side=self.target_side,
            magnitude=self.magnitude,
            unit=self.unit,
            duration_settlements=self.duration_settlements,
            stack_policy=self.stack_policy,
            max_stack=self.max_stack,
        )


class Animation(StrEnum):
    SERVER = "server"
    CLIENT = "client"


@frozen(kw_only=True)
class Fighter:
    """A combatant as it enters a battle."""

    name: Name
    side: Side
    health: Positive = 100
    max_health: Positive | None = None
    armour: Number = 0
    round_attack: Amount = 0
    resources: Amounts = field(factory=dict)
    max_resources: Amounts = field(factory=dict)
    tags: Tags = ()
    animation: Animation = Animation.SERVER
    abilities: Names | None = None
    turn: Names = ()
    on_spawn: Effects = ()
    meta: Meta = None


class Victory(StrEnum):
    LAST_SIDE = "last_side"
    HOST = "host"


@frozen(kw_only=True)
class Limits:
    """How much of each thing a battle keeps. At a limit the newcomer is refused, with a reason."""

    waiting_inputs: Positive = 1024
    waiting_facts: Positive = 1024
    fact_ids: Positive = 65536
    command_ids: Positive = 1024
    combatants: Annotated[int, Between(1, 4096)] = 256
    running: Positive = 16
    holds: Positive = 256
    statuses: Positive = 64
    listeners: Positive = 32
    chain_depth: Annotated[int, Between(1, 64)] = 8


@frozen(kw_only=True, eq=False, field_transformer=deeply)
class Rules:
    """A game's rules. Compared by identity, so that battles can share what is derived from them."""

    tick_rate: Annotated[int, Between(1, 1000)] = 60
    round_ticks: Ticks = 0
    grace: SomeTicks = 15
    sources: Names = ("safe_cell", "seal_hit", "mine_hit", "board_clear", "seal_miss", SKILL)
    victory: Victory = Victory.LAST_SIDE
    gate: Condition | None = None
    damage_formula: Name | None = None
    limits: Limits = Limits()
    abilities: Annotated[Mapping[Name, Ability], Between(0, 4096)] = field(factory=dict)
    statuses: Annotated[Mapping[Name, Status], Between(0, 4096)] = field(factory=dict)
