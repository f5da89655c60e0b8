"""Reading a log, one record at a time."""

import gzip
import os
import zlib
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias, get_args

import orjson

from tiltyard.messages import CATALOGUE, BadInput, Command
from tiltyard.messages.catalogue import ANY_COMMAND
from tiltyard.messages.codec.reading import too_deep
from tiltyard.messages.problems import quote
from tiltyard.messages.scalars import MAX_EXACT_INT

from .abridging import MAX_LINE_BYTES, MAX_LINE_VALUES, is_crowded
from .database import is_url, logs_at
from .files import SUFFIX, LogError, LogPath, cause_of
from .journal import FORMAT, Json
from .write_ahead import open_whole, unsynced_ends

LogLocation: TypeAlias = str | os.PathLike[str] | LogPath

_MOST_CAUSES = 3
_MOST_DEEP = 128  # twice what a battle can write, and half of what orjson can
_MOST_SPARE_BLANKS = 1000
SUFFIXES = (SUFFIX, f"{SUFFIX}.gz")
ENVELOPE = ("seq", "battle", "tick", "round", "actor", "cause", "event", "reason")
_NOT_THE_COMMAND = frozenset(
    (*ENVELOPE, "batch", "first", "reaction", "command", "answers", "time", "at_rest")
)
_KINDS = frozenset(
    (filed, reason)
    for event, reason in (*CATALOGUE, ("header", None), ("footer", None))
    for filed in ([each.event for each in get_args(Command)] if event == ANY_COMMAND else [event])
)


def command_of(record: Json) -> Json:
    """The command that an `input` record holds, as a scenario's step would spell it."""
    return {key: value for key, value in record.items() if key not in _NOT_THE_COMMAND}


def names_one_log(place: str) -> bool:
    """Whether `place` is a single log, and not a folder or a whole database."""
    return "#" in place if is_url(place) else not Path(place).is_dir()


def locate(log: LogLocation) -> LogPath:
    """The `LogPath` of a file, or of one battle in a database, given as `URL#ID`."""
    if not isinstance(log, str | os.PathLike):
        return log
    if not is_url(log):
        return Path(log)
    logs = logs_at(os.fspath(log))
    if not names_one_log(os.fspath(log)):
        raise LogError(f"{logs[0].database.name}: name one battle, as in {logs[0]}")
    return logs[0]


def find_logs(paths: Iterable[LogLocation]) -> list[LogPath]:
    """Expand each folder, at any depth, and each database into its logs, sorted by name.

    A file that is named directly is always kept. In a folder, a file is skipped if it is hidden, is
    still empty or is not named like a log.
    """
    found: list[LogPath] = []
    for place in paths:
        if isinstance(place, str) and is_url(place):
            found += logs_at(place)
        elif not (isinstance(path := locate(place), Path) and path.is_dir()):
            found.append(path)
        elif logs := sorted(filter(_is_log, path.rglob("*.jsonl*"))):
            found += logs
        else:
            raise LogError(f"{path}: holds no log, which is a file *{' or *'.join(SUFFIXES)}")
    return list(dict.fromkeys(found))


def _is_log(path: Path) -> bool:
    named = path.name.endswith(SUFFIXES) and not path.name.startswith(".")
    if not (named and path.is_file()):
        return False
    return path.stat().st_size > 0 or path.name in unsynced_ends(path.parent)


class LogReader:
    """The records of one log as dicts, header first. Iterate over it.

    A log that is still being written, or that a crash cut short, is read up to its last whole
    record. Once it has been read, `finished` says whether it had its footer, `cut` whether part of
    a line was left over, and `size` how many bytes its whole records took.

    The header's `seq` is 0. The next record's is `first`, which is 1 unless the battle was opened
    from a saved state.

    For speed, the reader checks only that each record has a `seq`, and an `event` and `reason` that
    the catalogue knows.
    """

    def __init__(self, path: LogLocation) -> None:
        """A file whose name ends in `.gz` is read as gzipped."""
        self.path = locate(path)
        self._tell: Callable[[], int] = int
        self._rewind()

    def __iter__(self) -> Iterator[Json]:
        return (record for _, _, record in self.lines())

    @property
    def caveat(self) -> str | None:
        """Once the log has been read: a warning if it is unfinished or cut short, or else None."""
        if self.cut:
            return "is cut short in mid-line, and was read up to its last whole record"
        if not self.finished:
            return "has no footer: it is still being written, or was cut short"
        return None

    @property
    def position(self) -> int:
        """How many bytes of the file have been read so far, counted before any unzipping."""
        return self._tell()

    def line_of(self, seq: int) -> int:
        """The line number of a record that has been read."""
        index = max(0, seq - self.first + 1)
        return index + 1 + bisect_right(self._blanks, index)

    def error(self, line: int, cause: str) -> LogError:
        return LogError(f"{self.path}:{line}: {cause}")

    @contextmanager
    def blaming(self, seq: int | Callable[[], int] | None = None) -> Iterator[None]:
        """Turn an error that a bad field causes into a `LogError` that names the line.

        The line is that of the record `seq`, or by default the latest one read. A caller that reads
        ahead passes a function, which returns the `seq` that it is working on.

        The module `entries` checks a record's fields. Code that reads them directly should do so
        inside this.
        """
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            cause = f"a field is not as it should be ({error})"
            if isinstance(error, KeyError):
                cause = f"{error} is missing or unknown"
            elif isinstance(error, BadInput):
                cause = "; ".join(error.lines()[:_MOST_CAUSES])
            line = self._line if seq is None else self.line_of(seq() if callable(seq) else seq)
            raise self.error(line, f"is damaged: {cause}") from error

    def lines(self) -> Iterator[tuple[int, bytes, Json]]:
        """Yield each line's number, its bytes without the line ending, and its record."""
        self._rewind()
        path = self.path
        try:
            with (
                open_whole(path) if isinstance(path, Path) else path.open("rb") as stored,
                gzip.open(stored) if path.name.endswith(".gz") else nullcontext(stored) as file,
            ):
                self._tell = stored.tell
                yield from self._parse(file)
        except EOFError:
            self.cut = True
        except (OSError, zlib.error) as error:
            cause = f"cannot be read: {cause_of(error)}"
            if self.size:
                raise self.error(self._line + 1, cause) from None
            raise LogError(f"{self.path}: {cause}") from None
        if not self.size:
            raise self.error(1, "is not a tiltyard log: it has no whole header")

    def in_order(self) -> Iterator[tuple[bytes, Json]]:
        """Each line and its record, after checking that `seq` and `cause` can be relied on."""
        ended = False
        for index, (number, line, record) in enumerate(self.lines()):
            seq = index and index + self.first - 1
            if ended or (seq and record["event"] == "header"):
                raise self.error(number, "is damaged: it comes after the end of a log")
            if record["seq"] != seq:
                cause = f"has seq {record['seq']} where {seq} belongs: a line was lost or moved"
                raise self.error(number, cause)
            ended = self.finished
            if seq and not ended and (fault := envelope_fault(record)):
                raise self.error(number, f"is damaged: {fault}")
            yield line, record

    def _rewind(self) -> None:
        self.finished = self.cut = False
        self.size = self._line = 0
        self.first = 1
        self._blanks: list[int] = []  # for each blank line, how many records came before it

    def _parse(self, file: IO[bytes] | gzip.GzipFile) -> Iterator[tuple[int, bytes, Json]]:
        for number, raw in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), start=1):
            if len(raw) == MAX_LINE_BYTES:
                raise self.error(number, f"is longer than {MAX_LINE_BYTES // 2**20} MiB")
            first = not self.size
            line = (raw.removeprefix(BOM_UTF8) if first else raw).strip()
            if not line:
                self.size += 0 if first else len(raw)
                self._skip_blank(number)
                continue
            if len(line) > MAX_LINE_VALUES and is_crowded(line):
                raise self.error(number, f"has more than {MAX_LINE_VALUES:,} values")
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                if not raw.endswith(b"\n"):
                    self.cut = True
                    return
                what = "is not a tiltyard log" if first else "is damaged"
                raise self.error(number, f"{what}: {error.msg}") from None
            if len(line) > 2 * _MOST_DEEP and _is_too_deep(line, record):
                raise self.error(number, f"is damaged: it is nested more than {_MOST_DEEP} deep")
            if first:
                self._check_header(number, record)
            try:
                event = record["event"]
                sound = (event, record.get("reason")) in _KINDS and type(record["seq"]) is int
            except (KeyError, TypeError):
                sound = False
            if not sound:
                raise self.error(number, f"is damaged: {_kind_fault(record)}")
            self.size += len(raw)
            self._line = number
            self.finished = event == "footer"
            yield number, line, record

    def _skip_blank(self, number: int) -> None:
        """Allow a few blank lines for each record, but not the millions that a gzip can hold."""
        records = number - 1 - len(self._blanks)
        if len(self._blanks) >= _MOST_SPARE_BLANKS + 3 * records:
            raise self.error(number, "is damaged: it has far more blank lines than records")
        self._blanks.append(records)

    def _check_header(self, number: int, record: object) -> None:
        if not isinstance(record, dict) or record.get("event") != "header":
            raise self.error(number, "is not a tiltyard log: it does not start with a header")
        found = record.get("format")
        if type(found) is not int or found < 1:
            raise self.error(number, "is not a tiltyard log: its header has no format")
        if found > FORMAT:
            cause = f"has format {found}, and this tiltyard reads up to {FORMAT}; upgrade it"
            raise self.error(number, cause)
        if "state" in record:
            first = record["state"].get("records") if isinstance(record["state"], dict) else None
            if type(first) is not int or not 0 < first <= MAX_EXACT_INT:
                raise self.error(number, "is damaged: its `state` has no count of `records`")
            self.first = first


def _is_too_deep(line: bytes, record: object) -> bool:
    return line.count(b"{") + line.count(b"[") > _MOST_DEEP and too_deep(record, _MOST_DEEP)


def _kind_fault(record: object) -> str:
    if not isinstance(record, dict) or "event" not in record or type(record.get("seq")) is not int:
        return "a record needs `event` and a whole number for `seq`"
    reason = f"the reason {quote(record['reason'])}" if "reason" in record else "no reason"
    return f"no record has the event {quote(record['event'])} and {reason}"


def envelope_fault(record: Json) -> str | None:
    if type(record.get("tick")) is not int or type(record.get("round")) is not int:
        return "a record needs whole numbers for `tick` and `round`"
    seq, cause = record["seq"], record.get("cause", "")
    if cause is None or (type(cause) is int and 0 < cause < seq):
        resolves = record.get("resolves")
        if resolves is None or (type(resolves) is int and 0 < resolves < seq):
            return None
    return "`cause` must be null or an earlier `seq`, and so must any `resolves`"
