"""Each attribute is what its base and the modifiers of its owner's live statuses come to."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from math import inf, prod
from typing import Any

from tiltyard.messages.scalars import MAX_INT, clamp

from ..journal import Json
from . import passives
from .books import BUILT_IN, OPERATIONS, CombatantBook, Granted
from .expressions import Unknown, number
from .model import Invariant, Model, on

_MOST_SCALES = 256  # Past so many layers of them, exact arithmetic is too slow to be worth it.


def health_at(share: Fraction, most: int) -> int:
    return max(1, share * most // 1)


@on("base", "changed", since=3)
def _stops_at_its_bounds(model: Model, record: Json) -> None:
    who, name, amount = model.combatants[record["who"]], record["name"], record["amount"]
    with suppress(Unknown):
        if model.disturbed and model.unsettled:  # Its owner may not have heard of a reload.
            raise Unknown
        row, base = _table(model).get(name, {}), _base(model, who, name)
        lowest = max(1, row.get("min", 1)) if name == "max_health" else row.get("min", -inf)
        moved = max(min(base + amount, max(base, row.get("max", inf))), min(base, lowest))
        expect_added(model, record, moved - base)


def expect_added(model: Model, record: Json, change: int) -> None:
    total = model.combatants[record["who"]].added.get(record["name"], 0) + change
    model.expect(Invariant.ATTRIBUTES_ADD_UP, record, "added", clamp(total, -MAX_INT, MAX_INT))


@on("base", "changed", since=2)
def _added_to(model: Model, record: Json) -> None:
    model.combatants[record["who"]].added[record["name"]] = record["added"]
    model.unsettled[record["who"]] = record


@on("attribute", "changed", since=2)
def _changed(model: Model, record: Json) -> None:
    who, name, after = model.combatants[record["who"]], record["name"], record["after"]
    before, invariant = who.attributes.get(name, 0), Invariant.ATTRIBUTES_ADD_UP
    model.expect(invariant, record, "before", before)
    waking = who.dead and bool(record["modifiers"])
    if waking:
        message = "the statuses of the dead count, and no revival follows"
        model.owe(("revival", record["who"]), Invariant.DEAD_HOLD_NOTHING, record, message)
    with suppress(Unknown):
        parts = _modifiers(
            model, who, name, who.statuses.values() if waking or not who.dead else ()
        )
        model.expect(invariant, record, "modifiers", parts)
        model.expect(invariant, record, "after", _value(model, name, record["base"], parts))
        model.expect(invariant, record, "base", _base(model, who, name))
    if name == "max_health" and not who.dead:
        who.share = who.share or Fraction(who.health, before)
        model.expect(invariant, record, "health", health_at(who.share, after))
        who.health = record["health"]
    who.attributes[name], model.unsettled[record["who"]] = after, record


def check_settled(model: Model) -> None:
    """The battle is quiet, so no change of an attribute is still on its way."""
    for who, record in model.unsettled.items():
        combatant = model.combatants[who]
        for name in () if who in model.leaving else BUILT_IN | _table(model):
            with suppress(Unknown):
                value, said = worked_out(model, combatant, name), combatant.attributes.get(name)
                if value != said:
                    message = f"this leaves the {name} of {who} at {value}; the records say {said}"
                    model.fail(Invariant.ATTRIBUTES_ADD_UP, record, message)
    model.unsettled.clear()


def worked_out(model: Model, who: CombatantBook, name: str) -> int:
    parts = _modifiers(model, who, name, () if who.dead else who.statuses.values())
    return _value(model, name, _base(model, who, name), parts)


def _table(model: Model) -> Json:
    table: Json = model.rules["attributes"]
    return table


def _base(model: Model, who: CombatantBook, name: str) -> int:
    """A combatant's own number wins over a formula, and a formula over any default."""
    row, fighter = _table(model).get(name, {}), who.fighter
    if name == "max_health":
        own, usual = fighter.get("max_health"), fighter["health"]
    elif name == "armour":
        own, usual = fighter["armour"] or None, 0
    else:
        own, usual = fighter["attributes"].get(name), row["default"]
    if own is None:
        try:
            own = number(row.get("formula", usual), partial(_in_a_formula, who), -MAX_INT, MAX_INT)
        except ArithmeticError:
            own = 0
    return int(own + who.added.get(name, 0))


def _in_a_formula(who: CombatantBook, word: str, table: str = "") -> Any:
    return who.rules["tables"].get(table) if table else who.attributes[word]


def _modifiers(
    model: Model, who: CombatantBook, name: str, statuses: Iterable[Granted]
) -> list[Json]:
    """As a record lists them: oldest first, and those that do not count marked."""
    parts: list[Json] = []
    for each in statuses:
        found = [
            (operation, passives.value_now(model, who, each, place), row.get("group"))
            for place, row in enumerate(each.row.get("modifiers", ()))
            for operation in OPERATIONS
            if row["attribute"] == name and operation in row
        ]
        if name == "armour" == each.modifies:
            found.append(("add", each.magnitude, None))
        for operation, value, group in found:
            part: Json = {"status": each.status, "instance": each.number, "operation": operation}
            part |= {"value": value, "layers": each.stacks} | ({"group": group} if group else {})
            parts.append(part)
    if sets := [each for each in parts if each["operation"] == "set"]:
        return [each if each is sets[-1] else each | {"outdone": True} for each in parts]
    groups: dict[tuple[str, str], dict[int, list[Json]]] = {}
    for part in parts:
        if "group" in part:
            rivals = groups.setdefault((part["operation"], part["group"]), {})
            rivals.setdefault(part["instance"], []).append(part)
    for rivals in groups.values():
        for weaker in sorted(rivals.values(), key=_strength, reverse=True)[1:]:
            for part in weaker:
                part["outdone"] = True
    return parts


def _strength(parts: list[Json]) -> Fraction:
    operation = parts[0]["operation"]
    return abs(Fraction(_factor(parts) - 1 if operation == "scale" else _total(parts, operation)))


def _total(parts: list[Json], operation: str) -> int:
    return sum(each["value"] * each["layers"] for each in parts if each["operation"] == operation)


def _factor(parts: list[Json]) -> Fraction | int:
    scales = [(each["value"], each["layers"]) for each in parts if each["operation"] == "scale"]
    if sum(abs(layers) for _, layers in scales) > _MOST_SCALES:
        raise Unknown
    factor: Fraction | int = prod(Fraction(value, 100) ** layers for value, layers in scales)
    return factor


def _value(model: Model, name: str, base: int, parts: list[Json]) -> int:
    row, value = _table(model).get(name, {}), base
    if counted := [each for each in parts if "outdone" not in each]:
        value = (base + _total(counted, "add")) * (100 + _total(counted, "percent"))
        is_set = counted[0]["operation"] == "set"
        value = counted[0]["value"] if is_set else value * _factor(counted) // 100
    value = clamp(value, row.get("min", -MAX_INT), row.get("max", MAX_INT))
    return max(1, value) if name == "max_health" else value
