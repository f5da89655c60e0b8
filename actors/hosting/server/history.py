"""A battle's events: as they happen, and again from its log for a player who was away.

A projection cannot start in the middle, so copies of it are kept as bookmarks. What came before
them all, as after a restart, is projected from a checkpoint's state. Only if there is none is the
log read from its header, once.
"""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import IO

import orjson

from tiltyard.logs import FORMAT, Json
from tiltyard.logs.entries import Entry, read_entry, read_header
from tiltyard.messages import BadInput, BattleState, Record
from tiltyard.messages.decisions import Resumption

from ...visibility import Projection
from ..checkpoints import PastState

_RECORDS_PER_BOOKMARK = 1024
_LEAST_RECORD_BYTES, _USUAL_RECORD_BYTES = 100, 230
_FIRST_STEP_BYTES = 2**14


class EventHistory:
    """It goes on from `state`. What is further back in the log than `most_bytes` is too old."""

    def __init__(self, state: BattleState, most_bytes: int, past: Sequence[PastState] = ()) -> None:
        self._past = past
        self._live = Projection(state)
        self._most_bytes = most_bytes
        self._bookmarks: tuple[Projection, ...] = (self._live.copy(),)
        self._most_bookmarks = most_bytes // _LEAST_RECORD_BYTES // _RECORDS_PER_BOOKMARK + 2
        self._earlier: deque[Projection] = deque(maxlen=self._most_bookmarks + 1)
        self._from_header = threading.Lock()
        self._format = FORMAT

    def events(self, records: list[Record], viewers: Iterable[int]) -> dict[int, list[Json]]:
        seen, bookmarks = self._live.events(records, viewers), self._bookmarks
        if self._live.seq - bookmarks[-1].seq >= _RECORDS_PER_BOOKMARK:
            self._bookmarks = *bookmarks[-self._most_bookmarks :], self._live.copy()
        return seen

    def records_to_read(self, since: int, until: int) -> int:
        """About how many records `missed` will read: it must begin at a bookmark."""
        starts = [each.seq for each in self._past] + [each.seq for each in self._bookmarks]
        start = max((each for each in starts if each <= since), default=0)
        return min(until - start, self._most_bytes // _USUAL_RECORD_BYTES + _RECORDS_PER_BOOKMARK)

    def missed(self, who: int, since: int, until: int, log: IO[bytes]) -> tuple[list[Json], bool]:
        """The events after `since` up to `until`, and whether any are lacking. For a thread."""
        try:
            return self._missed(who, since, until, log)
        except (BadInput, LookupError, ValueError):  # A damaged log costs only its old events.
            return [], True

    def _missed(self, who: int, since: int, until: int, log: IO[bytes]) -> tuple[list[Json], bool]:
        too_old = log.seek(0, os.SEEK_END) - self._most_bytes
        projection = self._bookmark(max(since, _seq_before(log, too_old, until)), log).copy()
        events: list[Json] = []
        gap = projection.seq > since
        for place, entry in self._entries(log, projection.seq, until):
            if isinstance(entry.decision, Resumption):  # It set some records aside, to do again.
                events = [each for each in events if each["seq"] < entry.decision.rest]
                projection = self._resumed(entry, log)
            gap = gap or (entry.seq > since and place < too_old)
            viewers = [who] if entry.seq > since and place >= too_old else []
            events += projection.events([entry], viewers).get(who, ())
        return events, gap

    def _bookmark(self, seq: int, log: IO[bytes]) -> Projection:
        """The last that is not past `seq`, unless what lies between is too old."""
        if usable := list(takewhile(lambda each: each.seq <= seq, self._bookmarks)):
            return usable[-1]
        if past := [each for each in self._past if each.seq <= seq]:
            return Projection(past[-1].unpack())
        with self._from_header:
            earlier = self._earlier
            if not earlier:
                earlier.append(self._at_header(log))
            projection = earlier[-1].copy()
            for _, entry in self._entries(log, projection.seq, seq - seq % _RECORDS_PER_BOOKMARK):
                if isinstance(entry.decision, Resumption):
                    projection = self._resumed(entry, log)
                projection.events([entry], ())
                if not entry.seq % _RECORDS_PER_BOOKMARK:
                    earlier.append(projection.copy())
            return next((each for each in reversed(earlier) if each.seq <= seq), earlier[0])

    def _at_header(self, log: IO[bytes]) -> Projection:
        log.seek(0)
        header = read_header(orjson.loads(log.readline()))
        self._format = header.format
        blank = BattleState(id=header.battle, seed=header.seed, rules=header.rules)
        return Projection(header.state or blank)

    def _resumed(self, resumption: Entry, log: IO[bytes]) -> Projection:
        if resumption.state:
            return Projection(resumption.state)
        place, afresh = log.tell(), self._at_header(log)
        log.seek(place)
        return afresh

    def _entries(self, log: IO[bytes], after: int, until: int) -> Iterator[tuple[int, Entry]]:
        """Each with its place in the file."""
        if after >= until:
            return
        place = _line_before(log, after + 1)
        while (record := orjson.loads(line := log.readline()))["seq"] < until:
            if record["seq"] > after:
                yield place, read_entry(record)
            place += len(line)
        yield place, read_entry(record)


def _seq_before(log: IO[bytes], place: int, most: int) -> int:
    """That of the last record which begins before this place, up to `most`."""
    if place <= 0:
        return 0
    log.seek(place - 1)
    log.readline()
    line = log.readline()
    return min(orjson.loads(line)["seq"] - 1, most) if line.endswith(b"\n") else most


def _line_before(log: IO[bytes], seq: int) -> int:
    """Move to the start of a line that is not past that record, in growing steps from the end."""
    size, back = log.seek(0, os.SEEK_END), _FIRST_STEP_BYTES
    while back < size:
        log.seek(size - back)
        place, line = size - back + len(log.readline()), log.readline()
        if line.endswith(b"\n") and orjson.loads(line)["seq"] <= seq:
            return log.seek(place)
        back *= 2
    return log.seek(0)
