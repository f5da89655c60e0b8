"""Where a log is written to and read from, and the errors of doing so."""

import os
import stat
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Literal, Protocol

SUFFIX = ".jsonl"


class LogError(Exception):
    """A log cannot be written or read. The message names the file and the cause."""


class NoSuchBattle(LogError):
    """A folder or a database has no log of that id."""


class StorageDown(LogError):
    """A folder or a database is failing at the moment. The same call may work later."""


class LogPath(Protocol):
    """Where a log is read from: a `Path`, or a log in a database. Its `str` is safe to show."""

    @property
    def name(self) -> str: ...

    def open(self, mode: Literal["rb"]) -> AbstractContextManager[IO[bytes]]: ...

    def __hash__(self) -> int: ...


def owner_only(path: str, flags: int) -> int:
    """An `opener` that makes a private file. Whoever reads a log's seed can foresee the dice."""
    return os.open(path, flags, 0o600)


def sync_file(path: Path) -> None:
    # Windows syncs only what is open for writing. Elsewhere, a host may have made a log read-only.
    _sync(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)


def sync_folder(path: Path) -> None:
    """Make the names of the files in a folder survive a power cut."""
    with suppress(PermissionError):  # Windows opens no folder, and journals their entries.
        _sync(path, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def cause_of(error: Exception) -> str:
    """What the system says went wrong, without its number or the file's name."""
    return getattr(error, "strerror", None) or str(error)


class Store(Protocol):
    """Where a battle writes its log. A command is answered only after its record is written."""

    def append(self, data: bytes, done: Callable[[Exception | None], None]) -> None:
        """Add `data` to the log, and then call `done` with None, or with the error if that failed.

        Wait until the data has at least reached the operating system. You may call `done` at once,
        or later from the battle's own thread, but always in the order of the appends.
        """

    def close(self) -> None:
        """Called when nothing more will be appended. It may raise `LogError`."""


class LogFile:
    """A store that writes at once, and syncs as it closes. It refuses a file that is not empty."""

    __slots__ = ("_file", "_folder", "_path")

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._folder = self._path.resolve().parent
        try:
            self._file = open(self._path, "ab", buffering=0, opener=owner_only)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error) from None
        if os.fstat(self._file.fileno()).st_size:
            self._file.close()
            raise LogError(f"{path}: already exists, and a log never overwrites; choose a new name")

    def append(self, data: bytes, done: Callable[[Exception | None], None]) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            done(self._failure(error))
        else:
            done(None)

    def close(self) -> None:
        try:
            with self._file as file:
                if stat.S_ISREG(os.fstat(file.fileno()).st_mode):  # A pipe cannot be synced.
                    os.fsync(file.fileno())
                    with suppress(FileNotFoundError):  # The host has moved or removed the folder.
                        sync_folder(self._folder)
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError) -> LogError:
        return LogError(f"{self._path}: cannot write the log: {error.strerror}")
