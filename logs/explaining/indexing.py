"""Access to any record of a log by its `seq`, with the log kept compressed in memory."""

import sys
import zlib
from array import array
from collections.abc import Iterator
from typing import NamedTuple

import orjson

from tiltyard.messages.decisions import Decision, RosterChange

from ..entries import Entry, read_entry, read_header
from ..journal import Json
from ..older.lines import with_rests
from ..reader import LogLocation, LogReader
from ..state import Reconstruction
from ..wording.names import Names

_PER_BLOCK = 1024


class Links(NamedTuple):
    """Each is a `seq`, or 0 for none."""

    cause: int
    answers: int
    resolves: int


class IndexedLog:
    """Reads a log once, and keeps its lines in compressed blocks, with one block unpacked.

    A line is parsed into an entry only when it is asked for. `links` gives a record's `cause`,
    `answers` and `resolves` without unpacking it. `seqs` leaves out the header and the footer.
    """

    def __init__(self, path: LogLocation) -> None:
        self.reader = LogReader(path)
        self.names = Names()
        self._links = array("q")
        self._events: list[str] = []
        self._blocks: list[bytes] = []
        self._lines: list[bytes] = []
        with self.reader.blaming():
            for line, record in self.reader.in_order():
                if not self._events:
                    self.header = read_header(record)
                    self.names.meet(self.header.state)
                self._keep(line, record)
        self._rebuilt = Reconstruction(self.header)
        self._open = len(self._blocks)
        self._pack()
        first = self.reader.first
        self.seqs = range(first, first + len(self._events) - 1 - self.reader.finished)

    def __getitem__(self, seq: int) -> Entry:
        with self.reader.blaming(seq):
            return read_entry(self.written(seq))

    def written(self, seq: int) -> Json:
        """A record as the file has it."""
        block, place = divmod(self._index(seq), _PER_BLOCK)
        if block != self._open:
            self._open, self._lines = block, zlib.decompress(self._blocks[block]).split(b"\n")
        record: Json = orjson.loads(self._lines[place])
        return record

    def links(self, seq: int) -> Links:
        at = self._index(seq) * len(Links._fields)
        return Links(*self._links[at : at + len(Links._fields)])

    def earlier(self, seq: int) -> range:
        """The `seq`s before this one, latest first."""
        return range(seq - 1, self.seqs.start - 1, -1)

    def later(self, seq: int) -> range:
        return range(seq + 1, self.seqs.stop)

    def filed_under(self, kind: type[Decision], seqs: range) -> Iterator[Entry]:
        """The records among `seqs` that have this decision's event, in the order given."""
        return (self[seq] for seq in seqs if self._events[self._index(seq)] == kind.event)

    def before(self, seq: int) -> Reconstruction:
        """The state just before a record. The next call may change the object returned.

        Asking for a later record continues from here. Asking for an earlier one starts again.
        """
        if self._rebuilt.state.records > seq:
            self._rebuilt = Reconstruction(self.header)
        rebuilt = self._rebuilt
        earlier_seqs = range(rebuilt.state.records, seq)
        # An older log shows a rest only by the next line, so that is read too.
        lines = map(self.written, range(earlier_seqs.start, min(seq + 1, self.seqs.stop)))
        entries = with_rests(map(read_entry, lines), self.header.format)
        for earlier in earlier_seqs:
            try:
                rebuilt.follow(next(entries))
            except Exception:  # To enter `blaming` for every record would be slow.
                with self.reader.blaming(earlier):
                    raise
        return rebuilt

    def _index(self, seq: int) -> int:
        """A record's place in the log. The header is at 0, even if `seqs` starts after 1."""
        return seq - self.seqs.start + 1

    def _keep(self, line: bytes, record: Json) -> None:
        if len(self._lines) == _PER_BLOCK:
            self._pack()
            self._lines = []
        self._lines.append(line)
        self._events.append(sys.intern(record["event"]))
        self._links.extend(record.get(key) or 0 for key in Links._fields)
        if record["event"] == RosterChange.event:
            self.names.note(read_entry(record))

    def _pack(self) -> None:
        self._blocks.append(zlib.compress(b"\n".join(self._lines), level=1))
