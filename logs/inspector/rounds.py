"""Each round's breakdown as sentences, every one tied to the record that it repeats."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from tiltyard.messages.decisions import Decision, Granting

from ..entries import Entry
from ..wording.names import Names
from ..wording.rounds import RoundLine, is_told, round_line


@frozen
class Line:
    """`seq` is None if its record is from before the log."""

    seq: int | None
    text: str


@frozen
class PageRound:
    """`seq` is the record that closed it. The counts are of lines not in its breakdown."""

    number: int
    seq: int
    parts: dict[str, list[Line]]
    earlier_grants: int | None = None
    omitted: int | None = None


class Rounds:
    """Show it the records in order."""

    def __init__(self, names: Names) -> None:
        self.settled: list[PageRound] = []
        self._names = names
        self._unsettled: list[tuple[int, Decision]] = []

    def follow(self, entry: Entry) -> None:
        if isinstance(entry.decision, RoundLine):
            self._unsettled.append((entry.seq, _as_listed(entry.decision)))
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
            unlisted = round.earlier_grants, round.omitted
            self.settled.append(PageRound(round.round, entry.seq, parts, *unlisted))
            self._unsettled.clear()

    def _lines(self, lines: Sequence[RoundLine]) -> Iterator[Line]:
        """Last first: a breakdown has no `seq`s, and an equal record may predate the settlement."""
        entries = self._unsettled
        for line in filter(is_told, reversed(lines)):
            listed, places = _as_listed(line), reversed(range(len(entries)))
            place = next((at for at in places if entries[at][1] == listed), None)
            seq = None if place is None else entries.pop(place)[0]
            yield Line(seq, round_line(line, self._names))


def _as_listed(line: RoundLine) -> RoundLine:
    return evolve(line, origin=None) if isinstance(line, Granting) else line
