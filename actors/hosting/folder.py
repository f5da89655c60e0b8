"""An arena's folder: one log for each battle, named by its id, and one owner at a time.

A batch is first committed to the write-ahead store, which takes one sync, and then appended to the
logs. Now and then another thread syncs the logs, and the store drops what they now hold. Whatever
is still in the store when the folder is next opened is written to the logs again.

The logs are synced after every `SYNC_BYTES`, so the store holds up to about 100 MiB. Locks on
`arena.lock` and `opening.lock` keep a second arena out, and tell the tools that one is running. An
arena starts even on a full disk. It removes what retention allows, and goes on once there is room.
"""

import errno
import os
import re
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import IO

from tiltyard.logs import LogError
from tiltyard.logs.files import (
    SUFFIX,
    NoSuchBattle,
    StorageDown,
    cause_of,
    owner_only,
    sync_file,
    sync_folder,
)
from tiltyard.logs.write_ahead import (
    EARLIER_FILE_NAME,
    FILE_NAME,
    LOCK_NAME,
    OPENING_LOCK_NAME,
    LogEnd,
    WriteAhead,
    open_whole,
    unsynced_ends,
)
from tiltyard.messages import BadInput
from tiltyard.messages.problems import quote

from .ends import has_footer
from .open_files import OpenFiles
from .storage import BattleFinished, IdTaken, LogClaim, Retention, StorageFull, StoredBattle, Write

# The logs are synced once this much is unsynced. If twice as much arrives meanwhile, writes wait.
SYNC_BYTES = 32 * 2**20

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_ONE_FILES_FAULT = (errno.ENOENT, errno.EACCES, errno.EPERM, errno.EISDIR)
_USUAL_RESERVE_BYTES = 2**30
_HEADER = b'{"event":"header"'


def check_id(id: object) -> None:
    """Raise `BadInput` unless this is safe as a file's name and as part of a URL."""
    if not (isinstance(id, str) and _ID.fullmatch(id)):
        rule = "1 to 64 ASCII letters, digits, `-` and `_`, starting with a letter or a digit"
        raise BadInput.at("id", f"{quote(id)} is no battle id: use {rule}")


def log_path(folder: Path, id: str) -> Path:
    check_id(id)
    return folder / f"{id}{SUFFIX}"


def log_files(folder: Path) -> list[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise StorageDown(f"{folder}: cannot be listed: {error.strerror}") from None
    return [each for each in paths if each.suffix == SUFFIX and not each.name.startswith(".")]


def list_folder(folder: Path) -> list[StoredBattle]:
    """List a folder's battles, reading only the end of each log. Empty files are left out."""
    paths, ends, found = log_files(folder), unsynced_ends(folder), []
    for path in paths:
        with suppress(OSError):  # It has just been removed, or is a link that leads nowhere.
            written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            size, finished = _extent(path, ends)
            if size:
                found.append(StoredBattle(path.stem, finished, size, written))
    return found


class Folder:
    """A `Storage`. Opening it creates and locks the folder, and restores what a crash cut off.

    On a full disk it opens without being `prepared`, and can then only list and remove logs.
    """

    shared = False

    def __init__(self, path: Path, *, synced: bool, reserve_bytes: int | None) -> None:
        self.name = str(path)
        self.path = path.absolute()  # Logs are reopened by name, and the host may change directory.
        self.low_on_room = False
        self._synced = synced
        self._reserve_bytes = reserve_bytes
        self._writing = Lock()  # A drain that has given up may close it in mid-write.
        self._files = OpenFiles()
        self._created: dict[LogClaim, int] = {}  # the inodes of new logs that have no header yet
        self._unsynced: set[str] = set()
        self._unsynced_bytes = 0
        self._syncer = ThreadPoolExecutor(1, "tiltyard log syncer")
        self._syncing: Future[int] | None = None
        self._write_ahead: WriteAhead | None = None
        self._closed = False
        self._held = ExitStack()  # until it closes
        self._opening = self._held.enter_context(ExitStack())  # until the logs are whole
        try:
            self._open()
        except BaseException:
            self._held.close()
            raise

    def _open(self) -> None:
        try:
            missing = [each for each in (self.path, *self.path.parents) if not each.exists()]
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            for each in missing:
                sync_folder(each.parent)
            self._lock(self._opening, OPENING_LOCK_NAME, seconds=5)  # Readers take it briefly.
            self._lock(self._held, LOCK_NAME, seconds=0)
            try:
                self._prepare()
            except (OSError, sqlite3.Error) as error:
                if not _is_for_lack_of_room(error):
                    raise
        except (OSError, sqlite3.Error) as error:
            busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if busy or isinstance(error, TimeoutError):
                cause = "another arena is using it; give each its own"
                raise LogError(f"{self.name}: {cause}") from None
            raise LogError(f"{self.name}: cannot keep logs there: {cause_of(error)}") from None

    def _lock(self, until: ExitStack, name: str, seconds: float) -> None:
        """Take a lock file. SQLite's own lock is lost if the process merely copies the database."""
        from filelock import FileLock  # which is slow to import, and most commands do not need

        until.enter_context(FileLock(self.path / name, seconds, 0o600, thread_local=False))

    def _prepare(self) -> None:
        if (earlier := self.path / EARLIER_FILE_NAME).exists():
            with closing(WriteAhead(earlier)) as ahead:
                self._make_whole(ahead)
                ahead.remove()
        with ExitStack() as stack:
            ahead = stack.enter_context(closing(WriteAhead(self.path / FILE_NAME)))
            self._make_whole(ahead)
            try:
                ahead.clear()
            except sqlite3.Error as error:
                if not _is_for_lack_of_room(error):
                    raise
                ahead.remove()  # That costs only the checkpoints, which are a cache.
                ahead = stack.enter_context(closing(WriteAhead(self.path / FILE_NAME)))
            self._held.push(stack.pop_all())
        self._write_ahead = ahead
        self._opening.close()

    @property
    def prepared(self) -> bool:
        return self._write_ahead is not None

    @property
    def open_files(self) -> int:
        return len(self._files)

    @property
    def _ahead(self) -> WriteAhead:
        if not self._write_ahead:
            raise self._unprepared()
        return self._write_ahead

    def prepare(self) -> None:
        with self._writing, self._or_down():
            if not (self._closed or self.prepared):
                self._prepare()

    def log(self, id: str) -> Path:
        if not self.prepared:  # The log may be short.
            raise self._unprepared()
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
            self._measure_room()
            self._create([each for each in writes if each.data and not each.claim.size])
            sound = [each for each in writes if not each.error]
            appends = [each for each in sound if each.data]
            self._tend()
            self._ahead.commit(
                [(each.claim.id, each.claim.size, each.data) for each in appends if self._synced],
                {
                    each.claim.id: None if each.has_footer else each.checkpoint
                    for each in sound
                    if each.has_footer or each.checkpoint
                },
            )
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
                if not write.error:
                    self._mark_in_use(write.claim)

    def claim(self, id: str) -> tuple[LogClaim, bytes | None]:
        path = self.log(id)
        with self._or_down():
            if not (path.exists() and (size := path.stat().st_size)):
                raise NoSuchBattle(f"{path}: there is no such battle")
            if _extent(path, {})[1]:
                raise BattleFinished(f"{path}: the battle is finished")
            return LogClaim(id, size), self._ahead.checkpoint(id)

    def mend(self, claim: LogClaim, size: int) -> None:
        """Also sync the log, because the process that wrote it may have died before doing so."""
        with self.log(claim.id).open("r+b", buffering=0) as file:
            if size < claim.size:
                file.truncate(size)
            file.seek(size - 1)
            claim.size = size + (0 if file.read(1) == b"\n" else file.write(b"\n"))
            os.fsync(file.fileno())
        sync_folder(self.path)

    def lost(self, claims: Sequence[LogClaim]) -> list[str]:
        for claim in claims:
            self._mark_in_use(claim)
        return []

    def listing(self) -> list[StoredBattle]:
        return list_folder(self.path)

    def expired(self, retention: Retention) -> list[str]:
        return [each.stem for each in log_files(self.path) if _expiry(each, retention) is not None]

    def remove(self, ids: Sequence[str], retention: Retention) -> dict[str, bool]:
        removed = {}
        with self._or_down():
            for id in ids:
                path = self.path / f"{id}{SUFFIX}"
                if (finished := _expiry(path, retention)) is not None:
                    path.unlink(missing_ok=True)
                    removed[id] = finished
        with suppress(StorageDown, sqlite3.Error):  # A checkpoint without its log does no harm.
            self._ahead.commit((), dict.fromkeys(id for id in removed if not removed[id]))
        return removed

    def close(self) -> None:
        """Sync the logs and unlock the folder. If syncing fails, the next arena restores them."""
        with self._writing, self._held:
            self._closed = True
            self._files.close_all()
            self._syncer.shutdown()
            with suppress(StorageDown, OSError, sqlite3.Error):
                self._restore()

    def _mark_in_use(self, claim: LogClaim) -> None:
        """Touch the log, as retention goes by its time and a battle may run without writing."""
        with suppress(OSError):
            os.utime(log_path(self.path, claim.id))

    def _unprepared(self) -> StorageDown:
        return StorageDown(f"{self.name}: cannot keep logs there: the disk is full")

    def _measure_room(self) -> None:
        disk, reserve = shutil.disk_usage(self.path), self._reserve_bytes
        if reserve is None:
            reserve = min(_USUAL_RESERVE_BYTES, disk.total // 10)
        self.low_on_room = disk.free < reserve

    def _create(self, firsts: list[Write]) -> None:
        """Create the files of new logs, and sync their names before they get any data.

        Recovery can then take a missing file for one that was removed on purpose.
        """
        for write in firsts:
            if write.claim in self._created:
                continue
            if self.low_on_room:
                cause = "the disk is down to its reserve, so no new battle is opened"
                write.error = StorageFull(f"{self.name}: {cause}")
                continue
            path = self.log(write.claim.id)
            with self._blaming(write), open(path, "ab", opener=owner_only) as file:
                inode = os.fstat(file.fileno()).st_ino  # Ids may differ only in case.
                if file.tell() or inode in self._created.values():
                    write.error = IdTaken(f"{path}: already exists, and a log never overwrites")
                else:
                    self._created[write.claim] = inode
        if firsts and self._synced:
            sync_folder(self.path)

    def _tend(self) -> None:
        """Sync the logs in the background once enough is unsynced, and then drop those batches."""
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
                sync_file(self.log(id))
        return last_batch

    def _restore(self) -> None:
        """Make the logs whole, so that the write-ahead store can be emptied."""
        self._make_whole(self._ahead)
        self._ahead.clear()
        self._unsynced, self._unsynced_bytes = set(), 0

    def _make_whole(self, ahead: WriteAhead) -> None:
        """Write to each log whatever it lacks of the write-ahead store's data, and sync it."""
        # After a sync that failed, the system may show bytes that it will never write.
        doubted = bool(self._syncing and self._syncing.exception())
        for id, end in ahead.ends().items():
            path = log_path(self.path, id)
            with suppress(FileNotFoundError):
                if end.follows(path) and (doubted or not end.is_in(path)):
                    with path.open("r+b") as log:
                        end.write_to(log)
                sync_file(path)

    @contextmanager
    def _or_down(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise StorageDown(f"{self.name}: cannot keep logs there: {cause_of(error)}") from None

    @contextmanager
    def _blaming(self, write: Write) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._files.close_all()
            kind = LogError if error.errno in _ONE_FILES_FAULT else StorageDown
            write.error = kind(
                f"{self.log(write.claim.id)}: cannot write the log: {cause_of(error)}"
            )


def _is_for_lack_of_room(error: OSError | sqlite3.Error) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)


def _extent(path: Path, ends: Mapping[str, LogEnd]) -> tuple[int, bool]:
    """A log's size, and whether it is finished.

    An unreadable log counts as unfinished, so that trying to wake it reports the error.
    """
    with suppress(OSError), open_whole(path, ends) as log:
        return log.seek(0, os.SEEK_END), has_footer(log)
    return path.stat().st_size, False


def _expiry(path: Path, retention: Retention) -> bool | None:
    """None if a log is to be kept. Otherwise, whether it is finished."""
    with suppress(OSError):
        age = time.time() - path.stat().st_mtime
        if retention.is_past(age, True) or retention.is_past(age, False):
            with path.open("rb") as log:
                finished = has_footer(log)
                is_ours = finished or _begins_as_a_log(log)
            return finished if is_ours and retention.is_past(age, finished) else None
    return None


def _begins_as_a_log(file: IO[bytes]) -> bool:
    """The host may keep other JSON lines in the folder, and those are not ours to remove."""
    file.seek(0)
    return file.read(len(_HEADER)) == _HEADER
