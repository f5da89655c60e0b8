"""Turning decisions into records: for the log, for the callers who wait, and for subscribers."""

from tiltyard.combat.outbox import Clock, Decided, Role
from tiltyard.logs.journal import Journal, Json
from tiltyard.messages import Record, to_json
from tiltyard.messages.decisions import Decision

from .answers import Answer, Promise
from .intake import Intake

HOST = "host"


class Recorder:
    """`records` gathers typed records for subscribers, and is None while there are none."""

    __slots__ = ("_battle", "_clock", "_intake", "_journal", "records")

    def __init__(self, battle: str, clock: Clock, journal: Journal, intake: Intake) -> None:
        self.records: list[Record] | None = None
        self._battle = battle
        self._clock = clock
        self._journal = journal
        self._intake = intake

    def write(self, actor: str, decided: Decided) -> None:
        """Write one record, and give the decision its `seq`."""
        seq = decided.own.seq = self._journal.seq
        cause = decided.cause.seq or None
        extra = None if decided.ticket is None else self._answer(seq, actor, cause, decided)
        self.put(actor, cause, decided.decision, extra)

    def _answer(self, seq: int, actor: str, cause: int | None, decided: Decided) -> Json:
        """Tell whoever waits for this decision. Gives the fields that tie it to their input."""
        clock = self._clock
        extra: Json = {}
        ticket = self._intake.open.get(decided.ticket or 0)
        if ticket and ticket.command.id is not None:
            extra["command"] = ticket.command.id
        if decided.role is not Role.NOTE:
            extra["answers" if ticket and not ticket.final else "resolves"] = decided.ticket
            if ticket:
                final = Promise() if decided.role is Role.INTERIM else None
                answer = Answer(seq, clock.tick, clock.round, actor, cause, decided.decision, final)
                self._intake.settle(ticket, answer)
        return extra

    def put(self, actor: str, cause: int | None, decision: Decision, extra: Json | None) -> None:
        clock, journal = self._clock, self._journal
        if self.records is not None:
            self.records.append(
                Record(journal.seq, clock.tick, clock.round, actor, cause, decision)
            )
        if not journal.listened:
            journal.seq += 1
            return
        record = {
            "seq": journal.seq,
            "battle": self._battle,
            "tick": clock.tick,
            "round": clock.round,
            "actor": actor,
            "cause": cause,
            "event": decision.event,
            **to_json(decision),  # A refusal has an `event` of its own: its command's.
        }
        if extra:
            record |= extra
        journal.write(record)
