"""A minesweeper roguelike: what is dug and sealed becomes facts, and facts become statuses."""

from .cast import ROSTER, RULES

__all__ = ["ROSTER", "RULES"]
