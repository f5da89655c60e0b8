"""A battle on trio: one task and one channel for each actor.

No task coordinates the others. Whichever actor is the last to finish its part of a wave merges
that wave and sends out the next, which spares a task switch for every hop.
"""

from bisect import bisect_right, insort
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from operator import itemgetter
from typing import TypeAlias, Unpack

import trio
from attrs import define, evolve

from tiltyard.combat.outbox import Envelope
from tiltyard.logs import LogError, Store
from tiltyard.messages import BattleState, Command, Rules, Wait
from tiltyard.messages.decisions import Outcome
from tiltyard.messages.scalars import MAX_TICKS

from .base import RECORDS_PER_WRITE, BaseBattle, BattleStatistics, Commit
from .engine.answers import Answer, BattleClosed, Overloaded, Promise
from .engine.directory import Recipient
from .engine.intake import Submission, checked
from .engine.waves import Engine, wall_clock
from .feed import BACKLOG, Feed
from .grouping import ungrouped
from .mailbox import Mailbox
from .opening import FighterList, Options, prepare
from .pacer import Pace, Pacer

# While more than this waits for a slow store, inputs wait too. A paced battle's time goes
# on, and makes more records, so past the second bound it fails. Its log stays resumable.
MOST_UNWRITTEN_BYTES = 2**20
HOPELESS_BYTES = 32 * 2**20

# It is told the size of each write to the log, and returns the seconds for which a paced battle
# must now stand still. If it raises `LogError`, the battle fails with that.
Meter: TypeAlias = Callable[[int], float]


@define
class _Caller:
    """A task that waits for one answer. Every command has one, and an `Event` costs more."""

    task: trio.lowlevel.Task | None

    def wake(self) -> None:
        if self.task:
            trio.lowlevel.reschedule(self.task)

    def give_up(self, _: object) -> trio.lowlevel.Abort:
        self.task = None
        return trio.lowlevel.Abort.SUCCEEDED


class Battle(BaseBattle):
    """A running battle, as `open_battle` gives it."""

    def __init__(
        self,
        engine: Engine,
        store: Store | None,
        nursery: trio.Nursery,
        pacer: Pacer | None,
        meter: Meter | None,
    ) -> None:
        super().__init__(engine, store)
        self._meter = meter
        self._nursery = nursery
        self._mailboxes: dict[str, Mailbox] = {}
        self._wave: list[Envelope] = []
        self._undelivered = 0
        self._turning = False
        self._feeds: list[Feed] = []
        self._observers = trio.lowlevel.ParkingLot()
        self._spectators = trio.lowlevel.ParkingLot()  # woken only by the end
        self._pace = Pace(pacer, self.rules.tick_rate, engine.clock.tick) if pacer else None
        self._caught_up = False
        self._held: list[tuple[int, Submission]] = []  # by the tick that each waits for
        self._rested_at = -1  # how many inputs had entered at the last rest that is in the log
        engine.stamp = wall_clock if pacer else None
        engine.actors_changed, engine.at_rest = True, False

    @property
    def tick(self) -> int:
        """A paced battle's clock moves only when it must, so this is what it would read."""
        engine = self._engine
        if (
            self._pace is None
            or self.closed
            or engine.outcome
            or engine.waits
            or not engine.at_rest
        ):
            return engine.clock.tick
        due, now = self._next_due(), self._pace.tick()
        return max(engine.clock.tick, now if due is None else min(now, due - 1))

    @property
    def time(self) -> float:
        """The tick with its fraction, by real time if the battle is paced: for a client's clock."""
        return self._pace.time() if self._pace and not (self.closed or self.outcome) else self.tick

    def statistics(self) -> BattleStatistics:
        return evolve(super().statistics(), slipped_ticks=self._pace.slipped if self._pace else 0)

    def submit_at(self, tick: int, command: Command) -> Promise:
        """`submit`, but a paced battle holds the command until `tick`. A past tick means now."""
        held, most = self._held, self.rules.limits.waiting_inputs
        waits = self._pace and not (self.closed or self._closing or self.outcome)
        if not waits or tick <= self.tick or len(held) >= most or isinstance(command, Wait):
            return self.submit(command)
        promise = Promise()
        insort(held, (tick, Submission(checked(command), promise)), key=itemgetter(0))
        self._wake()
        return promise

    async def send(self, command: Command) -> Answer:
        """The command's answer, once all that it set off has come to rest and is in the log."""
        await trio.lowlevel.checkpoint_if_cancelled()
        return await self.wait(self.submit(command))

    async def send_together(self, *commands: Command) -> list[Answer]:
        """Send commands that enter in one wave, in this order."""
        await trio.lowlevel.checkpoint_if_cancelled()
        return [await self.wait(promise) for promise in self.submit_together(*commands)]

    async def advance(self, ticks: int) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        await self.wait(self.submit(Wait(ticks=ticks)))

    async def verdict(self, answer: Answer) -> Answer:
        """What finally came of a press: for one that was not queued, its answer."""
        if answer.final:
            return await self.wait(answer.final)
        await trio.lowlevel.checkpoint()
        return answer

    async def wait(self, promise: Promise) -> Answer:
        """The answer to something submitted. A command stands even if its caller is cancelled."""
        if promise.done:
            await trio.lowlevel.checkpoint()
        else:
            caller = _Caller(trio.lowlevel.current_task())
            promise.when_done(caller.wake)
            await trio.lowlevel.wait_task_rescheduled(caller.give_up)
        if promise.answer is None:
            raise self._closed()
        return promise.answer

    async def wait_quiet(self) -> None:
        """Until every input so far has entered, come to rest and reached the log."""
        await trio.lowlevel.checkpoint()
        # Time may never leave a paced battle wholly quiet, so a rest after those inputs will do.
        inputs = self._engine.intake.entered + len(self._engine.intake.waiting)
        while not self._is_quiet():
            await self._park(self._observers)
            if self._pace and not (self._closing or self.error) and self._rested_at >= inputs:
                return

    async def wait_over(self) -> Outcome:
        """Until the battle has ended and that is in the log."""
        await trio.lowlevel.checkpoint()
        while not self._logged_outcome:
            await self._park(self._spectators)
        return self._logged_outcome

    @asynccontextmanager
    async def events(self, backlog: int = BACKLOG) -> AsyncIterator[Feed]:
        """Every record from now until the battle is over or closed, or the block is left."""
        feed = Feed(backlog)
        self._feeds.append(feed)
        self.watch(feed.push)
        self._tell_observers()
        try:
            yield feed
        finally:
            self.unwatch(feed.push)
            self._feeds.remove(feed)
            feed.finish()

    def _take(self, submissions: list[Submission]) -> None:
        if self._pace and any(isinstance(each.command, Wait) for each in submissions):
            raise ValueError(f"battle {self.id!r} is paced in real time, so it cannot be advanced")
        stalled = self._unwritten > MOST_UNWRITTEN_BYTES
        full = stalled and len(self._engine.intake.waiting) >= self.rules.limits.waiting_inputs
        if full and not all(each.cleans_up for each in submissions):
            raise Overloaded(f"battle {self.id!r} is waiting for its log, and its queue is full")
        super()._take(submissions)

    # ---- The tasks

    async def _serve(self, recipient: Recipient, mailbox: Mailbox) -> None:
        try:
            while True:
                self._handle(recipient, await mailbox.receive())
        except trio.EndOfChannel:
            return

    def _handle(self, recipient: Recipient, mail: list[Envelope]) -> None:
        try:
            for envelope in mail:
                recipient.deliver(envelope)
        except Exception as error:
            self._fail(error)
        self._undelivered -= len(mail)
        mail.clear()
        self._wake()

    @trio.lowlevel.enable_ki_protection
    def _wake(self) -> None:
        if self._undelivered or self._turning or self._telling or self.closed:
            return
        self._turning = True
        try:
            self._turn()
        except Exception as error:
            self._fail(error)
        finally:
            self._turning = False

    def _turn(self) -> None:
        """Merge the wave that is done and send out the next, or come to rest."""
        engine = self._engine
        wave, self._wave = self._wave, []
        if wave:
            engine.merge(wave)
        if engine.actors_changed:
            self._match_tasks()
        while not self.closed and (not engine.at_rest or self._admit()):
            wave = engine.next_wave()
            if not wave or engine.journal.seq - self._committed > RECORDS_PER_WRITE:
                self._commit()
            if wave:
                self._wave, self._undelivered = wave, len(wave)
                for envelope in wave:
                    self._mailboxes[envelope.to].send_nowait(envelope)
                return
        if self._pace and not (self.closed or self._closing):
            waiting = self._pace.stands_still and (engine.intake.waiting or engine.waits)
            self._pace.wake_at(engine.clock.tick if waiting else self._next_due(), self._wake)
        self._tell_observers()

    def _admit(self) -> bool:
        """Let inputs in; but in real time, first let the clock catch up, once."""
        engine = self._engine
        if self._pace and self._unwritten > HOPELESS_BYTES:
            behind = f"its log is more than {HOPELESS_BYTES // 2**20} MiB behind"
            self._written(Commit(0), LogError(f"battle {self.id!r} cannot go on: {behind}"))
            return False
        if self._pace and self._pace.stands_still and not self._closing:
            return False
        if engine.waits:  # It has paused, until what it wrote has been heard.
            return not self._unwritten and engine.admit()
        if self._held:
            self._release_held()
        may_enter = bool(engine.intake.waiting) and self._unwritten <= MOST_UNWRITTEN_BYTES
        if may_enter and engine.pauses and type(engine.intake.waiting[0].command) is Wait:
            may_enter = not self._unwritten
        moves = not engine.outcome and (may_enter or not self._closing)
        if self._pace and moves and not (self._caught_up and may_enter):
            now, due = self._pace.tick(), self._next_due()
            is_due = due is not None and due <= now and not self._pace.waits_its_turn
            if now > engine.clock.tick and (may_enter or is_due):
                self._catch_up(self._pace, due)
                return True
        self._caught_up = False
        return may_enter and engine.admit()

    def _release_held(self) -> None:
        """Those whose tick has come go ahead of the inputs that came while it was being reached."""
        engine, held = self._engine, self._held
        until = held[-1][0] if engine.outcome else engine.clock.tick
        if due := bisect_right(held, until, key=itemgetter(0)):
            engine.intake.waiting[:0] = (submission for _, submission in held[:due])
            del held[:due]
            self._caught_up = True

    def _catch_up(self, pace: Pace, due: int | None) -> None:
        stop, self._caught_up = pace.next_stop(due)
        if self._held:
            stop = min(stop, self._held[0][0])
        ticks = min(stop - self._engine.clock.tick, MAX_TICKS)
        self._engine.enter([Submission(Wait(ticks=ticks))])

    def _next_due(self) -> int | None:
        due = self._engine.alarms.next_due()
        return min(due or self._held[0][0], self._held[0][0]) if self._held else due

    def _match_tasks(self) -> None:
        """Start a task for each actor that is new, and stop those of the actors that are gone."""
        self._engine.actors_changed, recipients = False, self._engine.directory.recipients
        for address in [address for address in self._mailboxes if address not in recipients]:
            self._mailboxes.pop(address).close()
        for address, recipient in recipients.items():
            if address not in self._mailboxes:
                mailbox = self._mailboxes[address] = Mailbox()
                self._nursery.start_soon(
                    self._serve, recipient, mailbox, name=f"{self.id}/{address}"
                )

    def _commit(self) -> int:
        size, engine = super()._commit(), self._engine
        if size and self._meter and not (self.closed or engine.outcome):
            try:
                if (seconds := self._meter(size)) and self._pace:
                    self._pace.stand_still(seconds)
            except LogError as error:
                self._fail(error)
        # A long wait must not run on ahead of a slow store, or past its rate.
        if self._pace:
            engine.held_up = self._pace.stands_still
        else:
            engine.held_up = self._unwritten > MOST_UNWRITTEN_BYTES
        return size

    def _written(self, commit: Commit, error: Exception | None) -> None:
        super()._written(commit, error)
        if commit.entered is not None and self._pace:
            self._rested_at = commit.entered
            self._observers.unpark_all()
        if commit.outcome:
            self._spectators.unpark_all()
        self._wake()

    # ---- Those who wait on the battle as a whole

    def _is_quiet(self) -> bool:
        engine = self._engine
        busy = engine.waits or engine.intake.waiting or self._unwritten
        return engine.at_rest and not (busy or self.error)

    async def _park(self, lot: trio.lowlevel.ParkingLot) -> None:
        if self.closed:
            raise self._closed()
        await lot.park()

    def _tell_observers(self) -> None:
        if self._observers:
            self._observers.unpark_all()
        if self._feeds and (self.closed or (self.outcome and self._is_quiet())):
            for feed in self._feeds:
                feed.finish(self._closed() if self.error else None)

    def _fail(self, error: Exception) -> None:
        super()._fail(error)
        self._nursery.cancel_scope.cancel()

    @trio.lowlevel.enable_ki_protection
    def _close(self, *, footer: bool = True) -> None:
        self._engine.intake.waiting += (submission for _, submission in self._held)
        self._held = []  # Their callers are told with the rest.
        try:
            super()._close(footer=footer)
        finally:
            if self._pace:
                self._pace.disarm()
            for mailbox in self._mailboxes.values():
                mailbox.close()
            self._spectators.unpark_all()
            self._tell_observers()


@asynccontextmanager
async def run_battle(
    engine: Engine,
    store: Store | None,
    pacer: Pacer | bool = False,
    *,
    resumable: bool = False,
    meter: Meter | None = None,
) -> AsyncIterator[Battle]:
    """Run a prepared or resumed engine on tasks, for the length of the block.

    A `resumable` battle's log gets its footer only if the battle is over.
    """
    with ungrouped():
        async with trio.open_nursery() as nursery:
            if pacer is True:
                pacer = Pacer()
                nursery.start_soon(pacer.run)
            battle = Battle(engine, store, nursery, pacer or None, meter)
            try:
                battle._commit()  # The header claims the file before another task can open it.
                await battle.wait_quiet()
                yield battle
                battle._closing = True  # or a busy sender, or the clock, could keep it from quiet
                battle._wake()  # in case it was standing still
                await battle.wait_quiet()
            except BattleClosed:
                if not battle.error:
                    raise
            finally:
                battle._close(footer=not resumable or bool(battle.outcome and engine.at_rest))
                nursery.cancel_scope.cancel()
    if battle.error:
        raise battle.error


@asynccontextmanager
async def open_battle(
    rules: Rules | BattleState,
    roster: FighterList | None = None,
    *,
    paced: Pacer | bool = False,
    **options: Unpack[Options],
) -> AsyncIterator[Battle]:
    """Run a battle for the length of the block. `Options` lists the keywords.

    The host moves time with `advance`, unless the battle is `paced`: in real time, by a pacer of
    its own or a shared one. If the battle fails, the block is cancelled and the error raised.
    """
    if not trio.lowlevel.in_trio_task():
        raise RuntimeError("this needs trio; under asyncio, use tiltyard.actors.hosting.aio")
    async with run_battle(*prepare(rules, roster, bool(paced), **options), paced) as battle:
        yield battle
