"""Running a battle again from its records alone, and comparing each record that it makes.

The log stands in for the host four times over: it supplies the inputs, the listeners' reactions,
the hooks' answers and the seam's picks. The replay reads only a little way ahead.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count

from attrs import frozen

from tiltyard.combat import Hooks
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.combat.outbox import Envelope
from tiltyard.logs.journal import Journal, Json, Logger
from tiltyard.logs.reader import command_of
from tiltyard.messages import BadInput, Command, Reason, read

from .intake import Submission, checked
from .listeners import Listeners
from .setup import Setup, library_version
from .waves import Engine

_MOST_LOOKAHEAD = 100_000


@frozen
class Difference:
    """The first record on which they disagree. None stands for no record at all."""

    logged: Json | None
    replayed: Json | None


@frozen
class Replayed:
    """`records` counts those that agree. `finished` says that they include the footer."""

    records: int
    difference: Difference | None
    finished: bool
    logged_version: str
    version: str


class _Stop(BaseException):
    """Not an `Exception`, so that nothing on the way mistakes it for a hook's failure."""


class _Script(Listeners):
    """The records still to come."""

    def __init__(self, records: Iterator[Json]) -> None:
        super().__init__()
        self._records = records
        self._ahead: deque[Json] = deque()
        self._hooks_given = 0
        self._picks = 0

    def peek(self, place: int = 0) -> Json | None:
        while len(self._ahead) <= place:
            if (record := next(self._records, None)) is None:
                return None
            self._ahead.append(record)
        return self._ahead[place]

    def pop(self) -> None:
        if self._ahead.popleft()["event"] == "hook":
            self._hooks_given -= 1

    def batch(self) -> list[Submission]:
        """The inputs that entered together, if an input is next."""
        batch: list[Submission] = []
        first = self.peek()
        for place in count():
            record = self.peek(place)
            if not (first and record and record["event"] == "input"):
                break
            if record.get("batch") != first.get("batch"):
                break
            try:
                command = checked(read(Command, command_of(record)))
            except BadInput:
                break  # No battle records this, so it will show as the difference.
            refusal = Reason.OVERLOADED if record.get("reason") == Reason.OVERLOADED else None
            batch.append(Submission(command, None, refusal, record.get("time")))
        return batch

    def take(self, tick: int) -> list[Submission]:
        record = self.peek()
        return (
            self.batch() if record and record.get("reaction") and record.get("tick") == tick else []
        )

    def hook(self, kind: str, name: str, who: int | None) -> Json | None:
        """A whole wave's hooks are called before any of its records is written."""
        skip = self._hooks_given
        for place in range(_MOST_LOOKAHEAD):
            if (record := self.peek(place)) is None:
                break
            if record["event"] == "hook":
                if not skip:
                    self._hooks_given += 1
                    return record
                skip -= 1
        return None

    def posted(self, envelope: Envelope, parent: Envelope | None) -> None:
        pass

    def pick(self, pending: Sequence[Envelope]) -> Sequence[int]:
        self._picks += 1
        everything = range(len(pending))
        match self.peek():
            case {"event": "delivery", "step": self._picks, "picks": list(picks)}:
                # Picks that make no sense are left out, and so show as the difference.
                return list(dict.fromkeys(p for p in picks if type(p) is int and p in everything))
        return everything


class Replay:
    """One run through a log's records, header first. Raises `BadInput` for a broken header.

    `hooks` and `logger` are only for `resume`, and are not used before the records run out.
    """

    def __init__(
        self, records: Iterable[Json], hooks: Hooks | None = None, logger: Logger | None = None
    ) -> None:
        stream = iter(records)
        self._header = next(stream)
        self._script = script = _Script(stream)
        self._logger = logger
        self._journal = Journal(keep=True)
        self._engine = Engine(
            Setup.from_header(self._header), self._journal, hooks or Hooks(), script, script
        )
        self._engine.hooks.recorded, self._engine.pauses = script.hook, True
        self._agreed = 1
        self._difference: Difference | None = None
        self._finished = self._exhausted = False

    def run(self) -> Replayed:
        for _ in self.steps():
            pass
        return self.result()

    def steps(self) -> Iterator[None]:
        """`run`, a wave at a time, for a caller that has other work. Then ask for the `result`."""
        self._journal.begin(self._header)
        self._journal.taps = (self._compare,)
        with suppress(_Stop):
            self._engine.begin()
            while record := self._script.peek():
                self._step(record)
                yield
        if not self._exhausted:
            self._journal.take()
        if self._finished and not self._difference and (extra := self._script.peek()):
            self._difference = Difference(extra, None)

    def result(self) -> Replayed:
        logged = str(self._header.get("version"))
        return Replayed(self._agreed, self._difference, self._finished, logged, library_version())

    def resume(self) -> Engine:
        """After a `run` that agreed and met no footer: the engine, ready to append to that log.

        Whatever the cut had left half done is still pending, and will be recorded as it finishes.
        """
        if self._difference or self._finished:
            raise ValueError("only a log that replays and has no footer can be resumed")
        engine = self._engine
        check_hooks(engine.state.rules, engine.hooks.hooks, engine.setup.combatants)
        # The old process's listeners are gone, and no new one may be given one of their names.
        engine.seam, engine.listeners = None, Listeners(issued=self._journal.seq)
        engine.hooks.recorded, engine.pauses = None, False
        self._journal.taps, self._journal.logger = (), self._logger
        return engine

    def _step(self, record: Json) -> None:
        engine = self._engine
        if record["event"] == "footer" and (
            (engine.at_rest and not engine.waits) or not record.get("quiet")
        ):
            self._end(record)
        elif not engine.at_rest:
            engine.run_wave()
        elif engine.waits and (record["event"], record.get("tick")) != ("input", engine.clock.tick):
            engine.go_on_waiting()
        elif batch := self._script.batch():
            engine.enter(batch)
        else:
            self._differ(record, None)
        if not self._exhausted:
            self._journal.take()

    def _compare(self, replayed: Json) -> None:
        logged = self._script.peek()
        if logged is None:
            if not self._exhausted:  # All so far is in the log already, and what follows is not.
                self._exhausted = True
                self._journal.take()
        elif logged == replayed:
            self._script.pop()
            self._agreed += 1
        elif logged["event"] == "footer" and not logged.get("quiet"):
            self._end(logged)
        else:
            self._differ(logged, replayed)

    def _end(self, footer: Json) -> None:
        """Where the battle was closed in mid-wave, its tick is not the replay's to check."""
        ours = footer | {"seq": self._journal.seq}
        if footer.get("quiet"):
            ours["tick"] = self._engine.clock.tick
        if "digest" in footer:  # Records that went only to a logger were never lines.
            ours["digest"] = self._journal.digest(ours)
        if ours != footer:
            self._differ(footer, ours)
        self._script.pop()
        self._agreed += 1
        self._finished = True
        raise _Stop

    def _differ(self, logged: Json | None, replayed: Json | None) -> None:
        self._difference = Difference(logged, replayed)
        raise _Stop


def replay(records: Iterable[Json]) -> Replayed:
    """Run a battle again from its records, such as a `LogReader`'s, with no host code."""
    return Replay(records).run()
