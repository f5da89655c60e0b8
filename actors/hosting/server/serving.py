"""An arena behind a port: routing, the first frame of each connection, and the drain."""

import logging
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from http import HTTPStatus
from itertools import count
from typing import TypeAlias, Unpack, cast

import orjson
import trio
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from websockets import Request, Response
from websockets.trio.server import ServerConnection, serve

from tiltyard.combat import Hooks, bundled_rules
from tiltyard.combat.hooks import never_runs
from tiltyard.combat.loading.named_hooks import check_hooks
from tiltyard.logs import LogError
from tiltyard.logs.files import NoSuchBattle, StorageDown
from tiltyard.logs.warning import tell
from tiltyard.messages import BadInput, Rules, read

from ...battle import Battle
from ...grouping import ungrouped
from ...opening import FighterList
from ..arena import ArenaClosed, ArenaOptions, Departure, open_arena
from ..folder import check_id
from ..recovery import Recovery
from .hosts import serve_host
from .limits import MAX_FRAME_BYTES, ServerLimits
from .link import Link, Socket
from .metrics import Metrics
from .players import serve_player
from .registry import FAILED, MOVED, SHUTTING_DOWN, STORE_DOWN, Registry
from .replies import Code, ErrorFrame, Refused
from .requests import MessageToPlayers, read_hello
from .room import OnMessage
from .schema import protocol_schema
from .tokens import Keyring
from .web import OWN_FILES_ONLY, Origin, Page, client_script, origin_allowed, respond
from .wire import BoundedListener, open_listeners, with_room_for

Channel: TypeAlias = Callable[[ServerConnection], Awaitable[None]]
FindPage: TypeAlias = Callable[[str], Awaitable[Page | None]]

_BATTLE_PATH = re.compile(r"/battles/(?P<id>[^/]*)/(?P<role>play|host)")
_ROLES = {"play": serve_player, "host": serve_host}
_DEFAULT_LIMITS = ServerLimits()


class _Forwarder(logging.Handler):
    """Report what the websockets library logs as events of the server."""

    def emit(self, record: logging.LogRecord) -> None:
        # Anybody who can reach the port can fail a handshake, as often as they like.
        if "handshake" in (what := record.getMessage()):
            tell("info", "handshake_failed")
        # websockets logs an `EOFError` if a connection breaks just as a frame is read. Ignore it.
        elif not (record.exc_info and record.exc_info[0] is EOFError):
            tell("warning", "connection_failed", cause=what, exc_info=record.exc_info)


# At DEBUG, websockets logs every frame, and so the tokens.
_WEBSOCKETS_LOGGER = logging.Logger("tiltyard.server", logging.WARNING)
_WEBSOCKETS_LOGGER.addHandler(_Forwarder())


class Server:
    """A running server, as `open_server` gives it.

    The `meta` that you open a battle with is at `battle.meta["host"]`, because the server adds a
    salt for the tokens beside it. Hooks get your `meta` as you gave it. Do not start a command's id
    with `@`, as the server uses such ids for its players' commands.
    """

    def __init__(self, registry: Registry, port: int, origins: Collection[str]) -> None:
        self.arena = registry.arena
        self.limits = registry.limits
        self.recovery = Recovery((), {})
        self.port = port
        self._registry = registry
        self._origins = origins
        self._links: set[Link] = set()
        self._pages: dict[str, Page] = {}
        self._folders: dict[str, FindPage] = {}
        self._channels: dict[str, Channel] = {}
        self._draining = False
        self._hellos = count(1)
        self._metrics = Metrics(registry.arena)
        self._metrics.unresumed.set_function(lambda: len(registry.unresumed))
        self._metrics.connections.set_function(lambda: len(self._links))
        self.add_page("/schema.json", orjson.dumps(protocol_schema()), "application/json")

    async def open(
        self,
        id: str,
        roster: FighterList,
        rules: Rules | None = None,
        **options: Unpack[ArenaOptions],
    ) -> Battle:
        """Open a battle from inside the process, as a host does with an `open` frame.

        The server never puts this battle to sleep, so you may keep it and use it at any time.
        """
        return self._registry.keep_awake(await self._registry.open(id, roster, rules, **options))

    async def wake(self, id: str, hooks: Hooks | None = None) -> Battle:
        """Resume a battle, or return it if it is running here. The server then keeps it awake."""
        return self._registry.keep_awake(await self._registry.wake(id, hooks))

    def token(self, battle: Battle, who: int) -> str:
        """The token that the player of a combatant sends in its hello."""
        return self._registry.token(battle, who)

    def connected(self, battle: Battle) -> frozenset[int]:
        """The combatants whose players are connected now."""
        room = self._registry.room(battle.id)
        return frozenset(room.players if room else ())

    def send_message(self, battle: Battle, data: object, to: Iterable[int] | None = None) -> None:
        """Send any JSON to the players of the combatants in `to`, or else to all players.

        Only players who are connected get the message. It is not logged.
        """
        given = {"data": data, "to": None if to is None else list(to)}
        message = read(MessageToPlayers, given)
        if room := self._registry.room(battle.id):
            room.message_players(message)

    def add_page(
        self, path: str, body: bytes, content_type: str, policy: str = OWN_FILES_ONLY
    ) -> None:
        """Serve a file at `path`. `policy` is its Content-Security-Policy."""
        self._pages[path] = Page(body, content_type, policy)

    def add_pages(self, folder: str, find: FindPage) -> None:
        """Serve pages that are made on request, under a URL path such as `/reports`.

        A request for `/reports/cave-1` awaits `find("cave-1")`, which returns a `Page`, or None if
        there is none. It must answer within `limits.hello_seconds`.
        """
        self._folders[folder] = find

    def add_channel(self, path: str, handler: Channel) -> None:
        """Accept WebSockets of your own at `path`, and await `handler` with each connection.

        The server's `origins`, and its limits on connections and bytes, apply to them too.
        """
        self._channels[path] = handler

    async def _route(self, _: ServerConnection, request: Request) -> Response | None:
        """The response to a plain request, or None to let it become a WebSocket."""
        path, asks, _query = request.path.partition("?")
        if path == "/metrics":
            return respond(
                HTTPStatus.OK, generate_latest(self._metrics.registry), CONTENT_TYPE_LATEST
            )
        if self._draining:
            return respond(HTTPStatus.SERVICE_UNAVAILABLE, "draining")
        if not self.arena.healthy:
            return respond(HTTPStatus.SERVICE_UNAVAILABLE, "the store is failing")
        if path == "/health":
            return respond(HTTPStatus.OK, "ok")
        if script := client_script(path):
            return script
        folder, _slash, name = path.rpartition("/")
        find = self._folders.get(folder)
        if page := self._pages.get(path) or (find and await find(name)):
            return respond(HTTPStatus.OK, page.body, page.content_type, page.policy)
        match = _BATTLE_PATH.fullmatch(path)
        if asks or not (match or path in self._channels):  # A query might hold a token.
            return respond(HTTPStatus.NOT_FOUND, "battles are at /battles/ID/play and .../host")
        if not origin_allowed(request, self._origins):
            return respond(HTTPStatus.FORBIDDEN, "pages of this origin may not connect")
        try:
            if match:
                check_id(match["id"])
        except BadInput as bad:
            return respond(HTTPStatus.BAD_REQUEST, str(bad))
        return None

    async def _handle(self, socket: ServerConnection) -> None:
        assert isinstance(socket, Socket)
        link, most = Link(socket, self.limits, self._metrics), self.limits.connections
        if self._draining:
            link.end(SHUTTING_DOWN)
        elif len(self._links) >= most:
            link.end(ErrorFrame(Code.FULL, f"the server has its limit of {most} connections"))
        else:
            self._links.add(link)
        try:
            await link.run(self._converse)
        finally:
            self._links.discard(link)

    async def _converse(self, link: Link) -> None:
        await trio.lowlevel.checkpoint_if_cancelled()
        assert link.socket.request
        path, seconds = link.socket.request.path, self.limits.hello_seconds
        if not (match := _BATTLE_PATH.fullmatch(path)):
            await self._channels[path](link.socket)
            return
        with trio.move_on_after(seconds) as waiting:
            hello = read_hello(await link.receive())
        if waiting.cancelled_caught:
            raise Refused(Code.NO_HELLO, f"no `hello` came within {seconds} seconds")
        link.hello_number = next(self._hellos)
        try:
            await _ROLES[match["role"]](self._registry, match["id"], link, hello)
        except StorageDown:
            link.end(STORE_DOWN)
        except NoSuchBattle:  # Its log was removed that very moment.
            link.end(MOVED)
        except LogError as error:
            tell("warning", "battle_unreadable", battle=match["id"], cause=str(error))
            link.end(FAILED)
        except ArenaClosed:
            link.end(SHUTTING_DOWN)

    @asynccontextmanager
    async def _listening(
        self, listeners: list[BoundedListener], on_demand: bool
    ) -> AsyncIterator[None]:
        listen = partial(
            serve,
            self._handle,
            listeners=cast("list[trio.SocketListener]", listeners),
            create_connection=Socket,
            process_request=self._route,
            compression=None,
            server_header=None,
            open_timeout=self.limits.hello_seconds,
            ping_interval=self.limits.stall_seconds,
            ping_timeout=self.limits.stall_seconds,
            close_timeout=self.limits.hello_seconds,
            max_size=MAX_FRAME_BYTES,
            logger=_WEBSOCKETS_LOGGER,
        )
        with ungrouped():
            async with trio.open_nursery() as nursery:
                await nursery.start(listen)
                if on_demand:
                    nursery.start_soon(self._registry.put_idle_to_sleep, nursery)
                tell("info", "server_listening", port=self.port, store=self.arena.name)
                if not on_demand:
                    self.recovery = await self._registry.resume()
                yield
                tell("info", "server_draining", port=self.port, connections=len(self._links))
                self._draining = True
                for link in self._links:
                    link.end(SHUTTING_DOWN)
                await self.arena.drain()
                with trio.move_on_after(self.limits.hello_seconds):
                    for link in list(self._links):
                        await link.socket.wait_closed()
                nursery.cancel_scope.cancel()


@asynccontextmanager
async def open_server(
    folder: str | os.PathLike[str],
    secret: str,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    rules: Rules | None = None,
    hooks: Hooks | None = None,
    origins: Collection[str] = (),
    limits: ServerLimits = _DEFAULT_LIMITS,
    on_leave: Callable[[Departure], object] | None = None,
    on_message: OnMessage | None = None,
    on_demand: bool = False,
    keep_finished_seconds: float | None = None,
    keep_unfinished_seconds: float | None = None,
) -> AsyncIterator[Server]:
    """Serve battles for the length of the block. Leaving the block drains the server.

    `folder` is where the logs go, or a database's URL. Hosts connect with the `secret`, which needs
    at least 32 characters.

    A folder's unfinished battles are all resumed before the block begins. With `on_demand`, a
    battle instead wakes when a client connects, and sleeps again when its clients have gone. A
    database's battles always do that.

    Port 0 takes any free port. `origins` are the web pages, besides the server's own, that may
    connect, such as `https://game.example`. `rules` are for new battles that bring none, and are
    the bundled ones by default.

    `on_message(battle, who, data)` is called with each `message` frame that a player sends. If it
    raises, the server logs a warning and goes on.
    """
    if never_runs(on_message):
        raise TypeError("on_message must be a plain function, as nothing awaits it")
    keyring, limits = Keyring(secret), with_room_for(read(ServerLimits, limits, ("limits",)))
    rules = rules or bundled_rules()
    check_hooks(rules, hooks or Hooks())
    origins = read(tuple[Origin, ...], tuple(origins), ("origins",))

    def depart(departure: Departure) -> None:
        registry.depart(departure)
        if on_leave:
            on_leave(departure)

    async with AsyncExitStack() as stack:
        listeners = await open_listeners(host, port, limits)
        for listener in listeners:
            stack.callback(listener.socket.close)
        arena = await stack.enter_async_context(
            open_arena(
                folder,
                on_leave=depart,
                keep_finished_seconds=keep_finished_seconds,
                keep_unfinished_seconds=keep_unfinished_seconds,
                limits=limits,
            )
        )
        registry = Registry(arena, keyring, limits, rules, hooks, on_message)
        server = Server(registry, listeners[0].socket.getsockname()[1], origins)
        await stack.enter_async_context(server._listening(listeners, on_demand or not arena.folder))
        yield server
