"""The values that the auditor's evaluator reads, as the earlier records give them."""

import re
from fractions import Fraction
from typing import Any

from tiltyard.messages.scalars import MAX_EXACT_INT, clamp

from ..journal import Json
from . import tags
from .books import CombatantBook, LandingBook
from .expressions import TABLE, Reader, Unknown, exact

_FRACTION = re.compile(r"-?\d{1,40}(/\d{1,40})?")
_TEXTS = ("event.via", "event.reason", "event.status", "event.name")
_DICE = re.compile(r"(roll|chance)\s*\(")


def as_number(told: Any) -> Any:
    """A value from a record, where a fraction is written as a text such as "3/4"."""
    return Fraction(told) if isinstance(told, str) and _FRACTION.fullmatch(told) else told


def of_combatant(who: CombatantBook, key: str, argument: str = "") -> int:
    """What `caster.KEY` or `target.KEY` is for this combatant now."""
    if key in who.attributes and not argument:
        return who.attributes[key]
    if key == "has" and argument:
        return tags.has(who, argument)
    if key == "layers" and argument:
        return sum(each.stacks for each in who.statuses.values() if each.status == argument)
    if argument:
        raise Unknown
    return who.health if key == "health" else who.resources.get(key, 0)


def of_caster(who: CombatantBook, word: str, *arguments: Any) -> Any:
    """A reader for an expression that sees only this combatant, and whose dice are not told."""
    root, _, key = word.partition(".")
    if word == TABLE:
        return who.rules["tables"].get(arguments[0])
    if root not in ("caster", "target", "owner"):
        raise Unknown
    return of_combatant(who, key, *arguments)


def of_a_use(who: CombatantBook, record: Json, word: str, *arguments: Any) -> Any:
    """A reader for an ability's own keys. It knows the ability's values only if that started."""
    root, _, key = word.partition(".")
    if root == "battle":
        return record[key]
    if root == "ability" and record["reason"] == "started":
        return as_number(record.get("values", {}).get(key, 0))
    return of_caster(who, word, *arguments)


def reader(
    target: CombatantBook | None, landing: LandingBook | None, reads: Json | None, known: Json
) -> Reader:
    """A reader that works out what it can. It takes the rest, such as dice, from `reads`."""
    told, caster = reads or {}, (landing and landing.caster) or {}
    dice = (value for text, value in told.items() if _DICE.match(text))

    def read(word: str, *arguments: Any) -> Any:
        root, _, key = word.partition(".")
        if word in ("roll", "chance") and reads is None:
            raise Unknown
        if word == "roll":
            return clamp(int(next(dice, 0)), arguments[0] // 1, arguments[1] // 1)
        if word == "chance":
            rolled = next(dice, 0)
            return bool(rolled) if 0 < arguments[0] < 100 else arguments[0] > 0
        if word == "typed":
            return any(tags.answers(each, arguments[0]) for each in known["typed"])
        if word == TABLE and target:
            return of_caster(target, word, *arguments)
        if root == "target" and target and not (arguments and key in ("remaining", "my_layers")):
            return of_combatant(target, key, *arguments)
        if root == "ability" and landing and landing.values is not None:
            return as_number(landing.values.get(key, 0))
        if root == "caster" and key in caster and not arguments:
            return caster[key]
        text = f'{word}("{arguments[0]}")' if arguments else word
        for table, written in (known, text), (told, text), (told, text.replace('"', "'")):
            if written in table:
                return as_number(table[written]) if word not in _TEXTS else table[written]
        raise Unknown

    return read


def amount(key: int | str, target: CombatantBook, landing: LandingBook, reads: Json | None) -> int:
    """An effect's amount, multiplied by the layers of the status that fired it."""
    if isinstance(key, int):
        return key * landing.layers
    value = exact(key, reader(target, landing, reads, {})) * landing.layers
    return clamp(value // 1, -MAX_EXACT_INT, MAX_EXACT_INT)


def holds(test: str, target: CombatantBook, landing: LandingBook, reads: Json | None) -> bool:
    return bool(exact(test, reader(target, landing, reads, {})))


def part_in_hits(number: int, who: CombatantBook, *kinds: str) -> list[Json]:
    """Its statuses that modify one of these, as the terms of a hit list them."""
    return [
        {
            "who": number,
            "status": each.status,
            "instance": each.number,
            "modifies": each.modifies,
            "unit": each.row["unit"],
            "value": each.stacks * each.magnitude,
        }
        for each in who.statuses.values()
        if each.modifies in kinds and not who.gone
    ]
