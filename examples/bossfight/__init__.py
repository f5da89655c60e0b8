"""A real-time co-op boss fight, for up to four players or bots."""

from .director import FRAME_TICKS, Director
from .ground import make_hooks
from .roster import BUTTONS, ROSTER, RULES, SEATS, hero

__all__ = ["BUTTONS", "FRAME_TICKS", "ROSTER", "RULES", "SEATS", "Director", "hero", "make_hooks"]
