"""One use of an ability: its params, its values and its `if`."""

from contextlib import suppress
from functools import partial

from tiltyard.messages.scalars import MAX_EXACT_INT, clamp

from ..journal import Json
from . import readings
from .books import CombatantBook
from .expressions import Reader, Unknown, exact
from .model import Invariant, Model, on

_INVARIANT = Invariant.VALUES_ADD_UP


def has_bad_params(row: Json, command: Json) -> bool:
    bounds = row.get("params", {})
    return any(
        name not in bounds or not bounds[name][0] <= value <= bounds[name][1]
        for name, value in command.get("params", {}).items()
    )


def fails_its_if(model: Model, who: CombatantBook, test: str, record: Json) -> bool:
    """Whether the ability's `if` is false.

    If the earlier records do not tell, it is worked out from the values that the blocker says it
    read. Failing that, the record is believed.
    """
    said = [each for each in record.get("blockers", ()) if each["reason"] == "condition_unmet"]
    readers: list[Reader] = [partial(readings.of_a_use, who, record)] * (not model.disturbed)
    for read in *readers, *(readings.reader(None, None, each["reads"], {}) for each in said):
        with suppress(Unknown, ArithmeticError):
            return not exact(test, read) and (bool(said) or not _has_failed(record))
    return bool(said)


def _has_failed(record: Json) -> bool:
    return any(each["reason"] == "failed" for each in record.get("blockers", ()))


@on("activation", "started", "bad_params", since=3, first=True)
def _check_use(model: Model, record: Json) -> None:
    if model.disturbed:
        return
    row, values = model.abilities[record["ability"]].row, record.get("values", {})
    press = model.unanswered.get(record.get("answers", 0))
    if press and ("params" in press and has_bad_params(row, press)) != (
        record["reason"] == "bad_params"
    ):
        model.fail(_INVARIANT, record, "its reason goes against the params that were sent")
    if record["reason"] != "started" or not (
        values or "values" in row or "params" in row or model.rules["values"]
    ):
        return
    expected: Json = {}
    read = partial(readings.of_a_use, model.combatants[record["who"]], record)
    for name, formula in (model.rules["values"] | row.get("values", {})).items():
        try:
            value = max(-MAX_EXACT_INT, min(MAX_EXACT_INT, exact(str(formula), read)))
            expected[name] = int(value) if value.denominator == 1 else str(value)
        except (Unknown, ArithmeticError):
            expected[name] = values.get(name)
    for name, bounds in row.get("params", {}).items():
        expected[name] = clamp((press.get("params", {}) if press else values).get(name, 0), *bounds)
    model.expect(_INVARIANT, record, "values", expected or None)
