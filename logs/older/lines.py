"""Giving the lines of an older log the fields that today's have."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from attrs import evolve

from tiltyard.messages import Record
from tiltyard.messages.decisions import Picked

from ..journal import Json

if TYPE_CHECKING:
    from ..entries import Entry, Footer

L = TypeVar("L", bound="Entry | Footer")

FIRST_REVISION = 1

# By event: the fields that a line must have today, with their values for a line that has none.
_ADDED: dict[str, Json] = {"header": {"revision": FIRST_REVISION}, "snapshot": {"attributes": {}}}


def upgraded(line: Json) -> Json:
    """A line of any format, with the fields that today's must have. The line is not changed."""
    added = _ADDED.get(line.get("event", ""))
    return added | line if added else line


def upgraded_rules(rules: Json) -> Json:
    """A header's rules, with the tables that format 1 did not have."""
    return {"sides": ["hero", "enemy"], "attributes": {}, "damage": {}} | rules


def marks_rests(format: int) -> bool:
    return format >= 3


def with_rests(lines: Iterable[L], format: int = 1) -> Iterator[L]:
    """Consecutive lines of a log, with `at_rest` wherever the next line shows it.

    That changes nothing in a log that marks its rests, so the `format` only spares the work.
    The last entry is left as it is. A log that just stops does not say whether more was to come.
    """
    if marks_rests(format):
        yield from lines
        return
    last = None
    for line in lines:
        if last:
            yield evolve(last, at_rest=True) if _rested(last, line) else last  # type: ignore[arg-type]
        last = line
    if last:
        yield last


def _rested(last: "Entry | Footer", line: "Entry | Footer") -> bool:
    """Inputs enter and time passes only at rest, unless delivery has held all messages back."""
    if not isinstance(last, Record):
        return False
    if isinstance(last.decision, Picked) and not last.decision.picks:
        return False
    if not isinstance(line, Record):
        return line.quiet
    return line.opens_batch or line.tick > last.tick
