"""Everything that the page shows of one log."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import partial

from attrs import evolve, frozen

from tiltyard.messages import Reason, explain
from tiltyard.messages.catalogue import KINDS, Lane
from tiltyard.messages.commands import About
from tiltyard.messages.decisions import (
    Activation,
    AttributeChange,
    Buffering,
    Granting,
    Hit,
    Payout,
    RosterChange,
    Snapshot,
    Triggering,
)

from ..entries import Entry, Footer, Header, Line, given, read_header, read_later_line
from ..journal import Json
from ..last_round import LastRound
from ..older.lines import with_rests
from ..reader import LogLocation, LogReader
from ..recap.figures import DeathRecap, Place, Recap
from ..recap.reading import add_up
from ..recap.recapper import Recapper
from ..recap.tables import Table, before_death, headline, summary, tables
from ..state import Aspect, Provenance, Reconstruction, Subject
from ..wording.arithmetic import brief_terms, terms_of
from ..wording.comparisons import FROM, Contrast
from ..wording.decisions import compare
from ..wording.names import Names
from ..wording.sentences import origin, sentence
from .readings import Reading, readings
from .rounds import PageRound, Rounds
from .spans import BeforeAndAfter, Span, Spans, base_of

_MOST_OTHERS = 16


@frozen
class PageLink:
    name: str
    seq: int


@frozen
class PageTotal:
    """The figure at `place` is the sum of these `records`."""

    place: Place
    about: str
    records: list[int]


@frozen
class PageMoment:
    seq: int
    when: str
    sentence: str


@frozen
class PageDeath:
    seq: int
    who: str
    headline: str
    moments: list[PageMoment]
    cut: bool


@frozen
class CitedRecap:
    """The recap, with the records behind each total. `earlier_deaths` counts those not listed.

    `in_turns` says whether the battle is turn-based, and so is best told in rounds.
    """

    summary: str
    ticks: int
    rounds: int
    in_turns: bool
    tables: list[Table]
    totals: list[PageTotal]
    deaths: list[PageDeath]
    earlier_deaths: int


@frozen
class Columns:
    """A comparison as the page lays it out. `since` is the `seq` that set `theirs`."""

    check: str
    ours: str
    sign: str
    theirs: str
    since: int | None = None


@frozen
class Rule:
    """The catalogue's entry for one event and reason. A rule of arbitration has a `wording`."""

    event: str
    reason: str
    decided_by: str
    next: str
    accepted: bool
    refuses: bool
    wording: str | None = None
    lane: Lane | None = None
    marked: bool = False


@frozen
class PageStep:
    """One record. `rule` is an index into `Inspection.rules`, and `raw` is the line as written.

    `who` is the combatant that it is about, and `by` the one that did it. `terms` is a hit's
    `arithmetic` in brief, and `reads` has the combatants' numbers that the arithmetic names.
    """

    seq: int
    rule: int
    sentence: str
    actor: str
    raw: str
    tick: int
    round: int
    cause: int | None = None
    who: int | None = None
    by: int | None = None
    command: str | None = None
    phase: str | None = None
    sides: list[Columns] | None = None
    terms: str | None = None
    arithmetic: tuple[str, ...] | None = None
    reads: list[Reading] | None = None
    changes: list[BeforeAndAfter] | None = None
    links: list[PageLink] | None = None


@frozen
class PageCombatant:
    """A combatant. `who` is its spawn number, which `name` does not include."""

    who: int
    name: str
    side: str
    summoner: int | None = None


@frozen
class PageGrant:
    """Where one accepted grant came from. `input` is the `seq` at which its fact entered."""

    seq: int
    instance: int
    origin: str
    issuer: str
    fact: str | int | None = None
    input: int | None = None


@frozen
class Inspection:
    """All that the page shows of a log.

    `steps` are the records between header and footer, and `first` is the first one's `seq`.
    `caveat` warns of an unfinished log.
    """

    battle: str
    file: str
    version: str
    seed: int
    caveat: str | None
    first: int
    sides: tuple[str, ...]
    rules: list[Rule]
    steps: list[PageStep]
    combatants: list[PageCombatant]
    spans: list[Span]
    grants: list[PageGrant]
    rounds: list[PageRound]
    recap: CitedRecap


def inspect_log(log: LogLocation) -> Inspection:
    """Gather what the page shows of a log. Raises `LogError` if that is damaged, or is no log."""
    reader = LogReader(log)
    lines = reader.in_order()
    with reader.blaming():
        header = read_header(next(lines)[1])
        gathering = _Gathering(header, reader.first)
        recap = _cited_recap(gathering.taking(lines, reader), reader)
    return gathering.finish(reader, recap)


class _Gathering:
    def __init__(self, header: Header, first: int) -> None:
        self._header = header
        self._names = Names()
        self._names.meet(header.state)
        self._rebuilt = Reconstruction(header)
        self._links = _Links(self._rebuilt.provenance, first)
        self._spans = Spans(self._rebuilt, self._names)
        self._rounds = Rounds(self._names, self._spans)
        self._last = LastRound()
        self._rules: dict[tuple[str, str], int] = {}
        self._steps: list[PageStep] = []
        self._combatants: dict[int, PageCombatant] = {}
        self._grants: list[PageGrant] = []
        for who in self._rebuilt.state.members:
            self._meet(who)

    def taking(self, lines: Iterable[tuple[bytes, Json]], reader: LogReader) -> Iterator[Line]:
        """Gather a step from each line after the header, and yield the typed log for the recap."""
        yield self._header
        texts: deque[str] = deque()

        def read() -> Iterator[Entry | Footer]:
            for text, record in lines:
                texts.append(text.decode())
                line = read_later_line(record)
                if isinstance(line, Entry):
                    self._last.follow(record)
                yield line

        for line in with_rests(read(), self._header.format):
            if isinstance(line, Entry):
                with reader.blaming(line.seq):
                    self._take(line, texts.popleft())
            yield line

    def _take(self, entry: Entry, raw: str) -> None:
        names, decision, command = self._names, entry.decision, entry.input
        who = command.who if isinstance(command, About) else entry.who
        by = decision.issuer if isinstance(decision, Granting) else getattr(decision, "by", None)
        names.note(entry)
        sides = [self._columns(each) for each in compare(entry, self._rebuilt.state, names)]
        phase = self._phase(entry, who)
        arithmetic = self._arithmetic(entry)
        reads = readings(entry, self._rebuilt.state, self._spans)
        self._rounds.follow(entry, self._rebuilt.state)
        self._links.follow(entry)
        self._rebuilt.follow(entry)
        self._steps.append(
            PageStep(
                entry.seq,
                self._rules.setdefault((entry.event, entry.reason.value), len(self._rules)),
                sentence(entry, names),
                entry.actor,
                raw,
                entry.tick,
                entry.round,
                entry.cause,
                who,
                by,
                command.do if command else None,
                phase,
                sides or None,
                brief_terms(decision) if isinstance(decision, Hit) and decision.terms else None,
                arithmetic or None,
                reads or None,
                self._spans.note(entry) or None,
            )
        )
        match decision:
            case RosterChange(Reason.JOINED, int(joined)):
                self._meet(joined)
            case Granting() if entry.accepted:
                about = (
                    given(decision.instance),
                    origin(decision, names),
                    names.name(decision.issuer),
                )
                self._grants.append(PageGrant(entry.seq, *about, decision.fact, decision.input))

    def _arithmetic(self, entry: Entry) -> tuple[str, ...]:
        decision, state = entry.decision, self._rebuilt.state
        terms = terms_of(decision, state, self._names)
        if isinstance(decision, AttributeChange):
            own = state.members[decision.who].combatant
            if base := base_of(own, decision.name, state.rules):
                return base, *terms
        return terms

    def _meet(self, who: int) -> None:
        own = self._rebuilt.state.members[who].combatant
        self._combatants[who] = PageCombatant(who, own.fighter.name, own.fighter.side, own.summoner)

    def _phase(self, entry: Entry, who: int | None) -> str | None:
        """The phase that the decision names, or else the one that its combatant was in."""
        decision = entry.decision
        if isinstance(decision, Activation | Buffering | Snapshot) and decision.phase:
            return decision.phase.value
        span = self._spans.open.get(Subject(who or 0, Aspect.PHASE))
        return str(span.value) if span else None

    def _columns(self, compared: Contrast) -> Columns:
        theirs, since = compared.theirs, None
        for rival in compared.rivals[:1]:
            since = self._rebuilt.provenance.since(rival)
            # A hold that is still there can also say who placed it.
            if compared.sign == FROM and (hold := self._spans.open.get(rival)):
                theirs = str(hold.value)
        return Columns(compared.check, compared.ours, compared.sign, theirs, since)

    def finish(self, reader: LogReader, recap: CitedRecap) -> Inspection:
        header, links, shown = self._header, self._links.of, self._last.shown
        steps = [evolve(e, links=links[e.seq]) if e.seq in links else e for e in self._steps]
        steps = [e if shown(e.round) == e.round else evolve(e, round=shown(e.round)) for e in steps]
        return Inspection(
            header.battle,
            reader.path.name,
            header.version,
            header.seed,
            reader.caveat,
            reader.first,
            self._rebuilt.state.rules.sides,
            [_rule(event, reason) for event, reason in self._rules],
            steps,
            list(self._combatants.values()),
            self._spans.all,
            self._grants,
            list(self._rounds.all.values()),
            recap,
        )


class _Links:
    """Links records that belong together, though neither is the other's cause.

    Call `follow` with each record before the reconstruction follows it. `of` has the links by
    `seq`.
    """

    def __init__(self, known: Provenance, first: int) -> None:
        self.of: defaultdict[int, list[PageLink]] = defaultdict(list)
        self._known = known
        self._first = first
        self._queued: dict[int, int] = {}  # by input, the record that queued it

    def follow(self, entry: Entry) -> None:
        if entry.queues and entry.answers:
            self._queued[entry.answers] = entry.seq
        elif press := entry.resolves:
            queued = self._queued.pop(press, None)
            for asked in (press, queued):
                self._add(asked, "Verdict", entry.seq)
            self._add(entry.seq, "Pressed", press)
            self._add(entry.seq, "Queued", queued)
        if entry.reason is Reason.STALE_ACTION:
            instance = Subject(entry.who or 0, Aspect.ABILITY, entry.action)
            self._add(entry.seq, "Ended by", self._known.removed_by(instance))
        match entry.decision:
            case Payout(instance=int(number)) | Triggering(instance=int(number)):
                self._add(entry.seq, "Last granted", max(self._known.grants(number), default=None))
            case Granting(input=int(reported)):
                self._add(entry.seq, "Reported", reported)
            case Hit(seen=int(seen)) if seen != entry.cause:
                self._add(entry.seq, "Cast", seen)

    def _add(self, to: int | None, name: str, seq: int | None) -> None:
        if to and seq and seq >= self._first:
            self.of[to].append(PageLink(name, seq))


def _cited_recap(lines: Iterable[Line], reader: LogReader) -> CitedRecap:
    recap, cited = Recap(), defaultdict[Place, list[int]](list)
    begin = partial(Recapper, recap, cite=lambda place, seq: cited[place].append(seq))
    in_turns = add_up(lines, begin, reader.blaming).in_turns
    deaths = [_death(each) for each in recap.deaths]
    earlier = sum(each.deaths for each in recap.combatants.values()) - len(deaths)
    drawn = tables(recap, _MOST_OTHERS)
    figures = (each for table in drawn for row in table.rows for cell in row.cells for each in cell)
    about = {each.place: each.about for each in figures if each.place in cited}
    totals = [PageTotal(at, told, cited[at]) for at, told in about.items() if at and told]
    length = recap.ticks, recap.rounds, in_turns
    return CitedRecap(summary(recap), *length, drawn, totals, deaths, earlier)


def _death(death: DeathRecap) -> PageDeath:
    moments = [PageMoment(e.seq, before_death(death, e), e.sentence) for e in death.moments]
    return PageDeath(death.seq, death.who, headline(death), moments, death.cut)


def _rule(event: str, reason: str) -> Rule:
    entry = explain(event, reason)
    code = f"tiltyard.{entry.decided_by}"
    drawn = KINDS[event].drawn if event in KINDS else None
    place = (drawn.lane, drawn.marked) if drawn else (None, False)
    return Rule(event, reason, code, entry.next, entry.accepted, entry.refuses, entry.rule, *place)
