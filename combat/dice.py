"""Dice that derive from the battle's seed.

A roll is a hash of the seed, the roller and a count, rather than a generator's next number: a
stored log must roll the same on every later Python, and nobody's rolls depend on anybody else's.
"""

from collections.abc import Sequence
from hashlib import blake2b
from typing import TypeVar

T = TypeVar("T")


class Dice:
    """Dice that derive from the battle's seed. `rolls` counts those rolled so far."""

    __slots__ = ("_key", "rolls")

    def __init__(self, seed: int, roller: int | str, rolls: int = 0) -> None:
        self.rolls = rolls
        self._key = f"{seed}/{roller}"

    def roll(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        if low > high:
            raise ValueError(f"cannot roll from {low} to {high}")
        self.rolls += 1
        faces = high - low + 1
        size = 8 if faces < 2**32 else 32  # so that no face is measurably likelier
        digest = blake2b(f"{self._key}/{self.rolls}".encode(), digest_size=size).digest()
        return low + int.from_bytes(digest) % faces

    def chance(self, percent: int) -> bool:
        return self.roll(1, 100) <= percent

    def choice(self, among: Sequence[T]) -> T:
        return among[self.roll(0, len(among) - 1)]
