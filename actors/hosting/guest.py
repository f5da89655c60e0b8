"""Calling trio from asyncio.

trio runs as a guest of the asyncio loop, on its thread, so both may touch a battle and call each
other's synchronous functions. Only calls that wait need this module. A thread allows one guest run,
so all callers share one, which starts for its first user and stops after its last.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from contextvars import copy_context
from typing import Any, TypeVar

import trio

from ..grouping import ungrouped

T = TypeVar("T")


class _Guest:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.users = 0
        self.stop = trio.Event()
        self.stopped: asyncio.Future[None] = loop.create_future()
        trio.lowlevel.start_guest_run(
            self.stop.wait,
            run_sync_soon_threadsafe=loop.call_soon_threadsafe,
            run_sync_soon_not_threadsafe=loop.call_soon,
            done_callback=self._done,
            host_uses_signal_set_wakeup_fd=True,
        )

    def _done(self, outcome: Any) -> None:
        del _guests[self.stopped.get_loop()]
        self.stopped.set_result(None)
        outcome.unwrap()


_guests: dict[asyncio.AbstractEventLoop, _Guest] = {}


async def call(function: Callable[[], Awaitable[T]]) -> T:
    """Await a trio function. A cancelled caller cancels the function, and waits for it to end."""
    result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    try:
        await _run(function, result)
    except asyncio.CancelledError:
        if result.done() and not result.cancelled():
            result.exception()  # The cancellation wins, and asyncio need not warn of the error.
        raise
    try:
        return result.result()
    finally:
        del result  # An error's traceback holds this frame.


@asynccontextmanager
async def enter(manager: AbstractAsyncContextManager[T]) -> AsyncIterator[T]:
    """Use a trio context manager. If it fails, the block is cancelled and the error raised."""
    loop = asyncio.get_running_loop()
    entered: asyncio.Future[T] = loop.create_future()
    leave = trio.Event()

    async def stay_inside() -> None:
        async with manager as value:
            entered.set_result(value)
            await leave.wait()

    async def stand_in() -> None:
        result: asyncio.Future[None] = loop.create_future()
        try:
            await _run(stay_inside, result)
        finally:
            if result.done():
                result.result()  # An error in leaving matters more than why it left.

    with ungrouped():
        async with asyncio.TaskGroup() as group:
            task = group.create_task(stand_in())
            yield await asyncio.shield(entered)
            leave.set()
            await asyncio.wait([task])


async def _run(function: Callable[[], Awaitable[T]], result: asyncio.Future[T]) -> None:
    """Run a trio task to its end, whatever happens to the caller, and settle `result`."""
    scope = trio.CancelScope()

    async def task() -> None:
        try:
            with scope:
                result.set_result(await function())
        except Exception as error:
            result.set_exception(error)
        finally:
            if not result.done():
                result.cancel()

    loop = result.get_loop()
    while (guest := _guests.get(loop)) and not guest.users:
        await asyncio.wait([guest.stopped])
    guest = _guests[loop] = guest or _Guest(loop)
    guest.users += 1
    try:
        trio.lowlevel.spawn_system_task(task, context=copy_context())
        await _wait_despite_cancel(result, scope.cancel)
    finally:
        guest.users -= 1
        if not guest.users:
            guest.stop.set()
            await _wait_despite_cancel(guest.stopped)


async def _wait_despite_cancel(
    future: asyncio.Future[Any], hurry: Callable[[], None] = lambda: None
) -> None:
    """Wait for a future, and put off a cancellation until it is done."""
    cancellation = None
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as cancelled:
            cancellation = cancelled
            hurry()
    if cancellation:
        try:
            raise cancellation
        finally:
            del cancellation
