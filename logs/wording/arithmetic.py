"""The arithmetic behind a decision in words: of hits, attributes and the rules' expressions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from math import floor
from typing import assert_never

from tiltyard.messages import BattleState, Before, Fighter, Modifies, Reason, Rules, Unit
from tiltyard.messages import decisions as d
from tiltyard.messages.evidence import Contribution, Modifier, Reads, Terms
from tiltyard.messages.state import CombatantState, StatusInstance
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH, Operation

from .names import Names
from .text import printable

_UNITS = {Unit.PERCENT: "%", Unit.FLAT: "", Unit.AC: " armour"}
_AMOUNT, _USUAL, _DEALT = "amount", "usual", "dealt"
_THROW = re.compile(r"(?P<call>(?P<kind>roll|chance)\s*\(.*\))(?: #\d+)?", re.DOTALL)
_FRACTION = re.compile(r"-?\d+/\d+")
_QUOTED = r"'[^']*'|\"[^\"]*\""


def terms_of(decision: d.Decision, before: BattleState, names: Names) -> tuple[str, ...]:
    """The arithmetic of a decision, if it has any. `before` is the state just before it."""
    return tuple(map(printable, _terms(decision, before, names)))


def keys_worked_out(start: d.Activation, rules: Rules) -> Iterator[tuple[str, str, int]]:
    """Each of an ability's keys that is an expression: its name, its text and what it came to."""
    if start.reason is Reason.STARTED and (ability := rules.abilities.get(start.ability)):
        had, left = start.before or {}, start.after or {}
        costs = (
            (f"cost in {k}", v, had.get(k, 0) - left.get(k, 0)) for k, v in ability.cost.items()
        )
        for key, written, value in (
            ("pace", ability.pace, start.pace),
            ("cooldown", ability.cooldown, start.cooldown),
            *costs,
        ):
            if isinstance(written, str) and value is not None:
                yield key, written, value


def _terms(decision: d.Decision, before: BattleState, names: Names) -> Iterator[str]:
    match decision:
        case d.Hit(Reason.DEALT | Reason.MISSED):
            yield from _hit_terms(decision, names, before.rules)
        case d.Healing(Reason.HEALED) if decision.formula or decision.overheal or decision.terms:
            if decision.formula:
                yield f"amount = {worked(decision.formula, decision.reads)}"
            yield from _table(before.rules.healing, decision.terms, decision.term_reads)
            yield f"health gained {decision.amount}"
            yield from [f"overheal {decision.overheal}"] if decision.overheal else []
        case d.AttributeChange():
            yield from _attribute_terms(decision)
        case d.Triggering(formula=str(test)) | d.Miss(Reason.CONDITION_UNMET, formula=str(test)):
            verdict = "holds" if decision.reason is Reason.FIRED else "does not hold"
            yield f"its if {verdict}: {worked(test, decision.reads)}"
        case d.Activation():
            ability = before.rules.abilities.get(decision.ability)
            own_values = {**before.rules.values, **((ability.values or {}) if ability else {})}
            formulas = {
                k: v for k, v in own_values.items() if k not in ((ability and ability.params) or ())
            }
            yield from _table(formulas, decision.values, decision.reads)
            for key, written, value in keys_worked_out(decision, before.rules):
                own = before.members[decision.who].combatant
                numbers = {**own.resources, **own.attributes, "health": own.health}
                reads = {f"caster.{name}": number for name, number in numbers.items()}
                used = {f"ability.{name}": each for name, each in (decision.values or {}).items()}
                yield f"{key} = {worked(written, {**reads, **used}, value)}"


def _table(
    formulas: Mapping[str, int | str], came_to: Reads | None, reads: Mapping[str, Reads] | None
) -> Iterator[str]:
    """A line for each term or value. A param has no formula."""
    for name, value in (came_to or {}).items():
        yield f"{name} = {worked(str(formulas.get(name, value)), (reads or {}).get(name), value)}"


# ---- Hits


def modifier(part: Modifier) -> str:
    return f"{part.status} {_in_unit(part.value, part.unit)}"


def _in_unit(value: int, unit: Unit) -> str:
    return f"{value:+}{_UNITS[unit]}"


def usual_terms(hit: d.Hit) -> Terms | None:
    """The terms of the default damage formula, if this hit used it."""
    return hit.terms if isinstance(hit.terms, Terms) else hit.usual


def brief_terms(hit: d.Hit) -> str:
    """The terms that made a difference to a hit, on one line."""
    parts = []
    if terms := usual_terms(hit):
        parts += [f"base {terms.base}", *map(modifier, terms.statuses)]
        if terms.die is not None:
            result = "halved" if terms.halved else "full"
            parts.append(f"d20 {terms.die} against armour {terms.armour}: {result}")
    if isinstance(hit.terms, Mapping):
        parts += (f"{name} {n}" for name, n in hit.terms.items() if n and name != _DEALT)
    return printable(", ".join((*parts, *_lessened(hit))))


def _hit_terms(hit: d.Hit, names: Names, rules: Rules) -> Iterator[str]:
    """A line for each term of a hit, in the order worked out. `rules` are those in force then."""
    table, reads = hit.terms if isinstance(hit.terms, Mapping) else None, hit.reads or {}
    usual, changed = usual_terms(hit), [e for e in hit.changes or () if e.before is Before.DAMAGE]
    amount = changed[0].was if changed else hit.amount
    base = usual.base if usual else amount if hit.terms is None else _read(hit, _AMOUNT)
    if base is not None or hit.formula:
        yield from _base(hit, names, "base" if table is None else _AMOUNT, base)
    if usual:
        yield from _usual(usual)
        if table is not None:
            yield f"{_USUAL} = {_product(usual)} = {_read(hit, _USUAL)}, rounded down"
        elif rules.damage_formula:
            yield f"the host's formula {rules.damage_formula} makes that {amount}"
        else:
            yield f"{_product(usual)} = {amount}, rounded down"
    yield from _table(rules.damage, table, reads)
    if table and hit.reason is Reason.DEALT and table.get(_DEALT) != amount:
        yield f"which counts as {amount}"
    if hit.terms is None:
        yield "it is passed on, and so skips the formula"
    yield from _lessened(hit)


def _read(hit: d.Hit, name: str) -> int | str | None:
    """The value that a hit's terms read for `name`, if any of them read it."""
    return next((each[name] for each in (hit.reads or {}).values() if name in each), None)


def _base(hit: d.Hit, names: Names, label: str, base: int | str | None) -> Iterator[str]:
    types = f" ({', '.join(hit.types)})" if hit.types else ""
    layers = f", for {hit.layers} layers" if hit.layers else ""
    amount = label if base is None else f"{label} {base}"
    yield f"{amount}, of {names.name(hit.by)}'s {hit.via}{types}{layers}"
    if hit.formula:
        one = base // (hit.layers or 1) if isinstance(base, int) else None
        told = worked(hit.formula, (hit.reads or {}).get(_AMOUNT), one)
        yield f"{'each layer' if hit.layers else label} = {told}"


def _usual(terms: Terms) -> Iterator[str]:
    def behind(modifies: Modifies, unit: Unit, total: int | None = None) -> str:
        found = [each for each in terms.statuses if (each.modifies, each.unit) == (modifies, unit)]
        clamped = total not in (None, sum(each.value for each in found))
        listed = ", ".join(map(modifier, found)) + (", clamped" if clamped else "")
        return f" ({listed})" if found else ""

    yield f"flat output {terms.flat:+}{behind(Modifies.OUTPUT, Unit.FLAT)}"
    yield f"output {terms.output:+}%{behind(Modifies.OUTPUT, Unit.PERCENT, terms.output)}"
    yield f"defence {terms.defence:+}%{behind(Modifies.DEFENCE, Unit.PERCENT, terms.defence)}"
    roll = f"the d20 shows {terms.die}, so {'halved' if terms.halved else 'not halved'}"
    worn = behind(Modifies.ARMOUR, Unit.AC)
    yield f"armour {terms.armour}{worn}: {roll if terms.die else 'no roll'}"


def _product(terms: Terms) -> str:
    product = f"{max(0, terms.base + terms.flat)} x {100 + terms.output}% x {100 + terms.defence}%"
    return f"{product} / 2" if terms.halved else product


def _lessened(hit: d.Hit) -> Iterator[str]:
    """What triggers and shields made of it, in order."""
    changes = hit.changes or ()
    yield from (f"{e.status} makes {e.to} of {e.was}" for e in changes if e.before is Before.DAMAGE)
    yield from (f"{each.status} absorbs {each.value}" for each in hit.shields or ())
    lessened = (each for each in changes if each.before is Before.LOSS)
    yield from (f"{each.status} makes the loss {each.to}, not {each.was}" for each in lessened)


# ---- Attributes


def own_base(fighter: Fighter, name: str) -> int | None:
    """The base that a fighter gives an attribute. None if it leaves that to the rules."""
    given = {**fighter.attributes, MAX_HEALTH: fighter.max_health, ARMOUR: fighter.armour or None}
    return given.get(name)


def base_formula(own: CombatantState, name: str, rules: Rules) -> str | None:
    """The formula of an attribute's base, unless the fighter gives a value of its own."""
    declared = rules.attributes.get(name)
    return declared.formula if declared and own_base(own.fighter, name) is None else None


def modifiers_of(status: StatusInstance) -> Iterator[tuple[str, Contribution]]:
    """Each modifier of a status instance, with its attribute, as of the instance's latest grant."""
    part = partial(Contribution, status.name, status.number)
    for each, value in zip(status.definition.modifiers, status.values, strict=True):
        yield each.attribute, part(each.operation, value, status.stacks, each.group)
    if status.definition.magnitude_attribute == ARMOUR:
        yield ARMOUR, part(Operation.ADD, status.magnitude, status.stacks)


def worth(status: StatusInstance) -> str:
    """A status's value and its modifiers in brief, such as `+30%` or `speed -20%, crit +5`."""
    unit, listed = status.definition.unit, len(status.definition.modifiers)
    modified = [f"{name} {_change(part)}" for name, part in modifiers_of(status)][:listed]
    told = ", ".join([_in_unit(status.value, unit), *modified] if unit else modified)
    return f"{told} when granted" if status.definition.passive_formulas else told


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


def _attribute_terms(change: d.AttributeChange) -> Iterator[str]:
    """A line for the base, one for each modifier, and one for what they come to."""
    yield f"base {change.base}"
    for part in change.modifiers:
        yield contribution(part) + (_outdone_by(part, change.modifiers) if part.outdone else "")
    yield equation(change)


def equation(change: d.AttributeChange) -> str:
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


# ---- Expressions


def worked(formula: str, reads: Reads | None, result: object = None) -> str:
    """An expression with the values that a record says it read put in.

    For example: `4 + caster.power * roll(1, 6) = 4 + 7 * 2 = 18, where roll(1, 6) gave 2`. Nothing
    is evaluated again. A part that was never reached, such as the other branch of an `if`, stays as
    it was written.
    """
    values, throws = _apart(reads or {})
    # A dice call that appears twice stays as written: the record does not say which gave what.
    single = {call: str(gave[0]) for call, gave in throws.items() if formula.count(call) == 1}
    steps = formula, _put_in(formula, values | single), *([] if result is None else [str(result)])
    told = " = ".join(dict.fromkeys(" ".join(each.split()) for each in steps))
    dice = " and ".join(_dice(throws, values))
    return f"{told}, where {dice}" if dice else told


def names_in(formula: str) -> list[str]:
    """The words of a formula outside quotes: every name that it may read, and keywords too."""
    return list(dict.fromkeys(filter(None, re.findall(rf"{_QUOTED}|([A-Za-z_][\w.]*)", formula))))


def _apart(reads: Reads) -> tuple[dict[str, str], dict[str, list[int | str]]]:
    """Split a record's reads into plain values, as text, and the results of each dice call."""
    values: dict[str, str] = {}
    throws: dict[str, list[int | str]] = {}
    for key, value in reads.items():
        if throw := _THROW.fullmatch(key):
            throws.setdefault(throw["call"], []).append(value)
        elif isinstance(value, str):
            values[key] = f"({value})" if _FRACTION.fullmatch(value) else repr(value)
        else:
            values[key] = f"({value})" if value < 0 else str(value)
    return values, throws


def _put_in(text: str, values: Mapping[str, str]) -> str:
    if not values:
        return text
    keys = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    found = rf"(?<![\w.])(?:{keys})(?![\w.])|{_QUOTED}"
    return re.sub(found, lambda match: values.get(match[0], match[0]), text)


def _dice(throws: Mapping[str, list[int | str]], values: Mapping[str, str]) -> Iterator[str]:
    for call, gave in throws.items():
        if call.startswith("chance"):
            results = ", then ".join("came up" if each else "failed" for each in gave)
        else:
            results = "gave " + ", then ".join(map(str, gave))
        yield f"{' '.join(_put_in(call, values).split())} {results}"
