"""A subscriber's stream of records."""

from collections import deque
from copy import copy

import trio

from tiltyard.messages import Record

BACKLOG = 10_000
_BURST = 64


class FellBehind(Exception):
    """A subscriber let its backlog overflow, and has been cut off. The battle goes on."""


class Feed(trio.abc.ReceiveChannel[Record]):
    """Never makes the battle wait. It ends, after what it holds, when the battle does."""

    def __init__(self, backlog: int) -> None:
        self._backlog = backlog
        self._records: deque[Record] = deque()
        self._end: Exception | None = None
        self._readers = trio.lowlevel.ParkingLot()
        self._received = 0

    def push(self, records: list[Record]) -> None:
        if self._end:
            return
        room = self._backlog - len(self._records)
        self._records += records[:room]
        if len(records) > room:
            self.finish(FellBehind(f"more than {self._backlog} records were waiting to be read"))
        self._readers.unpark_all()

    def finish(self, error: Exception | None = None) -> None:
        self._end = self._end or error or trio.EndOfChannel()
        self._readers.unpark_all()

    async def receive(self) -> Record:
        # A battle makes several records each time that it is scheduled, so a reader that yielded
        # for every one could never keep up.
        self._received += 1
        if self._records and self._received % _BURST:
            await trio.lowlevel.checkpoint_if_cancelled()
        else:
            await trio.lowlevel.checkpoint()
        await self.wait_readable()
        return self.receive_nowait()

    def receive_nowait(self) -> Record:
        if self._records:
            return self._records.popleft()
        if not self._end:
            raise trio.WouldBlock
        # Raising the one that we keep would tie its reader's frames, and battle, into a cycle.
        raise copy(self._end) from self._end.__cause__

    async def wait_readable(self) -> None:
        """Until `receive_nowait` would not block. It takes nothing, so is safe to cancel."""
        while not (self._records or self._end):
            await self._readers.park()

    async def aclose(self) -> None:
        self._records.clear()
        self.finish(trio.ClosedResourceError("this feed is closed"))
        await trio.lowlevel.checkpoint()
