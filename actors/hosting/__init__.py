"""What a game server needs: many battles in one process, their recovery, and asyncio."""

from .arena import Arena, ArenaClosed, ArenaOptions, ArenaStatistics, Departure, open_arena
from .collector import manage_collector
from .folder import check_id
from .recovery import Recovery
from .writer import IdTaken

__all__ = [
    "Arena",
    "ArenaClosed",
    "ArenaOptions",
    "ArenaStatistics",
    "Departure",
    "IdTaken",
    "Recovery",
    "check_id",
    "manage_collector",
    "open_arena",
]
