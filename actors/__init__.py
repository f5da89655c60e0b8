"""Opening a battle, sending it commands, and playing scenarios and logs."""

from tiltyard.logs.warning import HostFailure

from .base import BaseBattle, BattleStatistics
from .battle import Battle, open_battle
from .engine.answers import Answer, BattleClosed, Overloaded, Promise
from .engine.listeners import Ending, Listener
from .engine.replay import Difference, Replayed, replay
from .feed import FellBehind
from .opening import Options
from .pacer import Pacer
from .scenarios.expecting import Unmet
from .scenarios.files import Scenario, bundled_scenarios, load_scenario
from .scenarios.playing import Played, play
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
    "HostFailure",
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
