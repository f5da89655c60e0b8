"""A battle's state at one place in its log, so that waking it replays only what follows.

The log is the truth. A checkpoint has the digest of all that comes before it, and one that does
not fit the log, or that another version made, is passed over.

The commands and answers that a battle remembers would be most of its state. They are in the log
already, so a checkpoint only says where. It also has the states of the last few checkpoints: a
player who comes back is told its events from a place before the end.
"""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from typing import IO, TypeAlias

import orjson
from attrs import astuple, evolve, frozen

from tiltyard.logs import Json
from tiltyard.logs.journal import Digest, digested_header
from tiltyard.logs.reader import command_of
from tiltyard.logs.upgrading import upgraded
from tiltyard.messages import BadInput, BattleState, Command, Record, to_json
from tiltyard.messages.codec.stored import stored_reader, stored_state
from tiltyard.messages.state import IdBook, Remembered, RememberedIds, id_key

from ..engine.replay import Midway
from ..engine.setup import REVISION, library_version
from ..engine.waves import Engine
from .ends import ends_in_footer, pieces
from .writer import Done, QueuedLog

# One is made whenever the log has grown by so much, or by the last one's size if that is more.
EVERY_BYTES = 2**18
# A battle that leaves makes one, unless what it would spare is as quickly replayed.
WORTHWHILE_BYTES = 2**14
_MOST_STATES = 6  # which reach as far back as a server looks by default

# By owner: the `seq` of each remembered input, then that of its answer and its verdict, or 0.
_Places: TypeAlias = Mapping[str, list[tuple[int, int, int]]]

_read_command: Callable[[Json], Command] = stored_reader(Command)
_read_record: Callable[[Json], Record] = stored_reader(Record)


@frozen
class PastState:
    """A battle as it was after record `seq`, but for the ids that it remembered."""

    seq: int
    packed: str

    def unpack(self) -> BattleState:
        return stored_state(orjson.loads(zlib.decompress(b64decode(self.packed))))


@frozen
class Checkpoint:
    midway: Midway
    past: tuple[PastState, ...]


class CheckpointedLog:
    """A `Store` that sends checkpoints along with the log. Its `unsaved` bytes have none yet."""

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
            "ids": [_places(state.ids.players), _places(state.ids.hosts)],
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
        entries = [entry for places in saved["ids"] for book in places.values() for entry in book]
        wanted = {seq for entry in entries for seq in entry}
        numbered = enumerate(_lines(log, saved["size"], digest), 1)
        lines = {seq: line for seq, line in numbered if seq in wanted}
        if digest.hexdigest() == saved["digest"]:
            state = past[-1].unpack()
            books = (_books(places, lines, first["format"]) for places in saved["ids"])
            state.ids = RememberedIds(*books)
            return Checkpoint(Midway(state, digest), past)
    return None


def _lines(log: IO[bytes], until: int, digest: Digest) -> Iterator[bytes]:
    rest = b""
    for piece in pieces(log, until):
        digest.update(piece)
        lines = piece.split(b"\n")
        lines[0] = rest + lines[0]
        rest = lines.pop()
        yield from lines


def _places(books: dict[int, IdBook]) -> _Places:
    return {
        str(owner): [
            (it.input, it.answer.seq if it.answer else 0, it.verdict.seq if it.verdict else 0)
            for it in book.values()
        ]
        for owner, book in books.items()
    }


def _books(places: _Places, lines: Mapping[int, bytes], format: int) -> dict[int, IdBook]:
    def record(seq: int) -> Json:
        return upgraded(orjson.loads(lines[seq]), format)

    def book(entries: list[tuple[int, int, int]]) -> Iterator[Remembered]:
        for input, answer, verdict in entries:
            yield Remembered(
                _read_command(command_of(record(input))),
                input,
                _read_record(record(answer)) if answer else None,
                _read_record(record(verdict)) if verdict else None,
            )

    return {
        int(owner): {id_key(each.command): each for each in book(entries)}
        for owner, entries in places.items()
    }


def _maker() -> str:
    return f"{library_version()}/{REVISION}"
