"""A battle's events: as they happen, and again from its log for a player who was away.

To work out old events, a projection must start from a state that is older still. It takes the first
of these that is old enough:

- a bookmark, which is a state that was kept in memory while the battle ran here;
- a state from one of the arena's checkpoints, as after a restart;
- the log's header. The log is read from there only once, and leaves bookmarks of its own.
"""

import os
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

import orjson
from attrs import evolve

from tiltyard.logs import Json
from tiltyard.logs.entries import Entry, read_entry, read_header
from tiltyard.logs.older.lines import with_rests
from tiltyard.messages import BadInput, BattleState, Record
from tiltyard.messages.decisions import Resumption
from tiltyard.messages.state import RememberedIds

from ...visibility import Projection
from ...visibility.secrecy import tick_of
from ..checkpoints import PastState

_RECORDS_PER_BOOKMARK = 1024
_LEAST_RECORD_BYTES, _USUAL_RECORD_BYTES = 100, 230
_FIRST_STEP_BYTES, _SCANNED_BYTES = 2**14, 2**10
_DAMAGE = (BadInput, LookupError, ValueError)  # A damaged log costs only its old events.


class Missed(NamedTuple):
    """The `events` that a player missed. `gap` is true if some of them could not be found.

    `seen` is the `seq` in the log of the last record that the player had seen.
    """

    events: list[Json]
    gap: bool
    seen: int


class _Bookmark(NamedTuple):
    state: BattleState
    revision: int | None = None

    @property
    def seq(self) -> int:
        return self.state.records - 1


class EventHistory:
    """Follows a battle from `state` on, and finds old events in the log's last `most_bytes`.

    The methods that take the `log` block, so call them in a thread.
    """

    def __init__(self, state: BattleState, most_bytes: int, past: Sequence[PastState] = ()) -> None:
        self.live = Projection(state)
        self._past = past
        self._most_bytes = most_bytes
        self._first = _Bookmark(evolve(state, ids=RememberedIds()))
        self._bookmarks: tuple[_Bookmark, ...] = (self._first,)
        self._most_bookmarks = most_bytes // _LEAST_RECORD_BYTES // _RECORDS_PER_BOOKMARK + 2
        self._earlier: deque[_Bookmark] = deque(maxlen=self._most_bookmarks + 1)
        self._from_header = threading.Lock()

    def events(self, records: list[Record], viewers: Iterable[int]) -> dict[int, list[Json]]:
        seen, bookmarks = self.live.events(records, viewers), self._bookmarks
        due = self.live.seq - bookmarks[-1].seq >= _RECORDS_PER_BOOKMARK
        if due and (latest := self.live.bookmark()):
            self._bookmarks = *bookmarks[-self._most_bookmarks :], _Bookmark(*latest)
        return seen

    def records_to_read(self, since: int, until: int) -> int:
        """About how many records `missed` will read: it must begin at a bookmark."""
        if (tick := tick_of(since)) is not None:
            earlier = (each.seq for each in self._bookmarks if each.state.tick < tick)
            since = max(earlier, default=self._past[0].seq if self._past else 0)
        starts = [each.seq for each in self._past] + [each.seq for each in self._bookmarks]
        start = max((each for each in starts if each <= since), default=0)
        return min(until - start, self._most_bytes // _USUAL_RECORD_BYTES + _RECORDS_PER_BOOKMARK)

    def up_to_its_start(self, log: IO[bytes]) -> Projection:
        """A projection that has reached the first state, and has counted that tick's events."""
        first = self._first
        try:
            start = _seq_before(log, _find(log, "tick", first.state.tick), first.seq)
            if start == first.seq:
                return Projection(first.state)
            projection = Projection(*self._bookmark(start, log))
            projection.events((each for _, each in _entries(log, projection.seq, first.seq)), ())
        except _DAMAGE:
            return Projection(first.state)
        return projection

    def missed(self, who: int, since: int, until: int, secrets: bool, log: IO[bytes]) -> Missed:
        """The events after the player's `since`, up to the record `until`.

        In a battle with `secrets`, `since` is not a record's `seq`, and says only its tick.
        """
        tick = tick_of(since) if since else 0
        try:
            if secrets and tick is None:
                return self._missed_since_no_secrets(who, since, until, log)
            return self._missed(who, since, until, tick if secrets else None, log)
        except _DAMAGE:
            return Missed([], True, until if secrets else since)

    def _missed_since_no_secrets(self, who: int, since: int, until: int, log: IO[bytes]) -> Missed:
        """For a player who left before a reload gave the battle secrets.

        Its `since` is then a record's `seq`. Any later `seq` is answered with a gap, because a
        player could otherwise try one after another to count the hidden records.
        """
        projection = Projection(*self._bookmark(since := min(since, until), log))
        projection.events((each for _, each in _entries(log, projection.seq, since)), ())
        if projection.has_secrets:
            return Missed([], True, until)
        return self._missed(who, since, until, None, log)

    def _missed(self, who: int, since: int, until: int, tick: int | None, log: IO[bytes]) -> Missed:
        # It is rounded, so that where the events begin does not measure hidden records.
        too_old = log.seek(0, os.SEEK_END) - self._most_bytes
        too_old -= too_old % (self._most_bytes // 16 + 1)
        after, start = since, max(since, _seq_before(log, too_old, until))
        if tick is not None:  # Events are numbered from the start of their tick.
            oldest = _line_after(log, too_old - 1)[1] if too_old > 0 else None
            first_tick = max(tick, oldest["tick"]) if oldest else tick
            start = _seq_before(log, _find(log, "tick", first_tick), until)
            after = start if first_tick == tick else 0
        projection = Projection(*self._bookmark(start, log))
        events: dict[int, Json] = {}  # by their records' `seq`
        gap, seen = projection.seq > after, after
        for place, entry in _entries(log, projection.seq, until):
            if isinstance(entry.decision, Resumption):  # It set some records aside, to do again.
                events = {seq: each for seq, each in events.items() if seq < entry.decision.rest}
            gap = gap or (entry.seq > after and place < too_old)
            viewers = [who] if entry.seq > after and place >= too_old else []
            for event in projection.events([entry], viewers).get(who, ()):
                if event["seq"] > since:
                    events[entry.seq] = event
                else:
                    seen = entry.seq
        return Missed(list(events.values()), gap, seen)

    def _bookmark(self, seq: int, log: IO[bytes]) -> _Bookmark:
        """The latest state at or before the record `seq`, or else the oldest that is still kept."""
        if usable := [each for each in self._bookmarks if each.seq <= seq]:
            return usable[-1]
        if past := [each for each in self._past if each.seq <= seq]:
            return _Bookmark(past[-1].unpack())
        with self._from_header:
            earlier = self._earlier
            if not earlier:
                log.seek(0)
                header = read_header(orjson.loads(log.readline()))
                earlier.append(_Bookmark(header.first_state, header.revision))
            projection = Projection(*earlier[-1])
            for _, entry in _entries(log, projection.seq, seq):
                projection.events([entry], ())
                due = entry.seq - earlier[-1].seq >= _RECORDS_PER_BOOKMARK
                if due and (latest := projection.bookmark()):
                    earlier.append(_Bookmark(*latest))
            return next((each for each in reversed(earlier) if each.seq <= seq), earlier[0])


def _entries(log: IO[bytes], after: int, until: int) -> Iterator[tuple[int, Entry]]:
    """The records after one `seq` and up to another, each with its place in the file."""
    places: deque[int] = deque()

    def read() -> Iterator[Entry]:
        place = _find(log, "seq", after + 1)
        for _ in range(after, until):
            places.append(place)
            place += len(line := log.readline())
            yield read_entry(orjson.loads(line))

    return ((places.popleft(), entry) for entry in with_rests(read()))


def _line_after(log: IO[bytes], place: int) -> tuple[int, Json | None]:
    """The offset and the record of the first whole line that begins after this offset."""
    place = log.seek(place) + len(log.readline())
    line = log.readline()
    return place, orjson.loads(line) if line.endswith(b"\n") else None


def _seq_before(log: IO[bytes], place: int, most: int) -> int:
    """The `seq` of the last record that begins before this offset, but at most `most`."""
    if place <= 0:
        return 0
    _, record = _line_after(log, place - 1)
    return min(record["seq"] - 1, most) if record else most


def _find(log: IO[bytes], key: str, least: int) -> int:
    """Move to the first record whose `seq` or `tick` is at least that, looking from the end."""

    def reaches(place: int) -> bool:
        _, record = _line_after(log, place)
        return not record or record[key] >= least

    size, back = log.seek(0, os.SEEK_END), _FIRST_STEP_BYTES
    while back < size and reaches(size - back):
        back *= 2
    starts = range(max(0, size - back), size, _SCANNED_BYTES)
    place = starts[max(0, bisect_left(starts, True, key=reaches) - 1)]
    place, record = _line_after(log, place)
    while record and record[key] < least:
        place, record = _line_after(log, log.tell() - 1)
    return log.seek(place)
