"""Adding one battle's entries to a recap."""

from collections.abc import Container, Iterator, Mapping
from fractions import Fraction

from attrs import Factory, define

from tiltyard.messages import Fighter, Plan, Press, Reason
from tiltyard.messages import decisions as d
from tiltyard.messages.commands import About
from tiltyard.messages.evidence import Terms
from tiltyard.messages.problems import nearest

from ..entries import Entry, Footer, Header, given
from ..files import LogPath
from ..players import is_among, labels_of
from ..state import Aspect, Reconstruction
from ..wording.names import Names
from .deaths import LastMoments
from .figures import (
    ALL,
    MOST_DEATHS,
    Cite,
    CombatantRecap,
    Place,
    Recap,
    SourceRecap,
    Sum,
    Term,
    TimeHeld,
    Uptime,
    Way,
    row,
)
from .totals import spared_of

_TIMED = (Aspect.LIFE, Aspect.STATUS)
_HAVE_COLUMNS = ("dealt", "miss")


@define
class _Now:
    """The current tick, and how many settlements have `begun` and are `settled` in this log."""

    tick: int = 0
    begun: int = 0
    settled: int = 0


@define
class _Stopwatch:
    """Measures ticks and rounds, and adds them to `time` when it stops. No round counts twice."""

    time: TimeHeld
    now: _Now
    _since: int | None = None
    _counted: int = 0  # the last round that it has counted, or was not there for

    def run(self, running: bool) -> None:
        now = self.now
        if running and self._since is None:
            self._since, self._counted = now.tick, max(self._counted, now.settled)
        elif not running and self._since is not None:
            self.time.ticks += now.tick - self._since
            self.time.rounds += now.begun - self._counted
            self._since, self._counted = None, now.begun


@define
class _Present:
    """The timers and last moments of a combatant in the battle. `uptimes` are by status row."""

    lifetime: _Stopwatch
    last: LastMoments
    uptimes: dict[str, _Stopwatch] = Factory(dict)


class Recapper:
    """Adds one battle to a recap. Call `follow` with each line from `standing`, then `finish`.

    If `who` is given, it counts only the combatants that `who` names, and those in `senders`.
    `by_name` adds up combatants of the same name, as spawn numbers differ between battles.
    """

    def __init__(
        self,
        recap: Recap,
        header: Header,
        *,
        log: LogPath | None = None,
        who: str | None = None,
        senders: Container[int] = (),
        by_name: bool = False,
        cite: Cite | None = None,
    ) -> None:
        self._recap, self._log, self._who, self._by_name = recap, log, who, by_name
        self._senders, self._cite = senders, cite
        self._tick_rate = header.rules.tick_rate
        self._names = Names()
        # A combatant keeps its row after it leaves, as its poison may still deal damage.
        self._rows: dict[int, str] = {}
        self._lives: dict[int, _Present] = {}
        self._fold = Reconstruction(header, light=True)
        self._began = self._fold.state.tick
        # A saved state may be in the middle of a settlement, which waits for an open turn.
        self._took_turns = self._fold.state.referee.open_turn is not None
        self._now = _Now(self._began, begun=int(self._took_turns))
        for number, member in self._fold.state.members.items():
            self._meet(number, member.combatant.fighter)
            self._time(number)

    @property
    def in_turns(self) -> bool:
        """Whether the battle is turn-based so far.

        It is if no clock ends its rounds, and somebody has taken a turn or only rounds have passed.
        """
        only_rounds = self._now.begun > 0 and self._now.tick == self._began
        return not self._fold.state.rules.round_ticks and (self._took_turns or only_rounds)

    def follow(self, line: Entry | Footer) -> None:
        self._now.tick = line.tick
        if isinstance(line, Footer):
            return
        self._fold.follow(line)
        who = line.input.who if isinstance(line.input, About) else line.who or 0
        match decision := line.decision:
            case d.Hit() | d.Healing() if decision.reason is not Reason.DEAD:
                self._sum(line.seq, decision)
            case d.Settlement(Reason.BEGAN):
                self._now.begun += 1
            case d.Settlement(Reason.SETTLED):
                self._now.settled += 1
            case d.Turn(Reason.USED | Reason.OPENED | Reason.LOST):
                self._took_turns = True
            case d.RosterChange(Reason.JOINED):
                self._meet(who, given(decision.fighter))
        if who in self._rows and line.refused:
            self._refuse(self._rows[who], line)
        if life := self._lives.get(who):
            life.last.follow(line)
            self._count_own(who, life, line)
        changed = self._fold.provenance.changed
        for each in {each.who for each in changed if each.aspect in _TIMED} if changed else ():
            self._time(each, gone=each in self._fold.leaving)

    def finish(self) -> None:
        for who in tuple(self._lives):
            self._time(who, gone=True)
        recap = self._recap
        for name in set(self._rows.values()):
            recap.combatants[name].battles += 1
        recap.battles += 1
        recap.ticks += self._now.tick - self._began
        recap.rounds += self._now.begun

    def _name(self, who: int) -> str:
        return (self._by_name and self._names.names.get(who)) or self._names.name(who)

    def _counts(self, seq: int, *place: str) -> None:
        if self._cite:
            self._cite(place, seq)

    def _meet(self, who: int, fighter: Fighter) -> None:
        self._names.names[who] = fighter.name
        labels = labels_of(who, fighter)
        if self._who is None or who in self._senders or is_among(self._who, labels):
            name = self._rows[who] = row(self._recap.combatants, self._name(who), CombatantRecap)
            lifetime = _Stopwatch(self._recap.combatants[name].alive, self._now)
            last = LastMoments(self._names, self._tick_rate, self._log)
            self._lives[who] = _Present(lifetime, last)
        else:
            self._recap.nearest = nearest(self._who, [*labels, self._recap.nearest or ""]) or None

    def _time(self, who: int, *, gone: bool = False) -> None:
        """Start or stop a combatant's stopwatches. No status has uptime while its owner is dead."""
        if not (life := self._lives.pop(who, None) if gone else self._lives.get(who)):
            return
        state, rows = self._fold.state, self._recap.combatants[self._rows[who]].statuses
        alive = not gone and state.members[who].combatant.alive
        had = {row(rows, each.name, Uptime) for each in state.pool.owned.get(who, {}).values()}
        for status in had - life.uptimes.keys():
            life.uptimes[status] = _Stopwatch(rows[status], self._now)
        life.lifetime.run(alive)
        for status, uptime in life.uptimes.items():
            uptime.run(alive and status in had)

    def _count_own(self, who: int, life: _Present, entry: Entry) -> None:
        name = self._rows[who]
        own = self._recap.combatants[name]
        match decision := entry.decision:
            case d.Granting() if entry.accepted:
                status = row(own.statuses, decision.status, Uptime)
                own.statuses[status].grants += 1
                self._counts(entry.seq, name, "statuses", status, "grants")
                self._counts(entry.seq, name, "statuses", status)
            case d.Removal(instance=int()):
                self._counts(
                    entry.seq, name, "statuses", row(own.statuses, decision.status, Uptime)
                )
            case d.Death():
                own.deaths += 1
                self._recap.deaths.append(life.last.death(entry, decision, self.in_turns))
                del self._recap.deaths[:-MOST_DEATHS]

    def _sum(self, seq: int, decision: d.Hit | d.Healing) -> None:
        hurts = isinstance(decision, d.Hit)
        for way, own, other in (
            (Way.DAMAGE_TAKEN if hurts else Way.HEALING_TAKEN, decision.who, decision.by),
            (Way.DAMAGE_DEALT if hurts else Way.HEALING_DEALT, decision.by, decision.who),
        ):
            if (name := self._rows.get(own)) is not None:
                sum = self._recap.combatants[name].sum(way)
                for place in _add_to_sum(sum, decision, self._name(other)):
                    self._counts(seq, name, way, *place)

    def _refuse(self, name: str, entry: Entry) -> None:
        refusals = self._recap.combatants[name].refusals
        what = row(refusals, _asked_for(entry), dict)
        reason = entry.reason.value
        refusals[what][reason] = refusals[what].get(reason, 0) + 1
        self._counts(entry.seq, name, "refusals", what, reason)


def _asked_for(entry: Entry) -> str:
    """The ability of a press or a plan, or else the kind of command."""
    about = entry.input or entry.decision
    if isinstance(about, Press | Plan | d.Activation | d.Buffering | d.Refusal) and about.ability:
        return about.ability
    return entry.input.do if entry.input else entry.event


def _add_to_sum(sum: Sum, decision: d.Hit | d.Healing, other: str) -> list[Place]:
    """Add a hit or a heal to `sum`, and return the place of each figure that it counts towards.

    `other` is the name of the other combatant: the target if dealt, and the caster if taken.
    """
    via = row(sum.sources, decision.via, SourceRecap)
    return [
        (name, *figure)
        for name, source in ((ALL, sum.total), (via, sum.sources[via]))
        for figure in _add_to_source(source, decision, other)
    ]


def _add_to_source(source: SourceRecap, decision: d.Hit | d.Healing, other: str) -> Iterator[Place]:
    source.add(decision)
    if decision.reason is Reason.MISSED:
        yield ("misses",)
        return
    yield ("count",)
    if health := abs(decision.health - decision.before):
        other = row(source.others, other, int)
        source.others[other] += health
        yield from (("health",), ("others", other))
    if isinstance(decision, d.Healing):
        if decision.overheal:
            source.overheal += decision.overheal
            yield ("overheal",)
        return
    if decision.absorbed or spared_of(decision) > 0:
        yield ("absorbed",)
    if source.overkill != source.excess:
        source.overkill = source.excess
        yield ("overkill",)
    if not decision.health:
        source.kills += 1
        yield ("kills",)
    for name, value in _terms(decision).items():
        name = row(source.terms, name, Term)
        term = source.terms[name]
        term.hits += 1
        yield "terms", name, "hits"
        if value:
            term.nonzero += 1
            term.total += float(Fraction(value)) if isinstance(value, str) else value
            yield "terms", name, "nonzero"


def _terms(hit: d.Hit) -> Mapping[str, int | str]:
    """A hit's terms by name: those of the `[damage]` table, or of the default formula."""
    if not isinstance(usual := hit.terms, Terms):
        return {name: value for name, value in (usual or {}).items() if name not in _HAVE_COLUMNS}
    named = {"flat": usual.flat, "output": usual.output, "defence": usual.defence}
    return named if usual.die is None else named | {"halved": int(usual.halved)}
