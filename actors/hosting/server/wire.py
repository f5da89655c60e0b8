"""The sockets under the WebSockets, bounded before a byte of HTTP has been read."""

import os
import socket
from collections.abc import Callable
from contextlib import suppress

import trio
from attrs import evolve

from ..limits import Allowance
from .limits import ServerLimits

# Parsing what was read cannot be interrupted, so nobody gets much read at a time.
_READ_BYTES = 4096
# Left alone, the kernel would keep megabytes for each client that does not read.
_SEND_BUFFER_BYTES = 65_536
# Sockets beyond the limit on connections, so that health checks and refusals still get through.
_SPARE_SOCKETS = 64
_OTHER_FILES = 256  # the arena's, and those of threads that read logs


class Wire(trio.abc.HalfCloseableStream):
    """A connection that is read no faster than its allowance, and breaks if sending stalls.

    Counting bytes here also bounds what never becomes a message, such as a flood of pings.

    The tasks in `users` are cancelled `stall_seconds` after the connection closes. Otherwise the
    reader task of websockets would wait for ever, if it had paused because too many frames were
    unread.
    """

    def __init__(
        self, stream: trio.SocketStream, limits: ServerLimits, closed: Callable[[], None]
    ) -> None:
        self.allowance: Allowance | None = Allowance(limits.bytes_per_second)
        self.users = trio.CancelScope()
        self._stream = stream
        self._is_a_file = os.name == "posix" and isinstance(stream, trio.SocketStream)
        self._stall_seconds = limits.stall_seconds
        self._closed: Callable[[], None] | None = closed
        self._overdrawn = 0.0
        self._sending = trio.StrictFIFOLock()  # A link's frames, and the WebSocket's own.

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        if self._overdrawn:
            await trio.sleep(self._overdrawn)
        data = await self._stream.receive_some(max_bytes or _READ_BYTES)
        self._overdrawn = self.allowance.spend(len(data)) if self.allowance else 0
        return data

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        if self._is_a_file and not self._sending.locked():
            # Most writes fit at once, and then need no timer and no task switch.
            with suppress(OSError):  # The write below gets the same error, as trio's exception.
                data = data[os.write(self._stream.socket.fileno(), data) :]
                if not data:
                    return None
        try:
            self._sending.acquire_nowait()  # so that nothing comes between the two parts
        except trio.WouldBlock:
            await self._sending.acquire()
        try:
            with trio.move_on_after(self._stall_seconds):
                return await self._stream.send_all(data)
        finally:
            self._sending.release()
        await self.aclose()
        raise trio.BrokenResourceError(f"the peer read nothing for {self._stall_seconds} seconds")

    async def wait_send_all_might_not_block(self) -> None:
        await self._stream.wait_send_all_might_not_block()

    async def send_eof(self) -> None:
        async with self._sending:
            await self._stream.send_eof()

    async def aclose(self) -> None:
        closed, self._closed = self._closed, None
        if closed:
            closed()
            self.users.deadline = trio.current_time() + self._stall_seconds
        await self._stream.aclose()


class BoundedListener(trio.abc.Listener[Wire]):
    """Accepts only while there is a vacancy, so that sockets leave descriptors for the logs."""

    def __init__(
        self, listener: trio.SocketListener, vacancies: trio.Semaphore, limits: ServerLimits
    ) -> None:
        self.socket = listener.socket
        self._listener = listener
        self._vacancies = vacancies
        self._limits = limits
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)

    async def accept(self) -> Wire:
        await self._vacancies.acquire()
        try:
            return Wire(await self._listener.accept(), self._limits, self._vacancies.release)
        except BaseException:
            self._vacancies.release()
            raise

    async def aclose(self) -> None:
        await self._listener.aclose()


def with_room_for(limits: ServerLimits) -> ServerLimits:
    """Raise the limit on open files to suit, and allow fewer connections if it cannot be."""
    try:
        import resource
    except ImportError:  # Windows, which has no such limit on sockets.
        return limits
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    reserved = _SPARE_SOCKETS + _OTHER_FILES
    files = limits.connections + reserved
    if hard != resource.RLIM_INFINITY:
        files = min(files, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return evolve(limits, connections=max(1, files - reserved))


async def open_listeners(host: str, port: int, limits: ServerLimits) -> list[BoundedListener]:
    try:
        listeners = await trio.open_tcp_listeners(port, host=host)
    except OSError as error:
        raise OSError(error.errno, f"cannot listen: {error.strerror}", f"{host}:{port}") from None
    vacancies = trio.Semaphore(limits.connections + _SPARE_SOCKETS)
    return [BoundedListener(listener, vacancies, limits) for listener in listeners]
