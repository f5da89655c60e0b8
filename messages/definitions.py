"""Combatants and attributes as a designer writes them, and the rules that hold everything."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, TypeAlias

import attrs
from attrs import field, frozen

from .abilities import Ability, ValueFormulas
from .effects import Condition, Effects
from .freezing import FrozenTable, deeply
from .scalars import (
    MAX_RULES_BYTES,
    Amount,
    Between,
    Formula,
    Meta,
    Name,
    Names,
    Number,
    Opaque,
    Positive,
    Side,
    SideName,
    SomeTicks,
    Tags,
    TermFormula,
    Ticks,
)
from .statuses import ARMOUR, MAX_HEALTH, Status

Amounts: TypeAlias = Annotated[Mapping[Name, Amount], Between(0, 32)]

TermFormulas: TypeAlias = Annotated[Mapping[Name, Number | TermFormula], Between(0, 64)]
Table: TypeAlias = Annotated[
    Any, Opaque(MAX_RULES_BYTES, most_deep=4)
]  # The loader checks its shape.
SKILL = "skill"


@frozen(kw_only=True)
class Attribute:
    """A number that every combatant has."""

    default: Number = 0
    """The base of a combatant that gives none."""
    formula: Formula | None = None
    """The base, from its owner's other attributes, in place of `default`."""
    min: Number | None = None
    """The least that its value can be."""
    max: Number | None = None
    """The most that its value can be."""
    public: bool | None = None
    """Whether other players see it. They always see `max_health`."""


class Animation(StrEnum):
    """Who plays a combatant's clips."""

    SERVER = "server"
    CLIENT = "client"


_NONE: Mapping[str, int] = FrozenTable()


@frozen(kw_only=True)
class FighterTraits:
    """What a combatant is, whatever its name and side."""

    health: Positive = 100
    """Its health at the start, at most `max_health`. If a formula changes that maximum, it keeps
    the same share.
    """
    max_health: Positive | None = None
    """By default its `health`."""
    armour: Number = 0
    """Under the default formula, a d20 at or below it halves a hit."""
    attributes: Annotated[Mapping[Name, Number], Between(0, 256)] = _NONE
    """Their bases, in place of a `default` or a `formula`."""
    round_attack: Amount = 0
    """Damage to the frontmost enemy in each settlement."""
    resources: Amounts = _NONE
    """At the start."""
    max_resources: Amounts = _NONE
    """By default its `resources`. One that is named only here starts at 0."""
    tags: Tags = ()
    """Fixed from the start."""
    animation: Animation = Animation.SERVER
    """Who plays its clips and proposes their finish."""
    abilities: Names | None = None
    """What it may press. By default every ability, except combos' follow-ups and those that
    statuses lend. A server's player may press only what is listed or lent.
    """
    turn: Names = ()
    """In place of `round_attack`: in each settlement it uses the first of these that can start."""
    open_turn: bool | None = None
    """A settlement waits at its turn, while it presses as often as it likes, until `end_turn`."""
    on_spawn: Effects = ()
    """Fired when it joins."""
    meta: Meta = None
    """The host's own, carried into the log."""


def _own_first(_: type, fields: "list[attrs.Attribute[Any]]") -> "list[attrs.Attribute[Any]]":
    return sorted(fields, key=lambda each: each.name not in ("name", "side"))


@frozen(kw_only=True, field_transformer=_own_first)
class Fighter(FighterTraits):
    """A combatant as it enters a battle."""

    name: Name
    """Names may repeat."""
    side: SideName
    """One of the rules' `sides`."""


@frozen(kw_only=True, field_transformer=deeply)
class Summon(FighterTraits):
    """A combatant that the effect `spawn` adds. Its name is its key in the rules."""

    def fighter(self, name: str, side: str, bases: Mapping[str, int] = _NONE) -> Fighter:
        """With its own `max_health` among the `bases`, it joins at that health."""
        traits, others = attrs.asdict(self, recurse=False), dict(bases)
        if MAX_HEALTH in others:
            traits["health"] = traits[MAX_HEALTH] = max(1, others.pop(MAX_HEALTH))
        traits[ARMOUR] = others.pop(ARMOUR, self.armour)
        traits["attributes"] = FrozenTable({**self.attributes, **others})
        return Fighter(name=name, side=side, **traits)


class Victory(StrEnum):
    """What ends a battle."""

    LAST_SIDE = "last_side"
    HOST = "host"


@frozen(kw_only=True)
class Limits:
    """How much of each thing a battle keeps. At a limit the newcomer is refused, with a reason."""

    waiting_inputs: Positive = 1024
    """Inputs waiting to enter. The rest are `overloaded`, and may be sent again under their id."""
    waiting_facts: Positive = 1024
    """Facts waiting for a settlement."""
    fact_ids: Positive = 65536
    """Fact ids, which are never forgotten. Past it, only facts without an id are taken."""
    command_ids: Positive = 1024
    """A battle remembers 100 times this many ids: for each combatant's presses and proposals, for
    its other commands, and for the battle. A repeat of an older id is a new command."""
    combatants: Annotated[int, Between(1, 4096)] = 256
    """Combatants, with the dead until they `leave`. To make room, the oldest dead summon leaves."""
    running: Positive = 16
    """One combatant's running abilities."""
    holds: Positive = 256
    """One combatant's holds of tags. An ability's or a status's `holds` are taken even past it."""
    statuses: Positive = 64
    """One combatant's status instances. Grants still merge into those that it has."""
    listeners: Positive = 32
    """The host's listeners on one instance."""
    delayed: Positive = 256
    """One combatant's landings that wait for a later tick."""
    chain_depth: Annotated[int, Between(1, 64)] = 8
    """Triggers that answer triggers, summons that summon, and listeners that answer listeners
    within a tick. The next is `chain_limit`."""


@frozen(kw_only=True, eq=False, slots=False, field_transformer=deeply)
class Rules:
    """A game's rules, frozen at every depth.

    They compare by identity, so that battles can share what is derived from them.
    """

    tick_rate: Annotated[int, Between(1, 1000)] = 60
    """Ticks a second, when the battle is paced in real time."""
    round_ticks: Ticks = 0
    """A round settles every so many ticks. With 0, only on command."""
    grace: SomeTicks = 15
    """How long past an ability's end a client's finish is waited for."""
    sources: Names = ("safe_cell", "seal_hit", "mine_hit", "board_clear", "seal_miss", SKILL)
    """The kinds of source that a fact may name."""
    sides: Annotated[tuple[SideName, ...], Between(1, 256)] = (Side.HERO, Side.ENEMY)
    """Any two are opponents."""
    victory: Victory = Victory.LAST_SIDE
    """The battle ends when at most one side stands, or only on an `end`."""
    gate: Condition | None = None
    """A target that fails it takes no damage, and no effect at all from an opponent."""
    turn_order: Formula | None = None
    """In a settlement, the combatant with the highest value goes first. It may read `caster` and
    the planned `ability`.
    """
    turn_requires: Condition | None = None
    """A combatant that fails it loses its turn."""
    turn_ticks: Ticks = 0
    """An open turn times out after so many ticks. With 0, never."""
    damage_formula: Name | None = None
    """The host's formula hook, in place of the default formula."""
    resources: Names = ()
    """The resources that expressions may read."""
    limits: Limits = Limits()
    """How much of each thing a battle keeps."""
    attributes: Annotated[Mapping[Name, Attribute], Between(0, 256)] = field(factory=dict)
    """The numbers that every combatant has."""
    damage: TermFormulas = field(factory=dict)
    """The terms of a hit, in place of the default formula."""
    healing: TermFormulas = field(factory=dict)
    """The terms of a heal."""
    values: ValueFormulas = field(factory=dict)
    """The values of every ability that does not give its own."""
    tables: Annotated[Mapping[Name, Table], Between(0, 256)] = field(factory=dict)
    """For expressions to look up: lists of numbers, lists of such lists, or named numbers."""
    abilities: Annotated[Mapping[Name, Ability], Between(0, 4096)] = field(factory=dict)
    """What combatants can start."""
    statuses: Annotated[Mapping[Name, Status], Between(0, 4096)] = field(factory=dict)
    """What combatants can have, for a while or for good."""
    fighters: Annotated[Mapping[Name, Summon], Between(0, 4096)] = field(factory=dict)
    """What the effect `spawn` adds. They have no `name` or `side` of their own."""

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
    def secrets(self) -> frozenset[str]:
        """The names of the abilities and statuses that not everybody may see."""
        entries: list[tuple[str, Ability | Status]] = [
            *self.abilities.items(),
            *self.statuses.items(),
        ]
        return frozenset(name for name, each in entries if each.hidden)

    @cached_property
    def sustains(self) -> bool:
        """Whether any ability holds tags on others while it runs."""
        return any(each.sustains for each in self.abilities.values())
