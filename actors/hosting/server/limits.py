"""A server's limits on connections, frames and rates."""

from typing import Annotated

from attrs import frozen

from tiltyard.messages.scalars import Between, Positive

from ..limits import ArenaLimits

MAX_FRAME_BYTES = 65_535  # either way: the most that a Godot client takes by default
MAX_PLAYER_FRAME_BYTES = 2048
MAX_NESTING = 32
MAX_UNANSWERED = 64
MAX_HELD_PRESSES = 16

# What a hello and a refused frame cost a player, counted in frames of its allowance.
JOIN_COST = 20
FAULT_COST = 4


@frozen(kw_only=True)
class ServerLimits(ArenaLimits):
    """An arena's limits, and those on clients. A host is only slowed by its unanswered commands."""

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
    wasted_commands_per_second: Positive = 1
    """Commands that start no ability. Past it, refusals are answered but not logged."""
    catch_up_records_per_second: Positive = 500
    """The work of a player's hellos, counted in records read. Past it a hello gets `too_fast`."""
    backlog_bytes: Positive = 2**20
    """A client with more than this waiting for it gets `too_slow`, and is closed."""
    history_bytes: Positive = 2**20
    """How far back in its log a returning player's events are looked for."""
