"""Finding things in a log without parsing all of it. Most are at one of its two ends."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, TypeVar

import orjson

from tiltyard.logs import Json, LogError, LogReader
from tiltyard.logs.files import LogPath, NoSuchBattle
from tiltyard.messages import Reason
from tiltyard.messages.decisions import Outcome

T = TypeVar("T")

_PIECE_BYTES = 2**22
_FOOTER_BYTES = 1024  # longer than any footer
_FIRST_STEP_BYTES = 2**14
_AFTERMATH_BYTES = 2**23  # room for what follows an outcome: every instance and status ending


def read_log(path: LogPath, read: Callable[[IO[bytes]], T]) -> T:
    """Call `read` with the open log.

    An empty file counts as no battle, because its opening was never answered.
    """
    try:
        with path.open("rb") as log:
            if log.seek(0, os.SEEK_END):
                log.seek(0)
                return read(log)
    except FileNotFoundError:
        pass
    except OSError as error:
        raise LogError(f"{path}: cannot be read: {error.strerror}") from None
    raise NoSuchBattle(f"{path}: there is no such battle")


def header_of(path: LogPath) -> Json:
    return read_log(path, lambda _: next(iter(LogReader(path))))


def pieces(log: IO[bytes], until: int) -> Iterator[bytes]:
    while (left := until - log.tell()) > 0 and (piece := log.read(min(left, _PIECE_BYTES))):
        yield piece


def whole_lines_size(log: IO[bytes]) -> int:
    """The size of a log, less any last line that is still being written."""
    end = log.seek(0, os.SEEK_END)
    while end:
        start = log.seek(max(0, end - _FIRST_STEP_BYTES))
        if (found := log.read(end - start).rfind(b"\n")) >= 0:
            return start + found + 1
        end = start
    return 0


def ends_in_footer(data: bytes) -> bool:
    last = data[-_FOOTER_BYTES:].removesuffix(b"\n").rpartition(b"\n")[2]
    return last.startswith(b'{"event":"footer"') and data.endswith((b"}\n", b"}\r\n"))


def has_footer(log: IO[bytes]) -> bool:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _FOOTER_BYTES))
    return ends_in_footer(log.read())


def outcome_of(log: IO[bytes]) -> Outcome | None:
    """How a finished battle ended. None if it has no footer, or failed before it was over."""
    if has_footer(log):
        for line in backwards(log, _AFTERMATH_BYTES):
            if b'"event":"battle"' in line:
                with suppress(orjson.JSONDecodeError):
                    match record := orjson.loads(line):
                        case {"event": "battle", "reason": "won" | "drawn" | "stopped" as reason}:
                            return Outcome(Reason(reason), record.get("winner"))
    return None


def leavers_after(place: int, log: IO[bytes]) -> tuple[set[int], int]:
    """The combatants who left after byte `place` of the log, and the byte at which to go on."""
    leavers = set()
    log.seek(place)
    for line in log:
        if not line.endswith(b"\n"):  # It is still being written.
            break
        place += len(line)
        if b'"reason":"left"' in line:
            with suppress(orjson.JSONDecodeError):
                match orjson.loads(line):
                    case {"event": "roster", "reason": "left", "who": int(who)}:
                        leavers.add(who)
    return leavers, place


def backwards(log: IO[bytes], most_bytes: int) -> Iterator[bytes]:
    """The whole lines in the last `most_bytes`, latest first, and never the header.

    It reads in growing steps, so a caller that stops early has cost little.
    """
    place = log.seek(0, os.SEEK_END)
    floor, step = max(0, place - most_bytes), _FIRST_STEP_BYTES
    rest: bytes | None = None  # of a line whose start is yet to be read
    while place > floor:
        size = min(step, place - floor)
        place, step = log.seek(place - size), 2 * step
        lines = (log.read(size) + (rest or b"")).split(b"\n")
        if rest is None:
            lines.pop()  # It is still being written.
        if lines:
            rest = lines[0]
            yield from reversed(lines[1:])
