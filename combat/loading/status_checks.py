"""Faults between the fields of a status: its clock, its magnitude, modifiers and triggers."""

from collections.abc import Iterator

from tiltyard.messages import (
    Before,
    Expires,
    Modifies,
    Problem,
    Rules,
    Status,
    TargetSide,
    Trigger,
    Unit,
)
from tiltyard.messages.codec.reading import sound
from tiltyard.messages.problems import Place, unknown
from tiltyard.messages.statuses import MOST_FLAT, MOST_LAYERS_OF_A_ROW, MOST_SETTLEMENTS, Operation

from .formulas import attribute_names
from .walking import dangling, entries

_CLOCKS = ("duration_settlements", "duration_ticks", "duration_turns", "permanent")
_MAGNITUDES = {Unit.PERCENT: (-100, 100), Unit.FLAT: (1, MOST_FLAT), Unit.AC: (-20, 20)}
_UNITS = {
    Modifies.OUTPUT: (Unit.PERCENT, Unit.FLAT),
    Modifies.DEFENCE: (Unit.PERCENT,),
    Modifies.ARMOUR: (Unit.AC,),
    Modifies.ABSORB: (Unit.FLAT,),
    Modifies.NOTHING: tuple(Unit),
}


def status_problems(status: Status, rules: Rules, place: Place) -> Iterator[Problem]:
    yield from _clock_problems(status, place)
    yield from _magnitude_problems(status, place)
    if status.is_table_row:
        yield from _row_problems(status, place)
    if status.target_side and sound(status.target_side, rules.sides) and sound(*rules.sides):
        sides = tuple(map(str, (*rules.sides, TargetSide.ANY)))
        if status.target_side not in sides:
            yield Problem((*place, "target_side"), unknown("value", str(status.target_side), sides))
    for index, name in entries(status.abilities):
        yield from dangling("ability", name, rules.abilities, (*place, "abilities", index))
    for index, trigger in entries(status.triggers):
        yield from _trigger_problems(trigger, (*place, "triggers", index))
    for index, modifier in entries(status.modifiers):
        here = *place, "modifiers", index
        if len(modifier.operations) != 1:
            yield Problem(here, f"needs exactly one of {', '.join(Operation)}")
        if sound(rules.attributes):
            known = attribute_names(rules)
            yield from dangling("attribute", modifier.attribute, known, (*here, "attribute"))


def _trigger_problems(trigger: Trigger, place: Place) -> Iterator[Problem]:
    before, changes, cancels = trigger.before, trigger.amount is not None, trigger.cancel
    if not (trigger.on or before):
        yield Problem((*place, "on"), "is missing; a trigger needs `on` or `before`")
    elif trigger.on and before:
        yield Problem((*place, "before"), "cannot go with `on`; write two triggers")
    elif changes and before in (None, Before.LANDING):
        yield Problem((*place, "amount"), "needs `before` damage, loss, grant or attribute")
    elif cancels and before in (None, Before.LOSS):
        yield Problem((*place, "cancel"), "needs `before` landing, damage, grant or attribute")
    elif changes and cancels:
        yield Problem((*place, "amount"), "cannot go with `cancel`")


def _clock_problems(status: Status, place: Place) -> Iterator[Problem]:
    clocks = [key for key in _CLOCKS if getattr(status, key)]
    if not clocks:
        if status.magnitude is not None and status.target_side and status.stack_policy:
            yield Problem((*place, _CLOCKS[0]), "is missing")  # All else makes it a row.
        else:
            yield Problem(place, f"needs a clock: one of {', '.join(_CLOCKS)}")
    for key in clocks[1:]:
        yield Problem((*place, key), f"cannot go with `{clocks[0]}`: a status has one clock")
    if status.permanent is True and status.expires is Expires.LAYER:
        yield Problem((*place, "expires"), "is no use: a permanent status never expires")


def _magnitude_problems(status: Status, place: Place) -> Iterator[Problem]:
    unit, magnitude, modifies = status.unit, status.magnitude, status.modifies
    if unit is None or magnitude is None:
        if unit is not None or magnitude is not None or modifies is not None:
            for key in ("magnitude", "unit"):
                if getattr(status, key) is None:
                    cause = "is missing; `magnitude`, `unit` and `modifies` come together"
                    yield Problem((*place, key), cause)
        return
    if sound(unit, magnitude):
        low, high = _MAGNITUDES[unit]
        if isinstance(magnitude, str):
            if unit is not Unit.FLAT:
                cause = f"may be an expression only in flat; in {unit}, use `modifiers`"
                yield Problem((*place, "magnitude"), cause)
        elif not low <= magnitude <= high or magnitude == 0:
            allowed = f"{low} to {high}" + (", and not 0" if low < 0 else "")
            yield Problem(
                (*place, "magnitude"), f"in {unit} it must be {allowed}; found {magnitude}"
            )
    if sound(unit, modifies):
        fitting = ", ".join(kind for kind, units in _UNITS.items() if unit in units)
        if modifies is None and unit is not Unit.AC:
            yield Problem((*place, "modifies"), f"is missing; expected one of {fitting}")
        elif modifies and unit not in _UNITS[modifies]:
            cause = f"{modifies} cannot be in {unit}; expected one of {fitting}"
            yield Problem((*place, "modifies"), cause)


def _row_problems(status: Status, place: Place) -> Iterator[Problem]:
    for key in ("target_side", "stack_policy"):
        if getattr(status, key) is None:
            yield Problem((*place, key), "is missing")
    for key, most in (
        ("duration_settlements", MOST_SETTLEMENTS),
        ("max_stack", MOST_LAYERS_OF_A_ROW),
    ):
        if sound(found := getattr(status, key)) and found > most:
            yield Problem((*place, key), f"must be at most {most}, found {found}")
