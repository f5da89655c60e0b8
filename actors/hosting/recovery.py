"""From the log of an unfinished battle to an engine that can go on with it."""

import os
from collections.abc import Mapping
from pathlib import Path

import trio
from attrs import frozen

from tiltyard.combat import Hooks
from tiltyard.logs import LogError, LogReader
from tiltyard.logs.journal import Logger
from tiltyard.messages import BadInput

from ..engine.replay import Replay
from ..engine.waves import Engine
from .folder import SUFFIX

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

    Only a log that replays is touched. Any other raises `LogError`.
    """
    reader = LogReader(path)
    try:
        await trio.to_thread.run_sync(_read_ahead, path)
        header = next(iter(reader))
        if header.get("battle") != path.stem:
            raise LogError(f"{path}: is the log of battle {header.get('battle')!r}")
        # On trio's thread, as it may call hooks, and a little at a time, as others are fighting.
        replay = Replay(reader, hooks, logger)
        for wave, _ in enumerate(replay.steps()):
            if not wave % _WAVES_PER_TURN:
                await trio.lowlevel.checkpoint()
        replayed = replay.result()
        if replayed.difference:
            versions = f"written by tiltyard {replayed.logged_version}; this is {replayed.version}"
            raise LogError(f"{path}: no longer replays from seq {replayed.records} ({versions})")
        if replayed.finished:
            return None
        engine = replay.resume()
        await trio.to_thread.run_sync(_mend, path, reader.size)
    except BadInput as error:
        raise LogError(f"{path}: cannot be resumed: {'; '.join(error.lines())}") from None
    except OSError as error:
        raise LogError(f"{path}: cannot be resumed: {error.strerror}") from None
    return engine, header.get("paced") is True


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
