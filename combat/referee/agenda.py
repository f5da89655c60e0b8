"""What waits for its turn, in the order of the inputs that it stems from."""

from bisect import bisect_right, insort
from math import inf
from operator import itemgetter
from typing import TypeAlias

from tiltyard.messages import mail
from tiltyard.messages.state import Delayed

from ..outbox import Outbox
from ..statuses.triggers import Happening

Item: TypeAlias = mail.Work | Delayed | Happening

_TURN = itemgetter(0)


class Agenda:
    """Of two items with one stem, that whose record came first goes first."""

    __slots__ = ("_items",)

    def __init__(self) -> None:
        self._items: list[tuple[tuple[int, int], Item, Outbox]] = []

    def __bool__(self) -> bool:
        return bool(self._items)

    def add(self, stem: int, item: Item, out: Outbox) -> None:
        insort(self._items, ((stem, out.cause.seq), item, out), key=_TURN)

    def take(self, after: int = 0, before: float = inf) -> tuple[Item, Outbox] | None:
        """The first whose stem lies between these."""
        items = self._items
        place = bisect_right(items, after, key=lambda each: each[0][0]) if after else 0
        if place < len(items) and items[place][0][0] < before:
            return items.pop(place)[1:]
        return None
