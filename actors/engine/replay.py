"""Running a battle again from its records alone, and comparing it with them.

A replay takes four things from the log: the inputs, the listeners' reactions, the hooks' answers
and the seam's picks. What this revision of the engine wrote must come again
record for record. What another wrote is left to `across`. A log that was resumed may have both.
"""

from collections.abc import Iterable, Iterator

from attrs import frozen

from tiltyard.combat import Hooks, read_state
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.logs.entries import read_entry, read_header
from tiltyard.logs.journal import Digest, Journal, Json, Logger
from tiltyard.logs.older.lines import upgraded
from tiltyard.logs.state import Reconstruction
from tiltyard.messages import BattleState, Command
from tiltyard.messages.codec.stored import stored
from tiltyard.messages.decisions import Resumption

from .across import Across
from .driving import Driver
from .listeners import Listeners
from .script import NO_ANSWER, Difference, Script, Stop
from .setup import REVISION, Setup, library_version
from .waves import Engine

__all__ = ["Difference", "Replay", "Replayed", "replay"]


@frozen
class Replayed:
    """The result of a replay. `difference` is the first one found, or None.

    `records` counts those that agree, and `finished` says whether they include the footer. Records
    were compared exactly from the `seq` `exact_from` on. Before that, or throughout if it is None,
    another revision of the engine wrote them, and only answers and health were compared.
    """

    records: int
    difference: Difference | None
    finished: bool
    logged_version: str
    version: str
    logged_revision: int
    revision: int
    exact_from: int | None


@frozen
class Midway:
    """A battle at rest somewhere in its log, and the digest of the lines up to there."""

    state: BattleState
    digest: Digest


class _Resumed(BaseException):
    """The log goes on under another revision, and what was left undone here stays so."""


class Replay:
    """One run through a log's records, header first. Raises `BadInput` for a broken header.

    With `hooks`, it is for one who will go on with the battle: they are called once the records
    have run out, and what another revision wrote is not compared. With `midway`, which this
    revision must have made, the records after the header are those from there on.
    """

    def __init__(
        self, records: Iterable[Json], hooks: Hooks | None = None, midway: Midway | None = None
    ) -> None:
        stream = iter(records)
        self._header = next(stream)
        self._format = stored(int, self._header.get("format"))
        self._first_revision = stored(int, upgraded(self._header).get("revision"))
        self._script = Script(stream)
        self._hooks = hooks
        self._journal = Journal(keep=True)
        self._midway = midway
        if midway:
            self._opening = Setup.resuming(midway.state)
        else:
            self._opening = Setup.from_header(self._header)
        self._engine = self._new_engine(self._opening)
        self._again: tuple[Command, ...] = ()
        self._exact_from: int | None = None
        self._difference: Difference | None = None
        self._finished = self._exhausted = False

    def place(self) -> int:
        """The `seq` of the record that it has reached."""
        return self._journal.seq

    def run(self) -> Replayed:
        for _ in self.steps():
            pass
        return self.result()

    def steps(self) -> Iterator[None]:
        """`run`, a wave at a time, for a caller that has other work. Then ask for the `result`."""
        if self._midway:
            self._journal.go_on(self._midway.digest)
        else:
            self._journal.begin(self._header)
        try:
            yield from self._stretches()
        except Stop as stop:
            self._difference = stop.difference
        if not self._exhausted:
            self._journal.take()
        extra = self._finished and (self._script.peek() or self._script.resumption)
        if extra and not self._difference:
            self._difference = Difference(self._journal.seq + 1, extra, None)

    def result(self) -> Replayed:
        return Replayed(
            records=1 + self._script.taken,
            difference=self._difference,
            finished=self._finished,
            logged_version=str(self._header.get("version")),
            version=library_version(),
            logged_revision=self._first_revision,
            revision=REVISION,
            exact_from=self._exact_from,
        )

    def journal(self, logger: Logger | None) -> Journal:
        """After a `run` that agreed and met no footer: a journal that appends to that log."""
        if self._difference or self._finished:
            raise ValueError("only a log that replays and has no footer can be resumed")
        self._journal.taps, self._journal.amend, self._journal.logger = (), None, logger
        return self._journal

    def resume(self, logger: Logger | None) -> tuple[Engine, tuple[Command, ...]]:
        """If the log ends in this revision: its engine, and what a resumption still has to send.

        Whatever the cut had left half done is still pending, and will be recorded as it finishes.
        """
        engine = self._engine
        check_hooks(engine.state.rules, engine.hooks.hooks, engine.setup.combatants)
        # The old process's listeners are gone, and no new one may be given one of their names.
        engine.seam, engine.listeners = None, Listeners(issued=self.journal(logger).seq)
        engine.hooks.recorded, engine.recorder.hear, engine.pauses = None, None, False
        return engine, self._again[self._script.inputs :]

    def _new_engine(self, setup: Setup) -> Engine:
        engine = Engine(setup, self._journal, self._hooks or Hooks(), self._script, self._script)
        engine.hooks.recorded, engine.pauses = self._hook, True
        return engine

    def _stretches(self) -> Iterator[None]:
        """Each revision's part of the log in turn."""
        script, journal, setup = self._script, self._journal, self._opening
        revision, start, resumed = REVISION if self._midway else self._first_revision, 0, None
        if setup.saved:
            journal.seq = setup.saved.records
        while True:
            across = None
            self._exact_from = start if revision == REVISION else None
            if revision == REVISION:
                self._engine = self._new_engine(setup) if resumed else self._engine
                yield from self._exactly()
            elif self._hooks:
                yield from self._copy(iter(self._next_decision, None))
            else:
                logged = Reconstruction(read_header(self._header))
                if resumed:
                    logged.follow(resumed)
                across = Across(setup, script, logged, self._format)
                yield from self._copy(across.steps())
            if script.peek():  # The footer of another revision, whose digest is for an audit.
                script.pop()
                self._finished = True
            if self._finished or not (record := script.resumption):
                return
            resumed, decision = read_entry(record), stored(Resumption, record)
            first = resumed.state.records if resumed.state else resumed.seq + 1
            if (resumed.seq, first) != (
                journal.seq,
                journal.seq + 1,
            ) or decision.revision == revision:
                self._differ(record, None)
            if across:
                across.check(resumed, record)
            revision, start, self._again = decision.revision, resumed.seq, decision.again
            setup = self._opening
            if resumed.state:
                setup = Setup.resuming(read_state(record["state"]))
            journal.write(record)
            script.cross()

    def _next_decision(self) -> Json | None:
        record = self._script.peek()
        return self._script.pop() if record and record["event"] != "footer" else None

    def _copy(self, records: Iterable[Json | None]) -> Iterator[None]:
        """The journal must have had every line, for the digest."""
        for record in records:
            if record:
                if record["seq"] != self._journal.seq:
                    raise Stop(Difference(self._journal.seq, record, None))
                self._journal.write(record)
                self._journal.take()
            yield

    def _exactly(self) -> Iterator[None]:
        self._journal.taps, self._journal.amend = (self._compare,), self._mark_as_logged
        try:
            self._engine.begin()
            driver = Driver(self._engine)
            while record := self._script.peek():
                self._step(driver, record)
                yield
        except _Resumed:
            pass
        self._journal.taps, self._journal.amend = (), None

    def _hook(self, kind: str, name: str, who: int | None) -> Json | None:
        """With None the host's own is asked."""
        script, now = self._script, self._engine.clock.tick
        answer = script.hook(kind, name, who, now)
        if answer or (self._hooks and script.ends_by(now) and not script.resumption):
            return answer
        return NO_ANSWER

    def _step(self, driver: Driver, record: Json) -> None:
        engine = self._engine
        if record["event"] == "footer" and (
            (engine.at_rest and not engine.waits) or not record.get("quiet")
        ):
            engine.recorder.pass_on()
            self._end(record)
        elif engine.at_rest and self._is_due(record) and (batch := self._script.batch()):
            engine.enter(batch)
        elif (engine.at_rest and self._is_due(record)) or not driver.step():
            self._differ(record, None)
        if not self._exhausted:
            self._journal.take()

    def _is_due(self, record: Json) -> bool:
        """Whether an engine at rest must now take an input. In a wait, one may cut in."""
        now = "input", self._engine.clock.tick
        return not self._engine.waits or (record["event"], record.get("tick")) == now

    def _compare(self, replayed: Json) -> None:
        logged = self._script.peek()
        if logged is None:
            if self._script.resumption:
                raise _Resumed
            if not self._exhausted:  # All so far is in the log already, and what follows is not.
                self._exhausted = True
                self._journal.take()
        elif logged == replayed:
            self._script.pop()
        elif logged["event"] == "footer" and not logged.get("quiet"):
            self._end(logged)
        else:
            self._differ(logged, replayed)

    def _mark_as_logged(self, replayed: Json) -> None:
        """A battle may have stopped just before it came to the rest that it comes to here."""
        if "at_rest" in replayed and "at_rest" not in (self._script.peek() or replayed):
            after = self._script.peek(1)
            stops = not after or (after["event"] == "footer" and not after.get("quiet"))
            if stops:
                del replayed["at_rest"]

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
        self._finished = True
        raise Stop

    def _differ(self, logged: Json | None, replayed: Json | None) -> None:
        raise Stop(Difference(self._journal.seq, logged, replayed))


def replay(records: Iterable[Json]) -> Replayed:
    """Run a battle again from its records, such as a `LogReader`'s, with no host code."""
    return Replay(records).run()
