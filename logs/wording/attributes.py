"""How an attribute comes of its base and its modifiers."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from math import floor
from typing import assert_never

from tiltyard.messages.decisions import AttributeChange
from tiltyard.messages.evidence import Contribution
from tiltyard.messages.state import StatusInstance
from tiltyard.messages.statuses import ARMOUR, Operation

from .hits import in_unit


def modifiers_of(status: StatusInstance) -> Iterator[tuple[str, Contribution]]:
    """Each modifier of a status instance, with its attribute, as of the instance's latest grant."""
    part = partial(Contribution, status.name, status.number)
    for each, value in zip(status.definition.modifiers, status.values, strict=True):
        yield each.attribute, part(each.operations[0][0], value, status.stacks, each.group)
    if status.definition.magnitude_attribute == ARMOUR:
        yield ARMOUR, part(Operation.ADD, status.magnitude, status.stacks)


def worth(status: StatusInstance) -> str:
    """A status's value and its modifiers in brief, such as `+30%` or `speed -20%, crit +5`."""
    unit, listed = status.definition.unit, len(status.definition.modifiers)
    modified = [f"{name} {_change(part)}" for name, part in modifiers_of(status)][:listed]
    return ", ".join([in_unit(status.value, unit), *modified] if unit else modified)


def contribution(part: Contribution) -> str:
    return f"{part.status} {_change(part)}{', outdone' if part.outdone else ''}"


def _change(part: Contribution) -> str:
    layers = f" for each of {part.layers} layers" if part.layers > 1 else ""
    match part.operation:
        case Operation.ADD:
            return f"{part.value:+}{layers}"
        case Operation.PERCENT:
            return f"{part.value:+}%{layers}"
        case Operation.SCALE:
            return f"x {part.value}%{layers}"
        case Operation.SET:
            return f"= {part.value}"
        case _:
            assert_never(part.operation)


def attribute_terms(change: AttributeChange) -> Iterator[str]:
    """A line for the base, one for each modifier, and one for what they come to."""
    yield f"base {change.base}"
    for part in change.modifiers:
        yield contribution(part) + (_outdone_by(part, change.modifiers) if part.outdone else "")
    yield reckoning(change)


def reckoning(change: AttributeChange) -> str:
    """How an attribute was worked out, such as `(base 10 + 5) x 120% = 18`.

    The result shown is always the record's. If the sum differs, a bound must have limited it.
    """
    counted = [each for each in change.modifiers if not each.outdone]
    adds, percents, scales, sets = (
        [each for each in counted if each.operation is operation] for operation in Operation
    )
    if sets:
        text, exact = f"set to {sets[0].value}", Fraction(sets[0].value)
    else:
        text, exact = f"base {change.base}", Fraction(change.base)
        for each in adds:
            added = each.value * each.layers
            text, exact = f"{text} {'-' if added < 0 else '+'} {abs(added)}", exact + added
        if adds and (percents or scales):
            text = f"({text})"
        if percents:
            percent = 100 + sum(each.value * each.layers for each in percents)
            text, exact = f"{text} x {percent}%", exact * percent / 100
        for each in scales:
            text += f" x {each.value}%" + (f" ^ {each.layers}" if each.layers > 1 else "")
            exact *= Fraction(each.value, 100) ** min(each.layers, 999)
    if floor(exact) != change.after:
        return f"{text}, held to its bound of {change.after}"
    if sets or not counted:
        return text
    return f"{text} = {change.after}{'' if exact == change.after else ', rounded down'}"


def _outdone_by(part: Contribution, parts: Sequence[Contribution]) -> str:
    for each in parts:
        if not each.outdone and each.operation is Operation.SET:
            return f" by {each.status}, which sets it"
    for each in parts:
        if not each.outdone and (each.group, each.operation) == (part.group, part.operation):
            return f" by {each.status} in the group {part.group}"
    return ""
