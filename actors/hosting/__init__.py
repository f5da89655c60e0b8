"""What a game server needs: many battles in one process, their recovery, and asyncio."""

from tiltyard.logs.files import NoSuchBattle, StorageDown

from .arena import Arena, ArenaClosed, ArenaOptions, ArenaStatistics, Departure, open_arena
from .backup import back_up
from .collector import manage_collector
from .folder import check_id
from .limits import ArenaLimits, LogGrowth, LogTooLarge
from .recovery import Recovery
from .storage import BattleFinished, IdTaken, StorageFull, StoredBattle, TakenOver

__all__ = [
    "Arena",
    "ArenaClosed",
    "ArenaLimits",
    "ArenaOptions",
    "ArenaStatistics",
    "BattleFinished",
    "Departure",
    "IdTaken",
    "LogGrowth",
    "LogTooLarge",
    "NoSuchBattle",
    "Recovery",
    "StorageDown",
    "StorageFull",
    "StoredBattle",
    "TakenOver",
    "back_up",
    "check_id",
    "manage_collector",
    "open_arena",
]
