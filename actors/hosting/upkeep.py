"""The health of an arena's storage, and the background tasks that look after it.

An arena looks for expired logs as it starts, and then at least once an hour. The log of a running
battle is never removed, even if another server of the same database runs it. If the storage is
down, a drain gives up after `PATIENCE_SECONDS`, and callers who still wait get `BattleClosed`.
"""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from typing import NoReturn, TypeAlias, TypeVar

import trio

from tiltyard.logs import LogError
from tiltyard.logs.files import StorageDown
from tiltyard.logs.warning import tell

from ..pacer import Pacer
from .place import Place
from .storage import LogClaim, Retention, Storage
from .writer import STUCK_SECONDS, Writer

T = TypeVar("T")

PATIENCE_SECONDS = 10
CLAIM_CHECK_SECONDS = 1
PREPARE_SECONDS = 0.5
_SWEEP_SECONDS = 3600

Reserving: TypeAlias = Callable[[list[str]], AbstractContextManager[list[str]]]


class Health:
    """Tracks what is failing in a storage, and stops the pacer for as long as anything is."""

    def __init__(self, name: str, pacer: Pacer) -> None:
        self._name = name
        self._pacer = pacer
        self._troubles: dict[str, StorageDown] = {}

    @property
    def trouble(self) -> StorageDown | None:
        return next(iter(self._troubles.values()), None)

    def report(self, activity: str, trouble: StorageDown | None) -> None:
        """Note how the latest try at an activity went. While any fails, paced battles stop."""
        if trouble:
            if not self._troubles:
                self._pacer.stop()
                tell("warning", "storage_down", storage=self._name, cause=str(trouble))
            self._troubles[activity] = trouble
        elif self._troubles.pop(activity, None) and not self._troubles:
            self._pacer.go()
            tell("warning", "storage_back", storage=self._name)


async def lose_patience(writer: Writer, health: Health) -> NoReturn:
    """End a drain that waits for a storage that is down.

    It goes by the real clock, as a mock one jumps while a thread is at work.
    """
    drained = threading.Event()
    try:
        while True:
            await _in_thread(lambda: drained.wait(PATIENCE_SECONDS), trio.CapacityLimiter(1))
            writer.check_progress()
            if health.trouble:
                writer.give_up(LogError(str(health.trouble)))
    finally:
        drained.set()


async def check_claims(storage: Storage, places: Mapping[str, Place], health: Health) -> NoReturn:
    """Poll for battles that another arena has taken over, as an idle one would never find out."""
    limiter = trio.CapacityLimiter(4)

    async def check() -> StorageDown | None:
        claims = _claims(places)
        with trio.move_on_after(STUCK_SECONDS):
            try:
                for id in places.keys() & await _in_thread(lambda: storage.lost(claims), limiter):
                    places[id].touch_log()
            except StorageDown as error:
                return error
            return None
        return StorageDown(f"{storage.name}: does not answer")

    while True:
        await trio.sleep(CLAIM_CHECK_SECONDS)
        health.report("checking", await check())


async def wait_for_room(storage: Storage, health: Health) -> None:
    """Keep trying to prepare a storage that was opened on a full disk."""
    limiter = trio.CapacityLimiter(1)
    while not storage.prepared:
        try:
            await _in_thread(storage.prepare, limiter)
        except StorageDown as error:
            health.report("preparing", error)
            await trio.sleep(PREPARE_SECONDS)
    health.report("preparing", None)


async def remove_expired(
    storage: Storage, places: Mapping[str, Place], retention: Retention, reserving: Reserving
) -> NoReturn:
    """Remove expired logs now and then. `reserving` skips ids in use, and keeps the rest asleep."""
    limiter = trio.CapacityLimiter(1)
    while True:
        removed: Mapping[str, bool] = {}
        try:
            await _in_thread(partial(storage.lost, _claims(places)), limiter)
            expired = await _in_thread(partial(storage.expired, retention), limiter)
            if expired and storage.shared and retention.unfinished_seconds:
                # After an outage, other arenas have yet to mark the battles that they run.
                await trio.sleep(5 * CLAIM_CHECK_SECONDS)
            with reserving(expired) as ids:
                removed = await _in_thread(partial(storage.remove, ids, retention), limiter)
        except StorageDown as error:
            tell("warning", "logs_not_removed", storage=storage.name, cause=str(error))
        for id, finished in removed.items():
            if not finished:
                tell("warning", "battle_abandoned", battle=id)
        if removed:
            tell("info", "logs_removed", storage=storage.name, count=len(removed))
        await trio.sleep(min(retention.shortest_seconds or _SWEEP_SECONDS, _SWEEP_SECONDS))


def _claims(places: Mapping[str, Place]) -> list[LogClaim]:
    return [place.log.claim for place in places.values() if place.battle and place.log]


async def _in_thread(work: Callable[[], T], limiter: trio.CapacityLimiter) -> T:
    """Each task brings its own limiter, so as not to queue behind threads that hang on storage."""
    return await trio.to_thread.run_sync(work, abandon_on_cancel=True, limiter=limiter)
