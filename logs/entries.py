"""Reading a log's lines into typed objects: a `Header`, each `Entry` and a `Footer`.

Each function takes lines as they were written, upgrades those of an older format, and raises
`BadInput` for a bad field. Call them inside a reader's `blaming`, which adds the file and the line
to the error.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from attrs import evolve, frozen

from tiltyard.messages import BattleState, Command, Fighter, Record, Rules
from tiltyard.messages.codec.stored import stored, stored_reader, stored_state
from tiltyard.messages.decisions import QUEUEING, AnyDecision, Entered, Resumption
from tiltyard.messages.scalars import CommandId, Meta

from .journal import Json
from .older.lines import upgraded, with_rests
from .reader import command_of

T = TypeVar("T")


@frozen(kw_only=True)
class Header:
    """A log's first line. `format` and `revision` are those that the log was begun in.

    If the battle goes on from a saved `state`, `combatants` is empty.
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

    @property
    def first_state(self) -> BattleState:
        """The battle's state just before the log's first record."""
        blank = BattleState(id=self.battle, seed=self.seed, meta=self.meta, rules=self.rules)
        return self.state or blank


@frozen
class Entry(Record):
    """A record, with all else that its line in the log says.

    `at_rest` marks the last record before the battle came to rest. `answers` and `resolves` are the
    `seq` of the input that it answers, or gives the final verdict on, and `command` is that
    command's id. An input has the command itself, as `input`, and a resumption has the `state` that
    it goes on from.
    """

    decision: AnyDecision
    at_rest: bool = False
    input: Command | None = None
    answers: int | None = None
    resolves: int | None = None
    command: CommandId | None = None
    time: str | None = None
    state: BattleState | None = None

    @property
    def decides(self) -> int | None:
        """The `seq` of the input that it answers or resolves."""
        return self.answers or self.resolves

    @property
    def opens_batch(self) -> bool:
        """Whether it is the first of the inputs that entered together."""
        return isinstance(self.decision, Entered) and self.decision.batch == self.seq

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
    at_rest: bool = False
    answers: int | None = None
    resolves: int | None = None
    command: CommandId | None = None
    time: str | None = None


_envelope: Callable[[Json], _Envelope] = stored_reader(_Envelope)
_decision: Callable[[Json], AnyDecision] = stored_reader(AnyDecision)
_command: Callable[[Json], Command] = stored_reader(Command)


def read_header(line: Json) -> Header:
    return evolve(stored(Header, upgraded(line) | {"state": None}), state=_state_in(line))


def _state_in(line: Json) -> BattleState | None:
    return stored_state(line["state"]) if "state" in line else None


def read_entry(line: Json) -> Entry:
    line = upgraded(line)
    at, decision = _envelope(line), _decision(line)
    input = _command(command_of(line)) if isinstance(decision, Entered) else None
    state = _state_in(line) if isinstance(decision, Resumption) else None
    more = at.at_rest, input, at.answers, at.resolves, at.command, at.time, state
    return Entry(at.seq, at.tick, at.round, at.actor, at.cause, decision, *more)


def read_lines(lines: Iterable[Json]) -> Iterator[Line]:
    """A whole log, such as a `LogReader`'s, header first."""
    stream = iter(lines)
    if first := next(stream, None):
        yield (header := read_header(first))
        yield from with_rests(map(read_later_line, stream), header.format)


def read_later_line(line: Json) -> Entry | Footer:
    return stored(Footer, line) if line["event"] == "footer" else read_entry(line)


def given(value: T | None) -> T:
    """Return an optional field of a record whose reason requires it. Raise if it is None."""
    if value is None:
        raise ValueError("the record lacks one that its reason needs")
    return value
