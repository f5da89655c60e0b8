"""What a battle offers its host, whether it runs on tasks or without them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn, TypeVar

from attrs import define, frozen

from tiltyard.combat import Option
from tiltyard.logs import LogError, Store
from tiltyard.logs.warning import HostFailure
from tiltyard.messages import BattleState, Command, Look, Record, Rules, Sheet, Wait
from tiltyard.messages.commands import Subscribe, Unsubscribe
from tiltyard.messages.decisions import Outcome, Snapshot

from .engine.answers import Answer, BattleClosed, Promise, check_plain
from .engine.directory import MemberActors
from .engine.intake import Submission, checked
from .engine.listeners import Ending, Listener
from .engine.waves import Engine

Watcher = Callable[[list[Record]], object]
Seen = TypeVar("Seen")

# A long wait writes as it goes, so that its records do not pile up.
RECORDS_PER_WRITE = 256


@frozen
class BattleStatistics:
    """A battle's counts at one moment."""

    tick: int
    round: int
    records: int
    combatants: int
    waiting_inputs: int
    pending_messages: int
    listeners: int
    watchers: int
    unwritten_bytes: int
    slipped_ticks: int = 0  # of real time, that a paced battle has let go to keep up


@define
class Commit:
    """Some bytes of the log, and what waits for them to be written."""

    size: int
    records: list[Record] | None = None
    answers: Sequence[tuple[Promise, Answer]] = ()
    outcome: Outcome | None = None
    departed: Sequence[int] = ()
    entered: int | None = None  # at a rest: how many of the host's inputs have
    views: tuple[Callable[[], object], ...] = ()

    def take_view(self, look: Callable[[], Seen], then: Callable[[Seen], object]) -> None:
        self.views += (partial(then, look()),)


class BaseBattle(ABC):
    """The calls that `Battle` and `SyncBattle` share. None of them waits.

    Callbacks are plain functions. To send a command from inside one, use `submit`. If the battle
    has failed, it is `closed` and `error` says why.
    """

    def __init__(self, engine: Engine, store: Store | None) -> None:
        self.closed = False
        self.error: Exception | None = None
        self._engine = engine
        self._store = store
        self._watchers: list[Watcher] = []
        self._looks: list[tuple[Callable[[], Any], Callable[[Any], object]]] = []
        self._unwritten = 0
        self._committed = 0
        self._closing = self._telling = False
        self._logged_outcome: Outcome | None = None

    @property
    def id(self) -> str:
        return self._engine.setup.id

    @property
    def rules(self) -> Rules:
        """The rules in force: those that the battle began with, until a reload."""
        return self._engine.state.rules

    @property
    def meta(self) -> Any:
        """The `meta` that the battle was opened with, which its log's header keeps."""
        return self._engine.setup.meta

    @property
    def tick(self) -> int:
        return self._engine.clock.tick

    @property
    def round(self) -> int:
        return self._engine.clock.round

    @property
    def outcome(self) -> Outcome | None:
        """How the battle ended, and who won; None while it goes on."""
        return self._engine.outcome

    @property
    def combatants(self) -> tuple[int, ...]:
        """The spawn numbers of those in the battle, living or dead."""
        return tuple(self._engine.directory.members)

    @property
    def open_turn(self) -> int | None:
        """The combatant whose turn is open, if a settlement is waiting for one."""
        turn = self._engine.state.referee.open_turn
        return turn.who if turn else None

    @property
    def has_secrets(self) -> bool:
        """Whether its rules hide an ability or a status, or did so before a reload."""
        return self._engine.state.has_secrets

    @property
    def next_due(self) -> int | None:
        """The next tick at which anything happens by itself, such as a marker or an expiry.

        The end of a cooldown does not count.
        """
        return self._engine.alarms.next_due()

    def sheet(self, who: int) -> Sheet:
        """A combatant's health, attributes, resources, tags and layers. Quicker than `view`."""
        return self._member(who).combatant.sheet()

    def view(self, who: int, *ask: str) -> Snapshot:
        """A combatant as it is now, for a bot or a HUD. It writes no record.

        The `Snapshot` has `health`, `max_health`, `attributes`, `resources`, `tags`, `statuses`,
        the `running` abilities, the window's `phase` and the `queued` press. Its `has` lists those
        of the tags in `ask` that the combatant has.
        """
        member = self._member(who)
        looking = member.buffer.looking(Look(who=who, ask=ask), member.bridge.state.transitions)
        return member.combatant.snapshot(looking, self.tick)

    def options(self, who: int, target: int | None = None) -> dict[str, Option]:
        """What pressing each of a combatant's buttons would do now, and why. It changes nothing."""
        member = self._member(who)
        return member.combatant.presses.options(target, self.tick, self.round, member.buffer.state)

    def unlisted(self, who: int) -> tuple[str, ...]:
        """The buttons that a combatant has only because it lists no `abilities`.

        They include those meant for its opponents, so a player over a network must not have them.
        """
        listed = self._member(who).combatant.presses.listed
        return self.rules.buttons if listed is None else ()

    def remembers(self, command: Command) -> bool:
        """Whether a command with this one's id has entered, and is not yet forgotten."""
        return command.id is not None and self._engine.intake.ids.has(command)

    def statistics(self) -> BattleStatistics:
        engine = self._engine
        return BattleStatistics(
            tick=self.tick,
            round=self.round,
            records=engine.journal.seq,
            combatants=len(engine.directory.members),
            waiting_inputs=len(engine.intake.waiting),
            pending_messages=len(engine.pending),
            listeners=len(engine.listeners),
            watchers=len(self._watchers),
            unwritten_bytes=self._unwritten,
        )

    def save(self) -> BattleState:
        """The battle's whole state as plain data. Pass it in place of the rules to open it again.

        That battle goes on as this one would. It needs its hooks again, and any `seed`, `id` or
        `meta` that you give replaces the saved one.

        This raises `RuntimeError` while messages are in flight. On tasks, first `await
        battle.wait_quiet()`, or use `observe(battle.save, then)`.
        """
        return self._engine.save()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a battle cannot be copied or pickled: use its `fork()`, or `save()`")

    def submit(self, command: Command) -> Promise:
        """Hand in a command without waiting. Inside a listener, this is the way to act."""
        promise = Promise()
        self._take([Submission(checked(command), promise)])
        return promise

    def submit_together(self, *commands: Command) -> list[Promise]:
        """Hand in commands that arrive at the same moment, in this order, without waiting."""
        promises = [Promise() for _ in commands]
        self._take(list(map(Submission, map(checked, commands), promises)))
        return promises

    def verdicts(self, who: int, after: int) -> list[tuple[Command, Promise]]:
        """A combatant's queued presses, each with the promise of its verdict.

        It lists those that are undecided, and those that were decided after the record `after`.
        Only a press with an id is remembered for long.
        """
        return self._engine.intake.verdicts(who, after)

    def listen(self, who: int, action: int, callback: Callable[[Ending], object]) -> Listener:
        """Call `callback` once, when the ability with this `action` id ends or has already ended.

        The callback may `submit` any command but `Wait`, and may `listen` and `unlisten`. Those
        commands enter after any queued press has been released, and before time moves on.
        """
        check_plain(callback)
        listeners = self._engine.listeners
        listener = listeners.add(who, action, callback)

        def unless_refused() -> None:
            if not (promise.answer and promise.answer.accepted):
                listeners.discard(listener)
            listener.subscribed.keep(promise.answer)

        try:
            promise = self.submit(Subscribe(who=who, action=action, listener=listener.name))
        except Exception:
            listeners.discard(listener)
            raise
        promise.when_done(unless_refused)
        return listener

    def unlisten(self, listener: Listener) -> None:
        """Stop a listener. It is harmless if the listener has been called already."""
        self._engine.listeners.discard(listener)
        if not (self.closed or self._closing):
            self.submit(
                Unsubscribe(who=listener.who, action=listener.action, listener=listener.name)
            )

    def watch(self, watcher: Watcher) -> None:
        """Call `watcher` with each batch of records, once that is in the log.

        A watcher can still `view` a combatant whose leaving it is being told of.
        """
        check_plain(watcher)
        self._watchers.append(watcher)
        if self._engine.recorder.records is None:
            self._engine.recorder.records, self._engine.pauses = [], True

    def unwatch(self, watcher: Watcher) -> None:
        self._watchers.remove(watcher)
        if not self._watchers:
            self._engine.recorder.records, self._engine.pauses = None, False

    def observe(self, look: Callable[[], Seen], then: Callable[[Seen], object]) -> None:
        """Look at a busy battle at a moment that agrees with the records that watchers get.

        `look` is called when the battle is next at rest. `then` gets what it returned once the log
        and the watchers have had every record up to that moment, and none after it.
        """
        if self.closed:
            raise self._closed()
        self._looks.append((look, then))
        if self._engine.at_rest:
            self._commit()

    @abstractmethod
    def _wake(self) -> None:
        """See that the waiting inputs enter."""

    def _take(self, submissions: list[Submission]) -> None:
        engine = self._engine
        if self.closed or (self._closing and not engine.listeners.calling):
            raise self._closed()
        if engine.listeners.calling:
            if any(isinstance(each.command, Wait) for each in submissions):
                raise ValueError("a listener cannot move time")
            engine.listeners.reactions += submissions
            return
        if self._telling:
            engine.intake.put_before_waits(submissions, engine.waits)
        else:
            engine.intake.waiting += submissions
        self._wake()

    def _member(self, who: int) -> MemberActors:
        """One who has left is there to be seen until watchers have heard of that."""
        directory = self._engine.directory
        if member := directory.members.get(who) or directory.departed.get(who):
            return member
        raise LookupError(f"battle {self.id!r} has no combatant {who!r}")

    def _closed(self) -> BattleClosed:
        state = f"failed: {self.error}" if self.error else "is closed"
        closed = BattleClosed(f"battle {self.id!r} {state}")
        closed.__cause__ = self.error
        return closed

    def _commit(self) -> int:
        """Write the log so far, and return how many bytes that is.

        Answers and records are given to the host only once they are written.
        """
        engine, data = self._engine, self._engine.journal.take()
        self._committed = engine.journal.seq
        commit = Commit(len(data))
        if engine.recorder.records:
            commit.records, engine.recorder.records = engine.recorder.records, []
        if engine.at_rest:
            commit.answers, engine.intake.ready = engine.intake.ready, []
            commit.outcome, commit.entered = engine.outcome, engine.intake.entered
            if self._looks:
                looks, self._looks = self._looks, []
                for look, then in looks:
                    self._call(commit.take_view, look, then)
        if engine.directory.departed:
            commit.departed = tuple(engine.directory.departed)
        self._unwritten += commit.size
        if self._store is not None:
            self._store.append(data, partial(self._written, commit))
        else:
            self._written(commit, self.error)
        return commit.size

    def _written(self, commit: Commit, error: Exception | None) -> None:
        self._unwritten -= commit.size
        was_telling, self._telling = self._telling, True
        try:
            self._tell(commit, error)
        finally:
            self._telling = was_telling
        for who in commit.departed:
            self._engine.directory.departed.pop(who, None)

    def _tell(self, commit: Commit, error: Exception | None) -> None:
        if error:
            self.error = self.error or error
            self._close_store()
            self._fail(error)
        else:
            self._logged_outcome = self._logged_outcome or commit.outcome
            if commit.records:
                for watcher in tuple(self._watchers):
                    self._call(watcher, commit.records)
        for promise, answer in commit.answers:
            self._call(promise.keep, None if error else answer)
            if error and answer.final:
                self._call(answer.final.keep, None)
        for view in commit.views:
            if not self.error:
                self._call(view)

    def _call(self, callback: Callable[..., object], *arguments: object) -> None:
        """A host's callback that raises costs nobody the battle."""
        try:
            callback(*arguments)
        except Exception as raised:
            if raised is not self.error:
                self._engine.journal.report(HostFailure("callback_failed", self.id, raised))

    def _fail(self, error: Exception) -> None:
        self.error = self.error or error
        self._close()

    def _close(self, *, footer: bool = True) -> None:
        """Finish the log, and tell everybody who is still waiting. It never waits itself."""
        if self.closed:
            return
        self.closed, engine = True, self._engine
        try:
            if footer:
                engine.end()
            else:
                engine.recorder.pass_on_input()
        except Exception as error:  # A tap: it must not escape into a shared pacer.
            self.error = self.error or error
        finally:
            self._commit()
            self._close_store()
            owed = [each.promise for each in engine.listeners.reactions if each.promise]
            engine.listeners.clear()
            for promise in owed + engine.intake.abandon():
                self._call(promise.keep, None)

    def _close_store(self) -> None:
        store, self._store = self._store, None
        try:
            if store is not None:
                store.close()
        except LogError as error:
            self.error = self.error or error
