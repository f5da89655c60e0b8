"""What a combatant's attributes come to. Nothing here has a side effect.

value = (base + each `add`) x (100 + each `percent`) / 100 x each `scale` / 100

In a `group`, the strongest instance is the one furthest from no change. A weaker one counts again
when that one ends.

When `max_health` changes, the living keep their share of it, rounded down but never to 0. The share
stays exact until damage or healing changes it, so swapping gear neither heals nor hurts.
"""

import decimal
from collections.abc import Iterable, Mapping, Sequence
from math import floor, prod
from typing import Any

from attrs import define, evolve

from tiltyard.messages import Attribute, Fighter, Rules
from tiltyard.messages.evidence import Contribution
from tiltyard.messages.scalars import MAX_INT, clamp
from tiltyard.messages.state import StatusInstance
from tiltyard.messages.statuses import (
    ARMOUR,
    DEFENCE,
    FLAT_OUTPUT,
    MAX_HEALTH,
    OUTPUT,
    Operation,
)

from ..expressions import Failed, compiled
from ..passives import Dependencies, dependencies, values_now
from ..situation import NoValue

_PLAIN = Attribute()
_PERCENTAGE = Attribute(min=-100, max=100)
_OF_THE_DEFAULT_FORMULA = {OUTPUT: _PERCENTAGE, FLAT_OUTPUT: _PLAIN, DEFENCE: _PERCENTAGE}

# Hundredths are exact in decimal. Past 4,000 digits they round, which bounds the work.
_EXACT = decimal.Context(prec=4000, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)

Contributions = Mapping[str, Sequence[Contribution]]


@define
class Valued:
    """An attribute's `value`, and how it came about. An expression that `failed` gave 0."""

    value: int
    base: int
    modifiers: tuple[Contribution, ...] = ()
    failed: NoValue | None = None


def contributions(statuses: Iterable[StatusInstance]) -> Contributions:
    """Every modifier of these statuses, by attribute, oldest first."""
    found: dict[str, list[Contribution]] = {}
    for each in statuses:
        changes = [
            (modifier.attribute, modifier.operation, value, modifier.group)
            for modifier, value in zip(each.definition.modifiers, each.values, strict=True)
        ]
        if attribute := each.definition.magnitude_attribute:
            changes.append((attribute, Operation.ADD, each.magnitude, None))
        for attribute, operation, value, group in changes:
            part = Contribution(each.name, each.number, operation, value, each.stacks, group)
            found.setdefault(attribute, []).append(part)
    return found


def evaluate(
    rules: Rules, fighter: Fighter, added: Mapping[str, int], statuses: Sequence[StatusInstance]
) -> dict[str, Valued]:
    """Every attribute, each after those that its formula and its modifiers read."""
    values, modifiers = _Values({}, rules), contributions(statuses)
    passives = [each for each in statuses if each.definition.passive_formulas]
    order = dependencies(rules, passives)
    followed = {m.attribute for each in passives for m in each.definition.passive_formulas}
    for name, attribute in order.attributes:
        base, failed = _own_base(name, attribute, fighter), None
        if base is None and attribute.formula:
            try:
                base = clamp(compiled(attribute.formula).value(values), -MAX_INT, MAX_INT)
            except Failed as error:
                failed = NoValue(attribute.formula, str(error))
        base = (base or 0) + added.get(name, 0)
        parts = modifiers.get(name, ())
        if name in followed:
            known = {name: each.value for name, each in values.known.items()}
            parts, missing = _followed(name, statuses, rules, order, known)
            failed = failed or missing
        parts = _judged(parts) if parts else ()
        value = _value(attribute, base, parts)
        values.known[name] = Valued(
            max(1, value) if name == MAX_HEALTH else value, base, parts, failed
        )
    return values.known


def built_in(name: str, modifiers: Contributions) -> int:
    """One of the attributes that only `modifies` reaches."""
    return _value(_OF_THE_DEFAULT_FORMULA[name], 0, modifiers[name]) if name in modifiers else 0


def health_at(share: tuple[int, int], max_health: int) -> int:
    return max(1, max_health * share[0] // share[1])


def _followed(
    name: str,
    statuses: Sequence[StatusInstance],
    rules: Rules,
    order: Dependencies,
    known: Mapping[str, int],
) -> tuple[Sequence[Contribution], NoValue | None]:
    """One attribute's modifiers as they are now, and the first of them that has no value."""
    now, failed = [], None
    for each in statuses:
        if each.definition.passive_formulas:
            found = list(values_now(each, rules, order.following, known, name))
            failed = failed or next((missing for _, missing in found if missing), None)
            each = evolve(each, values=tuple(value for value, _ in found))
        now.append(each)
    return contributions(now)[name], failed


def _own_base(name: str, attribute: Attribute, fighter: Fighter) -> int | None:
    """What the combatant says of itself wins over a formula, and a formula over any default."""
    if name == MAX_HEALTH:
        own, usual = fighter.max_health, fighter.health
    elif name == ARMOUR:
        own, usual = fighter.armour or None, 0
    else:
        own, usual = fighter.attributes.get(name), attribute.default
    return usual if own is None and not attribute.formula else own


def _judged(parts: Sequence[Contribution]) -> tuple[Contribution, ...]:
    """Mark those that do not count: all but the newest `set`, and the weaker of each group."""
    groups: dict[tuple[Operation, str], dict[int, list[Contribution]]] = {}
    for each in parts:
        if each.group and each.operation is not Operation.SET:
            rivals = groups.setdefault((each.operation, each.group), {})
            rivals.setdefault(each.instance, []).append(each)
    strongest = {
        key: max(rivals.values(), key=_strength)[0].instance for key, rivals in groups.items()
    }
    newest_set = next((each for each in reversed(parts) if each.operation is Operation.SET), None)

    def counts(part: Contribution) -> bool:
        if newest_set:
            return part is newest_set
        return strongest.get((part.operation, part.group or ""), part.instance) == part.instance

    return tuple(each if counts(each) else evolve(each, outdone=True) for each in parts)


def _strength(parts: Sequence[Contribution]) -> decimal.Decimal | int:
    """How far from no change one instance's modifiers of one operation are."""
    if parts[0].operation is not Operation.SCALE:
        return abs(_total(parts, parts[0].operation))
    with decimal.localcontext(_EXACT):
        return abs(decimal.Decimal(_factor(parts)) - 1)


def _total(parts: Iterable[Contribution], operation: Operation) -> int:
    return sum(each.value * each.layers for each in parts if each.operation is operation)


def _factor(scales: Iterable[Contribution]) -> decimal.Decimal | int:
    return prod((decimal.Decimal(each.value) / 100) ** each.layers for each in scales)


def _value(attribute: Attribute, base: int, parts: Sequence[Contribution]) -> int:
    value = base
    if counted := parts and [each for each in parts if not each.outdone]:
        hundredfold = (base + _total(counted, Operation.ADD)) * (
            100 + _total(counted, Operation.PERCENT)
        )
        value = hundredfold // 100
        if counted[0].operation is Operation.SET:
            value = counted[0].value
        elif scales := [each for each in counted if each.operation is Operation.SCALE]:
            with decimal.localcontext(_EXACT):
                value = floor(max(-MAX_INT, min(MAX_INT, hundredfold * _factor(scales) / 100)))
    low = -MAX_INT if attribute.min is None else attribute.min
    return clamp(value, low, MAX_INT if attribute.max is None else attribute.max)


@define
class _Values:
    """What a formula sees: other attributes and the tables, and no queries or dice."""

    known: dict[str, Valued]
    rules: Rules

    def read(self, name: str) -> int:
        return self.known[name].value

    def query(self, name: str, argument: str) -> int:
        raise Failed(f"cannot ask {name}")

    def table(self, name: str) -> Any:
        return self.rules.tables.get(name)

    def roll(self, low: int, high: int) -> int:
        raise Failed("cannot roll")
