"""Many battles in one process, under one pacer and one log writer.

Each battle has a task of the arena's, which runs it until it is over, fails or is put to sleep,
waits for its log, and then forgets it.
"""

import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from copy import copy
from functools import partial
from heapq import nlargest
from pathlib import Path
from typing import IO, Any, TypedDict, TypeVar, Unpack

import trio
from attrs import asdict, frozen

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import describe_error
from tiltyard.logs import Json, LogError
from tiltyard.logs.database import is_url
from tiltyard.logs.files import NoSuchBattle, StorageDown
from tiltyard.logs.forwarding import checked_logger
from tiltyard.logs.journal import Logger, Tap
from tiltyard.logs.warning import OnFailure, tell
from tiltyard.messages import BadInput, End, Rules, read
from tiltyard.messages.decisions import Outcome

from ..battle import Battle, run_battle
from ..engine.answers import BattleClosed
from ..grouping import ungrouped
from ..opening import FighterList, prepare
from ..pacer import Pacer
from . import upkeep
from .checkpoints import CheckpointedLog, PastState
from .ends import header_of, outcome_of, read_log
from .folder import Folder, check_id
from .limits import ArenaLimits, LogGrowth, LogMeter
from .place import Place
from .postgres import Postgres
from .recovery import Ready, Recovery, recover
from .storage import BattleFinished, IdTaken, LogClaim, Retention, Storage, StoredBattle, TakenOver
from .writer import QueuedLog, Writer

T = TypeVar("T")

_MOST_WAKING = 16
_MOST_READING = 8
DEFAULT_LIMITS = ArenaLimits()


class ArenaClosed(Exception):
    """The arena is draining or has gone, and takes no more battles."""


class ArenaOptions(TypedDict, total=False):
    """The battle `Options` that a host may set. The arena sets the others itself."""

    seed: int | None
    logger: Logger | None
    on_failure: OnFailure | None
    taps: Sequence[Tap]
    hooks: Hooks | None
    meta: Any


@frozen
class Departure:
    """A battle has left the arena, and its log is closed. `on_leave` is given one of these.

    With an `outcome` and no `error`, the battle is over. With neither, it is asleep. Otherwise the
    `error` says what happened:

    - `TakenOver`: another arena woke it, and it goes on there.
    - `LogTooLarge`: its log passed a limit, and it has ended for good.
    - Another `LogError`: its log could not be written. It can be woken once that is mended.
    - Anything else: it crashed. Its log is finished, so that it cannot crash at each restart.
    """

    id: str
    outcome: Outcome | None
    error: Exception | None


@frozen
class ArenaStatistics:
    """An arena's counts at one moment.

    `battles` are those running now. `opened`, `resumed`, `finished` and `failed` are totals since
    the arena opened.
    """

    battles: int
    opened: int
    resumed: int
    finished: int
    failed: int
    unwritten_bytes: int
    open_files: int
    draining: bool
    slipped_ticks: int = 0
    low_on_room: bool = False


class Arena:
    """The battles of one folder or database, as `open_arena` gives them.

    A battle leaves the arena when it ends, fails, sleeps or is taken over. Commands to it then
    raise `BattleClosed`. A call that has begun to open, close, wake or put a battle to sleep goes
    on even if its caller is cancelled.
    """

    def __init__(
        self,
        storage: Storage,
        nursery: trio.Nursery,
        on_leave: Callable[[Departure], object] | None,
        limits: ArenaLimits,
        retention: Retention,
    ) -> None:
        self.name = storage.name
        self.folder = storage.path if isinstance(storage, Folder) else None
        self._storage = storage
        self._nursery = nursery
        self._on_leave = on_leave
        self._limits = limits
        self._low_on_room = False
        self._pacer = Pacer()
        self._health = upkeep.Health(storage.name, self._pacer)
        self._writer = Writer(storage, self._after_batch)
        self._places: dict[str, Place] = {}
        self._resuming = trio.Lock()
        self._waking = trio.CapacityLimiter(_MOST_WAKING)
        self._reading = trio.CapacityLimiter(_MOST_READING)
        self._draining = False
        self._battles = self._opened = self._resumed = self._finished = self._failed = 0
        nursery.start_soon(self._pacer.run)
        if storage.shared:
            nursery.start_soon(upkeep.check_claims, storage, self._places, self._health)
        if not storage.prepared:
            self._health.report("preparing", StorageDown(f"{self.name}: the disk is full"))
            nursery.start_soon(upkeep.wait_for_room, storage, self._health)
        if retention.shortest_seconds:
            nursery.start_soon(
                upkeep.remove_expired, storage, self._places, retention, self._reserving
            )

    @property
    def healthy(self) -> bool:
        """False while the storage fails: answers are held, and paced battles stand still."""
        self._writer.check_progress()
        return self._health.trouble is None

    async def open(
        self,
        id: str,
        rules: Rules,
        roster: FighterList,
        *,
        paced: bool = True,
        **options: Unpack[ArenaOptions],
    ) -> Battle:
        """Start a new battle. It raises `IdTaken` if the id is running or has a log.

        An id is 1 to 64 ASCII letters, digits, `-` and `_`, and starts with a letter or a digit.
        """
        await trio.lowlevel.checkpoint_if_cancelled()
        self._check_open()
        if strays := options.keys() - ArenaOptions.__annotations__.keys():
            raise TypeError(f"a battle in an arena has no option {min(strays)!r}")
        check_id(id)
        while (place := self._places.get(id)) and not (place.new or place.battle):
            # Somebody is waking this id. If there is no such battle, the id becomes free.
            await place.settled.wait()
            self._check_open()
        if place:
            raise IdTaken(f"battle {id!r} is already running")
        log = QueuedLog(self._writer, LogClaim(id))
        engine, _ = prepare(rules, roster, paced, id=id, log=log, **options)
        place = self._places[id] = Place(id, new=True)
        self._nursery.start_soon(self._host, place, Ready(engine, paced, log.claim), name=id)
        await place.settled.wait()
        if place.battle is None:
            raise place.error or ArenaClosed("the arena was cancelled")
        return place.battle

    def get(self, id: str) -> Battle | None:
        """The running battle with this id, or None."""
        place = self._places.get(id)
        return place.battle if place else None

    async def wake(
        self, id: str, hooks: Hooks | None = None, logger: Logger | None = None
    ) -> Battle:
        """Resume a battle from its log, or return it if it is already running here.

        If another arena on the same database is running the battle, this takes it over. Callers who
        ask at the same time all get the same battle.

        It raises `NoSuchBattle` or `BattleFinished` if there is nothing to wake.
        """
        await trio.lowlevel.checkpoint()
        check_id(id)
        logger = None if logger is None else checked_logger(logger)
        while True:
            self._check_open()
            if (place := self._places.get(id)) is None:
                place = self._places[id] = Place(id)
                self._nursery.start_soon(self._wake, place, hooks, logger, name=id)
            if place.battle:
                if await place.stays():
                    return place.battle
                await place.left.wait()
                continue
            await place.settled.wait()
            if place.battle:
                return place.battle
            if place.error and not place.new:
                raise copy(place.error)

    async def sleep(self, id: str) -> None:
        """Stop running a battle until it is woken. This does nothing if it is not running here."""
        await trio.lowlevel.checkpoint()
        if place := await self._running(id):
            place.stay.cancel()
            await place.left.wait()

    async def close(self, id: str) -> None:
        """End a battle with no winner, and wait until it has left the arena.

        This does nothing if the battle is not running here.
        """
        await trio.lowlevel.checkpoint()
        if (place := await self._running(id)) and place.battle:
            with suppress(BattleClosed):
                if not place.battle.outcome:
                    place.battle.submit(End())
            await place.left.wait()

    async def resume(
        self, hooks: Hooks | Callable[[str], Hooks] | None = None, logger: Logger | None = None
    ) -> Recovery:
        """Wake every unfinished battle. `hooks` may be a function from a battle's id to its hooks.

        No battle starts until all the logs have been read, so that none runs on while you wait.
        """
        logger = None if logger is None else checked_logger(logger)
        async with self._resuming:
            self._check_open()
            taken: dict[str, Place] = {}
            ready: dict[str, Ready] = {}
            failed: dict[str, str] = {}
            try:
                for id in [each.id for each in await self.listing() if not each.finished]:
                    if await self._running(id):
                        continue
                    taken[id] = self._places[id] = Place(id)
                    try:
                        ready[id] = await self._recover(id, hooks, logger)
                    except (BattleFinished, NoSuchBattle):
                        pass
                    except LogError as error:
                        failed[id] = str(error)
                    self._check_open()
                started = {id: taken.pop(id) for id in ready}
            finally:
                for place in taken.values():
                    self._vacate(place)
            for id, place in started.items():
                self._nursery.start_soon(self._host, place, ready.pop(id), name=id)
                await trio.lowlevel.cancel_shielded_checkpoint()
            for id, place in started.items():
                await place.settled.wait()
                if place.battle is None:
                    failed[id] = str(place.error or "the arena was cancelled")
            return Recovery(tuple(id for id in started if id not in failed), failed)

    async def drain(self) -> None:
        """Take no more battles or commands, answer those that wait, and write everything.

        The battles that are not over go to sleep, and the next arena can wake them.
        """
        self._draining = True
        places = list(self._places.values())
        for place in places:
            place.stay.cancel()
            place.recovering.cancel()
        await trio.lowlevel.checkpoint()
        if places:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(upkeep.lose_patience, self._writer, self._health)
                for place in places:
                    await place.left.wait()
                nursery.cancel_scope.cancel()

    async def listing(self) -> list[StoredBattle]:
        """Every battle that has a log, in order of id."""
        return await self._in_thread(self._storage.listing)

    async def read_log(self, id: str, read: Callable[[IO[bytes]], T]) -> T:
        """Call `read` with the open log, in a thread, and return its result. It wakes nothing."""
        check_id(id)
        return await self._in_thread(partial(read_log, self._storage.log(id), read))

    async def header(self, id: str) -> Json:
        """The first record of a battle's log, which has its `meta`. It wakes nothing."""
        check_id(id)
        if (place := self._places.get(id)) and place.new:  # It is on its way to the storage.
            await place.settled.wait()
        return await self._in_thread(partial(header_of, self._storage.log(id)))

    async def outcome(self, id: str) -> Outcome | None:
        """How a battle ended. None if it is unfinished, or failed first. It wakes nothing."""
        return await self.read_log(id, outcome_of)

    def past_states(self, id: str) -> tuple[PastState, ...]:
        """A running battle's states at its last few checkpoints, oldest first.

        Each has the `seq` of the last record before it, and its `unpack()` gives a `BattleState`.
        Start a `Projection` from that to work out the events that a player has missed.
        """
        place = self._places.get(id)
        return place.store.past if place and place.store else ()

    def heaviest(self, count: int = 5) -> list[LogGrowth]:
        """The running battles whose logs grow fastest, the fastest first."""
        running = (place.meter.growth() for place in self._places.values() if place.meter)
        return nlargest(count, running, key=lambda each: each.bytes_per_second)

    def statistics(self) -> ArenaStatistics:
        return ArenaStatistics(
            battles=self._battles,
            opened=self._opened,
            resumed=self._resumed,
            finished=self._finished,
            failed=self._failed,
            unwritten_bytes=self._writer.unwritten_bytes,
            open_files=self._storage.open_files,
            draining=self._draining,
            slipped_ticks=self._pacer.slipped,
            low_on_room=self._low_on_room,
        )

    def _after_batch(self, trouble: StorageDown | None) -> None:
        if (low := self._storage.low_on_room) != self._low_on_room:
            self._low_on_room = low
            if low:
                heaviest = {each.id: each.size for each in self.heaviest()}
                tell("warning", "disk_low", storage=self.name, heaviest=heaviest)
            else:
                tell("info", "disk_has_room", storage=self.name)
        self._health.report("writing", trouble)

    @contextmanager
    def _reserving(self, ids: list[str]) -> Iterator[list[str]]:
        """Yield those of `ids` that are not in use, and keep them from waking during the block."""
        block = trio.CancelScope()  # A drain cancels it, as it does a wake.
        places = {id: Place(id, recovering=block) for id in ids if id not in self._places}
        self._places.update(places)
        try:
            with block:
                yield list(places)
        finally:
            for place in places.values():
                self._vacate(place)

    def _check_open(self) -> None:
        if self._draining:
            raise ArenaClosed(f"the arena of {self.name} takes no more battles")

    async def _in_thread(self, work: Callable[[], T]) -> T:
        return await trio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._reading)

    async def _running(self, id: str) -> Place | None:
        """The place of a running battle, or None. Wait for one that is opening or waking."""
        while (place := self._places.get(id)) and not place.battle:
            await place.settled.wait()
        return place

    # ---- From a battle's arrival to its departure

    async def _recover(
        self, id: str, hooks: Hooks | Callable[[str], Hooks] | None, logger: Logger | None
    ) -> Ready:
        try:
            check_id(id)
            return await recover(self._storage, id, hooks(id) if callable(hooks) else hooks, logger)
        except (BattleFinished, NoSuchBattle, StorageDown):
            raise
        except Exception as error:  # Even a bug must not bring down the other battles.
            expected = isinstance(error, LogError | BadInput)
            cause = str(error) if expected else f"{id}: cannot be resumed: {describe_error(error)}"
            tell("warning", "battle_unreadable", battle=id, cause=cause)
            raise LogError(cause) from None

    async def _wake(self, place: Place, hooks: Hooks | None, logger: Logger | None) -> None:
        ready = None
        try:
            with place.recovering:
                async with self._waking:
                    ready = await self._recover(place.id, hooks, logger)
        except LogError as error:
            place.error = error
        finally:
            if not ready:
                self._vacate(place)
        if ready:
            await self._host(place, ready)

    async def _host(self, place: Place, ready: Ready) -> None:
        log = place.log = QueuedLog(self._writer, ready.claim)
        store = place.store = CheckpointedLog(log, ready.engine, ready.unsaved, ready.past)
        pacer = ready.paced and self._pacer
        place.meter = LogMeter(place.id, ready.claim.size, ready.paced, self._limits, self._storage)
        running = run_battle(ready.engine, store, pacer, resumable=True, meter=place.meter.add)
        try:
            async with running as battle:
                place.battle = battle
                place.settled.set()
                self._battles += 1
                self._opened += place.new
                self._resumed += not place.new
                tell("info", "battle_opened" if place.new else "battle_woken", battle=place.id)
                with place.stay:
                    await battle.wait_over()
                place.stay.cancel()
        except Exception as error:
            place.error = error
        finally:
            await log.aclose()
            self._vacate(place)
        if place.battle:
            self._depart(Departure(place.id, place.battle.outcome, place.error or log.error))

    def _vacate(self, place: Place) -> None:
        del self._places[place.id]
        self._battles -= place.battle is not None
        place.settled.set()
        place.left.set()

    def _depart(self, departure: Departure) -> None:
        id, error = departure.id, departure.error
        if isinstance(error, TakenOver):
            tell("info", "battle_taken_over", battle=id)
        elif error:
            self._failed += 1
            tell("warning", "battle_failed", battle=id, cause=describe_error(error))
        elif departure.outcome:
            self._finished += 1
            tell("info", "battle_finished", battle=id, reason=str(departure.outcome.reason))
        else:
            tell("info", "battle_asleep", battle=id)
        if self._on_leave:
            self._on_leave(departure)


def _open_storage(place: str, synced: bool, limits: ArenaLimits, retention: Retention) -> Storage:
    if is_url(place):
        return Postgres(place, synced=synced, retention=retention)
    return Folder(Path(place), synced=synced, reserve_bytes=limits.reserve_bytes)


@asynccontextmanager
async def open_arena(
    folder: str | os.PathLike[str],
    *,
    on_leave: Callable[[Departure], object] | None = None,
    keep_finished_seconds: float | None = None,
    keep_unfinished_seconds: float | None = None,
    limits: ArenaLimits = DEFAULT_LIMITS,
    synced: bool = True,
) -> AsyncIterator[Arena]:
    """Host battles for the length of the block. Leaving the block calls `drain`.

    The logs go in `folder`, which is created and locked. To keep them in a database, pass a
    `postgresql://` URL instead. No battle runs until you `open`, `wake` or `resume` it.

    `on_leave` is a plain function, which is called for each battle that leaves. If it raises, the
    arena stops with that error. If the block fails or is cancelled, the logs are written and can be
    resumed, but `on_leave` is not called.

    By default logs are kept for ever. With `keep_finished_seconds`, a finished log is removed that
    long after its last record. With `keep_unfinished_seconds`, the log of a battle that has slept
    for that long is removed too, and `on_leave` is not called for it.

    With `synced=False` answers do not wait for the disk, so a power cut may lose answered commands.
    """
    retention = Retention(keep_finished_seconds, keep_unfinished_seconds)
    for name, seconds in asdict(retention).items():
        if seconds is not None and not seconds > 0:
            raise BadInput.at(f"keep_{name}", "must be more than 0")
    kind = type(limits) if isinstance(limits, ArenaLimits) else ArenaLimits  # or a server's
    limits = read(kind, limits, ("limits",))
    opening = partial(_open_storage, os.fspath(folder), synced, limits, retention)
    storage = await trio.to_thread.run_sync(opening)
    try:
        with ungrouped():
            async with trio.open_nursery() as nursery:
                arena = Arena(storage, nursery, on_leave, limits, retention)
                try:
                    yield arena
                    await arena.drain()
                finally:
                    nursery.cancel_scope.cancel()
                    with trio.CancelScope(shield=True):  # Keep the storage while any may write.
                        await arena.drain()
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(storage.close)
