"""The JavaScript client, in Node but in step with trio's mock clock, behind Python's interface."""

import json
import math
import shutil
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress
from itertools import count
from pathlib import Path

import cattrs
import pytest
import trio
from websockets import WebSocketException
from websockets.trio.client import connect

from tiltyard.actors.grouping import ungrouped
from tiltyard.client import Answer, ClientError, State

needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="needs node and npm on PATH")


@contextmanager
def _node():
    command = [
        "node",
        "--input-type=module",
        "-e",
        Path(__file__).with_name("puppet.js").read_text(),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parent, encoding="utf-8", **pipes) as node:
        yield node


class Puppet:
    def __init__(self, node, nursery, listeners):
        self._node, self._nursery = node, nursery
        self._listeners = listeners
        self._sockets = {}
        self._names = count()
        self._alarm = trio.CancelScope()
        self._due = math.inf
        self._change = trio.Event()

    def run(self, code):
        print(json.dumps([trio.current_time() * 1000, code]), file=self._node.stdin, flush=True)
        value, acts, due = json.loads(self._node.stdout.readline())
        self._due = self._alarm.deadline = math.inf if due is None else due / 1000
        for act in acts:
            self._do(*act)
        return value

    def _do(self, act, *details):
        match act, *details:
            case "dial", number, url:
                self._sockets[number], outgoing = trio.open_memory_channel(math.inf)
                self._nursery.start_soon(self._carry, number, url, outgoing)
            case "send", number, text:
                self._sockets[number].send_nowait(text)
            case "close", number:
                self._sockets[number].close()
            case name, notice if self._listeners[name]:
                self._listeners[name](notice)

    def _prompt(self, code):
        self.run(code)
        self._change.set()
        self._change = trio.Event()

    async def ring(self):
        while True:
            with trio.CancelScope(deadline=self._due) as self._alarm:
                await trio.sleep_forever()
            self._prompt("")

    async def _carry(self, number, url, outgoing):
        def hear(*event):
            self._prompt(f"sockets[{number}].hear(...{json.dumps(event)})")

        async def write(socket):
            with suppress(WebSocketException):
                async for text in outgoing:
                    await socket.send(text)
                await socket.aclose()

        with suppress(OSError, WebSocketException), ungrouped():
            async with connect(url, ping_interval=None, close_timeout=0.2) as socket:
                self._nursery.start_soon(write, socket)
                hear("open")
                async for text in socket:
                    hear("message", text)
        hear("close")

    tick = property(lambda self: self.run("player.tick"))
    gaps = property(lambda self: self.run("player.gaps"))
    connection = property(lambda self: self.run("player.connection"))
    round_trip_seconds = property(lambda self: self.run("player.roundTripSeconds"))
    state = property(lambda self: cattrs.structure(self.run("player.state"), State))
    ending = property(lambda self: _error(self.run("player.ending")))

    def press(self, ability, target=None, *, at=None):
        options = {"target": target} | ({} if at is None else {"at": at})
        return self._pending("press", ability, options)

    def send(self, do, **fields):
        return self._pending("send", do, fields)

    def send_message(self, data, **options):
        call = f"player.sendMessage(...{json.dumps([data, options])})"
        if error := _error(self.run(f"try {{ {call} }} catch (error) {{ error }}")):
            raise error

    def _pending(self, method, *arguments):
        name = f"pending{next(self._names)}"
        self.run(f"""{name} = {{}};
            made = player.{method}(...{json.dumps(arguments)});
            for (const [key, promise] of Object.entries(made))
                Promise.resolve(promise).catch((e) => e).then((it) => ({name}[key] = it))""")
        return _Pending(self, name)

    async def until(self, condition):
        while not condition():
            if ending := self.ending:
                raise ending
            await self._change.wait()

    async def ended(self):
        await self.until(lambda: self.ending)
        return self.ending

    async def reach(self, tick):
        while (left := tick - self.tick) > 0:  # noqa: ASYNC110
            await trio.sleep(left / 60 * 0.9 + 0.0005)


class _Pending:
    def __init__(self, puppet, name):
        self._puppet, self._name = puppet, name

    def __await__(self):
        return self._outcome("answer").__await__()

    def verdict(self):
        return self._outcome("verdict")

    async def _outcome(self, key):
        await self._puppet.until(lambda: self._puppet.run(f"{self._name}.{key}"))
        outcome = self._puppet.run(f"{self._name}.{key}")
        if "code" in outcome:
            raise _error(outcome)
        return Answer.of(outcome)


def _error(fields):
    return fields and ClientError(fields["code"], fields["detail"], fields["winner"])


@asynccontextmanager
async def open_javascript_player(url, token, **options):
    listeners = {
        name: options.pop(f"on_{name}", None) for name in ("event", "connection", "message")
    }
    named = {name.title().replace("_", ""): value for name, value in options.items()}
    named = {name[0].lower() + name[1:]: value for name, value in named.items()}
    with _node() as node, ungrouped():
        async with trio.open_nursery() as nursery:
            puppet = Puppet(node, nursery, listeners)
            nursery.start_soon(puppet.ring)
            puppet.run(f"""
                player = new Player("{url}", "{token}", {{WebSocket: FakeSocket, ...{named}}});
                for (const name of ["connection", "message"])
                    player.on(name, (it) => acts.push([name, it]));
                for (const name of ["event", "missed"])
                    void player.on(name, (it) => acts.push(["event", it]))""")
            await puppet.until(lambda: puppet.connection == "connected")
            yield puppet
            nursery.cancel_scope.cancel()
