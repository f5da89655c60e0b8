"""Why a decision was made: what led to it, what it rested on, and what followed from it."""

import os
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import islice
from pathlib import Path

from attrs import frozen

from tiltyard.messages import Phase, Reason, explain
from tiltyard.messages.decisions import (
    Activation,
    Buffering,
    Ended,
    Entered,
    Granting,
    Hit,
    Settlement,
)

from ..entries import Entry
from ..files import LogError
from ..journal import Json
from ..state import Aspect, Provenance, Subject
from ..wording.decisions import TRACKS, compare
from ..wording.hits import arithmetic
from ..wording.rounds import origin, round_lines
from ..wording.sentences import sentence
from ..wording.text import printable
from .claims import Claims
from .indexing import IndexedLog
from .moments import Stamp, Timing

MOST_STEPS = 40


@frozen
class Step:
    """One record and its sentence."""

    sentence: str
    refused: bool
    record: Json


@frozen
class Thread:
    """A claim, and the records that bear it out, in the order that they happened."""

    claim: str
    steps: tuple[Step, ...]


@frozen(kw_only=True)
class Story:
    """All that a log has to say about one decision.

    `chain` leads from the input to the decision. `grounds` has a thread for each blocker and each
    status that took part. `ending` is how the instance ended, if the decision started one.
    `caveat` says so if the log was unfinished.
    """

    log: Path
    caveat: str | None
    time: Stamp | None
    decision: Step
    track: str | None
    phase: Phase | None
    sides: tuple[str, ...]
    terms: tuple[str, ...]
    rule: str | None
    decided_by: str
    next: str
    chain: tuple[Step, ...]
    grounds: tuple[Thread, ...]
    consequences: tuple[Step, ...]
    more_consequences: bool
    ending: Thread | None


def why(log: str | os.PathLike[str], seq: int, zone: tzinfo | None = None) -> Story:
    """The story of the record `seq`, or for an input that of its final verdict.

    Its time is told on the clocks of `zone`, or else of this machine.
    """
    return story_in(IndexedLog(log), seq, zone)


def story_in(indexed: IndexedLog, seq: int, zone: tzinfo | None) -> Story:
    """`why`, for one who has several questions about the same log."""
    if seq not in indexed.seqs:
        held = f"its decisions are 1 to {indexed.seqs[-1]}" if indexed.seqs else "it has none"
        caveat = f", and it {indexed.reader.caveat}" if indexed.reader.caveat else ""
        raise LogError(f"{indexed.reader.path}: has no decision {seq}: {held}{caveat}")
    entry = _verdict(indexed, indexed[seq])
    with indexed.reader.blaming(entry.seq):
        return _story(indexed, entry, zone)


def _story(log: IndexedLog, entry: Entry, zone: tzinfo | None) -> Story:
    decision, before = entry.decision, log.before(entry.seq)
    explanation = explain(entry.event, entry.reason)
    consequences = list(islice(_consequences(log, entry), MOST_STEPS + 1))
    compared = compare(entry, before.state, log.names)
    return Story(
        log=log.reader.path,
        caveat=log.reader.caveat,
        time=_time(log, entry, zone),
        decision=_step(log, entry),
        track=TRACKS.get(entry.event),
        phase=decision.phase if isinstance(decision, Activation | Buffering) else None,
        sides=tuple(printable(each.prose) for each in compared if each.prose),
        terms=tuple(map(printable, _terms(log, entry))),
        rule=explanation.rule,
        decided_by=f"tiltyard.{explanation.decided_by}",
        next=explanation.next,
        chain=_chain(log, [entry, *_queueing(log, entry, before.provenance)]),
        grounds=tuple(
            Thread(printable(claim.text), _chain(log, claim.entries))
            for claim in Claims(log, before, entry)
        ),
        consequences=tuple(_step(log, log[seq]) for seq in consequences[:MOST_STEPS]),
        more_consequences=len(consequences) > MOST_STEPS,
        ending=_ending(log, entry),
    )


def _step(log: IndexedLog, entry: Entry) -> Step:
    with log.reader.blaming(entry.seq):
        told = sentence(entry, log.names)
    if isinstance(entry.decision, Granting):
        told += printable(f" [{origin(entry.decision, log.names)}]")
    return Step(told, not entry.accepted, log.written(entry.seq))


def _terms(log: IndexedLog, entry: Entry) -> Iterable[str]:
    """Each term of a hit, or each line of a round."""
    match entry.decision:
        case Settlement(breakdown=breakdown) if breakdown:
            return round_lines(breakdown, log.names)
        case Hit(Reason.DEALT) as hit:
            return arithmetic(hit, log.names, log.header.rules.damage_formula)
    return ()


def _verdict(log: IndexedLog, entry: Entry) -> Entry:
    """For an input, the last word that the log has on it."""
    verdict = entry
    if entry.input and not entry.answers:
        for seq in log.later(entry.seq):
            if entry.seq in (log.answers[seq], log.resolves[seq]):
                verdict = log[seq]
                if not verdict.queues:
                    break
    return verdict


def _queueing(log: IndexedLog, verdict: Entry, known: Provenance) -> list[Entry]:
    """A queued press is released or dropped by something else, so its own record is sought."""
    if verdict.resolves:
        seq: int | None = log.answers.index(verdict.resolves)
    elif isinstance(press := verdict.decision, Buffering) and press.reason is Reason.RELEASED:
        seq = known.set_by(Subject(press.who, Aspect.QUEUED))
    else:
        seq = None
    return [log[seq]] if seq else []


def _chain(log: IndexedLog, entries: Iterable[Entry]) -> tuple[Step, ...]:
    """These records and their causes, back to the inputs.

    Each queued press is released by the end of the one before, so a whole fight can be one chain.
    From an earlier press's start, this one goes straight to its input.
    """
    found: dict[int, Entry] = {}
    for entry in entries:
        earlier = entry.cause
        for _ in range(MOST_STEPS):
            found[entry.seq] = entry
            if earlier is None:
                break
            entry = log[earlier]
            was_queued = entry.reason is Reason.STARTED and entry.resolves
            earlier = entry.resolves if was_queued else entry.cause
    return tuple(_step(log, found[seq]) for seq in sorted(found))


def _consequences(log: IndexedLog, entry: Entry) -> Iterator[int]:
    """What this led to, as far as the verdicts on other commands, and its own if it was queued."""
    causes, queued = {entry.seq}, entry.answers
    for seq in log.later(entry.seq):
        resolves = log.resolves[seq]
        if log.causes[seq] in causes or resolves == queued:
            yield seq
            if resolves in (0, queued):
                causes.add(seq)


def _ending(log: IndexedLog, start: Entry) -> Thread | None:
    if start.reason is not Reason.STARTED:
        return None
    for entry in log.filed_under(Ended, log.later(start.seq)):
        ended = entry.decision
        if isinstance(ended, Ended) and (ended.who, ended.action) == (start.who, start.action):
            ticks = entry.tick - start.tick
            claim = f"{ended.ability} ended at tick {ticks} of its run: {ended.reason}"
            cut_short = ended.reason not in (Reason.COMPLETED, Reason.TIMED_OUT)
            return Thread(printable(claim), _chain(log, [entry]) if cut_short else ())
    return None


def _time(log: IndexedLog, entry: Entry, zone: tzinfo | None) -> Stamp | None:
    """In a paced battle, whatever happens does so as the latest input enters."""
    with log.reader.blaming(0):
        timing = Timing.of(log.header)
    latest = next(log.filed_under(Entered, range(entry.seq, 0, -1)), entry)
    timed = latest if latest.time else entry
    with log.reader.blaming(timed.seq):
        return timing.stamp(timed, zone)
