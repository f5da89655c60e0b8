"""Running a session over a WebSocket, under trio or asyncio, and waiting for its replies."""

import logging
import math
from collections.abc import AsyncIterable, AsyncIterator, Callable, Generator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from copy import copy
from http import HTTPStatus
from ipaddress import ip_address
from ssl import SSLCertVerificationError
from typing import Any, Literal, TypeAlias

import anyio
import trio
from websockets import ConnectionClosed, InvalidProxy, InvalidStatus, InvalidURI, WebSocketException
from websockets.asyncio import client as on_asyncio
from websockets.trio import client as on_trio
from websockets.uri import parse_uri

from tiltyard.actors.grouping import ungrouped
from tiltyard.messages import BadInput, read
from tiltyard.messages.scalars import MessageData

from .sessions.base import Connection, Session, SessionOptions
from .sessions.requests import Answer, ClientError, Json, Request

_Socket: TypeAlias = on_asyncio.ClientConnection | on_trio.ClientConnection
_Proxy: TypeAlias = str | Literal[True] | None  # True is the environment's.

_CLOSE_SECONDS = 0.2
_DIALING_ERRORS = (OSError, ValueError, ImportError, WebSocketException, trio.BrokenResourceError)
_PROXY_ADVICE = "it comes from `proxy=` or the environment, and `proxy=None` uses none"
_TRY_AGAIN = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

# websockets would log every frame at DEBUG, and so the token. Its troubles show as a reconnect.
_SILENT = logging.Logger("tiltyard.client", logging.CRITICAL)


class Client:
    """What a `Player` and a `Host` have in common."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._waiting: dict[anyio.Event, Callable[[], object]] = {}
        self._pause = anyio.CancelScope()

    @property
    def connection(self) -> Connection:
        """Whether the client is connected, reconnecting or closed."""
        return self._session.connection

    @property
    def ending(self) -> ClientError | None:
        """Why the client has closed, or None while it is open.

        The `code` is `over` if the battle came to its end.
        """
        return self._session.ending

    @property
    def gaps(self) -> int:
        """How many times the client reconnected and could not get the events that it had missed."""
        return self._session.gaps

    def send(self, do: str, **fields: Any) -> "Pending":
        """Send any command of the protocol. It is sent again after a reconnect, until answered."""
        return Pending(self, self._request(do, **fields))

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until `condition()` is true. It is called again after each frame from the server.

        This raises `ClientError` if the client closes first.
        """
        if not (holds := condition()) and not self.ending:
            met = anyio.Event()
            self._waiting[met] = condition
            try:
                await met.wait()
            finally:
                holds = self._waiting.pop(met, None) is None
        else:
            await anyio.lowlevel.checkpoint()
        if not holds and self.ending:
            raise copy(self.ending)

    async def ended(self) -> ClientError:
        """Wait until the client has closed, and return its `ending`."""
        await self.until(lambda: self.ending)
        assert self.ending
        return self.ending

    def _request(self, do: str, **fields: Any) -> Request:
        self._pause.cancel()
        return self._session.request(do, **fields)

    def _send_message(self, data: object, replaces: str | None, **fields: Any) -> None:
        try:  # This also copies it, as the caller may change it while it waits.
            data = read(MessageData, data, ("data",))
        except BadInput as bad:
            raise ClientError("bad_frame", str(bad)) from None
        self._pause.cancel()
        self._session.send_message(replaces, data=data, **fields)

    async def _reply(self, request: Request, *, last: bool = True) -> Json:
        def reply() -> Json | None:
            return request.last if last else request.first

        await self.until(lambda: reply() or request.error)
        if found := reply():
            return found
        assert request.error
        raise copy(request.error)

    def _changed(self) -> None:
        self._pause.cancel()
        for met, condition in tuple(self._waiting.items()):
            if condition():
                del self._waiting[met]
                met.set()
            elif self.ending:
                met.set()

    @asynccontextmanager
    async def _running(self, url: str, options: SessionOptions) -> AsyncIterator[None]:
        """Stay connected for the length of the block, which begins once the server has greeted."""
        try:
            with ungrouped():
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._stay, url, _proxy_for(url, options))
                    await self.until(lambda: self.connection is Connection.CONNECTED)
                    yield
                    tasks.cancel_scope.cancel()
        finally:
            self._session.end(ClientError("closed", "the client was closed"))
            self._changed()

    async def _stay(self, url: str, proxy: _Proxy) -> None:
        session = self._session
        while not session.ending:
            await anyio.sleep_until(session.dial_at)
            trouble = await self._visit(url, proxy)
            session.lost(anyio.current_time(), trouble)
            self._changed()

    async def _visit(self, url: str, proxy: _Proxy) -> str:
        """Use one socket for as long as it lasts, and say what became of it."""
        connect = on_trio.connect if trio.lowlevel.in_trio_task() else on_asyncio.connect
        with anyio.CancelScope() as closing:
            async with AsyncExitStack() as stack:
                try:
                    dialing = connect(
                        url,
                        compression=None,
                        open_timeout=self._session.dialing(anyio.current_time()),
                        proxy=proxy,
                        ping_interval=None,
                        close_timeout=_CLOSE_SECONDS,
                        logger=_SILENT,
                    )
                    socket: _Socket = await stack.enter_async_context(dialing)
                except _DIALING_ERRORS as raised:
                    # That is how trio says that TLS has failed.
                    broken = isinstance(raised, trio.BrokenResourceError)
                    error = (broken and raised.__cause__) or raised
                    if cause := _final_cause(error):
                        self._session.end(ClientError("rejected", cause))
                    return str(error)
                try:
                    await self._converse(socket)
                finally:
                    # Without the shield, a cancellation under asyncio would leave the socket open.
                    with anyio.CancelScope(shield=True):
                        await socket.__aexit__(None, None, None)
                    # Under trio, a reader that has paused for unread frames would never end.
                    closing.cancel()
        return "the connection was lost"

    async def _converse(self, socket: _Socket) -> None:
        session = self._session
        session.opened()
        # The session bounds what waits here. A frozen server blocks a send, but not this loop.
        post, posted = anyio.create_memory_object_stream[bytes](math.inf)
        with ungrouped(), post, posted:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._read, socket, tasks.cancel_scope)
                tasks.start_soon(_write, socket, posted)
                while session.wants_socket:
                    with anyio.CancelScope() as self._pause:
                        for frame in session.poll(now := anyio.current_time()):
                            post.send_nowait(frame)
                        if session.wants_socket:
                            await anyio.sleep_until(session.wake_at(now))
                self._changed()
                tasks.cancel_scope.cancel()

    async def _read(self, socket: _Socket, conversation: anyio.CancelScope) -> None:
        session = self._session
        while True:
            try:
                message = await socket.recv(decode=False)
            except ConnectionClosed:
                return conversation.cancel()
            session.receive(message, anyio.current_time())
            self._changed()


class Pending:
    """A command that is on its way. Await it for its `Answer`. It is sent even if you do not."""

    def __init__(self, client: Client, request: Request) -> None:
        self.id: str = request.frame["id"]
        self._client = client
        self._request = request

    def __await__(self) -> Generator[Any, None, Answer]:
        return self._answer(last=False).__await__()

    async def verdict(self) -> Answer:
        """The final answer. It is the same as the first, unless that was `queued`."""
        return await self._answer(last=True)

    async def _answer(self, *, last: bool) -> Answer:
        return Answer.of(await self._client._reply(self._request, last=last))


async def _write(socket: _Socket, frames: AsyncIterable[bytes]) -> None:
    with suppress(ConnectionClosed):  # The reader goes on, to get the server's last frames.
        async for frame in frames:
            await socket.send(frame, text=True)


def _proxy_for(url: str, options: SessionOptions) -> _Proxy:
    """To a proxy, a loopback address means its own machine. So by default none is used for one."""
    try:
        host = parse_uri(url).host
    except (InvalidURI, ValueError) as error:
        cause = error.msg if isinstance(error, InvalidURI) else error
        raise ClientError("rejected", f"the address isn't a valid URI: {cause}") from None
    is_local = host == "localhost"
    with suppress(ValueError):
        is_local = ip_address(host).is_loopback
    return options.get("proxy", None if is_local else True)


def _final_cause(error: BaseException) -> str | None:
    """Why dialing again cannot help, if it cannot. A proxy is not quoted, for its password."""
    match error:
        case InvalidStatus(response=response):  # A proxy whose server is away answers 502.
            status = response.status_code
            is_final = status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _TRY_AGAIN
            return str(error) if is_final else None
        case InvalidURI() | SSLCertVerificationError():
            return str(error)
        case InvalidProxy() | ValueError():
            return f"the proxy must read like http://user:password@host:3128; {_PROXY_ADVICE}"
        case ImportError():
            return f"a SOCKS proxy needs the package python-socks; {_PROXY_ADVICE}"
    return None
