"""A minesweeper roguelike: what is dug and sealed becomes facts, and facts become statuses."""

from .roster import ROSTER, RULES

__all__ = ["ROSTER", "RULES"]
