"""Each round's breakdown as sentences, every one tied to the record that it repeats."""

from collections.abc import Iterator

from attrs import frozen

from ..journal import Json
from ..telling import Teller

_EVENTS = {
    "grants": "grant",
    "payouts": "payout",
    "turns": "turn",
    "hits": "damage",
    "heals": "heal",
    "expired": "status_removed",
}
_BLANK = dict.fromkeys(_EVENTS, ())


@frozen
class Line:
    seq: int
    text: str


@frozen
class Round:
    """`seq` is the record that closed it. `earlier_grants` counts those too old to be listed."""

    number: int
    seq: int
    parts: dict[str, list[Line]]
    earlier_grants: int | None = None


class Rounds:
    """Show it the records in order."""

    def __init__(self, teller: Teller) -> None:
        self.settled: list[Round] = []
        self._teller = teller
        self._since: dict[str, list[Json]] = {event: [] for event in _EVENTS.values()}

    def follow(self, record: Json) -> None:
        if record["event"] in self._since:
            self._since[record["event"]].append(record)
        elif breakdown := record.get("breakdown"):
            parts = {part: [*self._lines(part, breakdown[part])][::-1] for part in _EVENTS}
            earlier = breakdown.get("earlier_grants")
            self.settled.append(Round(breakdown["round"], record["seq"], parts, earlier))
            for records in self._since.values():
                records.clear()

    def _lines(self, part: str, entries: list[Json]) -> Iterator[Line]:
        """Last first: a breakdown has no `seq`s, and an equal record may predate the settlement."""
        records = self._since[_EVENTS[part]]
        for entry in reversed(entries):
            place = max(at for at, each in enumerate(records) if entry.items() <= each.items())
            seq = records.pop(place)["seq"]
            for text in self._teller.breakdown(_BLANK | {part: [entry]}):
                yield Line(seq, text)
