"""What each player may see of a battle: its state, its events and the answers to commands."""

from .fields import visible_answer
from .projection import Projection
from .views import VisibleState, own_view, visible_state

__all__ = ["Projection", "VisibleState", "own_view", "visible_answer", "visible_state"]
