"""Replaying what another revision of the engine wrote, and comparing what a player would see.

That is the answer to each input, the verdict on each queued press, and everybody's health whenever
the log shows the battle at rest. Inputs enter at their logged ticks, with no seam.
"""

from collections.abc import Iterator

from tiltyard.combat import Hooks
from tiltyard.logs.entries import Entry, read_entry
from tiltyard.logs.journal import Journal, Json
from tiltyard.logs.state import Aspect, Reconstruction, Subject
from tiltyard.logs.state.reconstruction import holds_back, opens_batch
from tiltyard.logs.upgrading import FIRST_REVISION
from tiltyard.messages import BattleState, Reason, Wait
from tiltyard.messages.decisions import Healing, Hit, HookCall, Judgement, RosterChange
from tiltyard.messages.scalars import MAX_TICKS

from .driving import come_to_rest, send
from .intake import Submission
from .script import NO_ANSWER, Difference, Script, Stop
from .setup import Setup
from .waves import Engine

_ROLES = ("answers", "resolves")
_SEEN = ("event", "reason", "who", "ability", "action", "after", "health", "resources", "winner")
# A cue takes effect on its own tick, so these all tell a client that its proposal's time has come.
_IN_TIME = (Reason.ACCEPTED, Reason.DUPLICATE, Reason.STALE_ACTION)
_OF_HEALTH = (Hit.event, Healing.event, RosterChange.event)
_MOST_UNTOLD = 100_000  # records, over ticks in which the log has none


def _seen(answer: Json) -> list[object]:
    if answer["event"] == Judgement.event and answer["reason"] in _IN_TIME:
        answer = answer | {"reason": Reason.ACCEPTED}
    return [answer.get(key) for key in _SEEN]


def _healths(state: BattleState) -> dict[int, int]:
    return {who: each.combatant.health for who, each in state.members.items()}


def _is_behind(state: BattleState) -> bool:
    """Whether a cue is overdue. The first revision gave a client some ticks to propose it."""
    running = (
        each for member in state.members.values() for each in member.combatant.running.values()
    )
    return any(each.started + each.cues[each.landed].at <= state.tick for each in running)


class Across:
    """One revision's stretch of a log. `logged` follows its records, and has had those before."""

    def __init__(self, setup: Setup, script: Script, logged: Reconstruction, format: int) -> None:
        self._script = script
        self._logged = logged
        self._format = format
        self._engine = Engine(setup, Journal(keep=False, taps=(self._note,)), Hooks())
        self._engine.journal.seq = logged.state.records
        self._engine.hooks.recorded = self._hook
        # The `seq` in the log of each input that may yet be decided, by its `seq` in the replay.
        self._inputs = {seq: seq for seq in self._engine.intake.open}
        self._waits: set[int] = set()
        # What one side has said of an input, by role and logged `seq`, and the other has yet to.
        self._theirs: dict[tuple[str, int], Json] = {}
        self._ours: dict[tuple[str, int], Json] = {}
        self._fresh: list[tuple[str, int]] = []  # their keys that are new since the last record
        self._latest: Json | None = None  # of the replay's records
        # Records of health since the last rest: the replay's, less the log's.
        self._unlogged = 0
        self._proven = _healths(logged.state)  # at the last rest that the log proves
        self._held_back = False

    def steps(self) -> Iterator[Json | None]:
        """Gives each record as it is taken, up to a footer or a resumption. Raises `Stop`."""
        script, engine = self._script, self._engine
        engine.begin()
        yield from come_to_rest(engine)
        while (record := script.peek()) and record["event"] != "footer":
            entry = read_entry(record, self._format)
            if entry.tick > engine.clock.tick and entry.tick > self._logged.state.tick:
                self._rest()
                yield from self._reach(entry.tick)
            self._logged.follow(entry)
            if opens_batch(entry):
                self._rest()
                yield from self._enter(entry)
            self._take(entry, record)
            yield script.pop()
        if record and record.get("quiet"):
            yield from self._reach(self._logged.rest().tick)
            self._compare(at_the_end=True)
        elif self._unlogged <= 0 and not self._ours:  # Otherwise it may have been cut short.
            self._compare()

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
        for _ in send(engine, [Wait(ticks=min(MAX_TICKS, max(0, tick - engine.clock.tick)))]):
            if engine.journal.seq > most:
                raise Stop(Difference(self._logged.state.records - 1, None, self._latest))
            yield

    def _enter(self, first: Entry) -> Iterator[None]:
        engine, batch = self._engine, list[Submission]()
        submissions = self._script.batch()
        for seq, each in enumerate(submissions, start=first.seq):
            if isinstance(each.command, Wait):
                self._waits.add(seq)
            else:
                self._inputs[engine.journal.seq + len(batch)] = seq
                batch.append(each)
        refused = self._script.peek(len(submissions))
        if refused and refused["event"] == "input" and refused.get("batch") == first.seq:
            raise Stop(Difference(refused["seq"], refused, None))
        if batch:
            engine.enter(batch)
            yield from come_to_rest(engine)

    def _note(self, record: Json) -> None:
        self._latest = record
        self._unlogged += record["event"] in _OF_HEALTH
        for role in _ROLES:
            if input := self._inputs.get(record.get(role, 0)):
                self._ours[role, input] = record
                self._fresh.append((role, input))

    def _take(self, entry: Entry, record: Json) -> None:
        self._unlogged -= record["event"] in _OF_HEALTH
        self._held_back = holds_back(entry)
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
        if self._held_back or (_is_behind(logged.state) and not at_the_end):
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
        if who is None and self._logged.revision == FIRST_REVISION:
            return {"error": None}  # It took a reload's word that the host had a hook.
        if script.ends_by(engine.clock.tick):
            return NO_ANSWER
        asked = {"tick": engine.clock.tick, "event": HookCall.event, "who": who}
        call = asked | {"kind": kind, "hook": name} | NO_ANSWER
        raise Stop(Difference(self._logged.state.records - 1, None, call))
