"""What a battle's log tells a client that was away: the same before and after a restart."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import orjson

from tiltyard.logs import Json, LogError, LogReader
from tiltyard.messages import Reason

from .replies import Over

_AFTERMATH_BYTES = 2**23  # room for what follows an outcome: every instance and status ending


def records_between(log: Path, since: int, until: int, most_bytes: int) -> list[Json]:
    """The records after `since` up to `until`, or as many of the latest as lie in `most_bytes`."""
    records = []
    for record in _backwards(log, most_bytes):
        if record["seq"] <= since:
            break
        if record["seq"] <= until:
            records.append(record)
    return records[::-1]


def standing(records: list[Json]) -> list[Json]:
    """Less those that another revision of the engine set aside, and did again, as it resumed."""
    set_aside = [range(each["rest"], each["seq"]) for each in records if each["event"] == "engine"]
    return [each for each in records if not any(each["seq"] in span for span in set_aside)]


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
