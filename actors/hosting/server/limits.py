"""What a server puts up with, and the token bucket that measures rates."""

from typing import Annotated

import trio
from attrs import frozen

from tiltyard.messages.scalars import Between, Positive

MAX_FRAME_BYTES = 65_535  # either way: the most that a Godot client takes by default
MAX_PLAYER_FRAME_BYTES = 2048
MAX_NESTING = 32
MAX_UNANSWERED = 64
MAX_HELD_PRESSES = 16

# In frames of a player's allowance: what it costs to be caught up, and to be told of a fault.
JOIN_COST = 20
FAULT_COST = 4


@frozen(kw_only=True)
class ServerLimits:
    """The rates are a player's. A host is only slowed by its unanswered commands."""

    connections: Positive = 4096
    battles: Positive = 10_000
    idle_seconds: Positive = 120
    hello_seconds: Positive = 5
    stall_seconds: Positive = 20
    frames_per_second: Annotated[int, Between(20, 1_000_000)] = 60
    bytes_per_second: Annotated[int, Between(MAX_PLAYER_FRAME_BYTES, 2**30)] = 16_384
    backlog_bytes: Positive = 2**20
    history_bytes: Positive = 2**20


class Allowance:
    """Fills at `rate` a second, and saves up two seconds' worth."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._full_at = trio.current_time()

    def spend(self, amount: int) -> float:
        """Take this much, and return for how many seconds that leaves it overdrawn."""
        now = trio.current_time()
        self._full_at = max(self._full_at, now) + amount / self.rate
        return max(0, self._full_at - now - 2)
