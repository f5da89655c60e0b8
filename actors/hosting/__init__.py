"""What a game server needs: many battles in one process, their recovery, and asyncio."""

from tiltyard.logs.files import NoSuchBattle, StorageDown

from .arena import Arena, ArenaClosed, ArenaOptions, ArenaStatistics, Departure, open_arena
from .collector import manage_collector
from .folder import check_id
from .recovery import Recovery
from .storage import BattleFinished, IdTaken, StoredBattle, TakenOver

__all__ = [
    "Arena",
    "ArenaClosed",
    "ArenaOptions",
    "ArenaStatistics",
    "BattleFinished",
    "Departure",
    "IdTaken",
    "NoSuchBattle",
    "Recovery",
    "StorageDown",
    "StoredBattle",
    "TakenOver",
    "check_id",
    "manage_collector",
    "open_arena",
]
