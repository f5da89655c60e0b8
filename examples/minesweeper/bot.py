"""A player that reads one number at a time, and guesses when that is not enough."""

from collections.abc import Mapping

from .board import MINES, around
from .floor import Floor


def risks(shown: Mapping[str, int | None], hidden: list[str], seals: list[str]) -> dict[str, float]:
    """How likely each hidden cell is to be a mine, taking the bot's own seals to be right."""
    known = {cell for cell, number in shown.items() if number is None} | set(seals)
    hints: dict[str, list[float]] = {cell: [] for cell in hidden}
    for cell, number in shown.items():
        if number is not None:
            unknown = [each for each in around(cell) if each in hints]
            for each in unknown:
                hints[each].append((number - len(known.intersection(around(cell)))) / len(unknown))
    elsewhere = (MINES - len(known)) / len(hidden)
    return {cell: 0 if 0 in odds else max(odds, default=elsewhere) for cell, odds in hints.items()}


def choose(floor: Floor) -> str:
    """The bot's next move, as a human would type it."""
    risk = risks(floor.board.shown, floor.hidden, floor.seals)
    safest, likeliest = min(risk, key=risk.__getitem__), max(risk, key=risk.__getitem__)
    # One seal a round keeps the enemies weak. More are worth it only in place of a guess.
    if risk[likeliest] >= 1 and (not floor.seals or risk[safest] > 0):
        return f"seal {likeliest}"
    return f"dig {safest}"
