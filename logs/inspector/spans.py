"""A battle's state through time, as the reconstruction changes it.

Everything that is true of a combatant for a while is a span of records. The state after record N
is the spans that contain N, so stepping back costs what stepping forward does. The timeline's bars
are the same spans, and a decision's before and after are those that it closed and opened.
"""

from functools import partial
from typing import assert_never

from attrs import define, frozen

from tiltyard.messages import Phase
from tiltyard.messages.decisions import Holding

from ..entries import Entry, given
from ..state import Aspect, Reconstruction, Subject
from ..wording.names import Names


@frozen
class Layers:
    """One status instance in the pool. `magnitude` is from its own copy of the row."""

    instance: int
    stacks: int
    remaining: int
    magnitude: int
    unit: str


@define
class Span:
    """`name` was `value` from the record `start` up to, but not at, the record `end`."""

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


@frozen
class Change:
    """One line of a decision's before and after. A side is None if the thing was not there."""

    who: int
    kind: Aspect
    name: str
    before: str | int | None = None
    after: str | int | None = None


class Spans:
    """`open` has those that have not ended yet."""

    def __init__(self, rebuilt: Reconstruction, names: Names) -> None:
        self.all: list[Span] = []
        self.open: dict[Subject, Span] = {}
        self._rebuilt = rebuilt
        self._names = names

    def note(self, entry: Entry) -> list[Change]:
        """Take the entry that the reconstruction has just followed, and say what it changed."""
        changes, known = [], self._rebuilt.provenance
        for subject in known.changed:
            before = self.open.pop(subject, None)
            after = self._span(subject, entry) if known.since(subject) else None
            if before:
                before.end = entry.seq
            if after:
                self.open[subject] = after
                self.all.append(after)
            if either := after or before:
                values = (each.value if each else None for each in (before, after))
                changes.append(Change(either.who, either.kind, either.name, *values))
        return changes

    def _span(self, subject: Subject, entry: Entry) -> Span | None:
        who, aspect, key = subject
        state, span = self._rebuilt.state, partial(Span, who, aspect, entry.seq)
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
            case Aspect.ABILITY:
                assert isinstance(key, int)
                run = own.running[key]
                return span(run.name, f"action {key}", priority=run.ability.priority)
            case Aspect.PHASE:
                return span("phase", (buffer.window.phase if buffer.window else Phase.IDLE).value)
            case Aspect.QUEUED:
                return span("press", given(buffer.queued).ability)
            case Aspect.HOLD:
                assert isinstance(key, tuple)
                if not isinstance(held := entry.decision, Holding):
                    return span(key[0], "fixed")
                return span(key[0], self._holder(held), source=held.source, until=held.until)
            case Aspect.TAG:
                return span(str(key), "effective")
            case Aspect.STATUS:
                assert isinstance(key, int)
                status = state.pool.owned[who][key]
                stacks, remaining, row = status.stacks, status.remaining, status.row
                layers = Layers(key, stacks, remaining, row.magnitude, row.unit.value)
                value = f"\N{MULTIPLICATION SIGN}{stacks}, {remaining} to go"
                return span(row.effect_id, value, layers=layers)
            case Aspect.COOLDOWN | Aspect.FACT_ID | Aspect.ANSWER | Aspect.OUTCOME:
                return None  # The page does not draw these.
            case _:
                assert_never(aspect)

    def _holder(self, held: Holding) -> str:
        holder = self._names.source(held.source)
        if held.by is None or held.source.startswith("@ability:"):  # That names its owner.
            return holder
        return f"{holder} by {self._names.name(held.by)}"
