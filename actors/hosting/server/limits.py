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
    """Past it a newcomer gets `full`. It is lowered if the limit on open files cannot be raised."""
    battles: Positive = 10_000
    """Past it an `open`, or a hello that would wake a battle, gets `full`."""
    idle_seconds: Positive = 120
    """A battle with no connection sleeps after this long, or up to a fifth later."""
    hello_seconds: Positive = 5
    """For each of the opening handshake, the `hello` (else `no_hello`) and the closing one."""
    stall_seconds: Positive = 20
    """A connection is dropped if a send or a ping gets nowhere for this long."""
    frames_per_second: Annotated[int, Between(20, 1_000_000)] = 60
    """Past it the player gets `too_fast`, and is closed."""
    bytes_per_second: Annotated[int, Between(MAX_PLAYER_FRAME_BYTES, 2**30)] = 16_384
    """Past it the connection is read more slowly. This also bounds a flood of pings."""
    backlog_bytes: Positive = 2**20
    """A client with more than this waiting for it gets `too_slow`, and is closed."""
    history_bytes: Positive = 2**20
    """How far back in its log a returning player's events are looked for."""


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
