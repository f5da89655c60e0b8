"""The lines of a round's breakdown, gathered as they happen."""

from typing import TypeAlias, TypeVar

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Breakdown, Granting, Healing, Hit, Payout, Removal, Turn

Line: TypeAlias = Granting | Payout | Turn | Hit | Healing | Removal
L = TypeVar("L")

# A battle that never settles must not gather its abilities' grants for ever. The log has them all.
GRANTS_BETWEEN_ROUNDS = 128


class Tally:
    __slots__ = ("_earlier_grants", "_lines", "removed", "settling")

    def __init__(self) -> None:
        self.settling = False
        self.removed: list[int | None] = []
        self._lines: list[Line] = []
        self._earlier_grants = 0

    def add(self, line: Line) -> None:
        if self.settling:
            self._lines.append(line)
            if isinstance(line, Removal):
                self.removed.append(line.instance)
        elif isinstance(line, Granting):
            self._lines.append(line)
            if len(self._lines) > GRANTS_BETWEEN_ROUNDS:
                del self._lines[0]
                self._earlier_grants += 1

    def close(self, round: int) -> Breakdown:
        breakdown = Breakdown(
            round,
            self._of(Granting),
            self._of(Payout),
            self._of(Turn),
            self._of(Hit),
            self._of(Healing),
            tuple(line for line in self._of(Removal) if line.reason is Reason.EXPIRED),
            self._earlier_grants or None,
        )
        self.settling, self.removed, self._lines, self._earlier_grants = False, [], [], 0
        return breakdown

    def _of(self, kind: type[L]) -> tuple[L, ...]:
        return tuple(line for line in self._lines if isinstance(line, kind))
