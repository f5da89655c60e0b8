"""The lines of a round's breakdown, gathered as they happen."""

from typing import TypeAlias, TypeVar

import orjson

from tiltyard.messages import Reason, to_json
from tiltyard.messages.decisions import Breakdown, Granting, Healing, Hit, Payout, Removal, Turn
from tiltyard.messages.state import RefereeState

Line: TypeAlias = Granting | Payout | Turn | Hit | Healing | Removal
L = TypeVar("L")

# A breakdown is one line of the log, and a reader takes only so long a line.
MOST_BYTES = 8 * 2**20


class Tally:
    """Between settlements only grants count, and those are the referee's state."""

    __slots__ = ("_bytes", "_lines", "_omitted", "_state", "settling")

    def __init__(self, state: RefereeState) -> None:
        self.settling = False
        self._state = state
        self._lines: list[Line] = []
        self._bytes = self._omitted = 0

    def open(self) -> None:
        self.settling = True
        for grant in self._state.grants:
            self.add(grant)

    def add_grant(self, grant: Granting) -> None:
        if self.settling:
            self.add(grant.as_line())
        else:
            self._state.note_grant(grant)

    def add(self, line: Line) -> None:
        if not self.settling or (isinstance(line, Removal) and line.reason is not Reason.EXPIRED):
            return
        if not self._omitted:
            self._bytes += len(orjson.dumps(to_json(line)))
        if self._bytes > MOST_BYTES:
            self._omitted += 1
        else:
            self._lines.append(line)

    def close(self, round: int) -> Breakdown:
        breakdown = Breakdown(
            round,
            self._of(Granting),
            self._of(Payout),
            self._of(Turn),
            self._of(Hit),
            self._of(Healing),
            self._of(Removal),
            self._state.earlier_grants or None,
            self._omitted or None,
        )
        self._state.grants, self._state.earlier_grants = [], 0
        self.settling, self._lines, self._bytes, self._omitted = False, [], 0, 0
        return breakdown

    def _of(self, kind: type[L]) -> tuple[L, ...]:
        return tuple(line for line in self._lines if isinstance(line, kind))
