"""The referee's side of its talk with the status pool.

One request is out at a time. The pool therefore sees them in the order that they were made,
however messages overtake each other: a grant can never slip in behind its owner's removal.
"""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from tiltyard.messages import Status, mail
from tiltyard.messages.evidence import Attribution

from ..addresses import POOL
from ..outbox import Outbox
from ..referee.roster import Roster
from ..referee.tally import Tally

OnReply: TypeAlias = Callable[[mail.PoolReply, Outbox], None]


class PoolClient:
    __slots__ = ("_requests", "_roster", "_tally", "_version", "table")

    def __init__(self, table: Mapping[str, Status], roster: Roster, tally: Tally) -> None:
        self.table = table
        self._roster = roster
        self._tally = tally
        self._version = 0
        self._requests: list[tuple[mail.ToPool, Outbox, OnReply | None]] = []

    def ask(self, request: mail.ToPool, out: Outbox, then: OnReply | None = None) -> None:
        self._requests.append((request, out, then))
        if len(self._requests) == 1:
            out.send(POOL, request)

    def grant(
        self,
        owner: int | None,
        status: str,
        duration: int | None,
        attribution: Attribution,
        out: Outbox,
        then: OnReply | None = None,
    ) -> None:
        seat = self._roster.seats.get(owner or 0)
        side, alive = (seat.fighter.side, seat.alive) if seat else (None, False)
        row = self.table.get(status)
        self.ask(mail.PoolGrant(owner, side, alive, status, row, duration, attribution), out, then)

    def replied(self, reply: mail.PoolReply, out: Outbox) -> None:
        """Tell the owners what they now have, and send the next request."""
        _, _, then = self._requests.pop(0)
        if self._requests:
            request, cause, _ = self._requests[0]
            cause.send(POOL, request)
        self._version += 1
        for line in reply.lines:
            self._tally.add(line)
        for owner, instances in (reply.owners or {}).items():
            if self._roster.is_alive(owner):
                out.send(self._roster.seats[owner].address, mail.Statuses(self._version, instances))
        if then:
            then(reply, out)

    def news_for(self, owner: int, reply: mail.PoolReply) -> mail.Statuses | None:
        """What `replied` has just told an owner, to travel with effects that must come after it."""
        instances = (reply.owners or {}).get(owner)
        return None if instances is None else mail.Statuses(self._version, instances)
