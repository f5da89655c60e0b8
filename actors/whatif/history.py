"""One history: the log's inputs at their ticks, with any changes, on an engine of today."""

from collections import deque
from collections.abc import Iterator

from attrs import evolve

from tiltyard.combat import Hooks
from tiltyard.logs import Store, Teller
from tiltyard.logs.journal import Journal, Json, Tap
from tiltyard.logs.last_round import LastRound
from tiltyard.logs.older.lines import upgraded_command
from tiltyard.messages import BadInput, Problem, Reason, Wait
from tiltyard.messages.decisions import Entered, Outcome, Reloading

from ..engine.driving import Driver
from ..engine.intake import Submission
from ..engine.script import Script
from ..engine.waves import Engine, wall_clock
from .changes import Added, Changes
from .numbering import NUMBERING, Numbers
from .original import Original
from .results import FinalStandings, Standing, Told

_ADDED = 0  # for the `seq` in the log of an input that is not in it


class History:
    """`advance` it until it is `over`, which is at the log's end unless it is told to `go_on`.

    Its `taps` get each record between header and footer.
    """

    def __init__(
        self, log: Original, changes: Changes, hooks: Hooks | None, store: Store | None = None
    ) -> None:
        self.taps: list[Tap] = []
        self.over = False
        self.unsent = 0
        self.verdicts: dict[int, Told] = {}  # on the commands that were added
        self._log, self._changes, self._store = log, changes, store
        self._to_add = deque(changes.added)
        self._teller = Teller()
        self._logged, self._played = Numbers(), Numbers()
        self._wait: Submission | None = None
        self._fed = 0
        self._ended: Json | None = None
        self._last_round = LastRound()
        journal = Journal(keep=store is not None, taps=(self._note,))
        self.engine = Engine(changes.setup, journal, (hooks or Hooks()).forked())
        self._driver = Driver(self.engine)
        self._steps = self._play()

    @property
    def progress(self) -> tuple[bool, int, int]:
        return self.over, self.engine.clock.tick, self._fed

    def advance(self) -> None:
        """By one wave."""
        self.over = next(self._steps, True) is True
        self._write()

    @property
    def under_way(self) -> bool:
        """Whether an ability still runs, a projectile flies or a timed status has yet to pay."""
        state = self.engine.state
        statuses = (each for owned in state.pool.owned.values() for each in owned.values())
        return not state.outcome and bool(
            state.referee.delayed
            or any(each.combatant.running for each in state.members.values())
            or any(each.until is not None and each.definition.on_payout for each in statuses)
        )

    def go_on(self, tick: int) -> None:
        """Past the log's end, with no more inputs."""
        self.over, self._steps = False, self._pass_time(tick)

    def close(self) -> None:
        self.engine.end()
        self._write()

    def _write(self) -> None:
        if self._store and (data := self.engine.journal.take()):
            self._store.append(data, _raise)

    def told(self, record: Json) -> Told:
        return Told(record["seq"], record["tick"], self._teller.sentence(record))

    def ending(self) -> FinalStandings:
        state, clock = self.engine.state, self.engine.clock
        last = self._ended or {"reason": None, "tick": clock.tick}
        round = self._last_round.number if last["tick"] == self._last_round.tick else clock.round
        standings = {
            self._teller.name(who): Standing(each.combatant.health, each.combatant.max_health)
            for who, each in state.members.items()
        }
        return FinalStandings(last["reason"], last.get("winner"), last["tick"], round, standings)

    def _play(self) -> Iterator[None]:
        engine = self.engine
        engine.journal.begin({**engine.setup.header(), "time": wall_clock()})
        yield from self._driver.begin()
        script = Script(self._log.records([Entered.event, *NUMBERING]))
        while (first := script.peek()) and not engine.outcome:
            if batch := script.batch():
                records = [script.pop() for _ in batch]
                self._fed = first["seq"]
                yield from self._reach(first["tick"], records[-1]["seq"])
                yield from self._feed(batch, records)
            else:
                self._logged.note(script.pop(), _decided(first))
        yield from self._reach(self._log.ends, None)

    def _reach(self, tick: int, seq: int | None) -> Iterator[None]:
        """Go on to `tick`, and add what comes before the input `seq` there, or before the end."""

        def is_due(added: Added) -> bool:
            return seq is None or (added.tick, added.before) <= (tick, seq)

        while self._to_add and is_due(self._to_add[0]):
            added = self._to_add.popleft()
            yield from self._pass_time(added.tick)
            if command := self._logged.translated(added.command, self._played):
                yield from self._enter([(Submission(command), _ADDED)])
        yield from self._pass_time(tick)

    def _pass_time(self, tick: int) -> Iterator[None]:
        """By the logged wait, unless an input comes in the middle of that."""
        logged, self._wait, ticks = self._wait, None, tick - self.engine.clock.tick
        if logged and isinstance(logged.command, Wait) and logged.command.ticks == ticks:
            yield from self._enter([(logged, None)])
        elif not self.engine.outcome:
            yield from self._driver.wait_until(tick)

    def _feed(self, batch: list[Submission], records: list[Json]) -> Iterator[None]:
        inputs: list[tuple[Submission, int | None]] = []
        for each, record in zip(batch, records, strict=True):
            if isinstance(each.command, Wait):
                self._wait = each if record["reason"] == Reason.RECEIVED else None
            elif record["seq"] in self._changes.dropped:
                continue
            elif command := self._logged.translated(each.command, self._played):
                command = upgraded_command(command, self._log.revision_at(record["seq"]))
                inputs.append((evolve(each, command=command), record["seq"]))
            else:
                self.unsent += 1
        yield from self._enter(inputs)

    def _enter(self, inputs: list[tuple[Submission, int | None]]) -> Iterator[None]:
        return self._driver.enter(() if self.engine.outcome else inputs)

    def _note(self, record: Json) -> None:
        self._teller.learn(record)
        event = record["event"]
        if event in ("header", "footer"):
            return
        self._last_round.follow(record)
        decided = _decided(record) or 0
        input = self._driver.logged_input(record)
        if event in NUMBERING:
            self._played.note(record, input if input != _ADDED else -decided)
        if input == _ADDED:
            if event == Reloading.event and record["reason"] == Reason.INVALID:
                raise BadInput(Problem(("rules",), cause) for cause in record["problems"])
            self.verdicts[decided] = self.told(record)
        if event == Outcome.event and record["reason"] not in (Reason.BEGAN, Reason.INVALID):
            self._ended = self._ended or record
        for tap in self.taps:
            tap(record)


def _decided(record: Json) -> int | None:
    return record.get("answers") or record.get("resolves")


def _raise(error: Exception | None) -> None:
    if error:
        raise error
