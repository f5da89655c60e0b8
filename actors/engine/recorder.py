"""Turning decisions into records: for the log, for the callers who wait, and for watchers.

The last record before a rest says `at_rest`. Whether a record is that one shows only afterwards,
so the latest record is held here until the next is made or the battle comes to rest.
"""

from collections.abc import Callable
from typing import TypeAlias

from tiltyard.combat.outbox import Clock, Decided, Role
from tiltyard.logs.entries import Entry
from tiltyard.logs.journal import Journal, Json
from tiltyard.messages import Command, Record, to_json
from tiltyard.messages.decisions import AnyDecision

from .answers import Answer, Promise
from .intake import Intake

HOST = "host"

Hear: TypeAlias = Callable[[AnyDecision, int, int | None, int], object]
# A record's seq, tick, round, actor, cause and decision; the fields to add; an input's command.
_Held: TypeAlias = tuple[int, int, int, str, int | None, AnyDecision, Json | None, Command | None]


class Recorder:
    """`records` gathers typed records for watchers, and is None while there are none.

    `hear` is told of each decision at once, with its `seq`, its cause and the round.
    """

    __slots__ = ("_battle", "_clock", "_held", "_intake", "_journal", "hear", "records")

    def __init__(self, battle: str, clock: Clock, journal: Journal, intake: Intake) -> None:
        self.records: list[Record] | None = None
        self.hear: Hear | None = None
        self._battle = battle
        self._clock = clock
        self._journal = journal
        self._intake = intake
        self._held: _Held | None = None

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

    def put(
        self,
        actor: str,
        cause: int | None,
        decision: AnyDecision,
        extra: Json | None,
        input: Command | None = None,
    ) -> None:
        """Make the next record. The log's line also gets the `extra` fields and the `input`'s."""
        clock, journal = self._clock, self._journal
        if self._held:
            self.pass_on()
        if self.hear:
            self.hear(decision, journal.seq, cause, clock.round)
        if journal.listened or self.records is not None:
            self._held = journal.seq, clock.tick, clock.round, actor, cause, decision, extra, input
        journal.seq += 1

    def pass_on_input(self) -> None:
        """For a battle that stops in mid-wave, and will be resumed.

        An input that awaits its answer is never the last record before a rest, so it can go to the
        log now. Any other record that is held is made again as the battle resumes.
        """
        if self._held and self._held[0] in self._intake.open:
            self.pass_on()

    def pass_on(self, *, at_rest: bool = False) -> None:
        """Give the record that is held, if any, to the log and the watchers."""
        if not self._held:
            return
        seq, tick, round, actor, cause, decision, extra, input = self._held
        journal, self._held = self._journal, None
        if self.records is not None:
            envelope = seq, tick, round, actor, cause
            self.records.append(Entry(*envelope, decision, at_rest, input, **extra or {}))
        if not journal.listened:
            return
        record = {
            "seq": seq,
            "battle": self._battle,
            "tick": tick,
            "round": round,
            "actor": actor,
            "cause": cause,
            "event": decision.event,
            **to_json(decision),  # A refusal has an `event` of its own: its command's.
        }
        if input:
            record |= to_json(input)
        if extra:
            record |= extra
        if at_rest:
            record["at_rest"] = True
        journal.seq = seq  # so that a tap which raises leaves no gap before the footer
        journal.write(record)
