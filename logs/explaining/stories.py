"""Why a decision was made: what led to it, what it rested on, and what followed from it."""

from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import islice

from attrs import frozen

from tiltyard.messages import BattleState, Phase, Reason, explain
from tiltyard.messages.decisions import (
    Activation,
    Buffering,
    Ended,
    Entered,
    Granting,
    Outcome,
    Resumption,
)

from ..entries import Entry
from ..files import LogError, LogPath
from ..journal import Json
from ..last_round import LastRound
from ..reader import LogLocation
from ..state import Aspect, Provenance, Subject
from ..wording.arithmetic import terms_of
from ..wording.decisions import TRACKS, compare
from ..wording.names import Names
from ..wording.sentences import origin, round_lines, sentence
from ..wording.text import printable
from .causes import MOST_STEPS, chain
from .claims import Claims
from .explainer import Explainer, Statement
from .indexing import IndexedLog
from .moments import Stamp, Timing


@frozen
class StoryStep:
    """One record and its sentence."""

    sentence: str
    refused: bool
    record: Json


@frozen
class Thread:
    """A `claim` such as "hero#1 had poison", and the `steps` that led to it, oldest first.

    `terms` is any arithmetic behind the claim.
    """

    claim: str
    steps: tuple[StoryStep, ...]
    terms: tuple[str, ...] = ()


@frozen(kw_only=True)
class Story:
    """All that a log has to say about one decision.

    - `chain` is the records that lead from an input to the decision.
    - `grounds` has a `Thread` for each blocker, each status that took part and each number that was
      read.
    - `ending` is how the ability ended, if the decision started one.
    - `round` is the decision's round. After the battle's end, it is the last round that was fought.
    - `begins` is the `seq` of the log's first record. It is above 1 if the battle was opened from a
      saved state, and a step's cause may then be older than the log.
    - `caveat` warns of an unfinished log.
    """

    log: LogPath
    caveat: str | None
    time: Stamp | None
    round: int
    decision: StoryStep
    track: str | None
    phase: Phase | None
    sides: tuple[str, ...]
    terms: tuple[str, ...]
    rule: str | None
    decided_by: str
    next: str
    chain: tuple[StoryStep, ...]
    grounds: tuple[Thread, ...]
    consequences: tuple[StoryStep, ...]
    more_consequences: bool
    ending: Thread | None
    begins: int = 1


def why(log: LogLocation, seq: int, zone: tzinfo | None = None) -> Story:
    """Explain the record `seq`. If that is an input, explain its final verdict.

    The story's time is in the time zone `zone`, or else in this machine's.
    """
    return story_in(IndexedLog(log), seq, zone)


def story_in(indexed: IndexedLog, seq: int, zone: tzinfo | None) -> Story:
    """Like `why`, on a log that is already indexed, so that several questions can share it."""
    if seq not in indexed.seqs:
        seqs = indexed.seqs
        held = f"its decisions are {seqs[0]} to {seqs[-1]}" if seqs else "it has none"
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
        caveat=_caveat(log, entry),
        time=_time(log, entry, zone),
        round=_round(log, entry, before.state),
        decision=_step(log, entry),
        track=TRACKS.get(entry.event),
        phase=decision.phase if isinstance(decision, Activation | Buffering) else None,
        sides=tuple(printable(each.prose) for each in compared if each.prose),
        terms=_terms(entry, before.state, log.names),
        rule=explanation.rule,
        decided_by=f"tiltyard.{explanation.decided_by}",
        next=explanation.next,
        chain=_chain(log, [entry, *_queueing(log, entry, before.provenance)]),
        grounds=tuple(_thread(log, claim) for claim in Claims(Explainer(log, before), entry)),
        consequences=tuple(_step(log, log[seq]) for seq in consequences[:MOST_STEPS]),
        more_consequences=len(consequences) > MOST_STEPS,
        ending=_ending(log, entry),
        begins=log.seqs.start,
    )


def _round(log: IndexedLog, entry: Entry, before: BattleState) -> int:
    last = LastRound()
    if before.outcome or isinstance(entry.decision, Outcome):
        for seq in range(log.seqs.start, entry.seq + 1):
            last.follow(log.written(seq))
    return last.shown(entry.round)


def _step(log: IndexedLog, entry: Entry) -> StoryStep:
    with log.reader.blaming(entry.seq):
        told = sentence(entry, log.names)
    if isinstance(entry.decision, Granting):
        told += printable(f" [{origin(entry.decision, log.names)}]")
    return StoryStep(told, entry.refused, log.written(entry.seq))


def _terms(entry: Entry, before: BattleState, names: Names) -> tuple[str, ...]:
    if entry.breakdown:
        return tuple(round_lines(entry.breakdown, names))
    return terms_of(entry.decision, before, names)


def _thread(log: IndexedLog, claim: Statement) -> Thread:
    terms = tuple(map(printable, claim.terms))
    return Thread(printable(claim.text), _chain(log, claim.entries), terms)


def _caveat(log: IndexedLog, entry: Entry) -> str | None:
    caveats = [log.reader.caveat] if log.reader.caveat else []
    for later in log.filed_under(Resumption, log.later(entry.seq)):
        if isinstance(resumed := later.decision, Resumption) and resumed.rest <= entry.seq:
            caveats.append(
                f"set this record aside at {later.seq}, as a crash had cut its work short"
            )
            break
    return "; it ".join(caveats) or None


def _verdict(log: IndexedLog, entry: Entry) -> Entry:
    """The final verdict on an input, as far as the log goes. Any other record is returned as is."""
    verdict = entry
    if entry.input and not entry.answers:
        for seq in log.later(entry.seq):
            if entry.seq in log.links(seq)[1:]:
                verdict = log[seq]
                if not verdict.queues:
                    break
    return verdict


def _queueing(log: IndexedLog, verdict: Entry, known: Provenance) -> list[Entry]:
    """The record that queued the press, which is not among the causes of its release or drop."""
    if verdict.resolves:
        answers = (
            at for at in log.earlier(verdict.seq) if log.links(at).answers == verdict.resolves
        )
        seq = next(answers, None)
    elif isinstance(press := verdict.decision, Buffering) and press.reason is Reason.RELEASED:
        seq = known.set_by(Subject(press.who, Aspect.QUEUED))
    else:
        seq = None
    return [log[seq]] if seq else []


def _chain(log: IndexedLog, entries: Iterable[Entry]) -> tuple[StoryStep, ...]:
    return tuple(_step(log, each) for each in chain(log, entries))


def _consequences(log: IndexedLog, entry: Entry) -> Iterator[int]:
    """The records that this one led to, and the final verdict if it queued a press.

    A verdict on another command is listed, but its own consequences are not.
    """
    causes, queued = {entry.seq}, entry.answers
    for seq in log.later(entry.seq):
        cause, _, resolves = log.links(seq)
        if cause in causes or resolves == queued:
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
    """When a record was made. In a paced battle, that is when the latest input entered."""
    with log.reader.blaming(0):
        timing = Timing.of(log.header)
    latest = next(log.filed_under(Entered, log.earlier(entry.seq + 1)), entry)
    timed = latest if latest.time else entry
    with log.reader.blaming(timed.seq):
        return timing.stamp(timed, zone)
