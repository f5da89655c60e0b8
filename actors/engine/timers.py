"""A queue of things that are due later and may be cancelled."""

from heapq import heapify, heappop, heappush
from typing import Generic, Protocol, TypeVar


class Cancellable(Protocol):
    cancelled: bool


When = TypeVar("When", int, float)
What = TypeVar("What", bound=Cancellable)


class TimerQueue(Generic[When, What]):
    """Those due together come out in the order that they went in."""

    __slots__ = ("_added", "_heap", "_sweep_at")

    def __init__(self) -> None:
        self._heap: list[tuple[When, int, What]] = []
        self._added = 0
        self._sweep_at = 64

    def add(self, due: When, timer: What) -> None:
        self._added += 1
        heappush(self._heap, (due, self._added, timer))
        if len(self._heap) > self._sweep_at:  # Cancelled timers stay until now, or until due.
            self._heap = [entry for entry in self._heap if not entry[2].cancelled]
            heapify(self._heap)
            self._sweep_at = 64 + 2 * len(self._heap)

    def next_due(self) -> When | None:
        heap = self._heap
        while heap and heap[0][2].cancelled:
            heappop(heap)
        return heap[0][0] if heap else None

    def pop_due(self, now: When) -> list[What]:
        heap, due = self._heap, []
        while heap and heap[0][0] <= now:
            if not (timer := heappop(heap)[2]).cancelled:
                due.append(timer)
        return due
