"""A clock that runs ahead of the server's by the time that a frame takes to get there.

Each reading gives the tick at which the server received a frame that was sent at a known time. So
the clock need not guess how a round trip divides between its two directions. It shows the tick that
a press made now will arrive in time for. It allows for all but the slowest tenth of the latest
readings, plus a margin.
"""

from collections import deque

from attrs import frozen

_READINGS = 20
_MARGIN_SECONDS = 0.02
_SLEW = 0.1  # It corrects itself by running this much faster or slower, which nobody sees.
_JUMP_SECONDS = 0.25


@frozen
class _Sample:
    """The server's tick at our time 0 lies between these."""

    least: float
    most: float


class ServerClock:
    def __init__(self, tick_rate: int) -> None:
        self.round_trip = 0.0
        self._rate = tick_rate
        self._readings: deque[_Sample] = deque(maxlen=_READINGS)
        self._offset = self._goal = self._set_at = 0.0

    def tick(self, now: float) -> float:
        reach = (now - self._set_at) * self._rate * _SLEW
        return now * self._rate + self._offset + max(-reach, min(reach, self._goal - self._offset))

    def seconds_until(self, tick: float, now: float) -> float:
        return (tick - self.tick(now)) / self._rate

    def guess(self, tick: int, asked_at: float, now: float) -> None:
        """Set the clock roughly from a snapshot's tick, until the first reading comes."""
        self._offset = self._goal = tick + 1 - asked_at * self._rate
        self._set_at, self.round_trip = now, now - asked_at

    def read(self, tick: float, asked_at: float, now: float) -> None:
        """The server was at `tick` when it got what we sent at `asked_at`."""
        rate, first = self._rate, not self._readings
        new = _Sample(tick - now * rate, tick - asked_at * rate)
        # A server that falls behind loses ticks. Drop the readings that the new one contradicts.
        kept = [each for each in self._readings if each.least <= new.most + 1]
        self._readings = deque([*kept, new], _READINGS)
        slowest = sorted(each.most for each in self._readings)
        self._offset = self.tick(now) - now * rate
        self._goal = slowest[-1 - len(slowest) // 10] + _MARGIN_SECONDS * rate
        self._set_at, self.round_trip = now, now - asked_at
        if first or abs(self._goal - self._offset) > _JUMP_SECONDS * rate:
            self._offset = self._goal
