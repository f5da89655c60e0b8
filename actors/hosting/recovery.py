"""From the log of an unfinished battle to an engine that can go on with it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import trio
from attrs import frozen

from tiltyard.combat import Hooks
from tiltyard.logs import LogError, LogReader
from tiltyard.logs.entries import read_lines
from tiltyard.logs.journal import Logger
from tiltyard.logs.state import Ending, ending_of
from tiltyard.messages import BadInput

from ..engine.driving import send
from ..engine.replay import Replay
from ..engine.setup import Setup
from ..engine.waves import Engine
from .folder import SUFFIX
from .handover import Handover

_TAIL_BYTES = 1024  # more than any footer
_WAVES_PER_TURN = 8


@frozen
class Recovery:
    """The ids that were resumed; and for each log that could not be, by its id, why not."""

    resumed: tuple[str, ...]
    failed: Mapping[str, str]


def unfinished(folder: Path) -> list[str]:
    """The ids whose logs do not plainly end in a footer. It reads only the end of each."""
    logs = sorted(folder.glob(f"[!.]*{SUFFIX}"))
    return [path.stem for path in logs if not _nothing_to_resume(path)]


async def recover(
    path: Path, hooks: Hooks | None, logger: Logger | None
) -> tuple[Engine, bool] | None:
    """The engine, and whether it was paced; or None if the log is finished after all.

    What this revision of the engine wrote must replay, and what another wrote must add up to a
    sound state. Any other log is left untouched, and raises `LogError`.
    """
    reader = LogReader(path)
    try:
        await trio.to_thread.run_sync(_read_ahead, path)
        header = next(iter(reader))
        if header.get("battle") != path.stem:
            raise LogError(f"{path}: is the log of battle {header.get('battle')!r}")
        hooks = hooks or Hooks()
        replay = Replay(reader, hooks)
        await _in_turns(replay.steps())
        replayed = replay.result()
        if difference := replayed.difference:
            versions = f"written by tiltyard {replayed.logged_version}; this is {replayed.version}"
            raise LogError(f"{path}: no longer replays from seq {difference.seq} ({versions})")
        if replayed.finished:
            return None
        if replayed.exact_from is None:
            ending = await trio.to_thread.run_sync(_ending, path)
            handover = Handover(Setup.from_header(header), ending)
            await _in_turns(handover.examine())
            engine, again = handover.resume(replay.journal(logger), hooks)
        else:
            engine, again = replay.resume(logger)
        if again:  # before the host or the clock can send anything else
            await _in_turns(send(engine, again))
        engine.hooks.recorded = None
        await trio.to_thread.run_sync(_mend, path, reader.size)
    except BadInput as error:
        raise LogError(f"{path}: cannot be resumed: {'; '.join(error.lines())}") from None
    except OSError as error:
        raise LogError(f"{path}: cannot be resumed: {error.strerror}") from None
    return engine, header.get("paced") is True


async def _in_turns(waves: Iterable[None]) -> None:
    """On trio's thread, as it may call hooks, and a little at a time, as others are fighting."""
    for wave, _ in enumerate(waves):
        if not wave % _WAVES_PER_TURN:
            await trio.lowlevel.checkpoint()


def _ending(path: Path) -> Ending:
    reader = LogReader(path)
    with reader.blaming():
        return ending_of(read_lines(record for _, record in reader.in_order()))


def _nothing_to_resume(path: Path) -> bool:
    """An empty file is all that is left of a battle whose opening was never answered."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            tail = file.read()
    except OSError:
        return False  # `recover` will say why.
    last = tail.removesuffix(b"\n").rpartition(b"\n")[2]
    return not tail or (last.startswith(b'{"event":"footer"') and tail.endswith(b"}\n"))


def _read_ahead(path: Path) -> None:
    """Bring the file into the system's cache, so that the replay does not wait for the disk."""
    with path.open("rb") as file:
        while file.read(2**20):
            pass


def _mend(path: Path, size: int) -> None:
    """Drop what follows the last whole record, which nobody was told of, and end its line."""
    with path.open("r+b") as file:
        file.truncate(size)
        file.seek(size - 1)
        if file.read(1) != b"\n":
            file.write(b"\n")
