"""Replaying what another revision of the engine wrote, and comparing what a player would see.

That is the answer to each input, the verdict on each queued press, and everybody's health whenever
the log shows the battle at rest. Inputs enter at their logged ticks, with no seam.
"""

from collections.abc import Iterator
from itertools import count

from tiltyard.combat import Hooks
from tiltyard.logs.entries import Entry, Footer, read_later_line
from tiltyard.logs.journal import Journal, Json
from tiltyard.logs.older.lines import upgraded_command, with_rests
from tiltyard.logs.state import Aspect, Reconstruction, Subject
from tiltyard.messages import BattleState, Wait
from tiltyard.messages.decisions import Healing, Hit, HookCall, Picked, RosterChange

from . import older
from .driving import Driver
from .intake import Submission
from .script import NO_ANSWER, Difference, Script, Stop
from .setup import Setup
from .waves import Engine

_SEEN = ("event", "reason", "who", "ability", "action", "after", "health", "resources", "winner")
_OF_HEALTH = (Hit.event, Healing.event, RosterChange.event)
_MOST_UNTOLD = 100_000  # records, over ticks in which the log has none


def _seen(answer: Json) -> list[object]:
    return list(map(older.comparable(answer).get, _SEEN))


def _healths(state: BattleState) -> dict[int, int]:
    return {who: each.combatant.health for who, each in state.members.items()}


class Across:
    """One revision's stretch of a log. `logged` follows its records, and has had those before."""

    def __init__(self, setup: Setup, script: Script, logged: Reconstruction, format: int) -> None:
        self._script = script
        self._logged = logged
        self._format = format
        self._engine = Engine(setup, Journal(keep=False, taps=(self._note,)), Hooks())
        self._engine.journal.seq = logged.state.records
        self._engine.hooks.recorded = self._hook
        self._driver = Driver(self._engine)
        self._waits: set[int] = set()
        # What one side has said of an input, by role and logged `seq`, and the other has yet to.
        self._theirs: dict[tuple[str, int], Json] = {}
        self._ours: dict[tuple[str, int], Json] = {}
        self._fresh: list[tuple[str, int]] = []  # their keys that are new since the last record
        self._latest: Json | None = None  # of the replay's records
        # Records of health since the last rest: the replay's, less the log's.
        self._unlogged = 0
        self._proven = _healths(logged.state)  # at the last rest that the log proves
        self._held_back = False  # whether its delivery has just held all messages back

    def steps(self) -> Iterator[Json | None]:
        """Gives each record as it is taken, up to a footer or a resumption. Raises `Stop`."""
        script, logged = self._script, self._logged
        yield from self._driver.begin()
        for entry in with_rests(self._upcoming(), self._format):
            if isinstance(entry, Footer):
                break
            if entry.tick > self._engine.clock.tick and entry.tick > logged.state.tick:
                self._rest()
                yield from self._reach(entry.tick)
            logged.follow(entry)
            if entry.opens_batch:
                self._rest()
                yield from self._enter(entry)
            self._take(entry, record := script.pop())
            yield record
        if (footer := script.peek()) and footer.get("quiet"):
            yield from self._reach(self._logged.rest().tick)
            self._compare(at_the_end=True)
        elif self._unlogged <= 0 and not self._ours:  # Otherwise it may have been cut short.
            self._compare()

    def _upcoming(self) -> Iterator[Entry | Footer]:
        """The script's lines, each read once, however many of them have been taken meanwhile."""
        for number in count(self._script.taken):
            if not (record := self._script.peek(number - self._script.taken)):
                return
            yield read_later_line(record)

    def check(self, resumed: Entry, record: Json) -> None:
        """The state that a resumption goes on from must have the healths that the log told."""
        told = (_healths(self._logged.rest(paused=True)), self._proven)
        if resumed.state and _healths(resumed.state) not in told:
            raise Stop(Difference(resumed.seq, {**record, "state": "other healths"}, None))

    def _reach(self, tick: int) -> Iterator[None]:
        engine = self._engine
        if tick > max(self._logged.waits_until, engine.clock.tick):
            raise ValueError(f"no wait goes on to tick {tick}")
        most = engine.journal.seq + _MOST_UNTOLD
        for _ in self._driver.wait_until(tick):
            if engine.journal.seq > most:
                raise Stop(Difference(self._logged.state.records - 1, None, self._latest))
            yield

    def _enter(self, first: Entry) -> Iterator[None]:
        batch: list[tuple[Submission, int]] = []
        submissions = self._script.batch()
        for seq, each in enumerate(submissions, start=first.seq):
            if isinstance(each.command, Wait):
                self._waits.add(seq)
            else:
                each.command = upgraded_command(each.command, self._logged.revision)
                batch.append((each, seq))
        refused = self._script.peek(len(submissions))
        if refused and refused["event"] == "input" and refused.get("batch") == first.seq:
            raise Stop(Difference(refused["seq"], refused, None))
        yield from self._driver.enter(batch)

    def _note(self, record: Json) -> None:
        self._latest = record
        self._unlogged += record["event"] in _OF_HEALTH
        if input := self._driver.logged_input(record):
            self._fresh.append(("answers" if "answers" in record else "resolves", input))
            self._ours[self._fresh[-1]] = record

    def _take(self, entry: Entry, record: Json) -> None:
        self._unlogged -= record["event"] in _OF_HEALTH
        self._held_back = isinstance(entry.decision, Picked) and not entry.decision.picks
        if entry.decides in self._waits:
            self._waits.remove(entry.decides)
        elif entry.decides:
            self._fresh.append(("answers" if entry.answers else "resolves", entry.decides))
            self._theirs[self._fresh[-1]] = record
        for key in self._fresh:
            if key in self._theirs and key in self._ours:
                theirs, ours = self._theirs.pop(key), self._ours.pop(key)
                if _seen(theirs) != _seen(ours):
                    raise Stop(Difference(theirs["seq"], theirs, ours))
        self._fresh.clear()

    def _logged_healths(self) -> dict[int, int]:
        healths = _healths(self._logged.state)
        return {who: each for who, each in healths.items() if who not in self._logged.leaving}

    def _rest(self) -> None:
        if not self._held_back:
            self._proven = self._logged_healths()
        self._compare()

    def _compare(self, *, at_the_end: bool = False) -> None:
        """Both are at rest, unless the log's delivery was holding messages back."""
        logged, told, ours = self._logged, self._logged_healths(), _healths(self._engine.state)
        if self._held_back or (older.is_behind(logged.state) and not at_the_end):
            return
        self._unlogged = 0
        for theirs in self._theirs.values():
            raise Stop(Difference(theirs["seq"], theirs, None))
        for (_, input), answer in self._ours.items():
            raise Stop(Difference(input, None, answer))
        for who in {**told, **ours}:
            if told.get(who) != ours.get(who):
                since = logged.provenance.set_by(Subject(who, Aspect.HEALTH))
                at = {"tick": logged.state.tick, "who": who}
                raise Stop(
                    Difference(
                        logged.state.records - 1,
                        at | {"health": told.get(who), "since_seq": since},
                        at | {"health": ours.get(who)},
                    )
                )

    def _hook(self, kind: str, name: str, who: int | None) -> Json:
        """A late marker's hook was asked up to `grace` ticks later than it is now."""
        engine, script = self._engine, self._script
        by_tick = engine.clock.tick + engine.state.rules.grace
        if answer := script.hook(kind, name, who, by_tick):
            return answer
        if answer := older.unrecorded_answer(self._logged.revision, who):
            return answer
        if script.ends_by(engine.clock.tick):
            return NO_ANSWER
        asked = {"tick": engine.clock.tick, "event": HookCall.event, "who": who}
        call = asked | {"kind": kind, "hook": name} | NO_ANSWER
        raise Stop(Difference(self._logged.state.records - 1, None, call))
