"""The SQLite file in an arena's folder, which holds checkpoints and the logs' unsynced ends.

An arena commits each batch of records here before it appends them to the logs, which it syncs only
now and then. So after a power cut a log can be short, or have a hole, until an arena opens the
folder again. Until then, `open_whole` gives readers the log with its missing end.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Lock
from typing import IO

import orjson
from attrs import define

from .files import SUFFIX, LogError, cause_of, owner_only
from .warning import tell

FILE_NAME = "arena.sqlite"
EARLIER_FILE_NAME = ".arena.sqlite"  # of version 0.2.0
# An arena holds the first lock while it runs. Whoever tries that one must hold the second, and an
# arena keeps the second until the logs are whole. So a reader that finds the first held knows that
# an arena is running, rather than another reader trying it, and that the logs are whole.
LOCK_NAME, OPENING_LOCK_NAME = "arena.lock", "opening.lock"

_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 8388608;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = OFF;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS batches (number INTEGER PRIMARY KEY, parts BLOB, data BLOB);
CREATE TABLE IF NOT EXISTS checkpoints (battle TEXT PRIMARY KEY, data BLOB);
COMMIT;
"""


@define
class LogEnd:
    """All that belongs in a log from its byte `start` on."""

    start: int
    data: bytearray

    def is_in(self, path: Path) -> bool:
        with path.open("rb") as log:
            log.seek(self.start)
            return log.read(len(self.data)) == self.data

    def follows(self, path: Path) -> bool:
        """Whether the log reaches `start`. If not, it is an older copy, and this warns of that."""
        if (size := path.stat().st_size) < self.start:
            lost = self.start + len(self.data) - size
            cause = f"it once had {lost:,} bytes more, which {FILE_NAME} cannot put back"
            tell("warning", "log_short", log=str(path), cause=cause)
        return size >= self.start

    def write_to(self, log: IO[bytes]) -> None:
        log.seek(self.start)
        log.write(self.data)
        log.truncate()


class WriteAhead:
    """The open SQLite file. Any thread may use it. A batch is one row, even for many logs."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            open(path, "ab", opener=owner_only).close()
        self._path = path
        self._lock = Lock()
        self._database = sqlite3.connect(path, timeout=0, check_same_thread=False)
        self.last_batch = 0
        try:
            if not path.stat().st_size:  # This writes, and reading must work on a full disk.
                self._database.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._database.executescript(_SET_UP)
        except sqlite3.Error:
            self._database.close()
            raise

    def commit(
        self, appends: Sequence[tuple[str, int, bytes]], checkpoints: Mapping[str, bytes | None]
    ) -> None:
        """Store `appends`: each is a battle's id, an offset in its log, and the data to go there.

        `checkpoints` replace the earlier ones of those battles, and None deletes one.
        """
        parts = [(id, place, len(data)) for id, place, data in appends]
        joined = b"".join(data for _, _, data in appends)
        with self._lock, self._database as database:
            if parts:
                self.last_batch += 1
                row = self.last_batch, orjson.dumps(parts), joined
                database.execute("INSERT INTO batches VALUES (?, ?, ?)", row)
            for id, checkpoint in checkpoints.items():
                if checkpoint:
                    database.execute("REPLACE INTO checkpoints VALUES (?, ?)", (id, checkpoint))
                else:
                    database.execute("DELETE FROM checkpoints WHERE battle = ?", (id,))

    def checkpoint(self, id: str) -> bytes | None:
        with self._lock:
            query = "SELECT data FROM checkpoints WHERE battle = ?"
            rows = self._database.execute(query, (id,)).fetchall()
        return rows[0][0] if rows else None

    def ends(self) -> dict[str, LogEnd]:
        """The end of each log, as far as the stored batches hold it, by its battle's id."""
        with self._lock:
            return _ends_in(self._database)

    def forget(self, last_batch: int) -> None:
        with self._lock, self._database as database:
            database.execute("DELETE FROM batches WHERE number <= ?", (last_batch,))

    def clear(self) -> None:
        with self._lock:
            self._database.executescript("DELETE FROM batches; PRAGMA incremental_vacuum")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def remove(self) -> None:
        """Close it and delete its files, which needs no room on the disk."""
        self.close()
        for file in _files(self._path):
            file.unlink()


def _ends_in(database: sqlite3.Connection) -> dict[str, LogEnd]:
    ends: dict[str, LogEnd] = {}
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'batches'").fetchall():
        return ends  # Its arena was stopped as it made the file.
    for parts, data in database.execute("SELECT parts, data FROM batches ORDER BY number"):
        taken = 0
        for id, place, size in orjson.loads(parts):
            end = ends.get(id)
            if not (end and end.start <= place <= end.start + len(end.data)):
                end = ends[id] = LogEnd(place, bytearray())  # The id may have been used again.
            end.data[place - end.start :] = data[taken : taken + size]
            taken += size
    return ends


# ---- Reading a folder from outside its arena


def unsynced_ends(folder: Path) -> Mapping[str, LogEnd]:
    """The ends that a folder's logs may lack, by the log's file name. It changes no file.

    There are none while an arena runs there. Raises `LogError` if they cannot be read.
    """
    files = [*_files(folder / EARLIER_FILE_NAME), *_files(folder / FILE_NAME)]
    if not files or _is_running(folder):
        return {}
    try:
        return _read_ends(tuple((each, _version(each)) for each in files))
    except (OSError, sqlite3.Error, ValueError, TypeError) as error:
        failed = "cannot be read or copied, and may have the ends of the logs beside it"
        cause = f"{failed}: {cause_of(error)}"
        raise LogError(f"{files[0]}: {cause}") from None


@contextmanager
def open_whole(path: Path, ends: Mapping[str, LogEnd] | None = None) -> Iterator[IO[bytes]]:
    """Open a log for reading, with any end that a power cut took from it.

    To open many logs of one folder, call `unsynced_ends` once and pass the result as `ends`.
    """
    if ends is None:
        path = path.resolve() if path.is_symlink() and path.is_file() else path
        ends = unsynced_ends(path.parent) if path.suffix == SUFFIX else {}
    with path.open("rb") as log:
        if not (end := ends.get(path.name)) or end.is_in(path) or not end.follows(path):
            yield log
            return
        cause = "its end was read from the arena's SQLite file; `tiltyard backup` makes whole logs"
        tell("warning", "log_short", log=str(path), cause=cause)
        with TemporaryFile() as whole:
            shutil.copyfileobj(log, whole)
            end.write_to(whole)
            whole.seek(0)
            yield whole


def _files(database: Path) -> list[Path]:
    """A database's files. Unless it was closed, its latest commits are in a second one."""
    both = database, database.with_name(f"{database.name}-wal")
    return [each for each in both if each.is_file()]


def _version(file: Path) -> tuple[int, ...]:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _is_running(folder: Path) -> bool:
    """Whether an arena is running in the folder. If in doubt False, which only costs time."""
    from filelock import FileLock, Timeout  # Slow to import, and few readers need it.

    lock, opening = folder / LOCK_NAME, folder / OPENING_LOCK_NAME
    if os.access(lock, os.W_OK) and os.access(opening, os.W_OK):
        with suppress(Timeout), FileLock(opening, timeout=1, poll_interval=0.002):
            try:
                with FileLock(lock, blocking=False):
                    return False
            except Timeout:
                return True
    return False


@lru_cache(maxsize=1)
def _read_ends(versions: tuple[tuple[Path, object], ...]) -> dict[str, LogEnd]:
    ends: dict[str, LogEnd] = {}
    for database in (file for file, _ in versions if file.suffix == ".sqlite"):
        with _opened_untouched(database) as opened:
            # If it has changed, an arena is at work after all, and the logs are whole.
            if any(_version(file) != version for file, version in versions):
                return {}
            ends |= {f"{id}{SUFFIX}": end for id, end in _ends_in(opened).items()}
    return ends


@contextmanager
def _opened_untouched(database: Path) -> Iterator[sqlite3.Connection]:
    """Open a database without changing it. An unclosed one is copied, as recovering it writes."""
    with ExitStack() as stack:
        address = f"{database.absolute().as_uri()}?immutable=1"
        if len(files := _files(database)) > 1:
            copies = Path(stack.enter_context(TemporaryDirectory()))
            for file in files:
                shutil.copyfile(file, copies / file.name)
            address = (copies / database.name).as_uri()
        yield stack.enter_context(closing(sqlite3.connect(address, uri=True)))
