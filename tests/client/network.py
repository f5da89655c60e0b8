"""A network on trio's mock clock. Only TCP and threads are replaced: all above them is real."""

import math
import socket
from collections import deque
from contextlib import asynccontextmanager
from itertools import count
from random import Random

import trio

from tiltyard.actors.hosting.server import open_server

SECRET = "only-for-these-tests-0123456789abcdef"
URL = "ws://127.0.0.1:1/battles/b"


class Pipe:
    """One direction. Each write takes a time of its own, but like TCP it keeps the order."""

    def __init__(self, network, dice):
        self.frozen = False
        self.room = trio.Event()
        self.room.set()
        self._network, self._dice = network, dice
        self._chunks = deque()
        self._wait = trio.CancelScope()

    def put(self, data):
        jitter = self._network.jitter * self._dice.uniform(-1, 1)
        self._chunks.append((trio.current_time() + self._network.round_trip / 2 + jitter, data))
        self._wait.cancel()

    def cut(self):
        self._chunks.clear()
        self.freeze(False)
        self.put(b"")

    def freeze(self, frozen):
        self.frozen = frozen
        self._wait.cancel()

    async def get(self):
        await trio.lowlevel.checkpoint()
        while True:
            due = self._chunks[0][0] if self._chunks and not self.frozen else math.inf
            if due <= trio.current_time():
                return self._chunks[0][1] and self._chunks.popleft()[1]
            with trio.CancelScope(deadline=due) as self._wait:
                await trio.sleep_forever()


class End(trio.abc.HalfCloseableStream):
    def __init__(self, inward, outward):
        self._inward, self._outward = inward, outward

    async def send_all(self, data):
        await self._outward.room.wait()
        self._outward.put(bytes(data))

    async def receive_some(self, max_bytes=None):
        return await self._inward.get()

    async def wait_send_all_might_not_block(self):
        await trio.lowlevel.checkpoint()

    async def send_eof(self):
        await self.send_all(b"")

    async def aclose(self):
        self._inward.cut()
        self._outward.put(b"")
        await trio.lowlevel.checkpoint()


class Listener(trio.abc.Listener):
    def __init__(self):
        self.socket = socket.socket()  # for the server to set options on, and never bound
        self.arrive, self._arrivals = trio.open_memory_channel(math.inf)

    async def accept(self):
        return await self._arrivals.receive()

    async def aclose(self):
        self.socket.close()


class Network:
    """With no server, a call is refused, or gets the `gateway` status as from a proxy."""

    def __init__(self, monkeypatch, folder):
        self.round_trip = self.jitter = self.seed = 0
        self.gateway = None
        self.dials = []  # the time of each
        self.dialed_host = None
        self.pipes = []  # of each connection: toward the server, and from it
        self.folder = folder
        self._listener = None
        self._frozen = False
        seeds = count()
        monkeypatch.setattr(trio, "open_tcp_listeners", self._listen)
        monkeypatch.setattr(trio, "open_tcp_stream", self._dial)
        # The mock clock would jump while a thread is at work.
        monkeypatch.setattr(trio.to_thread, "run_sync", _inline)
        monkeypatch.setattr("tiltyard.actors.hosting.recovery._in_thread", _inline)
        monkeypatch.setattr("tiltyard.actors.hosting.upkeep.lose_patience", _never)
        monkeypatch.setattr(trio.lowlevel, "start_thread_soon", lambda work, *_, **__: work())
        monkeypatch.setenv("no_proxy", "*")
        for role in ("player", "host"):
            monkeypatch.setattr(f"tiltyard.client.{role}.Random", lambda: Random(next(seeds)))

    @asynccontextmanager
    async def serving(self, **options):
        try:
            async with open_server(self.folder, SECRET, **options) as server:
                with trio.fail_after(1800):  # or a test that hangs would see heartbeats for ever
                    yield server
        finally:
            self._listener = None

    async def serve(self, task_status):
        """For `nursery.start`, which returns a function that drains the server."""
        stopping, stopped = trio.Event(), trio.Event()

        async def stop():
            stopping.set()
            await stopped.wait()

        async with self.serving() as self.server:
            task_status.started(stop)
            await stopping.wait()
        stopped.set()

    def clog(self, clogged=True):
        """The server's writes block, as they do when a client does not read."""
        for _, down in self.pipes:
            down.room.set()
            if clogged:
                down.room = trio.Event()

    def cut(self):
        """Break every connection, and lose what is on its way."""
        for pair in self.pipes:
            for pipe in pair:
                pipe.cut()

    def freeze(self, frozen=True):
        """Nothing gets through and nothing closes, as when the server's process is stopped."""
        self._frozen = frozen
        for pair in self.pipes:
            for pipe in pair:
                pipe.freeze(frozen)

    async def _listen(self, *_, **__):
        self._listener = Listener()
        return [self._listener]

    async def _dial(self, host, port, **_):
        self.dialed_host = host
        self.dials.append(trio.current_time())
        await trio.sleep(self.round_trip)
        up, down = (Pipe(self, Random(f"{self.seed} {len(self.pipes)} {way}")) for way in "ud")
        up.frozen = down.frozen = self._frozen
        if self._listener:
            self._listener.arrive.send_nowait(End(up, down))
        elif self.gateway:
            down.put(b"HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n" % self.gateway)
            down.put(b"")
        else:
            raise ConnectionRefusedError("nobody listens")
        self.pipes.append((up, down))
        return End(down, up)


async def _never(*_):
    await trio.sleep_forever()


async def _inline(work, *arguments, **_):
    await trio.lowlevel.checkpoint()
    return work(*arguments)
