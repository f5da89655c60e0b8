"""A policy for Python's cyclic garbage collector, for a process that is full of battles.

Left alone, the collector stalls such a process in two ways. A full collection visits every object
of every battle. And a young collection is due only when allocations have *outrun* frees. In a
steady state they seldom do, so by then the young objects are most of the heap.

So young objects are collected on a timer, while they are few, and the survivors are frozen: no
later collection visits them. Frozen battles do not leak, because reference counts alone free them.
Other code does leave cycles, so now and then everything is thawed and collected.
"""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from operator import truediv
from time import perf_counter
from typing import NoReturn

import psutil
import trio

from ..grouping import ungrouped

_BUSY_SECONDS, _IDLE_SECONDS = 0.01, 0.1  # between young collections
_BUSY_OBJECTS = 200
_WEIGH_SECONDS = 1.0

# A full collection is due at once if the heap has grown by half. If it has grown a little, one is
# due as soon as that keeps their pauses within a thousandth of the time.
_MUCH, _A_LITTLE = 1.5, 1.02
_REST_PER_PAUSE = 1000


class _Heap:
    """Decides when to collect everything."""

    _least: tuple[int, ...]  # of each measure, since the last full collection
    _rested_at: float

    def __init__(self) -> None:
        self._collect_all()

    def weigh(self) -> None:
        now = _measure()
        self._least = tuple(map(min, self._least, now))
        growth = max(map(truediv, now, self._least))
        if growth > (_A_LITTLE if trio.current_time() >= self._rested_at else _MUCH):
            self._collect_all()

    def _collect_all(self) -> None:
        began = perf_counter()
        gc.unfreeze()
        _collect_and_freeze()
        self._rested_at = trio.current_time() + (perf_counter() - began) * _REST_PER_PAUSE
        self._least = _measure()


def _measure() -> tuple[int, int]:
    """Python's count of blocks shows many small objects, and resident bytes a few large ones."""
    return sys.getallocatedblocks() or 1, psutil.Process().memory_info().rss


def _collect_and_freeze() -> None:
    gc.collect()
    gc.freeze()


async def _keep_collecting(heap: _Heap) -> NoReturn:
    while True:
        weigh_at, busy = trio.current_time() + _WEIGH_SECONDS, False
        while trio.current_time() < weigh_at:
            busy = busy or len(gc.get_objects()) > _BUSY_OBJECTS  # It leaves out the frozen.
            _collect_and_freeze()
            await trio.sleep(_BUSY_SECONDS if busy else _IDLE_SECONDS)
        heap.weigh()


@asynccontextmanager
async def manage_collector() -> AsyncIterator[None]:
    """Keep the pauses of Python's garbage collector short, for the length of the block.

    This affects the whole process. Leaving the block calls `gc.unfreeze()`, which also thaws
    whatever you had frozen yourself.
    """
    try:
        with ungrouped():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_keep_collecting, _Heap())
                yield
                nursery.cancel_scope.cancel()
    finally:
        gc.unfreeze()
