"""What the log of a battle that is not running tells a client."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import orjson

from tiltyard.logs import Json, LogError, LogReader
from tiltyard.messages import Reason

from .replies import Over

_AFTERMATH_BYTES = 2**23  # room for what follows an outcome: every instance and status ending


def header_meta(log: Path) -> object:
    with suppress(LogError):
        return next(iter(LogReader(log))).get("meta")
    return None


def ending(log: Path) -> Over | None:
    """How a battle ended, if its log says that it did."""
    for record in _backwards(log, _AFTERMATH_BYTES):
        match record:
            case {"event": "battle", "reason": "won" | "drawn" | "stopped" as reason}:
                return Over(Reason(reason), record.get("winner"))
    return None


def _backwards(log: Path, most_bytes: int) -> Iterator[Json]:
    with suppress(OSError, orjson.JSONDecodeError), log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - most_bytes))
        # The first line is the header or part of a record, and the last is still being written.
        yield from map(orjson.loads, reversed(file.read(most_bytes).split(b"\n")[1:-1]))
