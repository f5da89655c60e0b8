"""Where two histories first differ in what a player would see.

A record's number, its causes and the arithmetic behind it are left out. So a patch has changed a
battle only if something came out otherwise.
"""

from collections import deque
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import TypeAlias

from attrs import evolve, fields_dict

from tiltyard.logs.journal import Json
from tiltyard.messages import Reason
from tiltyard.messages import decisions as d
from tiltyard.messages.catalogue import KINDS

from .history import History
from .original import Original
from .results import Divergence

# What a record shows, or None if it is not to be compared.
View: TypeAlias = Callable[[Json], Json | None]


def any_outcome(record: Json) -> Json | None:
    if not (keys := _outcome_keys(record["event"])) or record["reason"] == Reason.BATTLE_OVER:
        return None
    return {key: record[key] for key in keys if key in record}


@cache
def _outcome_keys(event: str) -> tuple[str, ...]:
    """The keys of a record that say what came out, as the catalogue declares them."""
    if event not in KINDS or (workings := KINDS[event].workings) is None:
        return ()
    return "tick", "event", *(key for key in fields_dict(d.BY_EVENT[event]) if key not in workings)


def health(record: Json) -> Json | None:
    moves = "health" in record and record["health"] != record.get("before")
    if moves and record["event"] != d.Snapshot.event:
        return {key: record.get(key) for key in ("tick", "who", "health")}
    return None


class DivergenceFinder:
    """It listens to both histories, and keeps only what one has and the other has yet to reach."""

    def __init__(self, was: History, would_be: History, view: View) -> None:
        self._histories, self._view = (was, would_be), view
        self._ahead: tuple[deque[Json], deque[Json]] = deque(), deque()
        self._agreed = 0
        was.taps.append(lambda record: self._take(0, record))
        would_be.taps.append(lambda record: self._take(1, record))

    def _take(self, side: int, record: Json) -> None:
        own, other = self._ahead[side], self._ahead[not side]
        if (seen := self._view(record)) is None or (own and self._is_unmatched(side)):
            return
        if other and not own and self._view(other[0]) == seen:
            other.popleft()
            self._agreed += 1
        else:
            own.append(record)

    def _is_unmatched(self, side: int) -> bool:
        """Whether the other history has gone past the first record that this one is ahead by."""
        over, tick, _ = self._histories[not side].progress
        return bool(self._ahead[not side]) or over or tick > self._ahead[side][0]["tick"]

    @property
    def differs(self) -> bool:
        return any(self._ahead[side] and self._is_unmatched(side) for side in (0, 1))

    def divergence(self, log: Original) -> Divergence | None:
        if not self.differs:
            return None
        ours, theirs = (ahead[0] if ahead else None for ahead in self._ahead)
        was = self._histories[0].told(ours) if ours else None
        would_be = self._histories[1].told(theirs) if theirs else None
        fields = {}
        if ours and theirs and was and would_be and was.sentence == would_be.sentence:
            pairs = {key: (ours.get(key), theirs.get(key)) for key in _outcome_keys(ours["event"])}
            fields = {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
        if ours and was:
            was = evolve(was, seq=self._in_the_log(log, ours))
        return Divergence(was, would_be, fields)

    def _in_the_log(self, log: Original, record: Json) -> int | None:
        logged = next(islice(filter(self._view, log.records()), self._agreed, None), None)
        theirs, ours = logged and self._view(logged), self._view(record) or {}
        # A log of an older format has fewer fields.
        return logged["seq"] if logged and theirs and theirs.items() <= ours.items() else None
