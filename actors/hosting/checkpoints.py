"""A battle's state at one place in its log, so that waking it replays only what follows.

The log is the truth. A checkpoint has the digest of all that comes before it, and one that does
not fit the log, or that another version made, is passed over.
"""

import zlib
from contextlib import suppress
from hashlib import sha256
from typing import IO

import orjson

from tiltyard.logs.journal import digested_header
from tiltyard.messages import BadInput, to_json
from tiltyard.messages.codec.stored import stored_state

from ..engine.replay import Midway
from ..engine.setup import REVISION, library_version
from ..engine.waves import Engine
from .ends import ends_in_footer, pieces
from .writer import Done, QueuedLog

# One is made whenever the log has grown by so much, or by the last one's size if that is more.
EVERY_BYTES = 2**18
# A battle that leaves makes one, unless what it would spare is as quickly replayed.
WORTHWHILE_BYTES = 2**14


class CheckpointedLog:
    """A `Store` that sends checkpoints along with the log. Its `unsaved` bytes have none yet."""

    __slots__ = ("_due", "_engine", "_log", "_size", "_unsaved")

    def __init__(self, log: QueuedLog, engine: Engine, unsaved: int) -> None:
        self._log = log
        self._engine = engine
        self._size = log.claim.size
        self._unsaved = unsaved
        self._due = EVERY_BYTES

    def append(self, data: bytes, done: Done) -> None:
        self._unsaved += len(data) if self._size else 0  # A header is read in any case.
        self._size += len(data)
        if ends_in_footer(data):
            self._unsaved = 0
        self._log.append(data, done, self._checkpoint() if self._unsaved >= self._due else None)

    def close(self) -> None:
        self._log.close(self._checkpoint() if self._unsaved >= WORTHWHILE_BYTES else None)

    def _checkpoint(self) -> bytes | None:
        engine = self._engine
        if not engine.at_rest or engine.pending or engine.waits or self._log.error:
            return None
        digest = engine.journal.taken_digest()
        place = {"maker": _maker(), "size": self._size, "digest": digest}
        plain = orjson.dumps(place | {"state": to_json(engine.save())})
        self._unsaved, self._due = 0, max(EVERY_BYTES, len(plain))
        return zlib.compress(plain, 1)


def read_up_to(checkpoint: bytes, header: bytes, log: IO[bytes]) -> Midway | None:
    """Read on from the header to the checkpoint's place. None if it does not fit the log."""
    with suppress(zlib.error, ValueError, LookupError, TypeError, AttributeError, BadInput):
        saved = orjson.loads(zlib.decompress(checkpoint))
        if saved["maker"] != _maker():
            return None
        digest = sha256(digested_header(orjson.loads(header)))
        for piece in pieces(log, saved["size"]):
            digest.update(piece)
        if digest.hexdigest() == saved["digest"]:
            return Midway(stored_state(saved["state"]), digest)
    return None


def _maker() -> str:
    return f"{library_version()}/{REVISION}"
