"""Real time. One pacer, with one timer queue and one task, can move any number of battles."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import trio
from attrs import define

from .engine.timers import TimerQueue

_ROUNDING = 1e-6  # of a tick: a deadline that has come must not read as the tick before
_SLACK_SECONDS = 0.05
_MOST_SECONDS_BEHIND = 2


@define(eq=False)
class Alarm:
    ring: Callable[[], None] | None
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled, self.ring = True, None


class Pacer:
    """Sleeps until the earliest alarm. Start `run` in a nursery that outlives the battles."""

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


class Pace:
    """One battle's ticks on trio's clock, and its one alarm.

    All battles of one tick rate share tick boundaries, so that the pacer wakes once for them all.
    One that cannot keep up slows down: `slipped` counts the ticks of real time that it has let go.
    """

    __slots__ = (
        "_alarm",
        "_armed_for",
        "_behind",
        "_origin",
        "_pacer",
        "_rate",
        "_stands_at",
        "_stride",
        "slipped",
        "waits_its_turn",
    )

    def __init__(self, pacer: Pacer, rate: int, tick: int) -> None:
        self.slipped = 0
        self.waits_its_turn = False  # since it slipped
        self._pacer = pacer
        self._rate = rate
        self._origin = 0
        self._origin = self._real_tick() - tick
        self._stands_at = 0  # It stands at this tick until real time is back there.
        self._alarm: Alarm | None = None
        self._armed_for: int | None = None
        self._behind = self._stride = 0

    def tick(self) -> int:
        return max(self._real_tick(), self._stands_at)

    def time(self) -> float:
        return max(self._pacer.now() * self._rate - self._origin, self._stands_at)

    @property
    def stands_still(self) -> bool:
        return bool(self.slipped) and self._real_tick() < self._stands_at

    def stand_still(self, seconds: float) -> None:
        """Let no tick pass for this long from now. Those ticks count as slipped."""
        self._stands_at = self.tick()
        ticks = math.ceil(seconds * self._rate) - (self._stands_at - self._real_tick())
        self._slip(max(0, ticks))

    def _real_tick(self) -> int:
        return math.floor(self._pacer.now() * self._rate + _ROUNDING) - self._origin

    def _slip(self, ticks: int) -> None:
        self._origin += ticks
        self.slipped += ticks
        self._pacer.slipped += ticks
        self.disarm()

    def next_stop(self, due: int | None) -> tuple[int, bool]:
        """How far to move a battle that next has work at `due`, and whether that is the present.

        It catches up in growing strides for as long as it gains. If it does not gain, or has been
        stopped for long, the present becomes `due`: no fight runs on without its players.
        """
        now, slack = self.tick(), math.ceil(self._rate * _SLACK_SECONDS)
        if due is None or (behind := now - due) <= slack:
            self._behind = self._stride = 0
            return now, True
        if 0 < self._behind <= behind or behind > self._rate * _MOST_SECONDS_BEHIND:
            self._slip(behind)
            self._stands_at = 0
            self.waits_its_turn = True
            self._behind = 1  # so that it slips again at once, if it is late again
            return due, True
        self._behind, self._stride = behind, 2 * self._stride or slack
        return min(now, due + self._stride), due + self._stride >= now

    def wake_at(self, tick: int | None, ring: Callable[[], None]) -> None:
        if tick is not None and self.stands_still:
            tick, self.waits_its_turn = max(tick, self._stands_at), False
        if tick == self._armed_for:
            return
        self.disarm()
        if tick is not None:
            self._armed_for = tick
            if self.waits_its_turn and tick <= self.tick():
                self._alarm = self._pacer.call_in_turn(partial(self._take_turn, ring))
            else:
                self.waits_its_turn = False
                self._alarm = self._pacer.call_at((tick + self._origin) / self._rate, ring)

    def _take_turn(self, ring: Callable[[], None]) -> None:
        self.waits_its_turn = False
        self.disarm()
        ring()

    def disarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = self._armed_for = None
