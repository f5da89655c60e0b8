"""Each round as sentences, every one tied to the record that it repeats."""

from collections.abc import Iterator, Sequence

from attrs import Factory, define, frozen

from tiltyard.messages import BattleState, Plan, Reason
from tiltyard.messages import decisions as d

from ..entries import Entry
from ..wording.names import Names
from ..wording.sentences import RoundLine, is_told, round_line
from .spans import Spans
from .turn_order import TurnOrder, TurnPlace, begins_a_turn, ranks_before, turn_order

_PARTS = {
    d.Granting: "grants",
    d.Payout: "payouts",
    d.Turn: "turns",
    d.Hit: "hits",
    d.Healing: "heals",
    d.Removal: "expired",
}


@frozen
class Line:
    """A line of a breakdown, and its record's `seq`. That is None if it is older than the log."""

    seq: int | None
    text: str


@define
class PageRound:
    """A round whose settlement has begun, with its breakdown in `parts`.

    `seq` is the record that `settled` it, or else the settlement's latest. `earlier_grants` and
    `omitted` count the lines that the breakdown leaves out.
    """

    number: int
    seq: int
    settled: bool = False
    parts: dict[str, list[Line]] = Factory(lambda: {part: [] for part in _PARTS.values()})
    order: TurnOrder | None = None
    earlier_grants: int | None = None
    omitted: int | None = None


class Rounds:
    """Collects the rounds. Call `follow` with each record, and the state just before it.

    The log's breakdown of a round stops where a turn opens. The rest of such a round is taken from
    its records, and its grants are left out of the next breakdown, which lists them again.
    """

    def __init__(self, names: Names, spans: Spans) -> None:
        self.all: dict[int, PageRound] = {}
        self._names = names
        self._spans = spans
        self._unlisted: list[tuple[int, d.Decision]] = []
        self._told_early: set[int] = set()
        self._waited = False
        self._plans: dict[int, Plan] = {}
        self._ranks: list[TurnPlace] | None = []  # None until a settlement's turns begin
        self._acted: list[int] = []

    def follow(self, entry: Entry, before: BattleState) -> None:
        decision = entry.decision
        if before.outcome or (entry.refused and entry.decides):
            return
        self._waited |= before.referee.open_turn is not None
        if isinstance(decision, d.Settlement):
            self._settle(entry, before)
        elif self._ranks is None and begins_a_turn(decision):
            self._ranks = ranks_before(entry, before, self._plans, self._spans)
        if isinstance(decision, d.Turn) and self._ranks and decision.who not in self._acted:
            self._acted.append(decision.who)
            self._round(entry).order = turn_order(self._ranks, self._acted, before)
        if isinstance(decision, RoundLine):
            self._unlisted.append((entry.seq, _as_listed(decision)))
            if self._waited and _belongs(decision):
                line = Line(entry.seq, round_line(decision, self._names))
                self._round(entry).parts[_PARTS[type(decision)]].append(line)
                self._told_early.add(entry.seq)

    def _round(self, entry: Entry) -> PageRound:
        if entry.round not in self.all:
            self.all[entry.round] = PageRound(entry.round, entry.seq)
        return self.all[entry.round]

    def _settle(self, entry: Entry, before: BattleState) -> None:
        if entry.reason is Reason.BEGAN:
            self.all.pop(entry.round, None)  # After a crash, a round may be settled again.
            self._plans, self._ranks, self._acted = dict(before.referee.plans), None, []
        round = self._round(entry)
        round.seq, round.settled = entry.seq, entry.reason is Reason.SETTLED
        self._waited = entry.reason is Reason.WAITING
        if breakdown := entry.breakdown:
            for part in round.parts:
                round.parts[part] = [*self._lines(getattr(breakdown, part))][::-1]
            round.earlier_grants, round.omitted = breakdown.earlier_grants, breakdown.omitted
            self._unlisted.clear()
            self._told_early.clear()

    def _lines(self, lines: Sequence[RoundLine]) -> Iterator[Line]:
        """Match each line to its record, last line first.

        A breakdown has no `seq`s, so lines are matched by equality. The latest equal record is
        taken, as an earlier one may be from before the settlement.
        """
        entries = self._unlisted
        for line in filter(is_told, reversed(lines)):
            listed, places = _as_listed(line), reversed(range(len(entries)))
            place = next((at for at in places if entries[at][1] == listed), None)
            seq = None if place is None else entries.pop(place)[0]
            if seq not in self._told_early:
                yield Line(seq, round_line(line, self._names))


def _belongs(line: RoundLine) -> bool:
    """Whether a breakdown would show it."""
    return line.reason is Reason.EXPIRED if isinstance(line, d.Removal) else is_told(line)


def _as_listed(line: RoundLine) -> RoundLine:
    return line.as_line() if isinstance(line, d.Granting) else line
