"""A log's lines as types: the one way in for whoever interprets them.

Each function takes lines as they were written, upgrades them, and raises `BadInput` for a field
that is not as it should be. Inside a reader's `blaming`, that names the file and the line.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from attrs import evolve, frozen

from tiltyard.messages import BattleState, Command, Fighter, Record, Rules
from tiltyard.messages.codec.stored import stored, stored_reader, stored_state
from tiltyard.messages.decisions import QUEUEING, AnyDecision, Entered, Resumption
from tiltyard.messages.scalars import CommandId, Meta

from .journal import FORMAT, Json
from .reader import command_of
from .upgrading import upgraded

T = TypeVar("T")


@frozen(kw_only=True)
class Header:
    """`format` and `revision` are those that the log was begun in.

    A battle that goes on from a saved `state` has no `combatants` to seat.
    """

    format: int
    revision: int
    version: str
    battle: str
    seed: int
    rules: Rules
    combatants: tuple[Fighter, ...]
    meta: Meta = None
    time: str | None = None
    paced: bool = False
    state: BattleState | None = None


@frozen
class Entry(Record):
    """A record, and what ties it to an input.

    `answers` and `resolves` are the `seq` of the input that it answers, or gives the final verdict
    on, and `command` is that command's id. An input has the command itself, as `input`, and
    a resumption has the `state` that it goes on from.
    """

    decision: AnyDecision
    answers: int | None = None
    resolves: int | None = None
    command: CommandId | None = None
    time: str | None = None
    input: Command | None = None
    state: BattleState | None = None

    @property
    def decides(self) -> int | None:
        """The `seq` of the input that it answers or resolves."""
        return self.answers or self.resolves

    @property
    def queues(self) -> bool:
        """Whether it queues a press, whose final verdict is then still to come."""
        return self.reason in QUEUEING

    def record(self) -> Record:
        return Record(self.seq, self.tick, self.round, self.actor, self.cause, self.decision)


@frozen
class Footer:
    """`quiet` says that the battle was closed at rest, with nothing in flight."""

    seq: int
    tick: int
    quiet: bool = False
    digest: str | None = None


Line: TypeAlias = Header | Entry | Footer


@frozen
class _Envelope:
    seq: int
    tick: int
    round: int
    actor: str
    cause: int | None
    answers: int | None = None
    resolves: int | None = None
    command: CommandId | None = None
    time: str | None = None


_envelope: Callable[[Json], _Envelope] = stored_reader(_Envelope)
_decision: Callable[[Json], AnyDecision] = stored_reader(AnyDecision)
_command: Callable[[Json], Command] = stored_reader(Command)


def read_header(line: Json) -> Header:
    format = line["format"]
    line = upgraded(line, format)
    return evolve(stored(Header, line | {"format": format, "state": None}), state=_state_in(line))


def _state_in(line: Json) -> BattleState | None:
    return stored_state(line["state"]) if "state" in line else None


def read_entry(line: Json, format: int = FORMAT) -> Entry:
    line = upgraded(line, format)
    at, decision = _envelope(line), _decision(line)
    input = _command(command_of(line)) if isinstance(decision, Entered) else None
    state = _state_in(line) if isinstance(decision, Resumption) else None
    ties = at.answers, at.resolves, at.command, at.time
    return Entry(at.seq, at.tick, at.round, at.actor, at.cause, decision, *ties, input, state)


def read_lines(lines: Iterable[Json]) -> Iterator[Line]:
    """A whole log, such as a `LogReader`'s, header first."""
    format = FORMAT
    for line in lines:
        if line["event"] == "header":
            header = read_header(line)
            format = header.format
            yield header
        elif line["event"] == "footer":
            yield stored(Footer, upgraded(line, format))
        else:
            yield read_entry(line, format)


def given(value: T | None) -> T:
    """A field that only some of an event's reasons have, in a record that should have it."""
    if value is None:
        raise ValueError("the record lacks one that its reason needs")
    return value
