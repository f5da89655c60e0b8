"""How large a line of a log may be, and how a record that is too large is shortened.

Rules, commands, a roster and a saved state are refused if they are too large. A decision cannot be
refused, as it has been taken by the time that it is written. It may list as many holds or statuses
as the rules' `limits` allow, so its lists are cut instead.
"""

import re
from typing import Any

import orjson

from tiltyard.messages.codec.writing import Json

MAX_LINE_BYTES = 32 * 2**20
# The limit for writers. It leaves room for a byte-order mark and any line ending.
MOST_WRITTEN_BYTES = MAX_LINE_BYTES - 16
# Three bytes such as `{},` can take seventy once parsed, so the number of values is limited too.
MAX_LINE_VALUES = 3_000_000

_MOST_ENTRIES = 4096
_TEXT = re.compile(rb'"(?:[^"\\]++|\\.)*+"?')


def is_crowded(line: bytes) -> bool:
    """Whether a line has too many values, judged by its commas and opening brackets."""
    return _has_too_many_marks(line) and _has_too_many_marks(_TEXT.sub(b"", line))


def _has_too_many_marks(line: bytes) -> bool:
    return sum(map(line.count, b",[{")) > MAX_LINE_VALUES


def fits(line: bytes) -> bool:
    size = len(line)
    return size <= MOST_WRITTEN_BYTES and (size <= MAX_LINE_VALUES or not is_crowded(line))


def abridged(record: Json) -> Json:
    """The record with its lists cut until it fits a line. Its key `abridged` is their limit."""
    most = _MOST_ENTRIES
    while True:
        record = {**_cut(record, most), "abridged": most}
        if not most or fits(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)):
            return record
        most //= 2


def _cut(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(each, most) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cut(each, most) for each in value[:most]]
    return value
