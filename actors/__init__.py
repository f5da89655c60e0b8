"""The trio tasks that run a battle, and the delivery of their messages."""

from .answers import Answer, BattleClosed, Overloaded, Promise
from .base import BaseBattle, BattleStatistics
from .battle import Battle, open_battle
from .feed import FellBehind
from .listeners import Ending, Listener
from .opening import Options
from .pacer import Pacer
from .playing import Played, Unmet, play
from .replaying import Difference, Replayed, replay
from .scenario import Scenario, bundled_scenarios, load_scenario
from .sync import SyncBattle

__all__ = [
    "Answer",
    "BaseBattle",
    "Battle",
    "BattleClosed",
    "BattleStatistics",
    "Difference",
    "Ending",
    "FellBehind",
    "Listener",
    "Options",
    "Overloaded",
    "Pacer",
    "Played",
    "Promise",
    "Replayed",
    "Scenario",
    "SyncBattle",
    "Unmet",
    "bundled_scenarios",
    "load_scenario",
    "open_battle",
    "play",
    "replay",
]
