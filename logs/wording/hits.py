"""A hit's terms: in brief, and as arithmetic."""

from collections.abc import Iterator, Mapping

from tiltyard.messages import Modifies, Reason, Rules, Unit
from tiltyard.messages.decisions import Hit
from tiltyard.messages.evidence import Modifier, Terms

from .formulas import worked
from .names import Names
from .text import printable

_UNITS = {Unit.PERCENT: "%", Unit.FLAT: "", Unit.AC: " armour"}
_AMOUNT, _USUAL, _DEALT = "amount", "usual", "dealt"


def modifier(part: Modifier) -> str:
    return f"{part.status} {in_unit(part.value, part.unit)}"


def in_unit(value: int, unit: Unit) -> str:
    return f"{value:+}{_UNITS[unit]}"


def usual_terms(hit: Hit) -> Terms | None:
    """The terms of the default damage formula, if this hit used it."""
    return hit.terms if isinstance(hit.terms, Terms) else hit.usual


def brief_terms(hit: Hit) -> str:
    """The terms that made a difference to a hit, on one line."""
    parts = []
    if terms := usual_terms(hit):
        parts += [f"base {terms.base}", *map(modifier, terms.statuses)]
        if terms.die is not None:
            result = "halved" if terms.halved else "full"
            parts.append(f"d20 {terms.die} against armour {terms.armour}: {result}")
    if isinstance(hit.terms, Mapping):
        parts += (f"{name} {n}" for name, n in hit.terms.items() if n and name != _DEALT)
    return printable(", ".join((*parts, *_absorbed(hit))))


def arithmetic(hit: Hit, names: Names, rules: Rules) -> Iterator[str]:
    """A line for each term of a hit, in the order worked out. `rules` are those in force then."""
    table, reads = hit.terms if isinstance(hit.terms, Mapping) else None, hit.reads or {}
    usual = usual_terms(hit)
    base = usual.base if usual else _read(hit, _AMOUNT)
    if base is not None or hit.formula:
        yield from _base(hit, names, "base" if table is None else _AMOUNT, base)
    if usual:
        yield from _usual(usual)
        if table is not None:
            yield f"{_USUAL} = {_product(usual)} = {_read(hit, _USUAL)}, rounded down"
        elif rules.damage_formula:
            yield f"the host's formula {rules.damage_formula} makes that {hit.amount}"
        else:
            yield f"{_product(usual)} = {hit.amount}, rounded down"
    for name, value in (table or {}).items():
        yield f"{name} = {worked(str(rules.damage.get(name, value)), reads.get(name), value)}"
    if table and hit.reason is Reason.DEALT and table.get(_DEALT) != hit.amount:
        yield f"which counts as {hit.amount}"
    yield from _absorbed(hit)


def _read(hit: Hit, name: str) -> int | str | None:
    """The value that a hit's terms read for `name`, if any of them read it."""
    return next((each[name] for each in (hit.reads or {}).values() if name in each), None)


def _base(hit: Hit, names: Names, label: str, base: int | str | None) -> Iterator[str]:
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


def _absorbed(hit: Hit) -> Iterator[str]:
    return (f"{each.status} absorbs {each.value}" for each in hit.shields or ())
