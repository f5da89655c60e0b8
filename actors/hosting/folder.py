"""An arena's folder: one log for each battle, named by its id, and one owner at a time.

A batch is first committed to the write-ahead store, which is its one sync, and then appended to
the logs. Now and then another thread syncs the logs, and the store forgets what they now hold.
Whatever it still has when the folder is next opened is written again.
"""

import errno
import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock

from tiltyard.logs import LogError
from tiltyard.logs.files import NoSuchBattle, StorageDown, owner_only
from tiltyard.messages import BadInput, Problem
from tiltyard.messages.problems import quote

from .ends import has_footer
from .open_files import OpenFiles
from .storage import BattleFinished, Claim, IdTaken, StoredBattle, Write
from .write_ahead import WriteAhead

SUFFIX = ".jsonl"

# The logs are synced once so much is unsynced. If twice as much follows meanwhile, writes wait.
SYNC_BYTES = 32 * 2**20

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_TO_SYNC = os.O_RDWR if os.name == "nt" else os.O_RDONLY  # A host may have made a log read-only.
_ONE_FILES_FAULT = (errno.ENOENT, errno.EACCES, errno.EPERM, errno.EISDIR)


def check_id(id: object) -> None:
    """Raise `BadInput` unless this is safe as a file's name and as part of a URL."""
    if not (isinstance(id, str) and _ID.fullmatch(id)):
        rule = "1 to 64 ASCII letters, digits, `-` and `_`, starting with a letter or a digit"
        raise BadInput([Problem(("id",), f"{quote(id)} is no battle id: use {rule}")])


def log_path(folder: Path, id: str) -> Path:
    check_id(id)
    return folder / f"{id}{SUFFIX}"


def list_folder(folder: Path) -> list[StoredBattle]:
    """It takes no lock, and reads only the end of each log. An empty file is no battle yet."""
    try:
        paths, found = sorted(folder.iterdir()), []
    except OSError as error:
        raise StorageDown(f"{folder}: cannot be listed: {error.strerror}") from None
    for path in paths:
        if path.suffix == SUFFIX and not path.name.startswith("."):
            with suppress(OSError):  # It has just been removed, or is a link that leads nowhere.
                if (status := path.stat()).st_size:
                    written = datetime.fromtimestamp(status.st_mtime, UTC)
                    found.append(StoredBattle(path.stem, _finished(path), status.st_size, written))
    return found


class Folder:
    """A `Storage`. Opening it creates it if need be, locks it, and makes its logs whole."""

    shared = False

    def __init__(self, path: Path, *, synced: bool) -> None:
        self.name = str(path)
        self.path = path.absolute()  # Logs are reopened by name, and the host may change directory.
        self._synced = synced
        self._writing = Lock()  # A drain that has given up may close it in mid-write.
        self._files = OpenFiles()
        self._created: dict[Claim, int] = {}  # the inodes of those whose header is yet to come
        self._unsynced: set[str] = set()
        self._unsynced_bytes = 0
        self._syncer = ThreadPoolExecutor(1, "tiltyard log syncer")
        self._syncing: Future[int] | None = None
        try:
            missing = [each for each in (self.path, *self.path.parents) if not each.exists()]
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            for each in missing:
                _sync_folder(each.parent)
            self._ahead = WriteAhead(self.path)
            try:
                self._restore()
            except BaseException:
                self._ahead.close()
                raise
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise LogError(f"{path}: another arena is using it; give each its own") from None
            raise LogError(f"{path}: cannot keep logs there: {_cause(error)}") from None

    @property
    def open_files(self) -> int:
        return len(self._files)

    def log(self, id: str) -> Path:
        return log_path(self.path, id)

    def write(self, writes: Sequence[Write]) -> None:
        with self._writing:
            try:
                self._write(writes)
            except StorageDown:
                self._files.close_all()  # in case it is descriptors that have run out
                raise

    def _write(self, writes: Sequence[Write]) -> None:
        with self._or_down():
            self._tend()
            self._create([each for each in writes if each.data and not each.claim.size])
            appends = [each for each in writes if each.data and not each.error]
            self._ahead.commit(appends if self._synced else (), [w for w in writes if not w.error])
        for write in appends:
            claim = write.claim
            if self._synced:
                self._unsynced.add(claim.id)
                self._unsynced_bytes += len(write.data)
            with self._blaming(write):
                self._files.append(claim, self.log(claim.id), write.data)
                self._created.pop(claim, None)
        for write in writes:
            if write.closes and not isinstance(write.error, StorageDown):
                self._files.close(write.claim)
                self._created.pop(write.claim, None)

    def claim(self, id: str) -> tuple[Claim, bytes | None]:
        path = self.log(id)
        with self._or_down():
            if not (path.exists() and (size := path.stat().st_size)):
                raise NoSuchBattle(f"{path}: there is no such battle")
            if _finished(path):
                raise BattleFinished(f"{path}: the battle is finished")
            return Claim(id, size), self._ahead.checkpoint(id)

    def mend(self, claim: Claim, size: int) -> None:
        """It is synced too, as it may be the work of a process that never did that."""
        with self.log(claim.id).open("r+b", buffering=0) as file:
            if size < claim.size:
                file.truncate(size)
            file.seek(size - 1)
            claim.size = size + (0 if file.read(1) == b"\n" else file.write(b"\n"))
            os.fsync(file.fileno())
        _sync_folder(self.path)

    def lost(self, claims: Sequence[Claim]) -> list[str]:
        return []

    def listing(self) -> list[StoredBattle]:
        return list_folder(self.path)

    def remove_finished(self, seconds: float) -> int:
        before, removed = time.time() - seconds, 0
        with self._or_down():
            for path in self.path.glob(f"[!.]*{SUFFIX}"):
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime <= before and _finished(path):
                        path.unlink()
                        removed += 1
        return removed

    def close(self) -> None:
        """If the logs cannot be synced now, the next arena will see to it."""
        with self._writing:
            self._files.close_all()
            self._syncer.shutdown()
            with suppress(OSError, sqlite3.Error):
                self._restore()
            self._ahead.close()

    def _create(self, firsts: list[Write]) -> None:
        """A file is there for good before it has data. So one that is missing was removed."""
        for write in firsts:
            if write.claim not in self._created:
                path = self.log(write.claim.id)
                with self._blaming(write), open(path, "ab", opener=owner_only) as file:
                    inode = os.fstat(file.fileno()).st_ino  # Ids may differ only in case.
                    if file.tell() or inode in self._created.values():
                        write.error = IdTaken(f"{path}: already exists, and a log never overwrites")
                    else:
                        self._created[write.claim] = inode
        if firsts and self._synced:
            _sync_folder(self.path)

    def _tend(self) -> None:
        """Keep the write-ahead store within its bound."""
        if self._syncing and (self._syncing.done() or self._unsynced_bytes > 2 * SYNC_BYTES):
            if self._syncing.exception():
                self._restore()
            else:
                self._ahead.forget(self._syncing.result())
            self._syncing = None
        if not self._syncing and self._unsynced_bytes > SYNC_BYTES:
            self._syncing = self._syncer.submit(self._sync, self._unsynced, self._ahead.last_batch)
            self._unsynced, self._unsynced_bytes = set(), 0

    def _sync(self, ids: Iterable[str], last_batch: int) -> int:
        for id in ids:
            with suppress(FileNotFoundError):
                _sync(self.log(id), _TO_SYNC)
        return last_batch

    def _restore(self) -> None:
        """See that the logs have all that the write-ahead store has, sync them, and empty it."""
        # After a sync that failed, the system may show bytes that it will never write.
        doubted = bool(self._syncing and self._syncing.exception())
        for id, (start, end) in self._ahead.ends().items():
            path = self.log(id)
            with suppress(FileNotFoundError):
                if path.stat().st_size < start:
                    continue  # Somebody has put another file in its place.
                with path.open("rb") as file:
                    file.seek(start)
                    whole = file.read(len(end)) == end
                if doubted or not whole:
                    with path.open("r+b") as file:
                        file.seek(start)
                        file.write(end)
                        file.truncate()
                _sync(path, _TO_SYNC)
        self._ahead.clear()
        self._unsynced, self._unsynced_bytes = set(), 0

    @contextmanager
    def _or_down(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise StorageDown(f"{self.name}: cannot keep logs there: {_cause(error)}") from None

    @contextmanager
    def _blaming(self, write: Write) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._files.close_all()
            kind = LogError if error.errno in _ONE_FILES_FAULT else StorageDown
            write.error = kind(f"{self.log(write.claim.id)}: cannot write the log: {_cause(error)}")


def _cause(error: OSError | sqlite3.Error) -> str:
    return getattr(error, "strerror", None) or str(error)


def _finished(path: Path) -> bool:
    """False for what cannot be read: waking it will say why."""
    with suppress(OSError), path.open("rb") as file:
        return has_footer(file)
    return False


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _sync_folder(path: Path) -> None:
    with suppress(PermissionError):  # Windows opens no folder, and journals their entries.
        _sync(path, os.O_RDONLY)
