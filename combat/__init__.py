"""Loading rules, and the hooks that rules may name. The rules of combat live here too."""

from .combatant.presses import Option
from .combatant.terms import default_damage
from .dice import Dice
from .hooks import Blow, Check, EffectRequest, HookRequest, Hooks, Selection
from .loading.checks import read_rules
from .loading.saved import read_state
from .loading.sources import bundled_rules, load_rules
from .referee.reloading import reload_of

__all__ = [
    "Blow",
    "Check",
    "Dice",
    "EffectRequest",
    "HookRequest",
    "Hooks",
    "Option",
    "Selection",
    "bundled_rules",
    "default_damage",
    "load_rules",
    "read_rules",
    "read_state",
    "reload_of",
]
