"""Giving the lines of an older log the fields that today's have."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from attrs import evolve

from tiltyard.messages import Command, Record, Reload
from tiltyard.messages.codec.upgrading import floored, with_floored_terms
from tiltyard.messages.decisions import Picked

from ..journal import Json

if TYPE_CHECKING:
    from ..entries import Entry, Footer

L = TypeVar("L", bound="Entry | Footer")

FIRST_REVISION = 1
_ROUNDED_EVERY_TERM = (1, 2)


def upgraded(line: Json) -> Json:
    """A line of any format, with the fields that today's must have. The line is not changed."""
    event = line.get("event")
    if event == "header":
        line = {"revision": FIRST_REVISION} | line
        return with_floored_terms(line) if line["revision"] in _ROUNDED_EVERY_TERM else line
    return {"attributes": {}} | line if event == "snapshot" else line


def upgraded_command(command: Command, revision: int | None) -> Command:
    """What to send today's engine for an input that a log of that revision has."""
    if isinstance(command, Reload) and command.damage and revision in _ROUNDED_EVERY_TERM:
        return evolve(command, damage=floored(command.damage))
    return command


def upgraded_rules(rules: Json) -> Json:
    """A header's rules, with the tables that format 1 did not have."""
    return {"sides": ["hero", "enemy"], "attributes": {}, "damage": {}} | rules


def marks_rests(format: int) -> bool:
    return format >= 3


def with_rests(lines: Iterable[L], format: int = 1) -> Iterator[L]:
    """Yield consecutive lines of a log, and add the `at_rest` marks that an older format lacks.

    The battle was at rest after an entry if the next line is a new input, a later tick or a quiet
    footer. So the last entry of an unfinished log is never marked. If the `format` is not known,
    leave it out: a log that has the marks comes through unchanged.
    """
    if marks_rests(format):
        yield from lines
        return
    last = None
    try:
        for line in lines:
            if last:
                yield evolve(last, at_rest=True) if _rested(last, line) else last  # type: ignore[arg-type]
            last = line
    except Exception:  # A damaged line is raised only once the caller has come as far as that.
        yield from [last] if last else []
        raise
    yield from [last] if last else []


def _rested(last: "Entry | Footer", line: "Entry | Footer") -> bool:
    """Whether the battle was at rest between these two lines.

    Inputs enter and time passes only at rest, unless chaos has just held all messages back.
    """
    if not isinstance(last, Record):
        return False
    if isinstance(last.decision, Picked) and not last.decision.picks:
        return False
    if not isinstance(line, Record):
        return line.quiet
    return line.opens_batch or line.tick > last.tick
