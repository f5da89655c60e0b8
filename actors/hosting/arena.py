"""Many battles in one process, under one pacer and one log writer.

Each battle has a task of the arena's, which runs it until it is over, fails or is drained, waits
for its log, and then forgets it. An id is taken from before its file is touched until after.
"""

import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypedDict, Unpack

import trio
from attrs import define, field, frozen

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import describe_error
from tiltyard.logs import LogError
from tiltyard.logs.forwarding import checked_logger
from tiltyard.logs.journal import Logger, Tap
from tiltyard.logs.warning import OnFailure
from tiltyard.messages import BadInput, End, Rules
from tiltyard.messages.decisions import Outcome

from ..battle import Battle, run_battle
from ..engine.answers import BattleClosed
from ..engine.waves import Engine
from ..grouping import ungrouped
from ..opening import FighterList, prepare
from ..pacer import Pacer
from .folder import claim, log_path
from .recovery import Recovery, recover, unfinished
from .writer import IdTaken, QueuedLog, Writer


class ArenaClosed(Exception):
    """The arena is draining or has gone, and takes no more battles."""


class ArenaOptions(TypedDict, total=False):
    """Those of `Options` that an arena leaves to its host."""

    seed: int | None
    logger: Logger | None
    on_failure: OnFailure | None
    taps: Sequence[Tap]
    hooks: Hooks | None
    meta: Any


@frozen
class Departure:
    """A battle has left the arena, and its file is closed. With neither, it was drained."""

    id: str
    outcome: Outcome | None
    error: Exception | None


@frozen
class ArenaStatistics:
    """`battles` are those running now. The next four count from the arena's start."""

    battles: int
    opened: int
    resumed: int
    finished: int
    failed: int
    unwritten_bytes: int
    open_files: int
    draining: bool


@define(eq=False)
class _Place:
    """An id that is taken. It is `settled` once it has a battle, or is known to get none."""

    battle: Battle | None = None
    error: Exception | None = None
    stay: trio.CancelScope = field(factory=trio.CancelScope)
    settled: trio.Event = field(factory=trio.Event)
    left: trio.Event = field(factory=trio.Event)


class Arena:
    """The battles of one folder, as `open_arena` gives them."""

    def __init__(
        self, folder: Path, nursery: trio.Nursery, on_leave: Callable[[Departure], object] | None
    ) -> None:
        self.folder = folder
        self._nursery = nursery
        self._on_leave = on_leave
        self._pacer = Pacer()
        self._writer = Writer()
        self._places: dict[str, _Place] = {}
        self._resuming = trio.Lock()
        self._draining = False
        self._battles = self._opened = self._resumed = self._finished = self._failed = 0
        nursery.start_soon(self._pacer.run)

    async def open(
        self,
        id: str,
        rules: Rules,
        roster: FighterList,
        *,
        paced: bool = True,
        **options: Unpack[ArenaOptions],
    ) -> Battle:
        """A new battle, once its log has begun. It opens even if this caller is cancelled."""
        await trio.lowlevel.checkpoint_if_cancelled()
        self._check_open()
        if strays := options.keys() - ArenaOptions.__annotations__.keys():
            raise TypeError(f"a battle in an arena has no option {min(strays)!r}")
        log = QueuedLog(self._writer, str(log_path(self.folder, id)), new=True)
        if id in self._places:
            raise IdTaken(f"battle {id!r} is already running")
        engine, _ = prepare(rules, roster, paced, id=id, log=log, **options)
        place = self._places[id] = _Place()
        self._nursery.start_soon(self._host, place, engine, log, paced, name=id)
        await place.settled.wait()
        if place.battle is None:
            raise place.error or ArenaClosed("the arena was cancelled")
        return place.battle

    def get(self, id: str) -> Battle | None:
        """The battle, from its opening until it leaves."""
        place = self._places.get(id)
        return place.battle if place else None

    async def close(self, id: str) -> None:
        """End a battle with no winner, and wait until it has left. Harmless if it is not here."""
        await trio.lowlevel.checkpoint()
        if (place := await self._running(id)) and place.battle:
            with suppress(BattleClosed):
                if not place.battle.outcome:
                    place.battle.submit(End())
            await place.left.wait()

    async def resume(
        self, hooks: Hooks | Callable[[str], Hooks] | None = None, logger: Logger | None = None
    ) -> Recovery:
        """Go on with every unfinished log in the folder. `hooks` may be a function of the id.

        They all start together at the end, so that no fight runs on before its host is ready.
        """
        logger = None if logger is None else checked_logger(logger)
        async with self._resuming:
            self._check_open()
            taken: dict[str, _Place] = {}
            engines: dict[str, tuple[Engine, bool]] = {}
            failed: dict[str, str] = {}
            try:
                for id in await trio.to_thread.run_sync(unfinished, self.folder):
                    if await self._running(id):
                        continue
                    taken[id] = self._places[id] = _Place()
                    try:
                        its_hooks = hooks(id) if callable(hooks) else hooks
                        if found := await recover(log_path(self.folder, id), its_hooks, logger):
                            engines[id] = found
                    except (LogError, BadInput) as error:
                        failed[id] = str(error)
                    except Exception as error:  # Not even a bug may cost the other battles.
                        failed[id] = f"{id}: cannot be resumed: {describe_error(error)}"
                    self._check_open()
                started = {id: taken.pop(id) for id in engines}
            finally:
                for id in taken:
                    self._vacate(id)
            for id, (engine, paced) in engines.items():
                log = QueuedLog(self._writer, str(log_path(self.folder, id)), new=False)
                self._nursery.start_soon(self._host, started[id], engine, log, paced, name=id)
                await trio.lowlevel.cancel_shielded_checkpoint()
            for id, place in started.items():
                await place.settled.wait()
                if place.battle is None:
                    failed[id] = str(place.error or "the arena was cancelled")
            return Recovery(tuple(id for id in started if id not in failed), failed)

    async def drain(self) -> None:
        """Take no more battles or commands, answer those that wait, and write everything.

        The battles that are not over leave with no footer, for the next arena to `resume`.
        """
        self._draining = True
        places = list(self._places.values())
        for place in places:
            place.stay.cancel()
        await trio.lowlevel.checkpoint()
        for place in places:
            await place.left.wait()

    def statistics(self) -> ArenaStatistics:
        return ArenaStatistics(
            battles=self._battles,
            opened=self._opened,
            resumed=self._resumed,
            finished=self._finished,
            failed=self._failed,
            unwritten_bytes=self._writer.unwritten_bytes,
            open_files=len(self._writer.files),
            draining=self._draining,
        )

    def _check_open(self) -> None:
        if self._draining:
            raise ArenaClosed(f"the arena of {self.folder} takes no more battles")

    async def _running(self, id: str) -> _Place | None:
        """The place of that battle. If one is on its way, see first whether it comes."""
        while (place := self._places.get(id)) and not place.battle:
            await place.settled.wait()
        return place

    async def _host(self, place: _Place, engine: Engine, log: QueuedLog, paced: bool) -> None:
        id, new = engine.setup.id, log.new
        try:
            async with run_battle(engine, log, paced and self._pacer, resumable=True) as battle:
                place.battle = battle
                place.settled.set()
                self._battles += 1
                self._opened += new
                self._resumed += not new
                with place.stay:
                    await battle.wait_over()
        except Exception as error:
            place.error = error
        finally:
            await log.aclose()
            self._vacate(id)
        if place.battle:
            self._depart(Departure(id, place.battle.outcome, place.error or log.error))

    def _vacate(self, id: str) -> None:
        place = self._places.pop(id)
        self._battles -= place.battle is not None
        place.settled.set()
        place.left.set()

    def _depart(self, departure: Departure) -> None:
        if departure.error:
            self._failed += 1
        elif departure.outcome:
            self._finished += 1
        if self._on_leave:
            self._on_leave(departure)


@asynccontextmanager
async def open_arena(
    folder: str | os.PathLike[str], *, on_leave: Callable[[Departure], object] | None = None
) -> AsyncIterator[Arena]:
    """Host battles for the length of the block, with their logs in `folder`. Leaving drains.

    `on_leave` is called for each battle that ends, fails or is drained.
    """
    with claim(Path(folder)) as path, ungrouped():
        async with trio.open_nursery() as nursery:
            arena = Arena(path, nursery, on_leave)
            try:
                yield arena
                await arena.drain()
            finally:
                nursery.cancel_scope.cancel()
                with trio.CancelScope(shield=True):  # Keep the folder while anything may write.
                    await arena.drain()
