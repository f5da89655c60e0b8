"""Why a decision was made: what led to it, what it rested on, and what followed from it."""

import os
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import islice
from pathlib import Path

from attrs import frozen

from tiltyard.messages import Phase, explain

from ..files import LogError
from ..journal import Json
from ..telling import printable
from .grounds import QUEUEING, Grounds, decided
from .moments import Stamp
from .shelf import Shelf
from .weighing import RULES, TRACKS, sides, terms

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
    shelf = Shelf(log)
    if seq not in shelf.seqs:
        held = f"its decisions are 1 to {shelf.seqs[-1]}" if shelf.seqs else "it has none"
        caveat = f", and it {shelf.reader.caveat}" if shelf.reader.caveat else ""
        raise LogError(f"{log}: has no decision {seq}: {held}{caveat}")
    decision = _verdict(shelf, shelf[seq])
    with shelf.reader.blaming(decision["seq"]):
        return _story(shelf, decision, zone)


def _story(shelf: Shelf, decision: Json, zone: tzinfo | None) -> Story:
    explanation = explain(decision["event"], decision["reason"])
    consequences = list(islice(_consequences(shelf, decision), MOST_STEPS + 1))
    return Story(
        log=shelf.reader.path,
        caveat=shelf.reader.caveat,
        time=_time(shelf, decision, zone),
        decision=_step(shelf, decision),
        track=TRACKS.get(decision["event"]),
        phase=Phase(decision["phase"]) if "phase" in decision else None,
        sides=tuple(map(printable, sides(decision, shelf.teller))),
        terms=tuple(map(printable, terms(decision, shelf.teller, shelf.formula))),
        rule=RULES.get((decision["event"], decision["reason"])),
        decided_by=f"tiltyard.{explanation.decided_by}",
        next=explanation.next,
        chain=_chain(shelf, [decision, *_queueing(shelf, decision)]),
        grounds=tuple(
            Thread(printable(claim.text), _chain(shelf, claim.records))
            for claim in Grounds(shelf, decision)
        ),
        consequences=tuple(_step(shelf, each) for each in consequences[:MOST_STEPS]),
        more_consequences=len(consequences) > MOST_STEPS,
        ending=_ending(shelf, decision),
    )


def _step(shelf: Shelf, record: Json) -> Step:
    with shelf.reader.blaming(record["seq"]):
        sentence = shelf.teller.sentence(record)
        if record["event"] == "grant":
            sentence += printable(f" [{shelf.teller.origin(record)}]")
    return Step(sentence, explain(record["event"], record["reason"]).refuses, record)


def _verdict(shelf: Shelf, record: Json) -> Json:
    """For an input, the last word that the log has on it."""
    seq, verdict = record["seq"], record
    if record["event"] == "input" and "answers" not in record:
        for verdict in shelf.after(seq, lambda each: decided(each) == seq):
            if verdict["reason"] not in QUEUEING:
                break
    return verdict


def _queueing(shelf: Shelf, verdict: Json) -> Iterable[Json]:
    """A queued press is released or dropped by something else, so its own records are sought."""
    entered = verdict.get("resolves")
    if entered is None and (verdict["event"], verdict["reason"]) != ("buffer", "released"):
        return ()

    def queues_it(record: Json) -> bool:
        ours = record["reason"] in QUEUEING and record["who"] == verdict.get("who")
        return ours and entered in (None, record["answers"])

    return islice(shelf.before(verdict["seq"], queues_it), 1)


def _chain(shelf: Shelf, records: Iterable[Json]) -> tuple[Step, ...]:
    """These records and their causes, back to the inputs.

    Each queued press is released by the end of the one before, so a whole fight can be one chain.
    From an earlier press's start, this one goes straight to its input.
    """
    found: dict[int, Json] = {}
    for record in records:
        earlier = record["cause"]
        for _ in range(MOST_STEPS):
            found[record["seq"]] = record
            if earlier is None:
                break
            record = shelf[earlier]
            was_queued = record["reason"] == "started" and "resolves" in record
            earlier = record["resolves" if was_queued else "cause"]
    return tuple(_step(shelf, found[seq]) for seq in sorted(found))


def _consequences(shelf: Shelf, decision: Json) -> Iterator[Json]:
    """What this led to, as far as the verdicts on other commands, and its own if it was queued."""
    causes, queued = {decision["seq"]}, decision.get("answers", -1)

    def follows(record: Json) -> bool:
        return record["cause"] in causes or record.get("resolves") == queued

    for record in shelf.after(decision["seq"], follows):
        yield record
        if record.get("resolves", queued) == queued:
            causes.add(record["seq"])


def _ending(shelf: Shelf, decision: Json) -> Thread | None:
    if decision["reason"] != "started":
        return None
    wanted = {"event": "ended", "who": decision["who"], "action": decision["action"]}.items()
    for record in shelf.after(decision["seq"], lambda each: wanted <= each.items()):
        ticks = record["tick"] - decision["tick"]
        claim = f"{decision['ability']} ended at tick {ticks} of its run: {record['reason']}"
        cut_short = record["reason"] not in ("completed", "timed_out")
        return Thread(printable(claim), _chain(shelf, [record]) if cut_short else ())
    return None


def _time(shelf: Shelf, decision: Json, zone: tzinfo | None) -> Stamp | None:
    """In a paced battle, whatever happens does so as the latest input enters."""
    inputs = shelf.before(decision["seq"] + 1, lambda each: each["event"] == "input")
    latest = next(inputs, decision)
    timed = latest if "time" in latest else decision
    with shelf.reader.blaming(timed["seq"]):
        return shelf.timing.stamp(timed, zone)
