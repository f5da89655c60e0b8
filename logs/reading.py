"""Reading a log, one record at a time."""

import gzip
import os
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import BufferedIOBase
from itertools import count
from pathlib import Path

import orjson

from .files import LogError
from .journal import FORMAT, Json

MAX_LINE_BYTES = 32 * 2**20
ENVELOPE = ("seq", "battle", "tick", "round", "actor", "cause", "event", "reason")
_NOT_THE_COMMAND = frozenset(
    (*ENVELOPE, "batch", "first", "reaction", "command", "answers", "time")
)


def command_of(record: Json) -> Json:
    """The command that an `input` record holds, as a scenario's step would spell it."""
    return {key: value for key, value in record.items() if key not in _NOT_THE_COMMAND}


class LogReader:
    """The records of one log, header first. A name that ends in `.gz` is gzipped.

    A log that is still being written, or that a crash cut short, is read up to its last whole
    record. Once it has been read, `finished` says whether it had its footer, `cut` whether part of
    a line was left over, and `size` how many bytes its whole records took.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.finished = self.cut = False
        self.size = 0

    def __iter__(self) -> Iterator[Json]:
        return (record for _, _, record in self.lines())

    def lines(self) -> Iterator[tuple[int, bytes, Json]]:
        """Each record with its line's number, and its bytes less the line ending."""
        self.finished = self.cut = False
        self.size = 0
        try:
            with (
                gzip.open(self.path) if self.path.suffix == ".gz" else self.path.open("rb") as file
            ):
                yield from self._parse(file)
        except EOFError:
            self.cut = True
        except (OSError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise LogError(f"{self.path}: cannot be read: {cause}") from None
        if not self.size:
            raise self._damaged(1, "is not a tiltyard log: it has no whole header")

    def _parse(self, file: BufferedIOBase) -> Iterator[tuple[int, bytes, Json]]:
        for number in count(1):
            raw = file.readline(MAX_LINE_BYTES)
            if len(raw) == MAX_LINE_BYTES:
                raise self._damaged(number, f"is longer than {MAX_LINE_BYTES // 2**20} MiB")
            if not raw:
                return
            first = not self.size
            line = (raw.removeprefix(BOM_UTF8) if first else raw).strip()
            if not line:
                self.size += 0 if first else len(raw)
                continue
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                if not raw.endswith(b"\n"):
                    self.cut = True
                    return
                what = "is not a tiltyard log" if first else "is damaged"
                raise self._damaged(number, f"{what}: {error.msg}") from None
            if first:
                self._check_header(number, record)
            elif type(record) is not dict or "event" not in record or "seq" not in record:
                raise self._damaged(number, "is damaged: a record needs `event` and `seq`")
            self.size += len(raw)
            self.finished = record["event"] == "footer"
            yield number, line, record

    def _check_header(self, number: int, record: object) -> None:
        if not isinstance(record, dict) or record.get("event") != "header":
            raise self._damaged(number, "is not a tiltyard log: it does not start with a header")
        found = record.get("format")
        if type(found) is not int or found < 1:
            raise self._damaged(number, "is not a tiltyard log: its header has no format")
        if found > FORMAT:
            cause = f"has format {found}, and this tiltyard reads up to {FORMAT}; upgrade it"
            raise self._damaged(number, cause)

    def _damaged(self, number: int, cause: str) -> LogError:
        return LogError(f"{self.path}:{number}: {cause}")
