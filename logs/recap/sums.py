"""Counting one hit or heal, and naming each figure that it counts towards."""

from collections.abc import Iterator, Mapping

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Healing, Hit
from tiltyard.messages.evidence import Terms

from .figures import Place, SourceRecap, Sum, Term, row

ALL = ""  # in a place, for a source: all of them
_HAVE_COLUMNS = ("dealt", "miss")


def count(sum: Sum, decision: Hit | Healing, other: str) -> list[Place]:
    """Add a hit or a heal to `sum`, and return the place of each figure that it counts towards.

    `other` is the name of the other combatant: the target if dealt, and the caster if taken.
    """
    via = row(sum.sources, decision.via, SourceRecap)
    return [
        (name, *figure)
        for name, source in ((ALL, sum.total), (via, sum.sources[via]))
        for figure in _count(source, decision, other)
    ]


def _count(source: SourceRecap, decision: Hit | Healing, other: str) -> Iterator[Place]:
    source.add(decision)
    if decision.reason is Reason.MISSED:
        yield ("misses",)
        return
    yield ("count",)
    if health := abs(decision.health - decision.before):
        other = row(source.others, other, int)
        source.others[other] += health
        yield from (("health",), ("others", other))
    if isinstance(decision, Healing):
        if decision.overheal:
            source.overheal += decision.overheal
            yield ("overheal",)
        return
    if decision.absorbed:
        yield ("absorbed",)
    if source.overkill != source.excess:
        source.overkill = source.excess
        yield ("overkill",)
    if not decision.health:
        source.kills += 1
        yield ("kills",)
    for name, value in _terms(decision).items():
        name = row(source.terms, name, Term)
        term = source.terms[name]
        term.hits += 1
        if value:
            term.nonzero += 1
            term.total += value
            yield "terms", name


def _terms(hit: Hit) -> Mapping[str, int]:
    """A hit's terms by name: those of the `[damage]` table, or of the default formula."""
    if not isinstance(usual := hit.terms, Terms):
        return {name: value for name, value in (usual or {}).items() if name not in _HAVE_COLUMNS}
    named = {"flat": usual.flat, "output": usual.output, "defence": usual.defence}
    return named if usual.die is None else named | {"halved": int(usual.halved)}
