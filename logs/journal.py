"""Writing a battle's log: each record is one structlog event.

The file's lines are rendered by a processor of the journal's own, so nothing in the host's set-up
of structlog can thin them out. They gather in memory until `take`, to make many records one write.

The digest is a SHA-256 over these, each followed by a newline: the header without its `time`, each
record's line, and the footer without its `digest`. Leaving the time out gives two runs of one
battle the same digest.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, Protocol, Self, TypeAlias

import orjson
from structlog.processors import JSONRenderer

from tiltyard.messages import BadInput
from tiltyard.messages.codec.writing import Json as Json

from .abridging import MAX_LINE_BYTES, MAX_LINE_VALUES, abridged, fits
from .forwarding import Forwarder
from .forwarding import Logger as Logger
from .warning import BattleCounts, HostFailure, OnFailure, warn

FORMAT = 3
"""The format in which new logs are written."""

Tap: TypeAlias = Callable[[Json], None]

_render: Callable[[None, str, Json], Any] = JSONRenderer(
    orjson.dumps, default=None, option=orjson.OPT_APPEND_NEWLINE
)


class Digest(Protocol):
    def update(self, data: bytes | bytearray, /) -> None: ...

    def copy(self) -> Self: ...

    def hexdigest(self) -> str: ...


def digested_header(header: Json) -> bytes:
    """The header as the digest covers it: without `time`, so that two runs have one digest."""
    return orjson.dumps({key: value for key, value in header.items() if key != "time"}) + b"\n"


def digested_footer(footer: Json) -> bytes:
    """The footer as the digest covers it: without the digest itself."""
    return orjson.dumps({key: value for key, value in footer.items() if key != "digest"}) + b"\n"


def _too_large(size: int) -> str:
    return (
        f"the rules with the roster or the saved state take {size / 2**20:.1f} MiB,"
        f" and a log's line holds {MAX_LINE_BYTES // 2**20} MiB or {MAX_LINE_VALUES:,} values"
    )


class Journal:
    """Numbers records and hands each to the taps, the file's lines and the host's logger.

    It also reports the failures of the host's code: to `on_failure`, or else as warnings.
    """

    __slots__ = (
        "_digest",
        "_failures",
        "_forwarder",
        "_header",
        "_keeps",
        "_lines",
        "_on_failure",
        "amend",
        "listened",
        "seq",
        "taps",
    )

    def __init__(
        self,
        *,
        keep: bool,
        logger: Logger | None = None,
        taps: Sequence[Tap] = (),
        on_failure: OnFailure | None = None,
    ) -> None:
        self.seq = 0
        self.listened = keep or logger is not None or bool(taps)
        self.taps = tuple(taps)
        self.amend: Tap | None = None  # It may change a record before anything else sees it.
        self.logger = logger
        self._on_failure = on_failure
        self._failures: BattleCounts = {}
        self._header = b""
        self._digest: Digest = sha256()
        # One buffer, not a list: each result of orjson's keeps 4 KiB, however short it is.
        self._lines = bytearray()
        self._keeps = keep

    @property
    def logger(self) -> Logger | None:
        return self._forwarder.logger if self._forwarder else None

    @logger.setter
    def logger(self, logger: Logger | None) -> None:
        self._forwarder = None if logger is None else Forwarder(logger)

    def write(self, record: Json) -> None:
        """Write the next record, which has its `event` and the journal's `seq`."""
        line = b""
        if self.amend:
            self.amend(record)
        if self._keeps and not fits(line := _render(None, "info", record)):
            if record["event"] == "header" or "state" in record:  # A battle goes on from these.
                raise BadInput.at(None, _too_large(len(line)))
            record = abridged(record)
            line = _render(None, "info", record)
        for tap in self.taps:
            tap(record)
        self._lines += line
        self.seq += 1
        if self._forwarder:
            try:
                self._forwarder.send(record)
            except Exception as error:
                self.report(HostFailure("logger_failed", record["battle"], error))

    def report(self, failure: HostFailure) -> None:
        """Pass a failure to `on_failure`, or else log a warning. This never raises."""
        if self._on_failure:
            with suppress(Exception):
                self._on_failure(failure)
                return
        warn(failure, self._forwarder.logger if self._forwarder else None, self._failures)

    def begin(self, fields: Json) -> None:
        """Write the header, or raise `BadInput` if no reader would take it."""
        self.write({"event": "header", "seq": 0, "format": FORMAT, **fields})
        if self._lines:
            self._header = bytes(self._lines)
            self._lines.clear()
            self._digest.update(digested_header(orjson.loads(self._header)))

    def end(self, fields: Json) -> None:
        """Write the footer, whose digest covers every line before it and its own other fields."""
        footer = {"event": "footer", "seq": self.seq, **fields}
        self.write(footer | {"digest": self.digest(footer)} if self._keeps else footer)

    def digest(self, footer: Json) -> str:
        so_far = self._digest.copy()
        so_far.update(self._lines + digested_footer(footer))
        return f"sha256:{so_far.hexdigest()}"

    def taken_digest(self) -> str:
        """The digest of the lines that `take` has returned so far."""
        return self._digest.hexdigest()

    def go_on(self, digest: Digest) -> None:
        """Call this in place of `begin`, to continue a log whose lines have this digest."""
        self._digest = digest

    def take(self) -> bytes:
        """The lines written since the last call."""
        data = bytes(self._lines)
        self._lines.clear()
        self._digest.update(data)
        if self._header:
            data, self._header = self._header + data, b""
        return data
