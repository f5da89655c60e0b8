"""A battle on trio, as its host sees it. `tasks`, `pacing` and `backpressure` do the running."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Unpack

import trio
from attrs import define, evolve

from tiltyard.logs import LogError, Store
from tiltyard.messages import BattleState, Command, Rules, Wait
from tiltyard.messages.decisions import Outcome

from .backpressure import Backpressure, Meter
from .base import RECORDS_PER_WRITE, BaseBattle, BattleStatistics, Commit
from .engine.answers import Answer, BattleClosed, Promise
from .engine.intake import Submission, checked
from .engine.waves import Engine, wall_clock
from .feed import BACKLOG, Feed
from .grouping import ungrouped
from .opening import FighterList, Options, prepare
from .pacer import Pacer
from .pacing import Pacing
from .sync import SyncBattle, fork_of
from .tasks import ActorTasks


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
    """A running battle on trio, as `open_battle` or an arena gives it.

    If it closes while you wait on it, the call raises `BattleClosed`.
    """

    def __init__(
        self,
        engine: Engine,
        store: Store | None,
        nursery: trio.Nursery,
        pacer: Pacer | None,
        meter: Meter | None,
    ) -> None:
        super().__init__(engine, store)
        self._nursery = nursery
        self._tasks = ActorTasks(engine, nursery, self._wake, self._fail)
        self._pacing = Pacing(engine, pacer) if pacer else None
        self._logs_the_time = False
        self._pace = self._pacing.pace if self._pacing else None
        self._backpressure = Backpressure(engine, self._pace, meter)
        self._turning = False
        self._feeds: list[Feed] = []
        self._observers = trio.lowlevel.ParkingLot()
        self._spectators = trio.lowlevel.ParkingLot()  # woken only by the end
        self._rested_at = -1  # how many inputs had entered at the last rest that is in the log
        engine.stamp, engine.at_rest = wall_clock if pacer else None, False

    @property
    def tick(self) -> int:
        """The current tick. A paced battle's follows real time, even while nothing happens."""
        return self._pacing.tick() if self._pacing and not self.closed else self._engine.clock.tick

    @property
    def time(self) -> float:
        """The tick with its fraction, by real time if the battle is paced: for a client's clock."""
        return self._pace.time() if self._pace and not (self.closed or self.outcome) else self.tick

    def statistics(self) -> BattleStatistics:
        """Its counts. `slipped_ticks` are those that a paced battle skipped to keep up."""
        return evolve(super().statistics(), slipped_ticks=self._pace.slipped if self._pace else 0)

    def fork(self, seed: int | None = None) -> SyncBattle:
        """An independent battle that goes on from here, as `SyncBattle.fork` gives."""
        return fork_of(self, seed)

    def submit_at(self, tick: int, command: Command) -> Promise:
        """`submit`, but a paced battle holds the command until `tick`. A past tick means now."""
        pacing = None if self.closed or self._closing or isinstance(command, Wait) else self._pacing
        if not (pacing and pacing.can_hold(tick)):
            return self.submit(command)
        promise = Promise()
        pacing.hold(tick, Submission(checked(command), promise))
        self._wake()
        return promise

    async def send(self, command: Command) -> Answer:
        """Send a command, and return its answer once all that it set off is in the log."""
        await trio.lowlevel.checkpoint_if_cancelled()
        return await self.wait(self.submit(command))

    async def send_together(self, *commands: Command) -> list[Answer]:
        """Send commands that arrive at the same moment, in this order."""
        await trio.lowlevel.checkpoint_if_cancelled()
        return [await self.wait(promise) for promise in self.submit_together(*commands)]

    async def advance(self, ticks: int) -> None:
        """Let time pass. A paced battle cannot be advanced."""
        await trio.lowlevel.checkpoint_if_cancelled()
        await self.wait(self.submit(Wait(ticks=ticks)))

    async def verdict(self, answer: Answer) -> Answer:
        """The final verdict on a queued press. For any other answer, that answer."""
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
        """Wait until every command so far has resolved and is in the log."""
        await trio.lowlevel.checkpoint()
        # Time may never leave a paced battle wholly quiet, so a rest after those inputs will do.
        inputs = self._engine.intake.entered + len(self._engine.intake.waiting)
        while not self._is_quiet():
            await self._park(self._observers)
            if self._pace and not (self._closing or self.error) and self._rested_at >= inputs:
                return

    async def wait_over(self) -> Outcome:
        """Wait until the battle has ended and that is in the log."""
        await trio.lowlevel.checkpoint()
        while not self._logged_outcome:
            await self._park(self._spectators)
        return self._logged_outcome

    @asynccontextmanager
    async def events(self, backlog: int = BACKLOG) -> AsyncIterator[Feed]:
        """A channel of every `Record` from now until the battle ends. Read it with `async for`.

        A reader that lets more than `backlog` records wait gets `FellBehind`.
        """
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
        self._backpressure.check_room(submissions, self._unwritten)
        super()._take(submissions)

    # ---- From one wave to the next

    @trio.lowlevel.enable_ki_protection
    def _wake(self) -> None:
        if self._tasks.undelivered or self._turning or self._telling or self.closed:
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
        self._tasks.merge()
        while not self.closed and (not engine.at_rest or self._admit()):
            wave = engine.next_wave()
            if not wave or engine.journal.seq - self._committed > RECORDS_PER_WRITE:
                self._commit()
            if wave:
                # One that has lost time shares a busy core, so it must take short turns.
                self._tasks.send(wave, may_borrow=not (self._pace and self._pace.slipped))
                if self._tasks.undelivered:
                    return
                self._tasks.merge()
        if self._pacing and not (self.closed or self._closing):
            self._pacing.set_alarm(self._wake)
        self._tell_observers()

    def _admit(self) -> bool:
        """Give an engine at rest its next work: time that has passed, or else inputs."""
        engine, pacing = self._engine, self._pacing
        if pacing and (failure := self._backpressure.failure(self._unwritten)):
            self._written(Commit(0), failure)
            return False
        if pacing and pacing.pace.stands_still and not self._closing:
            return False
        if engine.waits:  # It has paused, until what it wrote has been heard.
            return not self._unwritten and engine.admit()
        if pacing:
            pacing.release_due()
        may_enter = self._backpressure.lets_inputs_in(self._unwritten)
        to_now, self._logs_the_time = may_enter or self._logs_the_time, False
        time_moves = not engine.outcome and (to_now or not self._closing)
        if pacing and time_moves and pacing.catch_up(for_inputs=to_now):
            return True
        return may_enter and engine.admit()

    def _commit(self) -> int:
        size, engine = super()._commit(), self._engine
        if size and not (self.closed or engine.outcome):
            try:
                self._backpressure.count(size)
            except LogError as error:
                self._fail(error)
        engine.held_up = self._backpressure.holds_time_up(self._unwritten)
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
        if self._pacing:
            self._pacing.stop()
        try:
            super()._close(footer=footer)
        finally:
            self._tasks.close()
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
                # Else it would resume at its last record's tick, which may be a hidden one's.
                battle._logs_the_time = resumable and battle.has_secrets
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
    """Run a battle on trio for the length of the block. `Options` lists the keywords.

    Give it rules and a roster, or a saved state alone. A roster is a list of `Fighter`s, or of
    dicts with their keys.

    You move time with `advance`, unless the battle is `paced`. Then it runs in real time, at the
    rules' `tick_rate`. If the battle fails, the block is cancelled and the error is raised.
    """
    if not trio.lowlevel.in_trio_task():
        raise RuntimeError("this needs trio; under asyncio, use tiltyard.actors.hosting.aio")
    async with run_battle(*prepare(rules, roster, bool(paced), **options), paced) as battle:
        yield battle
