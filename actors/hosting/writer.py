"""Writing many logs from one thread, so that a slow disk never holds up the tick.

Appends gather while a batch is being written, and all go in the next: one hop to the thread and
back for all battles, and one write for each log. The thread alone touches the descriptors.
"""

import errno
import os
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress

import trio
from attrs import define, field

from tiltyard.logs import LogError

MOST_OPEN_FILES = 128

Done = Callable[[Exception | None], None]


class IdTaken(LogError):
    """There is a battle with this id, or the log of one."""


@define
class _Job:
    """One log's part of a batch. `error` is set by the thread."""

    chunks: list[bytes] = field(factory=list)
    callbacks: list[Done] = field(factory=list)
    last: bool = False
    error: Exception | None = None


class QueuedLog:
    """A `Store` that is written by a `Writer`. After one failure, nothing more is written."""

    __slots__ = ("_closing", "_writer", "closed", "error", "jobs", "new", "path")

    def __init__(self, writer: "Writer", path: str, *, new: bool) -> None:
        self.path = path
        self.new = new
        self.error: Exception | None = None
        self.jobs = 0
        self.closed = trio.Event()
        self._closing = False
        self._writer = writer

    def append(self, data: bytes, done: Done) -> None:
        if data or self.jobs:
            self._writer.append(self, data, done)
        else:
            done(self.error)

    def close(self) -> None:
        if not self._closing:
            self._closing = True
            self._writer.close(self)

    async def aclose(self) -> None:
        """Close it, and wait for the thread to have done with the file, even if cancelled."""
        self.close()
        with trio.CancelScope(shield=True):
            await self.closed.wait()


class Writer:
    """It has no task, and holds a thread and descriptors only while it has logs to write."""

    def __init__(self) -> None:
        self.unwritten_bytes = 0
        self.files = _Files()
        self._token = trio.lowlevel.current_trio_token()
        self._batch: dict[QueuedLog, _Job] = {}
        self._writing: dict[QueuedLog, _Job] = {}

    def append(self, log: QueuedLog, data: bytes, done: Done) -> None:
        job = self._job(log)
        job.chunks.append(data)
        job.callbacks.append(done)
        self.unwritten_bytes += len(data)
        self._hand_over()

    def close(self, log: QueuedLog) -> None:
        self._job(log).last = True
        self._hand_over()

    def _job(self, log: QueuedLog) -> _Job:
        if (job := self._batch.get(log)) is None:
            job = self._batch[log] = _Job()
            log.jobs += 1
        return job

    def _hand_over(self) -> None:
        if self._writing or not self._batch:
            return
        self._writing, self._batch = self._batch, {}
        try:
            trio.lowlevel.start_thread_soon(self._write, self._come_back, "tiltyard log writer")
        except RuntimeError:  # The process may start no more threads, and the logs cannot wait.
            self._write()
            self._come_back(None)

    def _write(self) -> None:
        for log, job in self._writing.items():
            try:
                if job.chunks and not log.error:
                    self.files.write(log, b"".join(job.chunks))
            except OSError as error:
                job.error = LogError(f"{log.path}: cannot write the log: {error.strerror}")
            except Exception as error:
                job.error = error
            if job.last:
                self.files.close(log)

    def _come_back(self, _: object) -> None:
        self._token.run_sync_soon(self._answer)

    def _answer(self) -> None:
        for log, job in self._writing.items():
            log.error = log.error or job.error
            self.unwritten_bytes -= sum(map(len, job.chunks))
            for done in job.callbacks:
                done(log.error)
            log.jobs -= 1
            if job.last:
                log.closed.set()
        self._writing = {}
        self._hand_over()


class _Files:
    """The descriptors of the logs that were written last. The rest are reopened when needed."""

    def __init__(self) -> None:
        self._open: OrderedDict[QueuedLog, int] = OrderedDict()

    def __len__(self) -> int:
        return len(self._open)

    def write(self, log: QueuedLog, data: bytes) -> None:
        if log not in self._open:
            self._reopen(log)
        self._open.move_to_end(log)
        descriptor = self._open[log]
        if log.new and os.fstat(descriptor).st_size:
            raise IdTaken(f"{log.path}: already exists, and a log never overwrites")
        log.new = False
        while data:
            data = data[os.write(descriptor, data) :]

    def close(self, log: QueuedLog) -> None:
        if log in self._open:
            with suppress(OSError):  # The descriptor is gone all the same.
                os.close(self._open.pop(log))

    def _reopen(self, log: QueuedLog) -> None:
        # A log that has vanished must not be begun again in the middle.
        flags = os.O_WRONLY | os.O_APPEND | (os.O_CREAT if log.new else 0)
        if len(self._open) == MOST_OPEN_FILES:
            self.close(next(iter(self._open)))
        while log not in self._open:
            try:
                self._open[log] = os.open(log.path, flags, 0o666)
            except OSError as error:
                # The host's sockets may have taken every spare descriptor.
                if error.errno != errno.EMFILE or not self._open:
                    raise
                self.close(next(iter(self._open)))
