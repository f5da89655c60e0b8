"""Real time. One pacer, with one timer queue and one task, can move any number of battles."""

import math
from collections.abc import Callable
from typing import NoReturn

import trio
from attrs import define

from .engine.timers import TimerQueue

_ROUNDING = 1e-6  # of a tick: a deadline that has come must not read as the tick before


@define(eq=False)
class Alarm:
    ring: Callable[[], None] | None
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled, self.ring = True, None


class Pacer:
    """Sleeps until the earliest alarm. Start `run` in a nursery that outlives the battles."""

    def __init__(self) -> None:
        self._alarms: TimerQueue[float, Alarm] = TimerQueue()
        self._sleep = trio.CancelScope()

    def call_at(self, deadline: float, ring: Callable[[], None]) -> Alarm:
        alarm = Alarm(ring)
        self._alarms.add(deadline, alarm)
        if deadline < self._sleep.deadline:
            self._sleep.deadline = deadline
        return alarm

    async def run(self) -> NoReturn:
        while True:
            due = self._alarms.next_due()
            with trio.CancelScope(deadline=math.inf if due is None else due) as self._sleep:
                await trio.sleep_forever()
            for alarm in self._alarms.pop_due(trio.current_time()):
                if alarm.ring:
                    alarm.ring()


class Pace:
    """One battle's ticks on trio's clock, and its one alarm.

    All battles of one tick rate share tick boundaries, so that the pacer wakes once for them all.
    """

    __slots__ = ("_alarm", "_armed_for", "_origin", "_pacer", "_rate")

    def __init__(self, pacer: Pacer, rate: int, tick: int) -> None:
        self._pacer = pacer
        self._rate = rate
        self._origin = 0
        self._origin = self.tick() - tick
        self._alarm: Alarm | None = None
        self._armed_for: int | None = None

    def tick(self) -> int:
        return math.floor(trio.current_time() * self._rate + _ROUNDING) - self._origin

    def wake_at(self, tick: int | None, ring: Callable[[], None]) -> None:
        if tick == self._armed_for:
            return
        if self._alarm:
            self._alarm.cancel()
        self._armed_for = tick
        self._alarm = None
        if tick is not None:
            self._alarm = self._pacer.call_at((tick + self._origin) / self._rate, ring)
