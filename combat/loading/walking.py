"""Going through rules for every effect and every expression, with the place of each.

Checks run on whatever could be read, so these step around the values that are already `BROKEN`.
"""

from collections.abc import Collection, Iterator, Mapping
from enum import Enum, auto
from typing import TypeAlias, TypeVar

from tiltyard.messages import Problem, Rules, effects
from tiltyard.messages.codec.reading import sound
from tiltyard.messages.problems import Place, unknown
from tiltyard.messages.scalars import key_of
from tiltyard.messages.statuses import Operation

T = TypeVar("T")

SHORTHANDS = ("on_payout", "on_damaged", "on_expiry")


class Sees(Enum):
    """What the expression under a key may read."""

    ATTRIBUTES = auto()  # its owner's, by their bare names
    OWN_KEYS = auto()  # the caster, and no dice
    CASTER = auto()
    CASTER_AND_EVENT = auto()
    TARGET = auto()  # and the caster
    TARGET_AND_EVENT = auto()
    TERMS = auto()


Formulas: TypeAlias = Iterator[tuple[Place, str, Sees]]


def entries(listed: tuple[T, ...] | None) -> Iterator[tuple[int, T]]:
    """The sound entries of a list, with their indices."""
    if listed and sound(listed):
        yield from ((index, each) for index, each in enumerate(listed) if sound(each))


def named(table: Mapping[str, T]) -> Iterator[tuple[str, T]]:
    if sound(table):
        yield from ((name, each) for name, each in table.items() if sound(each))


def dangling(kind: str, name: str, known: Collection[str], place: Place) -> Iterator[Problem]:
    if sound(name, known) and name not in known:
        yield Problem(place, unknown(kind, str(name), map(str, filter(sound, known))))


def effect_lists(rules: Rules) -> Iterator[tuple[Place, tuple[effects.Effect, ...], Sees]]:
    for name, ability in named(rules.abilities):
        for at, marker in entries(ability.markers):
            yield ("abilities", name, "markers", at, "effects"), marker.effects, Sees.TARGET
    for name, status in named(rules.statuses):
        for key in SHORTHANDS:
            sees = Sees.TARGET if key == "on_payout" else Sees.TARGET_AND_EVENT
            yield ("statuses", name, key), getattr(status, key), sees
        for at, trigger in entries(status.triggers):
            place = "statuses", name, "triggers", at, "effects"
            yield place, trigger.effects, Sees.TARGET_AND_EVENT
    for name, summon in named(rules.fighters):
        yield ("fighters", name, "on_spawn"), summon.on_spawn, Sees.TARGET


def all_effects(rules: Rules) -> Iterator[tuple[Place, effects.Effect]]:
    for place, fired, _ in effect_lists(rules):
        yield from (((*place, index), effect) for index, effect in entries(fired))


def formulas_of_effects(fired: tuple[effects.Effect, ...], place: Place, sees: Sees) -> Formulas:
    untargeted = Sees.CASTER if sees is Sees.TARGET else Sees.CASTER_AND_EVENT
    for index, effect in entries(fired):
        its = untargeted if isinstance(effect, effects.Spawn) else sees
        yield from _under(effect, ("if_", "amount", "health", "ticks"), (*place, index), its)


def all_formulas(rules: Rules) -> Formulas:
    yield from _under(rules, ("turn_order",), (), Sees.CASTER)
    for name, attribute in named(rules.attributes):
        yield from _under(attribute, ("formula",), ("attributes", name), Sees.ATTRIBUTES)
    yield from _in_table(rules.damage, ("damage",), Sees.TERMS)
    for name, ability in named(rules.abilities):
        place: Place = "abilities", name
        yield from _under(ability, ("pace", "cooldown"), place, Sees.OWN_KEYS)
        yield from _in_table(ability.cost, (*place, "cost"), Sees.OWN_KEYS)
        for at, marker in entries(ability.markers):
            yield from _under(marker, ("delay",), (*place, "markers", at), Sees.CASTER)
    for name, status in named(rules.statuses):
        place = "statuses", name
        yield from _under(status, ("magnitude",), place, Sees.TARGET)
        for at, modifier in entries(status.modifiers):
            yield from _under(
                modifier, tuple(map(str, Operation)), (*place, "modifiers", at), Sees.TARGET
            )
        for at, trigger in entries(status.triggers):
            here = *place, "triggers", at
            yield from _under(trigger, ("if_", "delay"), here, Sees.TARGET_AND_EVENT)
    for place, fired, sees in effect_lists(rules):
        yield from formulas_of_effects(fired, place, sees)


def _under(entry: object, fields: tuple[str, ...], place: Place, sees: Sees) -> Formulas:
    for name in fields:
        if isinstance(text := getattr(entry, name, None), str):
            yield (*place, key_of(name)), text, sees


def _in_table(table: Mapping[str, int | str], place: Place, sees: Sees) -> Formulas:
    yield from (((*place, key), text, sees) for key, text in named(table) if isinstance(text, str))
