"""Writing many logs from one thread, so that a slow storage never holds up the tick.

Appends gather while a batch is being written, and all go in the next: one hop to the thread and
back, and one sync, for all battles. What fails because the storage is down is tried again.
"""

import time
from collections.abc import Callable

import trio
from attrs import define, field

from tiltyard.logs.files import LogError, StorageDown

from .ends import ends_in_footer
from .storage import LogClaim, Storage, Write

RETRY_SECONDS = 0.1
STUCK_SECONDS = 5  # A batch that takes this long counts as failing.

# A batch is copied several times on its way, so it takes no more logs once it is this large. After
# a failure the bound is much lower, because the next try will probably fail too.
_BATCH_BYTES, _RETRY_BYTES = 2**23, 2**18

Done = Callable[[Exception | None], None]


@define
class _Job:
    """One log's part of a batch."""

    chunks: list[bytes] = field(factory=list)
    callbacks: list[Done] = field(factory=list)
    checkpoint: bytes | None = None
    closes: bool = False
    size: int = 0

    def take_on(self, later: "_Job") -> None:
        self.chunks += later.chunks
        self.callbacks += later.callbacks
        self.checkpoint = later.checkpoint or self.checkpoint
        self.closes |= later.closes
        self.size += later.size


class QueuedLog:
    """A `Store` that is written by a `Writer`. Once it has an `error`, nothing more is written."""

    __slots__ = ("_closing", "_writer", "claim", "closed", "error")

    def __init__(self, writer: "Writer", claim: LogClaim) -> None:
        self.claim = claim
        self.error: Exception | None = None
        self.closed = trio.Event()
        self._closing = False
        self._writer = writer

    def append(self, data: bytes, done: Done, checkpoint: bytes | None = None) -> None:
        self._writer.append(self, data, done, checkpoint)

    def close(self, checkpoint: bytes | None = None) -> None:
        if not self._closing:
            self._closing = True
            self._writer.close(self, checkpoint)

    async def aclose(self) -> None:
        """Close it, and wait for the thread to have done with it, even if cancelled."""
        self.close()
        with trio.CancelScope(shield=True):
            await self.closed.wait()


class Writer:
    """Writes the logs in batches. It has no task, and holds a thread only while it is writing.

    `on_trouble` is told why the storage is failing, or None when it is not, after each batch.
    """

    def __init__(self, storage: Storage, on_trouble: Callable[[StorageDown | None], None]) -> None:
        self.unwritten_bytes = 0
        self._storage = storage
        self._on_trouble = on_trouble
        self._token = trio.lowlevel.current_trio_token()
        self._batch: dict[QueuedLog, _Job] = {}
        self._writing: dict[QueuedLog, _Job] = {}
        self._failing: dict[QueuedLog, StorageDown] = {}  # those that wait for another try
        self._began = 0.0  # by the real clock, as a mock one jumps while a thread is at work
        self._given_up: Exception | None = None

    def append(self, log: QueuedLog, data: bytes, done: Done, checkpoint: bytes | None) -> None:
        # With nothing to write, answer at once. A shared storage must still be asked, because
        # another arena may have taken the battle over.
        if not (data or checkpoint or self._storage.shared or self._has(log)):
            done(log.error)
            return
        self.unwritten_bytes += len(data)
        self._add(log, _Job([data], [done], checkpoint, size=len(data)))

    def close(self, log: QueuedLog, checkpoint: bytes | None) -> None:
        self._add(log, _Job(checkpoint=checkpoint, closes=True))

    def check_progress(self) -> None:
        if self._writing and time.monotonic() - self._began > STUCK_SECONDS:
            self._on_trouble(StorageDown(f"{self._storage.name}: does not answer"))

    def give_up(self, error: Exception) -> None:
        """Fail every waiting and future write, without waiting for the thread."""
        self._given_up = error
        self._answer([Write(log.claim, b"", None, False, False, error) for log in self._writing])

    def _has(self, log: QueuedLog) -> bool:
        return log in self._batch or log in self._writing

    def _add(self, log: QueuedLog, job: _Job) -> None:
        if (earlier := self._batch.setdefault(log, job)) is not job:
            earlier.take_on(job)
        self.check_progress()
        self._hand_over()

    def _hand_over(self, pause_seconds: float = 0) -> None:
        if self._writing or not self._batch:
            return
        self._began, room = time.monotonic(), _RETRY_BYTES if pause_seconds else _BATCH_BYTES
        for log in list(self._batch):
            job = self._writing[log] = self._batch.pop(log)
            if (room := room - job.size - len(job.checkpoint or b"")) <= 0:
                break
        writes = [self._as_write(log, job) for log, job in self._writing.items()]
        if self._given_up:
            self._token.run_sync_soon(self._answer, writes)
            return
        try:
            trio.lowlevel.start_thread_soon(
                lambda: self._write(writes, pause_seconds), lambda _: None, "tiltyard log writer"
            )
        except RuntimeError:  # The process may start no more threads, and the logs cannot wait.
            self._write(writes, pause_seconds)

    def _as_write(self, log: QueuedLog, job: _Job) -> Write:
        if error := log.error or self._given_up:
            return Write(log.claim, b"", None, False, job.closes, error)
        data = b"".join(job.chunks)
        return Write(log.claim, data, job.checkpoint, ends_in_footer(data), job.closes)

    def _write(self, writes: list[Write], pause_seconds: float) -> None:
        if pause_seconds:
            time.sleep(pause_seconds)
        try:
            self._storage.write(writes)
        except Exception as error:
            for write in writes:
                write.error = write.error or error
        for write in writes:
            if isinstance(write.error, LogError):
                # Its traceback holds this batch, which holds the error: only a full collection
                # would free the two, and an outage makes ten such pairs a second.
                write.error = type(write.error)(*write.error.args)
        if not self._given_up:
            self._token.run_sync_soon(self._come_back, writes)

    def _come_back(self, writes: list[Write]) -> None:
        if not self._given_up:
            self._answer(writes)

    def _answer(self, writes: list[Write]) -> None:
        failed = False
        for (log, job), write in zip(self._writing.items(), writes, strict=True):
            if isinstance(write.error, StorageDown) and not self._given_up:
                failed, self._failing[log] = True, write.error
                if later := self._batch.pop(log, None):  # It goes last, so that all get a turn.
                    job.take_on(later)
                self._batch[log] = job
                continue
            self._failing.pop(log, None)
            log.error = log.error or write.error
            log.claim.size += len(write.data)
            self.unwritten_bytes -= job.size
            for done in job.callbacks:
                done(log.error)
            if job.closes:
                log.closed.set()
        self._writing = {}
        if not self._given_up:
            self._on_trouble(next(iter(self._failing.values()), None))
        self._hand_over(RETRY_SECONDS if failed else 0)
