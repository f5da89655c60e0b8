"""Finding every effect, expression and name in the rules, with the place of each.

The search follows the annotations, so a new key is found without being listed here. Checks run on
whatever could be read, so it steps around the values that are already `BROKEN`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from enum import Flag, auto
from functools import cache
from types import UnionType
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, Union, get_args, get_origin

import attrs

from tiltyard.messages import (
    Ability,
    Attribute,
    AttributeModifier,
    Marker,
    Problem,
    Rules,
    Status,
    Summon,
    Trigger,
    effects,
)
from tiltyard.messages.codec.reading import sound
from tiltyard.messages.problems import Place, unknown
from tiltyard.messages.scalars import Means, Spelling, key_of

T = TypeVar("T")

SHORTHANDS = ("on_payout", "on_damaged", "on_expiry")


class Sees(Flag):
    """What the expression under a key may read."""

    ATTRIBUTES = auto()  # its owner's, by their bare names
    CASTER = auto()
    TARGET = auto()
    BATTLE = auto()
    ABILITY = auto()
    EVENT = auto()  # and the owner
    PLACE = auto()
    DAMAGE = auto()  # the hit, and the other terms
    HEALING = auto()
    DICE = auto()

    OWN_KEYS = CASTER | BATTLE | ABILITY
    EFFECT = OWN_KEYS | TARGET | DICE
    TRIGGER = EFFECT | EVENT


# By class, or by one key of a class. What is not listed sees what the key around it does.
_SEES: Mapping[object, Sees] = {
    Rules: Sees.OWN_KEYS | Sees.DICE,
    (Rules, "damage"): Sees.EFFECT | Sees.DAMAGE,
    (Rules, "healing"): Sees.EFFECT | Sees.HEALING,
    (Rules, "values"): Sees.OWN_KEYS,
    Attribute: Sees.ATTRIBUTES,
    Ability: Sees.OWN_KEYS,
    Marker: Sees.OWN_KEYS | Sees.DICE,
    (Marker, "effects"): Sees.EFFECT,
    Status: Sees.EFFECT & ~Sees.ABILITY,
    AttributeModifier: Sees.CASTER | Sees.TARGET | Sees.DICE,
    (Status, "on_damaged"): Sees.TRIGGER,
    (Status, "on_expiry"): Sees.TRIGGER,
    Trigger: Sees.TRIGGER,
    Summon: Sees.EFFECT & ~Sees.ABILITY,
}
# A log lists the faults of a refused reload, and must replay. So these keys' faults stay first.
_FIRST = ("pace", "cooldown", *SHORTHANDS)

Formulas: TypeAlias = Iterator[tuple[Place, str, Sees]]


class Found(NamedTuple):
    """A text that `means` something. If that is None, `value` is a list of effects."""

    place: Place
    value: Any
    means: Means | None
    sees: Sees


_Search: TypeAlias = Callable[[Any, Place, Sees], Iterator[Found]]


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


def search(entry: object, place: Place = (), sees: Sees = Sees.EFFECT) -> Iterator[Found]:
    """All that is in a definition, or in one effect. It does not go into lists of effects."""
    kind: Any = type(entry)
    find = _search_of(kind)
    return find(entry, place, sees) if find else iter(())


def effect_lists(rules: Rules) -> Iterator[tuple[Place, tuple[effects.Effect, ...], Sees]]:
    return ((each.place, each.value, each.sees) for each in search(rules) if each.means is None)


def all_effects(rules: Rules) -> Iterator[tuple[Place, effects.Effect]]:
    for place, fired, _ in effect_lists(rules):
        yield from (((*place, index), effect) for index, effect in entries(fired))


def formulas_of(entry: object, place: Place, sees: Sees) -> Formulas:
    found = search(entry, place, sees)
    return ((each.place, each.value, each.sees) for each in found if each.means is Means.EXPRESSION)


def formulas_of_effects(fired: tuple[effects.Effect, ...], place: Place, sees: Sees) -> Formulas:
    for index, effect in entries(fired):
        yield from formulas_of(effect, (*place, index), sees)


def all_formulas(rules: Rules) -> Formulas:
    yield from formulas_of(rules, (), _SEES[Rules])
    for place, fired, sees in effect_lists(rules):
        yield from formulas_of_effects(fired, place, sees)


@cache
def _search_of(shape: Any) -> _Search | None:
    """How to search a value with this annotation. None if there is nothing to find in one."""
    if shape == effects.Effects:
        return _itself(tuple, None)
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is Annotated:
        if isinstance(bound := arguments[1], Spelling):
            return _itself(str, bound.means) if bound.means else None
        return _search_of(arguments[0])
    if origin in (Union, UnionType):
        return _any_of([each for each in map(_search_of, arguments) if each])
    if origin is tuple:
        return _each_of(entries, _search_of(arguments[0]))
    if origin is Mapping:
        return _each_of(named, _search_of(arguments[1]))
    return _keys_of(shape) if attrs.has(shape) else None


def _itself(kind: type, means: Means | None) -> _Search:
    def itself(value: Any, place: Place, sees: Sees) -> Iterator[Found]:
        if value and isinstance(value, kind):
            yield Found(place, value, means, sees)

    return itself


def _any_of(searches: list[_Search]) -> _Search | None:
    def any_of(value: Any, place: Place, sees: Sees) -> Iterator[Found]:
        for each in searches:
            yield from each(value, place, sees)

    return any_of if searches else None


def _each_of(
    items: Callable[[Any], Iterator[tuple[int | str, Any]]], inner: _Search | None
) -> _Search | None:
    return inner and (
        lambda value, place, sees: (
            found for key, each in items(value) for found in inner(each, (*place, key), sees)
        )
    )


def _keys_of(kind: type) -> _Search | None:
    fields = sorted(attrs.fields(kind), key=lambda each: each.name not in _FIRST)
    keys = [
        (each.name, key_of(each.name), inner, _SEES.get((kind, each.name)) or _SEES.get(kind))
        for each in fields
        if (inner := _search_of(each.type))
    ]

    def search_keys(entry: Any, place: Place, around: Sees) -> Iterator[Found]:
        if isinstance(entry, kind):
            for name, key, inner, sees in keys:
                if value := getattr(entry, name):
                    yield from inner(value, (*place, key), sees or _narrowed(around, entry, key))

    return search_keys if keys else None


def _narrowed(sees: Sees, entry: object, key: str) -> Sees:
    """Some keys of an effect are worked out before it has a target."""
    if not isinstance(entry, effects.Aimed):
        return sees
    if key in ("times", "limit") or isinstance(entry, effects.Spawn):
        return sees & ~Sees.TARGET
    return sees | Sees.PLACE if key == "amount" and entry.chooses else sees
