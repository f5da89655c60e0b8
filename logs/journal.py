"""Writing a battle's log: each record is one structlog event.

The file's lines are rendered by a logger of the journal's own, so nothing in the host's structlog
set-up can thin them out. They gather in memory until `take`, which makes many records one write.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any, Protocol, TypeAlias

import orjson
import structlog

from tiltyard.messages.codec.writing import Json as Json

FORMAT = 2

Tap: TypeAlias = Callable[[Json], None]


class Logger(Protocol):
    """What a host's structlog logger is asked for."""

    def info(self, event: str, /, **fields: Any) -> Any: ...


def digested_header(header: Json) -> bytes:
    """The header as the digest covers it: without `time`, so that two runs have one digest."""
    return orjson.dumps({key: value for key, value in header.items() if key != "time"}) + b"\n"


def digested_footer(footer: Json) -> bytes:
    """The footer as the digest covers it: without the digest itself."""
    return orjson.dumps({key: value for key, value in footer.items() if key != "digest"}) + b"\n"


def _render(_logger: object, _method: str, fields: Any) -> bytes:
    return orjson.dumps(fields["event"], option=orjson.OPT_APPEND_NEWLINE)


class _RecordLogger(structlog.BoundLoggerBase):
    """Takes a whole record as the event, which spares copying its fields as keywords.

    Despite their underscores, the two names used here are structlog's documented subclass API.
    """

    def emit(self, record: Any) -> None:
        (line,), _ = self._process_event("info", record, {})
        self._logger.extend(line)


class Journal:
    """Numbers records and hands each to the taps, the file's lines and the host's logger."""

    __slots__ = ("_digest", "_file", "_header", "_lines", "listened", "logger", "seq", "taps")

    def __init__(
        self, *, keep: bool, logger: Logger | None = None, taps: Sequence[Tap] = ()
    ) -> None:
        self.seq = 0
        self.listened = keep or logger is not None or bool(taps)
        self.taps = tuple(taps)
        self.logger = logger
        self._header = b""
        self._digest = sha256()
        # One buffer, not a list: each result of orjson's keeps 4 KiB, however short it is.
        self._lines = bytearray()
        self._file = _RecordLogger(self._lines, (_render,), {}) if keep else None

    def write(self, record: Json) -> None:
        """Write the next record, which has its `event` and the journal's `seq`."""
        for tap in self.taps:
            tap(record)
        if self._file:
            self._file.emit(record)
        self.seq += 1
        if self.logger is not None:
            fields = dict(record)
            self.logger.info(fields.pop("event"), **fields)

    def begin(self, fields: Json) -> None:
        self.write({"event": "header", "seq": 0, "format": FORMAT, **fields})
        if self._lines:
            self._header = bytes(self._lines)
            self._lines.clear()
            self._digest.update(digested_header(orjson.loads(self._header)))

    def end(self, fields: Json) -> None:
        """Write the footer, whose digest covers every line before it and its own other fields."""
        footer = {"event": "footer", "seq": self.seq, **fields}
        self.write(footer | {"digest": self.digest(footer)} if self._file else footer)

    def digest(self, footer: Json) -> str:
        so_far = self._digest.copy()
        so_far.update(self._lines + digested_footer(footer))
        return f"sha256:{so_far.hexdigest()}"

    def take(self) -> bytes:
        """The lines written since the last call."""
        data = bytes(self._lines)
        self._lines.clear()
        self._digest.update(data)
        if self._header:
            data, self._header = self._header + data, b""
        return data
