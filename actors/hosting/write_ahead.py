"""A folder's SQLite file: what its logs may yet lose in a power cut, its checkpoints, its lock.

The lock is SQLite's own, which dies with the process and which no forked child inherits.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Lock

import orjson

from tiltyard.logs.files import owner_only

from .storage import Write

FILE_NAME = ".arena.sqlite"

_SET_UP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA auto_vacuum = INCREMENTAL;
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


class WriteAhead:
    """Any thread may use it. A batch is one row, however many logs it is for."""

    def __init__(self, folder: Path) -> None:
        path = folder / FILE_NAME
        # Closing any descriptor of a file would undo this process's locks on it.
        if not path.exists():
            open(path, "ab", opener=owner_only).close()
        self._lock = Lock()
        self._database = sqlite3.connect(path, timeout=0, check_same_thread=False)
        self.last_batch = 0
        try:
            self._database.executescript(_SET_UP)
        except sqlite3.Error:
            self._database.close()
            raise

    def commit(self, appends: Sequence[Write], others: Sequence[Write]) -> None:
        """Keep the data of `appends`, and bring the checkpoints of `others` up to date."""
        parts = [(each.claim.id, each.claim.size, len(each.data)) for each in appends]
        data = b"".join(each.data for each in appends)
        with self._lock, self._database as database:
            if parts:
                self.last_batch += 1
                row = self.last_batch, orjson.dumps(parts), data
                database.execute("INSERT INTO batches VALUES (?, ?, ?)", row)
            for write in others:
                if write.has_footer:
                    database.execute("DELETE FROM checkpoints WHERE battle = ?", (write.claim.id,))
                elif write.checkpoint:
                    kept = write.claim.id, write.checkpoint
                    database.execute("REPLACE INTO checkpoints VALUES (?, ?)", kept)

    def checkpoint(self, id: str) -> bytes | None:
        with self._lock:
            query = "SELECT data FROM checkpoints WHERE battle = ?"
            rows = self._database.execute(query, (id,)).fetchall()
        return rows[0][0] if rows else None

    def ends(self) -> dict[str, tuple[int, bytearray]]:
        """For each log in the batches: a place in it, and all that belongs from there on."""
        ends: dict[str, tuple[int, bytearray]] = {}
        for id, place, data in self._appends():
            start, end = ends.get(id, (place, bytearray()))
            if not start <= place <= start + len(end):  # The id was used again, for one.
                start = place
            end[place - start :] = data
            ends[id] = start, end
        return ends

    def forget(self, last_batch: int) -> None:
        with self._lock, self._database as database:
            database.execute("DELETE FROM batches WHERE number <= ?", (last_batch,))

    def clear(self) -> None:
        with self._lock:
            self._database.executescript("DELETE FROM batches; PRAGMA incremental_vacuum")

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _appends(self) -> Iterator[tuple[str, int, bytes]]:
        with self._lock:
            query = "SELECT parts, data FROM batches ORDER BY number"
            for parts, data in self._database.execute(query):
                taken = 0
                for id, place, size in orjson.loads(parts):
                    yield id, place, data[taken : taken + size]
                    taken += size
