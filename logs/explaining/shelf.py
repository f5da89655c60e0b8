"""A whole log within reach by `seq`, in a small part of its size."""

import os
import zlib
from collections.abc import Callable, Iterator

import orjson

from ..journal import Json
from ..reader import LogReader
from ..telling import Teller
from .moments import Timing

_PER_BLOCK = 1024


class Shelf:
    """Reads a log once, and keeps its lines in compressed blocks, one of which is open."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.reader = LogReader(path)
        self.teller = Teller()
        self._blocks: list[bytes] = []
        self._lines: list[bytes] = []
        with self.reader.blaming():
            for line, record in self.reader.in_order():
                if len(self._lines) == _PER_BLOCK:
                    self._pack()
                    self._lines = []
                self._lines.append(line)
                self.teller.learn(record)
        self._open = len(self._blocks)
        self._pack()
        self.seqs = range(1, record["seq"] + (not self.reader.finished))  # those of decisions
        with self.reader.blaming(0):
            header = self[0]
            self.timing = Timing.of(header)
            self.formula: str | None = header["rules"].get("damage_formula")
            self.cooldown_groups = {
                name: ability.get("cooldown_group", name)
                for name, ability in header["rules"]["abilities"].items()
                if ability["cooldown"] or ability["cooldown_rounds"]
            }

    def __getitem__(self, seq: int) -> Json:
        block, place = divmod(seq, _PER_BLOCK)
        if block != self._open:
            self._open, self._lines = block, zlib.decompress(self._blocks[block]).split(b"\n")
        record: Json = orjson.loads(self._lines[place])
        return record

    def before(self, seq: int, test: Callable[[Json], object]) -> Iterator[Json]:
        """The earlier records that pass a test, the latest first."""
        return self._scan(range(seq - 1, 0, -1), test)

    def after(self, seq: int, test: Callable[[Json], object]) -> Iterator[Json]:
        return self._scan(range(seq + 1, self.seqs.stop), test)

    def _scan(self, seqs: range, test: Callable[[Json], object]) -> Iterator[Json]:
        for seq in seqs:
            record = self[seq]
            try:
                passes = test(record)
            except Exception:  # Entering `blaming` for every record would double the time.
                with self.reader.blaming(seq):
                    raise
            if passes:
                yield record

    def _pack(self) -> None:
        self._blocks.append(zlib.compress(b"\n".join(self._lines), level=1))
