"""Players and hosts of `tiltyard serve`, on trio or asyncio. It needs the extra `client`."""

from tiltyard.actors.extras import needing_extra

from .sessions.base import Connection
from .sessions.requests import Answer, ClientError
from .sessions.state import State

with needing_extra("client"):
    from .driver import Pending
    from .host import Host, open_host
    from .player import Player, open_player

__all__ = [
    "Answer",
    "ClientError",
    "Connection",
    "Host",
    "Pending",
    "Player",
    "State",
    "open_host",
    "open_player",
]
