"""The host's facts, waiting for a settlement. A repeated id is dropped for the whole battle."""

from attrs import frozen

from tiltyard.messages import Fact, Reason, Rules, Side
from tiltyard.messages.decisions import FactTaken
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.scalars import CommandId

from ..outbox import Outbox


@frozen
class WaitingFact:
    """`side` is kept because the issuer may have left by the time that the fact is settled."""

    fact: Fact
    side: Side
    attribution: Attribution
    cause: Outbox


class Facts:
    __slots__ = ("_rules", "_seen", "_waiting")

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._seen: dict[CommandId, None] = {}
        self._waiting: list[WaitingFact] = []

    def take(self, fact: Fact, side: Side, round: int, out: Outbox) -> None:
        limits = self._rules.limits
        forgetful = fact.id is not None and len(self._seen) >= limits.fact_ids
        if fact.id in self._seen:
            reason = Reason.DUPLICATE
        elif fact.source not in self._rules.sources:
            reason = Reason.UNKNOWN_SOURCE
        elif forgetful or len(self._waiting) >= limits.waiting_facts:
            reason = Reason.TOO_MANY
        else:
            reason = Reason.QUEUED
        taken = out.answer(FactTaken(reason, fact.who, fact.status, fact.source, fact.cell))
        if reason is Reason.QUEUED:
            if fact.id is not None:
                self._seen[fact.id] = None
            attribution = Attribution(fact.source, fact.cell, round, fact.who, fact.id, out.ticket)
            self._waiting.append(WaitingFact(fact, side, attribution, taken))

    def drain(self) -> list[WaitingFact]:
        waiting, self._waiting = self._waiting, []
        return waiting
