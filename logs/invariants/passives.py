"""The modifiers of a permanent status are worked out again when its owner's attributes change."""

import re
from collections.abc import Iterator
from typing import Any

from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.statuses import MOST_SCALE

from ..journal import Json
from . import tags
from .books import BUILT_IN, OPERATIONS, CombatantBook, Granted
from .expressions import TABLE, Reader, Unknown, number
from .model import Model, on

_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_WORD = re.compile(r"[^\s()\[\]+\-*/%<>=!,]+")


def _words(formula: str) -> set[str]:
    return set(_WORD.findall(_QUOTED.sub(" ", formula)))


def _formulas(row: Json) -> Iterator[tuple[str, str]]:
    """The attribute and the text of each modifier of a permanent status that is an expression."""
    for modifier in row.get("modifiers", ()) if row.get("permanent") else ():
        for key in OPERATIONS:
            if isinstance(modifier.get(key), str):
                yield modifier["attribute"], modifier[key]


@on("header", since=3)
@on("engine", "resumed", since=3)
@on("reload", "reloaded", since=3)
def _find_followers(model: Model, record: Json) -> None:
    """Find the modifiers that change: they read an attribute, roll no dice, and form no cycle."""
    declared = BUILT_IN | model.rules["attributes"]
    needs = {
        name: _words(row.get("formula", "")) & declared.keys() for name, row in declared.items()
    }
    reads = {}
    for row in model.rules["statuses"].values():
        for attribute, text in _formulas(row):
            if not (words := _words(text)) & {"roll", "chance"}:
                reads[attribute, text] = {w.partition(".")[2] for w in words} & declared.keys()
                needs[attribute] |= reads[attribute, text]
    for via in needs if reads else ():
        for needed in needs.values():
            if via in needed:
                needed |= needs[via]
    model.following = {
        (attribute, text)
        for (attribute, text), names in reads.items()
        if names and not any(attribute in {name, *needs[name]} for name in names)
    }


def value_of(modifier: Json, operation: str, read: Reader) -> int:
    low, high = (0, MOST_SCALE) if operation == "scale" else (-MAX_INT, MAX_INT)
    return number(modifier[operation], read, low, high)


def value_now(model: Model, who: CombatantBook, instance: Granted, place: int) -> int:
    """The current value of the modifier at `place`.

    Raises `Unknown` if one of the owner's statuses has a formula that a reload has since removed.
    """
    modifier, granted = instance.row["modifiers"][place], instance.values[place]
    key = next(key for key in OPERATIONS if key in modifier)
    if model.following is None or not (
        instance.row.get("permanent") and isinstance(modifier[key], str)
    ):
        return granted
    for each in who.statuses.values():
        if {*_formulas(each.row)} - {*_formulas(model.rules["statuses"].get(each.status, {}))}:
            raise Unknown
    if (modifier["attribute"], modifier[key]) not in model.following:
        return granted

    def read(word: str, argument: str = "") -> Any:
        root, _, name = word.partition(".")
        if word == TABLE:
            return model.rules["tables"].get(argument)
        if argument and name not in ("has", "layers"):
            raise Unknown
        of_owner = root == "target" or instance.by == instance.who
        if of_owner and name in who.attributes:
            return who.attributes[name]
        sheet = instance.owner_then if of_owner else instance.caster_then
        if name == "has":
            return any(tags.answers(tag, argument) for tag in sheet["tags"])
        if name == "layers":
            return sheet["layers"].get(argument, 0)
        numbers = sheet["resources"] | sheet["attributes"] | {"health": sheet["health"]}
        if name not in numbers and name in model.rules["attributes"]:
            raise Unknown
        return numbers.get(name, 0)

    try:
        if not instance.owner_then:  # A stored battle may not know how its grant found the owner.
            raise Unknown
        return value_of(modifier, key, read)
    except ArithmeticError:
        return 0
