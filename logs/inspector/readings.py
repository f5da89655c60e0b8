"""The combatants' numbers that a record's arithmetic read, so that the page can link to them."""

from collections.abc import Iterator

from attrs import frozen

from tiltyard.messages import decisions as d
from tiltyard.messages.evidence import Reads
from tiltyard.messages.state import BattleState
from tiltyard.messages.statuses import ARMOUR

from ..entries import Entry
from ..wording.arithmetic import base_formula, names_in, usual_terms
from .spans import Spans


@frozen
class Reading:
    """`word` stands in a formula for a number of the combatant `who`, set by the record `since`.

    `since` is 0 for a number that the log's saved state had.
    """

    word: str
    who: int
    since: int


def readings(entry: Entry, before: BattleState, spans: Spans) -> list[Reading]:
    """The numbers that a record's arithmetic read. Call this before `spans` notes the entry."""
    match decision := entry.decision:
        case d.Hit():
            reads = {k: v for each in (decision.reads or {}).values() for k, v in each.items()}
            found = [
                *read_of(decision.by, "caster.", reads, spans, decision.seen),
                *read_of(decision.who, "target.", reads, spans),
            ]
            if (usual := usual_terms(decision)) and usual.armour:
                found += read_of(decision.who, "", {ARMOUR: usual.armour}, spans)
            return found
        case d.Healing():
            every = decision.reads or {}, *(decision.term_reads or {}).values()
            reads = {k: v for each in every for k, v in each.items()}
            return [
                *read_of(decision.by, "caster.", reads, spans),
                *read_of(decision.who, "target.", reads, spans),
            ]
        case d.AttributeChange():
            own = before.members[decision.who].combatant
            words = names_in(base_formula(own, decision.name, before.rules) or "")
            reads = {word: own.attributes[word] for word in words if word in own.attributes}
            return [*read_of(decision.who, "", reads, spans)]
    return []


def read_of(
    who: int, prefix: str, reads: Reads, spans: Spans, seen: int | None = None
) -> Iterator[Reading]:
    """Find the record that set each of the `reads` that start with `prefix`, on combatant `who`.

    A caster is read when it casts, which may be long before the hit. Pass that record as `seen`.
    """
    for word, value in reads.items():
        if word.startswith(prefix) and (
            span := spans.last_with(who, word.removeprefix(prefix), value, seen)
        ):
            yield Reading(word, who, span.start)
