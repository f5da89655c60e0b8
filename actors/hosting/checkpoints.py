"""A battle's state at one place in its log, so that waking it replays only what follows.

The log is the authority. A checkpoint holds the digest of the log before it. It is ignored if that
does not match, or if another version made it.

It also holds the states of the last few checkpoints, because the events that a returning player
missed are worked out from an earlier state. The remembered ids are stored once, not in each state.
"""

import zlib
from base64 import b64decode, b64encode
from contextlib import suppress
from hashlib import sha256
from typing import IO

import orjson
from attrs import astuple, evolve, frozen

from tiltyard.logs.journal import digested_header
from tiltyard.messages import BadInput, BattleState, to_json
from tiltyard.messages.codec.stored import stored, stored_state
from tiltyard.messages.state import RememberedIds

from ..engine.replay import Midway
from ..engine.setup import REVISION, library_version
from ..engine.waves import Engine
from .ends import ends_in_footer, pieces
from .writer import Done, QueuedLog

# A checkpoint is made when the log has grown by this much, or by the last one's size if greater.
EVERY_BYTES = 2**18
# A battle that leaves makes a checkpoint if its log has grown by this much since the last.
WORTHWHILE_BYTES = 2**14
_MOST_STATES = 6  # enough to cover a server's default `history_bytes`


@frozen
class PastState:
    """A battle's state after record `seq`, without its remembered ids."""

    seq: int
    packed: str

    def unpack(self) -> BattleState:
        return stored_state(orjson.loads(zlib.decompress(b64decode(self.packed))))


@frozen
class Checkpoint:
    midway: Midway
    past: tuple[PastState, ...]


class CheckpointedLog:
    """A `Store` that adds checkpoints to a log. `unsaved` counts the bytes since the last one."""

    __slots__ = ("_due", "_engine", "_log", "_size", "_unsaved", "past")

    def __init__(
        self, log: QueuedLog, engine: Engine, unsaved: int, past: tuple[PastState, ...]
    ) -> None:
        self.past = past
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
        state = engine.save()
        plain = orjson.dumps(to_json(evolve(state, ids=RememberedIds())))
        latest = PastState(state.records - 1, b64encode(zlib.compress(plain, 1)).decode())
        self.past = (*self.past, latest)[-_MOST_STATES:]
        saved = {
            "maker": _maker(),
            "size": self._size,
            "digest": engine.journal.taken_digest(),
            "past": [astuple(each) for each in self.past],
            "ids": to_json(state.ids),
        }
        checkpoint = orjson.dumps(saved)
        self._unsaved, self._due = 0, max(EVERY_BYTES, len(plain), len(checkpoint))
        return zlib.compress(checkpoint, 1)


def read_up_to(checkpoint: bytes, header: bytes, log: IO[bytes]) -> Checkpoint | None:
    """Read on from the header to the checkpoint's place. None if it does not fit the log."""
    with suppress(zlib.error, ValueError, LookupError, TypeError, AttributeError, BadInput):
        saved, first = orjson.loads(zlib.decompress(checkpoint)), orjson.loads(header)
        if saved["maker"] != _maker():
            return None
        digest, past = sha256(digested_header(first)), tuple(PastState(*p) for p in saved["past"])
        for piece in pieces(log, saved["size"]):
            digest.update(piece)
        if digest.hexdigest() == saved["digest"]:
            state = past[-1].unpack()
            state.ids = stored(RememberedIds, saved["ids"])
            return Checkpoint(Midway(state, digest), past)
    return None


def _maker() -> str:
    return f"{library_version()}/{REVISION}"
