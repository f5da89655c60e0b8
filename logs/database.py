"""Reading logs from PostgreSQL, by a URL whose password is never shown.

Each statement is sent whole and commits by itself. So a process that freezes holds no lock.
"""

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any, Literal, LiteralString
from urllib.parse import quote

from .files import LogError, NoSuchBattle, StorageDown

if TYPE_CHECKING:
    import psycopg
    from _typeshed import WriteableBuffer

# A URL, or any other text that was surely meant for a database: that may have a password in it,
# which must not become the name of a folder or be repeated in an error.
_FOR_A_DATABASE = re.compile(
    r"""
      ^[^\w./\\]* [a-z][a-z0-9+.-]+:/   # a scheme, perhaps after a quote; one letter is a drive
    | :// | \bpostgres(ql)?:/
    | (^[^\w./\\]*|[\s;]) (host|hostaddr|port|dbname|user|service|sslmode) \s*=
    | password \s*=
    | ^[^/\\]+ : [^/\\]* @
    """,
    re.VERBOSE | re.IGNORECASE,
)
# libpq would take part of a password that has `@` or `/` for a host, and name it in its errors.
_UNAMBIGUOUS = re.compile(r"postgres(ql)?://([^@/?#]*@)?[^@#]*(?<![\s'\"])")
_MALFORMED = (
    "a database's URL is like postgresql://user:password@host:5432/name, with no space or quote"
    " around it, and with any @ / ? # or % in the password written as %40 %2F %3F %23 or %25"
)
_DEFAULTS = {
    "application_name": "tiltyard",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 1,
    "tcp_user_timeout": 10_000,
}
_READ_BYTES = 2**16
_MOST_READ_BYTES = 2**22

_PART = """
SELECT min(start), string_agg(data, '' ORDER BY start) FROM tiltyard_chunks
WHERE battle = %(id)s AND start < %(end)s AND start >= (
    SELECT max(start) FROM tiltyard_chunks WHERE battle = %(id)s AND start <= %(start)s
)
"""


def is_url(place: str | os.PathLike[str]) -> bool:
    """Whether `place` looks meant for a database. `Database` checks that it is a valid URL."""
    return bool(_FOR_A_DATABASE.search(os.fspath(place)))


class Database:
    """Connections to one PostgreSQL database. Any thread may use it.

    With `for_writing` it keeps its connections open, and connects only to a server that takes
    writes. If the URL has several hosts, that is the primary.
    """

    def __init__(self, url: str, *, for_writing: bool = False) -> None:
        if not _UNAMBIGUOUS.fullmatch(url):
            raise LogError(_MALFORMED)
        try:
            import psycopg
        except ImportError:
            raise LogError("a database needs psycopg: pip install 'tiltyard[postgres]'") from None
        try:
            given = psycopg.conninfo.conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise LogError(_MALFORMED) from None
        user, host, port, name = (
            quote(str(given.get(key, "")), safe=",") for key in ("user", "host", "port", "dbname")
        )
        self.name = f"postgresql://{user and user + '@'}{host}{port and ':' + port}/{name}"
        self._settings: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "UTF8"}
        if for_writing:
            self._settings["target_session_attrs"] = "read-write"
        self._pooled = for_writing
        self._idle: list[psycopg.Connection[Any]] = []

    def query(self, statement: LiteralString, values: Any = None) -> list[tuple[Any, ...]]:
        """Run a statement and return its rows. The statement must be safe to run twice.

        If it fails on a kept connection, which a restart may have broken, it is tried on a new one.
        """
        if self._idle:
            try:
                with self.connection() as connection:
                    return _rows(connection, statement, values)
            except StorageDown:
                self._close_idle()
        with self.connection() as connection:
            return _rows(connection, statement, values)

    @contextmanager
    def connection(self) -> Iterator["psycopg.Connection[Any]"]:
        import psycopg

        connection = None
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                # This cursor sends its values inside the statement, which is then one message.
                connection = psycopg.connect(
                    **self._settings, autocommit=True, cursor_factory=psycopg.ClientCursor
                )
            yield connection
            if self._pooled:
                self._idle.append(connection)
                connection = None
        except psycopg.errors.UndefinedTable:
            raise StorageDown(f"{self.name}: no arena has kept logs there") from None
        except psycopg.Error as error:
            cause = error.diag.message_primary or str(error).partition("\n")[0]
            if isinstance(error, psycopg.errors.InsufficientPrivilege) and self._pooled:
                cause += "; an arena's role needs SELECT, INSERT, UPDATE and DELETE on its tables"
            raise StorageDown(f"{self.name}: {cause}") from None
        finally:
            if connection:
                connection.close()

    def logs(self) -> list["DatabaseLog"]:
        ids = self.query("SELECT id FROM tiltyard_battles WHERE size > 0 ORDER BY id")
        return [DatabaseLog(self, id) for (id,) in ids]

    def close(self) -> None:
        self._pooled = False
        self._close_idle()

    def _close_idle(self) -> None:
        idle, self._idle = self._idle, []
        while idle:
            idle.pop().close()


def _rows(
    connection: "psycopg.Connection[Any]", statement: LiteralString, values: Any
) -> list[tuple[Any, ...]]:
    """Run a statement and return its rows. Of several statements, only the last one's."""
    import psycopg

    notices: list[str | None] = []

    def note(notice: "psycopg.errors.Diagnostic") -> None:
        notices.append(notice.source_function)

    connection.add_notice_handler(note)
    cursor = connection.execute(statement, values)
    connection.remove_notice_handler(note)
    if "SyncRepWaitForLSN" in notices:  # If that wait is cancelled, the commit only warns.
        raise psycopg.OperationalError("a commit did not reach the standby that it must")
    while cursor.nextset():
        pass
    return cursor.fetchall() if cursor.description else []


class DatabaseLog:
    """The `LogPath` of a log in a database, shown as `URL#ID`.

    It is not an attrs class, because JSON reports list the fields of those, and would then show the
    password.
    """

    def __init__(self, database: Database, id: str) -> None:
        self.database = database
        self.name = id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DatabaseLog) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __str__(self) -> str:
        return f"{self.database.name}#{self.name}"

    @contextmanager
    def open(self, mode: Literal["rb"]) -> Iterator[IO[bytes]]:
        """The log as it is now. It does not grow while it is read."""
        query = "SELECT size FROM tiltyard_battles WHERE id = %s AND size > 0"
        if not (rows := self.database.query(query, (self.name,))):
            raise NoSuchBattle(f"{self}: there is no such battle")
        with io.BufferedReader(_Chunks(self, rows[0][0])) as file:
            yield file


class _Chunks(io.RawIOBase):
    """A stored log as a file. While it is read in order, each fetch is larger than the last."""

    def __init__(self, log: DatabaseLog, size: int) -> None:
        self._log = log
        self._size = size
        self._place = self._start = 0
        self._fetched = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        wanted = min(len(view), self._size - self._place)
        if wanted <= 0:
            return 0
        if not 0 <= self._place - self._start < len(self._fetched):
            self._fetch(wanted)
        skip = self._place - self._start
        data = self._fetched[skip : skip + wanted]
        view[: len(data)] = data
        self._place += len(data)
        return len(data)

    def _fetch(self, wanted: int) -> None:
        in_order = self._place == self._start + len(self._fetched)
        ahead = 4 * len(self._fetched) if in_order else 0
        size = min(max(wanted, ahead, _READ_BYTES), _MOST_READ_BYTES)
        part = {"id": self._log.name, "start": self._place, "end": self._place + size}
        [(start, data)] = self._log.database.query(_PART, part)
        if data is None or start + len(data) <= self._place:
            raise LogError(f"{self._log}: part of it is missing, from byte {self._place}")
        self._start, self._fetched = start, data


def logs_at(url: str) -> Sequence[DatabaseLog]:
    """The one log that `URL#ID` names, or all in the database."""
    url, named, id = url.rpartition("#") if "#" in url else (url, "", "")
    if "@" in id:  # It is the end of a password.
        raise LogError(_MALFORMED)
    database = Database(url)
    if named:
        return [DatabaseLog(database, id)]
    if logs := database.logs():
        return logs
    raise LogError(f"{database.name}: holds no log")
