"""What an arena asks of the place that keeps its logs: a folder, or a database."""

from collections.abc import Sequence
from datetime import datetime
from secrets import token_hex
from typing import Protocol

from attrs import define, field, frozen

from tiltyard.logs import LogError
from tiltyard.logs.files import LogPath


class IdTaken(LogError):
    """There is a battle with this id, or the log of one."""


class BattleFinished(LogError):
    """The battle's log is finished, so it cannot be woken."""


class TakenOver(LogError):
    """Another arena has woken the battle, and this one may no longer write or answer for it."""


class StorageFull(LogError):
    """A new battle was refused, because the disk has less than `reserve_bytes` free."""


@frozen
class Retention:
    """For how many seconds after its battle last ran a log is kept. None is for ever."""

    finished_seconds: float | None
    unfinished_seconds: float | None

    def is_past(self, seconds: float, finished: bool) -> bool:
        most = self.finished_seconds if finished else self.unfinished_seconds
        return most is not None and seconds >= most

    @property
    def shortest_seconds(self) -> float | None:
        return min(filter(None, (self.finished_seconds, self.unfinished_seconds)), default=None)


@frozen
class StoredBattle:
    """A battle that has a log of `size` bytes. Unless it is `finished`, it is running or asleep."""

    id: str
    finished: bool
    size: int
    written: datetime


@define(eq=False)
class LogClaim:
    """The right to append to one log, which has `size` bytes. `token` is unique to this claim."""

    id: str
    size: int = 0
    token: str = field(factory=lambda: token_hex(12))


@define
class Write:
    """One log's part of a batch. The storage sets `error` if that part has failed.

    A `checkpoint` replaces the log's last one, and a footer makes it needless.
    """

    claim: LogClaim
    data: bytes
    checkpoint: bytes | None
    has_footer: bool
    closes: bool
    error: Exception | None = None


class Storage(Protocol):
    """Every method blocks, so call it in a thread. Any may raise `StorageDown`.

    `name` is safe to show. In a `shared` storage, another arena may claim any log at any time.
    `low_on_room` says whether the disk was down to its reserve at the last write.
    """

    name: str
    shared: bool
    low_on_room: bool

    @property
    def prepared(self) -> bool: ...

    @property
    def open_files(self) -> int: ...

    def prepare(self) -> None:
        """Try again, if a full disk has kept the storage from being `prepared` as it opened."""

    def write(self, writes: Sequence[Write]) -> None:
        """Append to many logs, and sync them all at once. Only one thread at a time may call this.

        A write that failed with `StorageDown` is tried again, perhaps with more data after it. That
        must be harmless even if the first try did arrive.
        """

    def claim(self, id: str) -> tuple[LogClaim, bytes | None]:
        """Take an unfinished log over. Also gives its checkpoint."""

    def mend(self, claim: LogClaim, size: int) -> None:
        """Before the first write: drop what follows the last whole record, which ends at `size`."""

    def lost(self, claims: Sequence[LogClaim]) -> list[str]:
        """The ids whose claims another arena has replaced. It marks the others as still in use."""

    def log(self, id: str) -> LogPath:
        """Where to read a log. It does not block."""

    def listing(self) -> list[StoredBattle]: ...

    def expired(self, retention: Retention) -> list[str]:
        """The ids of the logs that have been kept for long enough."""

    def remove(self, ids: Sequence[str], retention: Retention) -> dict[str, bool]:
        """Remove those of these logs that are still expired. Return whether each was finished."""

    def close(self) -> None: ...
