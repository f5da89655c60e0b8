"""Each round's breakdown as sentences, every one tied to the record that it repeats."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from tiltyard.messages.decisions import Decision, Granting

from ..entries import Entry
from ..wording.names import Names
from ..wording.sentences import RoundLine, is_told, round_line


@frozen
class Line:
    """A line of a breakdown, and its record's `seq`. That is None if it is older than the log."""

    seq: int | None
    text: str


@frozen
class PageRound:
    """A round's breakdown. `seq` is the record that closed the round.

    `earlier_grants` and `omitted` count the lines that the breakdown leaves out.
    """

    number: int
    seq: int
    parts: dict[str, list[Line]]
    earlier_grants: int | None = None
    omitted: int | None = None


class Rounds:
    """Collects the settled rounds. Call `follow` with each record in order."""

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
        """Match each line to its record, last line first.

        A breakdown has no `seq`s, so lines are matched by equality. The latest equal record is
        taken, as an earlier one may be from before the settlement.
        """
        entries = self._unsettled
        for line in filter(is_told, reversed(lines)):
            listed, places = _as_listed(line), reversed(range(len(entries)))
            place = next((at for at in places if entries[at][1] == listed), None)
            seq = None if place is None else entries.pop(place)[0]
            yield Line(seq, round_line(line, self._names))


def _as_listed(line: RoundLine) -> RoundLine:
    return evolve(line, origin=None) if isinstance(line, Granting) else line
