"""A battle's state through time, as the reconstruction changes it.

Everything that is true of a combatant for a while is a span of records. The state after record N
is the spans that contain N, so stepping back costs what stepping forward does. The timeline's bars
are the same spans, and a decision's before and after are those that it closed and opened.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import assert_never

from attrs import define, frozen

from tiltyard.messages import BattleState, Phase, Rules
from tiltyard.messages.decisions import AttributeChange, Decision, Holding, Resumption
from tiltyard.messages.state import CombatantState, StatusInstance
from tiltyard.messages.statuses import StatusClock

from ..entries import Entry, given
from ..state import Aspect, Reconstruction, Subject, hold_keys
from ..wording.arithmetic import base_formula, equation, worked, worth
from ..wording.names import Names
from ..wording.text import counted

_TIMES = "\N{MULTIPLICATION SIGN}"
_NUMBERS = (Aspect.ATTRIBUTE, Aspect.HEALTH, Aspect.RESOURCE)


@frozen
class Layers:
    """One status instance in the pool. `remaining` is in the unit of its `clock`, as of `start`."""

    instance: int
    stacks: int
    clock: StatusClock
    remaining: int | None
    magnitude: int
    worth: str


@define
class Span:
    """`name` was `value` from the record `start` up to, but not at, the record `end`.

    A span from the log's saved state starts at 0. `reckoning` is an attribute's arithmetic, and
    `base` that of its base, if a formula gives it.
    """

    who: int
    kind: Aspect
    start: int
    name: str
    value: str | int
    end: int | None = None
    source: str | None = None
    until: int | None = None
    priority: int | None = None
    layers: Layers | None = None
    reckoning: str | None = None
    base: str | None = None


@frozen
class BeforeAndAfter:
    """One line of a decision's before and after. A side is None if the thing was not there."""

    who: int
    kind: Aspect
    name: str
    before: str | int | None = None
    after: str | int | None = None


class Spans:
    """Collects a log's spans. `open` has those that have not ended yet."""

    def __init__(self, rebuilt: Reconstruction, names: Names) -> None:
        self.all: list[Span] = []
        self.open: dict[Subject, Span] = {}
        self._numbers: defaultdict[tuple[int, str], list[Span]] = defaultdict(list)
        self._rebuilt = rebuilt
        self._names = names
        for subject in _subjects(rebuilt.state):
            self._replace(subject, self._span(subject, 0, None), 0)

    def note(self, entry: Entry) -> list[BeforeAndAfter]:
        """Take the entry that the reconstruction has just followed, and say what it changed."""
        changes, known = [], self._rebuilt.provenance
        there = {subject: bool(known.since(subject)) for subject in known.changed}
        if isinstance(entry.decision, Resumption):
            there = self._after(entry.decision)
        for subject, is_there in there.items():
            before = self.open.get(subject)
            after = self._span(subject, entry.seq, entry.decision) if is_there else None
            values = [each.value if each else None for each in (before, after)]
            if isinstance(entry.decision, Resumption) and values[0] == values[1]:
                continue
            self._replace(subject, after, entry.seq)
            if either := after or before:
                changes.append(BeforeAndAfter(either.who, either.kind, either.name, *values))
        return changes

    def last_with(self, who: int, name: str, value: int | str, by: int | None) -> Span | None:
        """The latest span in which a combatant's number had this value, up to the record `by`."""
        spans = reversed(self._numbers.get((who, name), ()))
        return next((e for e in spans if e.value == value and (not by or e.start <= by)), None)

    def _after(self, resumed: Resumption) -> dict[Subject, bool]:
        """Whether each subject is there after a resumption, which replaces the whole state.

        The spans of combatants who left earlier are not included, and so stay open.
        """
        state = self._rebuilt.state
        old = (
            subject
            for subject, span in self.open.items()
            if subject.who in state.members or span.start >= resumed.rest
        )
        return dict.fromkeys(old, False) | dict.fromkeys(_subjects(state), True)

    def _replace(self, subject: Subject, span: Span | None, seq: int) -> None:
        if before := self.open.pop(subject, None):
            before.end = seq
        if span:
            self.open[subject] = span
            self.all.append(span)
            if span.kind in _NUMBERS:
                self._numbers[span.who, span.name].append(span)

    def _span(self, subject: Subject, seq: int, decision: Decision | None) -> Span | None:
        who, aspect, key = subject
        state, span = self._rebuilt.state, partial(Span, who, aspect, seq)
        if aspect is Aspect.DELAYED:  # Its caster may be gone.
            delayed = next(each for each in state.referee.delayed if each.cause.seq == key)
            return span(delayed.landing.origin.via, f"due at tick {delayed.due}", until=delayed.due)
        if not (member := state.members.get(who)):
            return None
        own, buffer = member.combatant, member.buffer
        match aspect:
            case Aspect.LIFE:
                life = "alive" if own.alive else "dead"
                return span("life", "left" if who in self._rebuilt.leaving else life)
            case Aspect.HEALTH:
                return span("health", own.health)
            case Aspect.RESOURCE:
                return span(str(key), own.resources[str(key)])
            case Aspect.ATTRIBUTE:
                how = equation(decision) if isinstance(decision, AttributeChange) else None
                base = base_of(own, str(key), state.rules)
                return span(str(key), own.attributes[str(key)], reckoning=how, base=base)
            case Aspect.ABILITY:
                assert isinstance(key, int)
                run = own.running.get(key) or own.finishing[key]
                return span(run.name, f"action {key}", priority=run.ability.priority)
            case Aspect.PHASE:
                return span("phase", (buffer.window.phase if buffer.window else Phase.IDLE).value)
            case Aspect.QUEUED:
                return span("press", given(buffer.queued).ability)
            case Aspect.PLAN:
                return span("turn", state.referee.plans[who].ability)
            case Aspect.HOLD:
                assert isinstance(key, tuple)
                if not (held := next((e for e in own.holds if (e.tag, e.source) == key), None)):
                    return span(str(key[0]), "fixed")
                holder = self._holder(held.source, decision)
                return span(held.tag, holder, source=held.source, until=held.until)
            case Aspect.TAG:
                return span(str(key), "effective")
            case Aspect.STATUS:
                assert isinstance(key, int)
                status, now = state.pool.owned[who][key], state.tick
                clock, left = status.definition.clock, status.left(now)
                layers = Layers(key, status.stacks, clock, left, status.magnitude, worth(status))
                return span(status.name, _layers(status), until=status.until, layers=layers)
            case (
                Aspect.BASE | Aspect.COOLDOWN | Aspect.ABSORBED | Aspect.TRIGGER
                | Aspect.FACT_ID | Aspect.ANSWER | Aspect.TURN
                | Aspect.OUTCOME
            ):  # fmt: skip
                return None  # The page does not draw these.
            case _:
                assert_never(aspect)

    def _holder(self, source: str, decision: Decision | None) -> str:
        holder, by = self._names.source(source), isinstance(decision, Holding) and decision.by
        if not by or source.startswith("@ability:"):  # An ability's source already names its owner.
            return holder
        return f"{holder} by {self._names.name(by)}"


def base_of(own: CombatantState, name: str, rules: Rules) -> str | None:
    """Such as `base = 10 * vitality = 10 * 12, and +5 from effects`. None without a formula."""
    if not (formula := base_formula(own, name, rules)):
        return None
    added = f", and {own.added[name]:+} from effects" if own.added.get(name) else ""
    return f"base = {worked(formula, own.attributes)}{added}"


def _layers(status: StatusInstance) -> str:
    if status.until is not None:
        left = f"until tick {status.until}"
    elif status.remaining is None:
        left = "for good"
    elif status.definition.clock is StatusClock.TURNS:
        left = f"{counted(status.remaining, 'turns')} to go"
    else:
        left = f"{status.remaining} to go"
    return f"{_TIMES}{status.stacks}, {left}"


def _subjects(state: BattleState) -> Iterator[Subject]:
    """Each part of a state that the page draws."""
    for who, member in state.members.items():
        own, about = member.combatant, partial(Subject, who)
        lines = hold_keys(own)
        yield from map(about, (Aspect.LIFE, Aspect.HEALTH, Aspect.PHASE))
        yield from (about(Aspect.RESOURCE, name) for name in own.resources)
        yield from (about(Aspect.ATTRIBUTE, name) for name in own.attributes)
        yield from (about(Aspect.ABILITY, action) for action in (*own.finishing, *own.running))
        yield from (about(Aspect.HOLD, line) for line in lines)
        yield from (about(Aspect.TAG, tag) for tag in dict.fromkeys(tag for tag, _ in lines))
        yield from (about(Aspect.STATUS, number) for number in state.pool.owned.get(who, ()))
        if member.buffer.queued:
            yield about(Aspect.QUEUED)
        if who in state.referee.plans:
            yield about(Aspect.PLAN)
    for each in state.referee.delayed:
        yield Subject(each.landing.origin.by, Aspect.DELAYED, each.cause.seq)
