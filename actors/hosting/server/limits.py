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
    """An arena's limits, and those on clients. The rates apply to players, and not to hosts."""

    connections: Positive = 4096
    """The most connections. One more gets `full`. This is lowered if the process cannot open so
    many files."""
    battles: Positive = 10_000
    """The most running battles. An `open` or a hello that needs one more gets `full`."""
    idle_seconds: Positive = 120
    """A battle with no connection sleeps after this long, or up to a fifth later."""
    hello_seconds: Positive = 5
    """How long a client has for each WebSocket handshake, and for its `hello`. A late hello gets
    `no_hello`."""
    stall_seconds: Positive = 20
    """A connection is dropped if a send or a ping gets nowhere for this long."""
    frames_per_second: Annotated[int, Between(20, 1_000_000)] = 60
    """A player who sends frames faster gets `too_fast`, and is disconnected."""
    bytes_per_second: Annotated[int, Between(MAX_PLAYER_FRAME_BYTES, 2**30)] = 16_384
    """A player's connection is read no faster than this. That also bounds a flood of pings."""
    wasted_commands_per_second: Positive = 1
    """The rate of a player's commands that start no ability. Past it, refusals are answered but not
    logged."""
    catch_up_records_per_second: Positive = 500
    """How many records the server will read to catch up a player who keeps reconnecting. Past it, a
    hello gets `too_fast`."""
    backlog_bytes: Positive = 2**20
    """A client with more than this waiting for it gets `too_slow`, and is closed."""
    history_bytes: Positive = 2**20
    """How far back in the log the server looks for the events that a returning player has
    missed."""
