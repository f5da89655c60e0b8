"""Each round's breakdown as sentences, every one tied to the record that it repeats."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from ..entries import Entry
from ..wording.names import Names
from ..wording.rounds import RoundLine, is_told, round_line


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

    def __init__(self, names: Names) -> None:
        self.settled: list[Round] = []
        self._names = names
        self._unsettled: list[Entry] = []

    def follow(self, entry: Entry) -> None:
        if isinstance(entry.decision, RoundLine):
            self._unsettled.append(entry)
        elif round := entry.breakdown:
            listed: dict[str, Sequence[RoundLine]] = {
                "grants": round.grants,
                "payouts": round.payouts,
                "turns": round.turns,
                "hits": round.hits,
                "heals": round.heals,
                "expired": round.expired,
            }
            parts = {part: [*self._lines(lines)][::-1] for part, lines in listed.items()}
            self.settled.append(Round(round.round, entry.seq, parts, round.earlier_grants))
            self._unsettled.clear()

    def _lines(self, lines: Sequence[RoundLine]) -> Iterator[Line]:
        """Last first: a breakdown has no `seq`s, and an equal record may predate the settlement."""
        entries = self._unsettled
        for line in filter(is_told, reversed(lines)):
            place = max(at for at, each in enumerate(entries) if each.decision == line)
            yield Line(entries.pop(place).seq, round_line(line, self._names))
