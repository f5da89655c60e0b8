"""A hit's terms: in brief, and as arithmetic."""

from collections.abc import Iterator

from tiltyard.messages import Modifies, Unit
from tiltyard.messages.decisions import Hit
from tiltyard.messages.evidence import Modifier

from ..entries import given
from .names import Names
from .text import printable

_UNITS = {Unit.PERCENT: "%", Unit.FLAT: "", Unit.AC: " armour"}


def modifier(part: Modifier) -> str:
    return f"{part.status} {part.value:+}{_UNITS[part.unit]}"


def brief_terms(hit: Hit) -> str:
    """Those that made a difference to it."""
    terms = given(hit.terms)
    parts = [f"base {terms.base}", *map(modifier, terms.statuses)]
    if terms.die is not None:
        result = "halved" if terms.halved else "full"
        parts.append(f"d20 {terms.die} against armour {terms.armour}: {result}")
    return printable(", ".join((*parts, *_absorbed(hit))))


def arithmetic(hit: Hit, names: Names, hook: str | None) -> Iterator[str]:
    """A line for each term. `hook` names the host's damage formula."""
    terms = given(hit.terms)

    def behind(modifies: Modifies, unit: Unit, total: int | None = None) -> str:
        found = [each for each in terms.statuses if (each.modifies, each.unit) == (modifies, unit)]
        clamped = total not in (None, sum(each.value for each in found))
        listed = ", ".join(map(modifier, found)) + (", clamped" if clamped else "")
        return f" ({listed})" if found else ""

    base, flat, output, defence = terms.base, terms.flat, terms.output, terms.defence
    yield f"base {base}, of {names.name(hit.by)}'s {hit.via}"
    yield f"flat output {flat:+}{behind(Modifies.OUTPUT, Unit.FLAT)}"
    yield f"output {output:+}%{behind(Modifies.OUTPUT, Unit.PERCENT, output)}"
    yield f"defence {defence:+}%{behind(Modifies.DEFENCE, Unit.PERCENT, defence)}"
    roll = f"the d20 shows {terms.die}, so {'halved' if terms.halved else 'not halved'}"
    worn = behind(Modifies.ARMOUR, Unit.AC)
    yield f"armour {terms.armour}{worn}: {roll if terms.die else 'no roll'}"
    if hook:
        yield f"the host's formula {hook} makes that {hit.amount}"
    else:
        product = f"{max(0, base + flat)} x {100 + output}% x {100 + defence}%"
        yield f"{product}{' / 2' if terms.halved else ''} = {hit.amount}, rounded down"
    yield from _absorbed(hit)


def _absorbed(hit: Hit) -> Iterator[str]:
    return (f"{each.status} absorbs {each.value}" for each in hit.shields or ())
