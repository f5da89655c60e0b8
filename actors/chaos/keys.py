"""Making up values for the keys of effects and definitions, from their annotations alone.

So chaos tries a new effect or key as soon as it is declared. Values are plain data, as in a file.
"""

from collections.abc import Mapping
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import attrs

from tiltyard.combat.loading.formulas import attribute_names
from tiltyard.messages import effects
from tiltyard.messages.scalars import Between, Formula, Means, Spelling, Tag, clamp, key_of

from .picking import Picker

OF_THE_CASTER = ("caster.health / 7", "caster.max_health % 9", "12 // (caster.health % 2)")
_ROLLED = ("roll(0, 12)", "9 if chance(50) else -9", "target.health / 3", "chance(50)")
_FAILING = ("1 / (caster.health - caster.health)", " * ".join(["2147483647"] * 5))

# `selector`, `check` and `Custom` name hooks, which may assume that they are called only where the
# rules name them. `End` would cut the run short, so only `finish_off` sends it.
_NEVER = ("selector", "check")
GENERATED_EFFECTS = tuple(
    kind for kind in get_args(effects.Effect) if kind not in (effects.Custom, effects.End)
)
# How often an optional key is given. A condition keeps most effects from taking place.
_USUAL_SHARE = 0.4
_SHARES = {
    "to": 1,
    "if_": 0.1,
    "when": 0.05,
    "times": 0.1,
    "best": 0.07,
    "limit": 0.07,
    "attributes": 0.1,
}


def any_entry(kind: type, pick: Picker) -> dict[str, Any]:
    """A table with all the keys that this class needs, and some of the others."""
    entry = {"do": kind.do} if hasattr(kind, "do") else {}
    for field in attrs.fields(kind):
        share = 1 if field.default is attrs.NOTHING else _SHARES.get(field.name, _USUAL_SHARE)
        if field.name not in _NEVER and pick.dice.random() < share:
            entry[key_of(field.name)] = any_value(field.type, pick)
    return entry


def any_key(kind: type, pick: Picker) -> dict[str, Any]:
    """A table with one key of this class, as a reload changes it."""
    field = pick.dice.choice([each for each in attrs.fields(kind) if each.name not in _NEVER])
    return {key_of(field.name): any_value(field.type, pick)}


def any_value(shape: Any, pick: Picker) -> Any:
    dice, (origin, arguments) = pick.dice, (get_origin(shape), get_args(shape))
    if shape == effects.Effect:
        return any_entry(dice.choice(GENERATED_EFFECTS), pick)
    if shape == Tag:
        return pick.tag()
    if origin is Annotated:
        return _within(arguments[0], arguments[1], pick)
    if origin in (Union, UnionType):
        members = [each for each in arguments if each is not NoneType]
        weights = [3 if each == Formula else 7 for each in members]
        return any_value(dice.choices(members, weights)[0], pick)
    if shape is bool:
        return dice.random() < 0.5
    if issubclass(shape, Enum):
        return dice.choice(list(shape)).value
    return any_entry(shape, pick)


def _within(shape: Any, bound: object, pick: Picker) -> Any:
    dice, arguments = pick.dice, get_args(shape)
    match bound:
        case Spelling(means=Means() as means):
            return _meaning(means, pick)
        case Spelling():
            return pick.name(("chaos", *pick.rules.abilities))
        case Between(low, high) if shape is int:
            # Mostly small, which is where clocks, layers and priorities meet.
            usual = dice.choice((dice.randint(1, 3), dice.randint(-20, 20), dice.randint(1, 20)))
            return low if pick.rarely() else clamp(usual, low, high)
        case Between(low, high):
            count = range(clamp(dice.randint(0, 2), low, high))
            if get_origin(shape) is Mapping:
                return {any_value(arguments[0], pick): any_value(arguments[1], pick) for _ in count}
            return [any_value(arguments[0], pick) for _ in count]
    raise TypeError(f"chaos cannot make up a value for {shape} within {bound}")


def _meaning(means: Means, pick: Picker) -> str:
    dice, rules = pick.dice, pick.rules
    match means:
        case Means.EXPRESSION:
            return dice.choice(_FAILING if dice.random() < 0.2 else (*OF_THE_CASTER, *_ROLLED))
        case Means.STATUS:
            return pick.status()
        case Means.ATTRIBUTE:
            return pick.name(attribute_names(rules))
        case Means.RESOURCE:
            return pick.name(dice.choice(pick.roster).resources)
        case Means.FIGHTER:
            return pick.name(rules.fighters)
        case Means.COOLDOWN_GROUP:
            return pick.name(each.cooldown_group or name for name, each in rules.abilities.items())
        case Means.SELECTOR_HOOK | Means.EFFECT_HOOK | Means.CHECK_HOOK:
            raise TypeError("chaos names no hook")
