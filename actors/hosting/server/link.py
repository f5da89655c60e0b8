"""One client's connection. Whatever is posted to it waits here, so no battle waits for a client."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import trio
from websockets import CloseCode, ConnectionClosed, Frame, Opcode, State
from websockets.trio.server import ServerConnection

from tiltyard.logs.warning import tell

from ...engine.answers import Promise
from .limits import MAX_UNANSWERED, ServerLimits
from .metrics import Metrics
from .replies import Code, ErrorFrame, OverFrame, Refused, Reply, encode
from .wire import Wire

_WRITE_BYTES = 16_384  # A client has `stall_seconds` to take each write.
_FAREWELL_SECONDS = 2
CLOSE_CODES = {
    Code.BATTLE_FAILED: CloseCode.INTERNAL_ERROR,
    Code.SHUTTING_DOWN: CloseCode.SERVICE_RESTART,
    Code.FULL: CloseCode.TRY_AGAIN_LATER,
    Code.TOO_SLOW: CloseCode.TRY_AGAIN_LATER,
}


class Socket(ServerConnection):
    """A WebSocket that remembers the `Wire` that it was made on."""

    def __init__(self, nursery: trio.Nursery, stream: Wire, *args: Any, **options: Any) -> None:
        super().__init__(nursery, stream, *args, **options)
        self.wire = stream
        stream.users = nursery.cancel_scope

    async def send_together(self, messages: list[bytes]) -> None:
        """Send text frames in one write. `send` takes a write and three task switches for each."""
        if self.state is State.OPEN:
            frames = [Frame(Opcode.TEXT, each).serialize(mask=False) for each in messages]
            await self.wire.send_all(b"".join(frames))
        else:
            await self.wait_closed()
            raise trio.ClosedResourceError


class Link:
    def __init__(self, socket: Socket, limits: ServerLimits, metrics: Metrics) -> None:
        self.socket = socket
        self.hello_number = 0  # A later hello has a higher one.
        self._most_backlog = limits.backlog_bytes
        self._metrics = metrics
        self._outbox: deque[bytes] = deque()
        self._backlog = 0
        self._unanswered = self._unshown = 0
        self._paused = self._overflowed = False
        self._farewell: ErrorFrame | OverFrame | None = None
        self._reading = trio.CancelScope()
        self._reader = trio.lowlevel.ParkingLot()
        self._writer = trio.lowlevel.ParkingLot()

    async def run(self, converse: Callable[["Link"], Awaitable[None]]) -> None:
        """Run `converse` until the connection closes. A `Refused` from it is the last frame."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._write, nursery.cancel_scope)
            with suppress(ConnectionClosed):
                try:
                    with self._reading:
                        await converse(self)
                except Refused as refused:
                    self.end(refused.error)
                # Closing on unread data would reset the connection, and might lose the farewell.
                while self._farewell:
                    await self.socket.recv(decode=False)
            nursery.cancel_scope.cancel()

    async def receive(self) -> bytes:
        """The next message, text or binary."""
        while self._unanswered + self._unshown >= MAX_UNANSWERED:
            await self._reader.park()
        return await self.socket.recv(decode=False)

    def post(self, reply: Reply) -> None:
        if self._overflowed:
            return
        if self._backlog > self._most_backlog:
            # What waits is still sent, and nothing after it: the stream ends, but has no hole.
            self._overflowed = True
            detail = f"more than {self._most_backlog} bytes were waiting to be read"
            self.end(ErrorFrame(Code.TOO_SLOW, detail))
        else:
            self._outbox += self._encoded(reply)
            self._writer.unpark()

    def expect_view(self) -> None:
        """Count a view as unanswered until `post_view`, as it waits for the log like an answer."""
        self._unshown += 1

    def post_view(self, view: Reply | None) -> None:
        self._unshown -= 1
        self._reader.unpark()
        if view:
            self.post(view)

    def pause(self) -> None:
        """Send nothing until `resume`, unless it is the farewell."""
        self._paused = True

    def resume(self, first: Iterable[Reply]) -> None:
        """Send these ahead of what was posted meanwhile."""
        greeting = [message for reply in first for message in self._encoded(reply)]
        # The greeting does not count towards the backlog, or a large battle's would overflow it.
        self._most_backlog += sum(map(len, greeting))
        self._outbox.extendleft(reversed(greeting))
        self._paused = False
        self._writer.unpark()

    @property
    def owes(self) -> bool:
        """Whether a command of this client's has yet to be answered."""
        return bool(self._unanswered)

    def owe(self, promise: Promise, kept: Callable[[], None]) -> None:
        """Call `kept` when a command has been answered, and stay open until then."""
        self._unanswered += 1
        promise.when_done(partial(self._answered, kept, trio.current_time()))

    def end(self, farewell: ErrorFrame | OverFrame) -> None:
        """Stop acting on frames. Send what is posted and owed, then `farewell`, and then close."""
        self._farewell = self._farewell or farewell
        self._reading.cancel()
        self._writer.unpark()

    def _answered(self, kept: Callable[[], None], asked_at: float) -> None:
        self._metrics.answers.observe(trio.current_time() - asked_at)
        self._unanswered -= 1
        kept()
        self._reader.unpark()
        self._writer.unpark()

    def _encoded(self, reply: Reply) -> list[bytes]:
        if isinstance(reply, ErrorFrame):
            self._metrics.errors.labels(reply.code).inc()
        messages = encode(reply)
        self._backlog += sum(map(len, messages))
        return messages

    def _take(self) -> list[bytes]:
        messages, size = [], 0
        while self._outbox and size < _WRITE_BYTES:
            messages.append(message := self._outbox.popleft())
            size += len(message)
        self._backlog -= size
        return messages

    async def _write(self, everything: trio.CancelScope) -> None:
        with suppress(ConnectionClosed, trio.BrokenResourceError, trio.ClosedResourceError):
            while True:
                if self._outbox and not self._paused:
                    await self.socket.send_together(self._take())
                elif self._farewell and not self._unanswered:
                    await self._close(self._farewell)
                    break
                else:
                    await self._writer.park()
        everything.cancel()

    async def _close(self, farewell: ErrorFrame | OverFrame) -> None:
        for message in self._encoded(farewell):
            await self.socket.send(message, text=True)
        # Godot discards the frames that it reads together with a close, so let it read them first.
        with trio.move_on_after(_FAREWELL_SECONDS):
            await (await self.socket.ping(ack_on_close=True)).wait()
        if isinstance(farewell, OverFrame):
            await self.socket.aclose()
        else:
            path = self.socket.request.path if self.socket.request else None
            tell("info", "connection_ended", path=path, code=str(farewell.code))
            code = CLOSE_CODES.get(farewell.code, CloseCode.POLICY_VIOLATION)
            await self.socket.aclose(code, farewell.code)
