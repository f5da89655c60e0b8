"""What one combatant may see of a battle: of its state, of its records and of its own answers."""

from .fields import visible_answer
from .projection import Projection
from .views import VisibleState, own_view, visible_state

__all__ = ["Projection", "VisibleState", "own_view", "visible_answer", "visible_state"]
