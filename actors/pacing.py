"""One battle in real time: its clock, and the inputs that it holds until their tick."""

import math
from bisect import bisect_right, insort
from collections.abc import Callable
from functools import partial
from operator import itemgetter

from tiltyard.messages import Wait
from tiltyard.messages.scalars import MAX_TICKS

from .engine.intake import Submission
from .engine.waves import Engine
from .pacer import Alarm, Pacer

_ROUNDING = 1e-6  # of a tick: a deadline that has come must not read as the tick before
_SLACK_SECONDS = 0.05
_MOST_SECONDS_BEHIND = 2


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


class Pacing:
    """Moves an engine's clock to where its `pace` is, but only when there is something to do."""

    __slots__ = ("_caught_up", "_engine", "_held", "pace")

    def __init__(self, engine: Engine, pacer: Pacer) -> None:
        self.pace = Pace(pacer, engine.state.rules.tick_rate, engine.clock.tick)
        self._engine = engine
        self._caught_up = False
        self._held: list[tuple[int, Submission]] = []  # by the tick that each waits for

    def tick(self) -> int:
        """What the engine's clock would read if it moved with every tick."""
        engine = self._engine
        if engine.outcome or engine.waits or not engine.at_rest:
            return engine.clock.tick
        due, now = self._next_due(), self.pace.tick()
        return max(engine.clock.tick, now if due is None else min(now, due - 1))

    def can_hold(self, tick: int) -> bool:
        most = self._engine.state.rules.limits.waiting_inputs
        return tick > self.tick() and len(self._held) < most and not self._engine.outcome

    def hold(self, tick: int, submission: Submission) -> None:
        insort(self._held, (tick, submission), key=itemgetter(0))

    def release_due(self) -> None:
        """Those whose tick has come go ahead of the inputs that came while it was being reached."""
        engine, held = self._engine, self._held
        until = held[-1][0] if held and engine.outcome else engine.clock.tick
        if held and (due := bisect_right(held, until, key=itemgetter(0))):
            engine.intake.waiting[:0] = (submission for _, submission in held[:due])
            del held[:due]
            self._caught_up = True

    def catch_up(self, *, for_inputs: bool) -> bool:
        """Send a `Wait` if anything is due, or once before inputs enter. False if it sent none."""
        engine, pace = self._engine, self.pace
        if not (self._caught_up and for_inputs):
            now, due = pace.tick(), self._next_due()
            is_due = due is not None and due <= now and not pace.waits_its_turn
            if now > engine.clock.tick and (for_inputs or is_due):
                stop, self._caught_up = pace.next_stop(due)
                stop = min(stop, self._held[0][0]) if self._held else stop
                engine.enter([Submission(Wait(ticks=min(stop - engine.clock.tick, MAX_TICKS)))])
                return True
        self._caught_up = False
        return False

    def set_alarm(self, ring: Callable[[], None]) -> None:
        engine = self._engine
        waiting = self.pace.stands_still and (engine.intake.waiting or engine.waits)
        self.pace.wake_at(engine.clock.tick if waiting else self._next_due(), ring)

    def stop(self) -> None:
        """What was held joins the waiting inputs, whose callers are told that the battle closed."""
        self._engine.intake.waiting += (submission for _, submission in self._held)
        self._held = []
        self.pace.disarm()

    def _next_due(self) -> int | None:
        due = self._engine.alarms.next_due()
        return min(due or self._held[0][0], self._held[0][0]) if self._held else due
