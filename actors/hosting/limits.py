"""What an arena allows one battle, and the token bucket that measures rates.

A paced battle that writes too fast stands still until it is back within the rate, and its commands
wait. If the disk is also down to its reserve, the battle is ended. A busy battle of four writes
about a thirtieth of the default rate, and would take 17 hours to reach the default size.
"""

import math
from typing import Annotated, TypeAlias

import trio
from attrs import frozen

from tiltyard.logs import LogError
from tiltyard.logs.warning import tell
from tiltyard.messages.scalars import MAX_EXACT_INT, Between, Positive

from .storage import Storage

BURST_SECONDS = 16
_SECONDS_BETWEEN_WARNINGS = 60

Bytes: TypeAlias = Annotated[int, Between(0, MAX_EXACT_INT)]


@frozen(kw_only=True)
class ArenaLimits:
    """Limits that keep one battle from filling the disk, or from taking all the CPU time."""

    log_bytes: Annotated[int, Between(1, MAX_EXACT_INT)] = 2**30
    """A battle whose log grows past this is ended, with the error `LogTooLarge`."""
    log_bytes_per_second: Positive = 2**19
    """A paced battle that writes faster is slowed down to this rate. It may first write 16 seconds'
    worth in a burst."""
    reserve_bytes: Bytes | None = None
    """While a folder's disk has less than this free, new battles are refused. By default it is
    1 GiB, or a tenth of the disk if that is less."""


class LogTooLarge(LogError):
    """The arena has ended a battle, because its log took more room than one battle may."""


class Allowance:
    """A token bucket. It fills at `rate` a second, and holds up to `seconds` times that."""

    __slots__ = ("_full_at", "_seconds", "rate")

    def __init__(self, rate: int, seconds: int = 2) -> None:
        self.rate = rate
        self._seconds = seconds
        self._full_at = trio.current_time()

    @property
    def share_left(self) -> float:
        """1 when it is full, 0 when it is empty, and less when it is overdrawn."""
        return 1 - max(0, self._full_at - trio.current_time()) / self._seconds

    def spend(self, amount: int) -> float:
        """Take this much, and return for how many seconds that leaves it overdrawn."""
        now = trio.current_time()
        self._full_at = max(self._full_at, now) + amount / self.rate
        return max(0, self._full_at - now - self._seconds)


@frozen
class LogGrowth:
    """How large a running battle's log is in bytes, and its mean growth since it opened or woke."""

    id: str
    size: int
    bytes_per_second: int


class LogMeter:
    """Enforces the limits on one running battle's log, which starts with `size` bytes."""

    __slots__ = ("_began", "_id", "_limits", "_rate", "_size", "_storage", "_warned_at")

    def __init__(
        self, id: str, size: int, paced: bool, limits: ArenaLimits, storage: Storage
    ) -> None:
        self._id = id
        self._size = size
        self._limits = limits
        self._storage = storage
        # Only the host makes an unpaced battle write, so it has no rate to keep to.
        self._rate = Allowance(limits.log_bytes_per_second, BURST_SECONDS) if paced else None
        self._began = trio.current_time(), size
        self._warned_at = -math.inf

    def growth(self) -> LogGrowth:
        time, size = self._began
        rate = (self._size - size) / max(1, trio.current_time() - time)
        return LogGrowth(self._id, self._size, round(rate))

    def add(self, size: int) -> float:
        """Count these bytes. Returns the seconds that the battle must now stand still.

        Raises `LogTooLarge` if the battle must end.
        """
        is_header, self._size = not self._size, self._size + size
        if self._size > (most := self._limits.log_bytes):
            raise LogTooLarge(f"its log is past the limit `log_bytes`, which is {most:,}")
        if is_header or not self._rate or not (seconds := self._rate.spend(size)):
            return 0
        if self._storage.low_on_room:
            raise LogTooLarge("it is past `log_bytes_per_second`, and the disk is nearly full")
        if (now := trio.current_time()) - self._warned_at >= _SECONDS_BETWEEN_WARNINGS:
            self._warned_at = now
            tell("warning", "battle_slowed", battle=self._id, log_bytes=self._size)
        return seconds
