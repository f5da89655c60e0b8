"""How long a line of a log may be, and what becomes of a record that would be longer.

Rules, commands, a roster and a saved state are refused if they are too large. But a decision has
been taken by the time that it is written, and may list all the holds or statuses that the rules'
`limits` allow.
"""

from typing import Any

import orjson

from tiltyard.messages.codec.writing import Json

MAX_LINE_BYTES = 32 * 2**20
# What a writer keeps to. It leaves room for a byte-order mark and any line ending.
MOST_WRITTEN_BYTES = MAX_LINE_BYTES - 16

_MOST_ENTRIES = 4096


def abridged(record: Json) -> Json:
    """The record with no list longer than `abridged` says, which is as many entries as fit."""
    most = _MOST_ENTRIES
    while True:
        record = {**_cut(record, most), "abridged": most}
        if not most or len(orjson.dumps(record)) < MOST_WRITTEN_BYTES:
            return record
        most //= 2


def _cut(value: Any, most: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(each, most) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cut(each, most) for each in value[:most]]
    return value
