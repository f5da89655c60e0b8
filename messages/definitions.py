"""Combatants and attributes as a designer writes them, and the rules that hold everything."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, TypeAlias

import attrs
from attrs import field, frozen

from .abilities import Ability
from .effects import Condition, Effects
from .freezing import FrozenTable, deeply
from .scalars import (
    Amount,
    Between,
    Formula,
    Meta,
    Name,
    Names,
    Number,
    Positive,
    Side,
    SideName,
    SomeTicks,
    Tags,
    Ticks,
)
from .statuses import Status

Amounts: TypeAlias = Annotated[Mapping[Name, Amount], Between(0, 32)]

SKILL = "skill"


@frozen(kw_only=True)
class Attribute:
    """A number that every combatant has. Its base is the `default`, or what the `formula` gives."""

    default: Number = 0
    formula: Formula | None = None
    min: Number | None = None
    max: Number | None = None
    public: bool | None = None


class Animation(StrEnum):
    SERVER = "server"
    CLIENT = "client"


_NONE: Mapping[str, int] = FrozenTable()


@frozen(kw_only=True)
class FighterTraits:
    """What a combatant is, whatever its name and side."""

    health: Positive = 100
    max_health: Positive | None = None
    armour: Number = 0
    attributes: Annotated[Mapping[Name, Number], Between(0, 256)] = _NONE
    round_attack: Amount = 0
    resources: Amounts = _NONE
    max_resources: Amounts = _NONE
    tags: Tags = ()
    animation: Animation = Animation.SERVER
    abilities: Names | None = None
    turn: Names = ()
    on_spawn: Effects = ()
    meta: Meta = None


def _own_first(_: type, fields: "list[attrs.Attribute[Any]]") -> "list[attrs.Attribute[Any]]":
    return sorted(fields, key=lambda each: each.name not in ("name", "side"))


@frozen(kw_only=True, field_transformer=_own_first)
class Fighter(FighterTraits):
    """A combatant as it enters a battle."""

    name: Name
    side: SideName


@frozen(kw_only=True, field_transformer=deeply)
class Summon(FighterTraits):
    """A combatant that the effect `spawn` adds. Its name is its key in the rules."""

    def fighter(self, name: str, side: str) -> Fighter:
        return Fighter(name=name, side=side, **attrs.asdict(self, recurse=False))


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
    delayed: Positive = 256
    chain_depth: Annotated[int, Between(1, 64)] = 8


@frozen(kw_only=True, eq=False, slots=False, field_transformer=deeply)
class Rules:
    """A game's rules. Compared by identity, so that battles can share what is derived from them."""

    tick_rate: Annotated[int, Between(1, 1000)] = 60
    round_ticks: Ticks = 0
    grace: SomeTicks = 15
    sources: Names = ("safe_cell", "seal_hit", "mine_hit", "board_clear", "seal_miss", SKILL)
    sides: Annotated[tuple[SideName, ...], Between(1, 256)] = (Side.HERO, Side.ENEMY)
    victory: Victory = Victory.LAST_SIDE
    gate: Condition | None = None
    turn_order: Formula | None = None
    turn_requires: Condition | None = None
    damage_formula: Name | None = None
    resources: Names = ()
    limits: Limits = Limits()
    attributes: Annotated[Mapping[Name, Attribute], Between(0, 256)] = field(factory=dict)
    damage: Annotated[Mapping[Name, Number | Formula], Between(0, 64)] = field(factory=dict)
    abilities: Annotated[Mapping[Name, Ability], Between(0, 4096)] = field(factory=dict)
    statuses: Annotated[Mapping[Name, Status], Between(0, 4096)] = field(factory=dict)
    fighters: Annotated[Mapping[Name, Summon], Between(0, 4096)] = field(factory=dict)

    @cached_property
    def buttons(self) -> tuple[str, ...]:
        """What a combatant may press by default: all but combos' follow-ups and what is lent."""
        follow_ups = {name for each in self.abilities.values() for name in each.combo}
        lent = {name for each in self.statuses.values() for name in each.abilities}
        return tuple(
            name
            for name, each in self.abilities.items()
            if (each.combo or name not in follow_ups) and name not in lent
        )

    @cached_property
    def sustains(self) -> bool:
        """Whether any ability holds tags on others while it runs."""
        return any(each.sustains for each in self.abilities.values())
