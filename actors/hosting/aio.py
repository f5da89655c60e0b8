"""`open_battle`, `open_arena` and `manage_collector` for hosts that run on asyncio.

Each name behaves as its trio namesake does, and is documented there. Listeners, watchers and hooks
are called on the event loop's thread. All battles share the loop's one trio guest run, so the host
cannot start another.

A task that is cancelled while it reads events loses no record. If a block is cancelled or raises,
the logs are written first.
"""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import IO, Self, TypeVar, Unpack
from weakref import WeakValueDictionary

import trio

from tiltyard.combat import Hooks
from tiltyard.logs.journal import Json, Logger
from tiltyard.messages import BattleState, Command, Record, Rules, Wait
from tiltyard.messages.decisions import Outcome

from .. import battle as on_trio
from ..engine.answers import Answer, BattleClosed, Promise
from ..feed import BACKLOG, Feed
from ..opening import FighterList, Options
from . import arena as hosted
from . import collector, guest
from .limits import ArenaLimits
from .recovery import Recovery
from .storage import StoredBattle

__all__ = ["Arena", "Battle", "Events", "manage_collector", "open_arena", "open_battle"]

T = TypeVar("T")


class Events:
    """A subscriber's records. A wait that is cancelled loses none."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Record:
        while True:
            try:
                return self._feed.receive_nowait()
            except trio.EndOfChannel:
                raise StopAsyncIteration from None
            except trio.WouldBlock:
                pass
            await guest.call(self._feed.wait_readable)


class Battle:
    def __init__(self, battle: on_trio.Battle) -> None:
        self._battle = battle
        self.id, self.meta = battle.id, battle.meta
        self.view, self.options, self.statistics = battle.view, battle.options, battle.statistics
        self.submit_at, self.sheet, self.verdicts = battle.submit_at, battle.sheet, battle.verdicts
        self.save, self.fork = battle.save, battle.fork
        self.remembers, self.unlisted = battle.remembers, battle.unlisted
        self.submit, self.submit_together = battle.submit, battle.submit_together
        self.listen, self.unlisten = battle.listen, battle.unlisten
        self.watch, self.unwatch, self.observe = battle.watch, battle.unwatch, battle.observe

    @property
    def tick(self) -> int:
        return self._battle.tick

    @property
    def time(self) -> float:
        return self._battle.time

    @property
    def open_turn(self) -> int | None:
        return self._battle.open_turn

    @property
    def has_secrets(self) -> bool:
        return self._battle.has_secrets

    @property
    def next_due(self) -> int | None:
        return self._battle.next_due

    @property
    def rules(self) -> Rules:
        return self._battle.rules

    @property
    def round(self) -> int:
        return self._battle.round

    @property
    def outcome(self) -> Outcome | None:
        return self._battle.outcome

    @property
    def combatants(self) -> tuple[int, ...]:
        return self._battle.combatants

    @property
    def closed(self) -> bool:
        return self._battle.closed

    @property
    def error(self) -> Exception | None:
        return self._battle.error

    async def send(self, command: Command) -> Answer:
        return await self.wait(self.submit(command))

    async def send_together(self, *commands: Command) -> list[Answer]:
        return [await self.wait(promise) for promise in self.submit_together(*commands)]

    async def advance(self, ticks: int) -> None:
        await self.send(Wait(ticks=ticks))

    async def verdict(self, answer: Answer) -> Answer:
        return await self.wait(answer.final) if answer.final else answer

    async def wait(self, promise: Promise) -> Answer:
        # Every command comes this way, so an answer is awaited without a trio task.
        if promise.done:
            await asyncio.sleep(0)
        else:
            done = asyncio.Event()
            promise.when_done(done.set)
            await done.wait()
        return promise.answer or await guest.call(partial(self._battle.wait, promise))

    async def wait_quiet(self) -> None:
        await guest.call(self._battle.wait_quiet)

    async def wait_over(self) -> Outcome:
        return await guest.call(self._battle.wait_over)

    @asynccontextmanager
    async def events(self, backlog: int = BACKLOG) -> AsyncIterator[Events]:
        # This never waits, so it needs no trio task.
        async with self._battle.events(backlog) as feed:
            yield Events(feed)


class Arena:
    def __init__(self, arena: hosted.Arena) -> None:
        self._arena = arena
        self._wrappers: WeakValueDictionary[on_trio.Battle, Battle] = WeakValueDictionary()
        self.name, self.folder, self.statistics = arena.name, arena.folder, arena.statistics
        self.past_states, self.heaviest = arena.past_states, arena.heaviest

    @property
    def healthy(self) -> bool:
        return self._arena.healthy

    async def open(
        self,
        id: str,
        rules: Rules,
        roster: FighterList,
        *,
        paced: bool = True,
        **options: Unpack[hosted.ArenaOptions],
    ) -> Battle:
        opening = partial(self._arena.open, id, rules, roster, paced=paced, **options)
        return self._wrap(await guest.call(opening))

    def get(self, id: str) -> Battle | None:
        battle = self._arena.get(id)
        return self._wrap(battle) if battle else None

    async def wake(
        self, id: str, hooks: Hooks | None = None, logger: Logger | None = None
    ) -> Battle:
        return self._wrap(await guest.call(partial(self._arena.wake, id, hooks, logger)))

    async def sleep(self, id: str) -> None:
        await guest.call(partial(self._arena.sleep, id))

    async def close(self, id: str) -> None:
        await guest.call(partial(self._arena.close, id))

    async def resume(
        self, hooks: Hooks | Callable[[str], Hooks] | None = None, logger: Logger | None = None
    ) -> Recovery:
        return await guest.call(partial(self._arena.resume, hooks, logger))

    async def drain(self) -> None:
        await guest.call(self._arena.drain)

    async def listing(self) -> list[StoredBattle]:
        return await guest.call(self._arena.listing)

    async def read_log(self, id: str, read: Callable[[IO[bytes]], T]) -> T:
        return await guest.call(partial(self._arena.read_log, id, read))

    async def header(self, id: str) -> Json:
        return await guest.call(partial(self._arena.header, id))

    async def outcome(self, id: str) -> Outcome | None:
        return await guest.call(partial(self._arena.outcome, id))

    def _wrap(self, battle: on_trio.Battle) -> Battle:
        return self._wrappers.get(battle) or self._wrappers.setdefault(battle, Battle(battle))


@asynccontextmanager
async def open_battle(
    rules: Rules | BattleState,
    roster: FighterList | None = None,
    *,
    paced: bool = False,
    **options: Unpack[Options],
) -> AsyncIterator[Battle]:
    async with guest.enter(on_trio.open_battle(rules, roster, paced=paced, **options)) as battle:
        try:
            yield Battle(battle)
        except BattleClosed:
            # Otherwise `guest.enter` is about to raise the battle's own error.
            if not battle.error:
                raise


@asynccontextmanager
async def open_arena(
    folder: str | os.PathLike[str],
    *,
    on_leave: Callable[[hosted.Departure], object] | None = None,
    keep_finished_seconds: float | None = None,
    keep_unfinished_seconds: float | None = None,
    limits: ArenaLimits = hosted.DEFAULT_LIMITS,
    synced: bool = True,
) -> AsyncIterator[Arena]:
    opening = hosted.open_arena(
        folder,
        on_leave=on_leave,
        keep_finished_seconds=keep_finished_seconds,
        keep_unfinished_seconds=keep_unfinished_seconds,
        limits=limits,
        synced=synced,
    )
    async with guest.enter(opening) as arena:
        yield Arena(arena)


def manage_collector() -> AbstractAsyncContextManager[None]:
    return guest.enter(collector.manage_collector())
