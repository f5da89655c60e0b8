"""From the log of an unfinished battle to an engine that can go on with it.

The log is replayed a few waves at a time, so that the running battles are not held up. Half a last
line is dropped, and a wave that was cut short is finished. A battle that was already over gets its
footer and leaves at once.

A log that another revision of the engine wrote cannot be replayed exactly. `handover` resumes
those.
"""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Literal

import trio
from attrs import frozen

from tiltyard.combat import Hooks
from tiltyard.logs import Json, LogError, LogReader
from tiltyard.logs.abridging import MAX_LINE_BYTES
from tiltyard.logs.entries import read_lines
from tiltyard.logs.files import LogPath, StorageDown
from tiltyard.logs.journal import Logger
from tiltyard.logs.state import LogEnding, ending_of
from tiltyard.messages import BadInput

from ..engine.driving import Driver
from ..engine.replay import Midway, Replay
from ..engine.setup import Setup
from ..engine.waves import Engine
from .checkpoints import Checkpoint, PastState, read_up_to
from .ends import pieces
from .handover import Handover
from .storage import BattleFinished, LogClaim, Storage

_WAVES_PER_TURN = 8
_MOST_BYTES_IN_MEMORY = 2**24

_in_thread = partial(trio.to_thread.run_sync, abandon_on_cancel=True)


@frozen
class Recovery:
    """What `resume` did: the ids that it `resumed`, and the error of each id that `failed`."""

    resumed: tuple[str, ...]
    failed: Mapping[str, str]


@frozen
class Ready:
    """A battle that can start. The last `unsaved` bytes of its log come after any checkpoint."""

    engine: Engine
    paced: bool
    claim: LogClaim
    unsaved: int = 0
    past: tuple[PastState, ...] = ()


async def recover(storage: Storage, id: str, hooks: Hooks | None, logger: Logger | None) -> Ready:
    """Claim a log, and replay it from its checkpoint, or else from its start.

    What this revision of the engine wrote must replay, and what another wrote must add up to a
    sound state. Any other log is left untouched, and raises `LogError`.
    """
    path, hooks = storage.log(id), hooks or Hooks()
    claim, checkpoint = await _in_thread(storage.claim, id)
    try:
        with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as copy:
            excerpt, engine = _Excerpt(path, claim.size, copy), None
            reader = LogReader(excerpt)
            past: tuple[PastState, ...] = ()
            if checkpoint and (fitting := await _in_thread(excerpt.take_after, checkpoint)):
                with suppress(LogError, BadInput):  # The whole log will say what, and where.
                    header = _header(reader, id)
                    engine = await _replay(reader, header, hooks, logger, fitting.midway)
                    past = fitting.past
            if engine is None:
                await _in_thread(excerpt.take_all)
                header = _header(reader, id)
                engine = await _replay(reader, header, hooks, logger, None)
        await trio.to_thread.run_sync(storage.mend, claim, excerpt.skipped + reader.size)
    except BadInput as error:
        raise LogError(f"{path}: cannot be resumed: {'; '.join(error.lines())}") from None
    except OSError as error:
        lasting = isinstance(error, PermissionError | IsADirectoryError | FileNotFoundError)
        kind = LogError if lasting else StorageDown
        raise kind(f"{path}: cannot be resumed: {error.strerror}") from None
    return Ready(engine, header.get("paced") is True, claim, reader.size, past)


class _Excerpt:
    """A `LogPath` for a copy of a log, less the `skipped` bytes that follow its header.

    A replay runs on trio's thread, and must not wait there for the storage.
    """

    def __init__(self, path: LogPath, size: int, copy: IO[bytes]) -> None:
        self.name = path.name
        self.skipped = 0
        self._path = path
        self._size = size
        self._copy = copy

    def __str__(self) -> str:
        return str(self._path)

    def open(self, mode: Literal["rb"]) -> AbstractContextManager[IO[bytes]]:
        self._copy.seek(0)
        return nullcontext(self._copy)

    def take_after(self, checkpoint: bytes) -> Checkpoint | None:
        with self._path.open("rb") as log:
            header = log.readline(MAX_LINE_BYTES)
            if (fitting := read_up_to(checkpoint, header, log)) and log.tell() <= self._size:
                self._take(header, log)
                return fitting
        return None

    def take_all(self) -> None:
        with self._path.open("rb") as log:
            self._take(b"", log)

    def _take(self, header: bytes, log: IO[bytes]) -> None:
        self.skipped = log.tell() - len(header)
        self._copy.truncate(self._copy.seek(0))
        self._copy.write(header)
        self._copy.writelines(pieces(log, self._size))


def _header(reader: LogReader, id: str) -> Json:
    header = next(iter(reader))
    if header.get("battle") != id:
        raise LogError(f"{reader.path}: is the log of battle {header.get('battle')!r}")
    return header


async def _replay(
    reader: LogReader, header: Json, hooks: Hooks, logger: Logger | None, midway: Midway | None
) -> Engine:
    replay = Replay(reader, hooks, midway)
    await _in_turns(replay.steps())
    replayed = replay.result()
    if difference := replayed.difference:
        versions = f"written by tiltyard {replayed.logged_version}; this is {replayed.version}"
        raise LogError(f"{reader.path}: no longer replays from seq {difference.seq} ({versions})")
    if replayed.finished:
        raise BattleFinished(f"{reader.path}: the battle is finished")
    if replayed.exact_from is None:
        ending = await _in_thread(_ending, reader)
        handover = Handover(Setup.from_header(header), ending)
        await _in_turns(handover.examine())
        engine, again = handover.resume(replay.journal(logger), hooks)
    else:
        engine, again = replay.resume(logger)
    if again:  # before the host or the clock can send anything else
        await _in_turns(Driver(engine).send(again))
    engine.hooks.recorded = None
    return engine


async def _in_turns(waves: Iterable[None]) -> None:
    """Run these waves, and let other tasks run between them. Hooks must run on trio's thread."""
    for wave, _ in enumerate(waves):
        if not wave % _WAVES_PER_TURN:
            await trio.lowlevel.checkpoint()


def _ending(reader: LogReader) -> LogEnding:
    with reader.blaming():
        return ending_of(read_lines(record for _, record in reader.in_order()))
