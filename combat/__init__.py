"""The rules, their loading and the bundled content. No I/O at play, no clock, no trio."""

from .checks import read_rules
from .damage import default_damage
from .hooks import Blow, EffectRequest, Hooks, Selection
from .loading import bundled_rules, load_rules
from .presses import Option
from .reloading import reload_of

__all__ = [
    "Blow",
    "EffectRequest",
    "Hooks",
    "Option",
    "Selection",
    "bundled_rules",
    "default_damage",
    "load_rules",
    "read_rules",
    "reload_of",
]
