"""Real time. One pacer, with one timer queue and one task, can move any number of battles."""

import math
from collections import deque
from collections.abc import Callable
from typing import NoReturn

import trio
from attrs import define

from .engine.timers import TimerQueue


@define(eq=False)
class Alarm:
    ring: Callable[[], None] | None
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled, self.ring = True, None


class Pacer:
    """A clock that many paced battles can share. Pass it as `paced`."""

    def __init__(self) -> None:
        self.slipped = 0  # by all its battles
        self._alarms: TimerQueue[float, Alarm] = TimerQueue()
        self._laggards: deque[Alarm] = deque()
        self._sleep = trio.CancelScope()
        self._lost_seconds = 0.0
        self._stopped_at: float | None = None

    def now(self) -> float:
        """trio's time, less all the time for which this pacer has been stopped."""
        if self._stopped_at is not None:
            return self._stopped_at
        return trio.current_time() - self._lost_seconds

    def stop(self) -> None:
        """No time passes for any of its battles until `go`."""
        self._stopped_at = self.now()

    def go(self) -> None:
        """Let time pass again after `stop`."""
        self._lost_seconds, self._stopped_at = trio.current_time() - self.now(), None
        self._sleep.cancel()

    def call_at(self, deadline: float, ring: Callable[[], None]) -> Alarm:
        alarm = Alarm(ring)
        self._alarms.add(deadline, alarm)
        if (wake_at := self._on_trios_clock(deadline)) < self._sleep.deadline:
            self._sleep.deadline = wake_at
        return alarm

    def call_in_turn(self, ring: Callable[[], None]) -> Alarm:
        """One of these rings each time that trio goes round its tasks.

        However many battles are behind, few are then at work together, and the rest wait for few.
        """
        self._laggards.append(alarm := Alarm(ring))
        self._sleep.cancel()
        return alarm

    async def run(self) -> NoReturn:
        """Keep the time. Start this in a nursery that outlives the battles."""
        while True:
            due = self._alarms.next_due() if self._stopped_at is None else None
            deadline = math.inf if due is None else self._on_trios_clock(due)
            with trio.CancelScope(deadline=deadline) as self._sleep:
                await trio.sleep(0 if self._laggards else math.inf)
            while self._laggards and self._laggards[0].cancelled:
                self._laggards.popleft()
            turn = [self._laggards.popleft()] if self._laggards else []
            for alarm in (*self._alarms.pop_due(self.now()), *turn):
                if alarm.ring:
                    alarm.ring()

    def _on_trios_clock(self, time: float) -> float:
        """Rounded up, or a mock clock could stand for ever just short of it."""
        lost = self._lost_seconds
        return math.nextafter(time + lost, math.inf) if lost else time
