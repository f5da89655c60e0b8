"""The JavaScript and Godot clients, in step with trio's mock clock, behind Python's interface.

Each runs in its own engine, which is told the time and what its sockets hear.
"""

import json
import math
import os
import shutil
import subprocess
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache, partial, partialmethod
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import cattrs
import pytest
import trio
from godot import GODOT
from kit import ROOT
from websockets import WebSocketException
from websockets.trio.client import connect

from tiltyard.actors.grouping import ungrouped
from tiltyard.client import Answer, ClientError, State

HERE = Path(__file__).parent
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}

needs_node = pytest.mark.skipif(not shutil.which("npm"), reason="needs node and npm on PATH")


def _node():
    command = ["node", "--input-type=module", "-e", (HERE / "puppet.js").read_text()]
    return subprocess.Popen(command, cwd=HERE, **PIPES)


def godot_environment(folder):
    """Keeps the engine's settings and caches out of the user's home."""
    return os.environ | {f"XDG_{each}_HOME": str(folder) for each in ("CONFIG", "DATA", "CACHE")}


@cache
def _godot_project():
    """A project that the add-on was copied into, as a user would. It lasts as long as the tests."""
    kept = TemporaryDirectory()
    project = Path(kept.name, "project")
    shutil.copytree(ROOT / "client" / "godot", project)
    shutil.copy(HERE / "puppet.gd", project)
    (project / "project.godot").touch()
    command, environment = [GODOT, "--headless", "--path", project], godot_environment(kept.name)
    subprocess.run([*command, "--import"], env=environment, capture_output=True, check=True)
    return kept, command, environment


@contextmanager
def _godot():
    """A script's error does not stop the engine, so anything on standard error fails the test."""
    _, command, environment = _godot_project()
    command = [*command, "--no-header", "--fixed-fps", "60", "--script", "puppet.gd"]
    with TemporaryFile("w+") as errors:
        try:
            with subprocess.Popen(command, env=environment, stderr=errors, **PIPES) as engine:
                yield engine
        finally:
            errors.seek(0)
            assert not (said := errors.read()), said


class Puppet:
    def __init__(self, engine, nursery, listeners):
        self._engine, self._nursery = engine, nursery
        self._listeners = listeners
        self._sockets = {}
        self._names = count()
        self._alarm = trio.CancelScope()
        self._due = math.inf
        self._change = trio.Event()

    def call(self, method, *arguments):
        order = {"time": trio.current_time() * 1000, "type": method, "arguments": arguments}
        print(json.dumps(order), file=self._engine.stdin, flush=True)
        value, acts, due = json.loads(self._engine.stdout.readline())["reply"]
        self._due = self._alarm.deadline = math.inf if due is None else due / 1000
        for act in acts:
            self._do(*act)
        return value

    run = partialmethod(call, "run")  # any code, in the client's own language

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

    def _prompt(self, *order):
        self.call(*order)
        self._change.set()
        self._change = trio.Event()

    async def ring(self):
        while True:
            with trio.CancelScope(deadline=self._due) as self._alarm:
                await trio.sleep_forever()
            self._prompt("wake")

    async def _carry(self, number, url, outgoing):
        def hear(*event):
            self._prompt("hear", number, *event)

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

    tick = property(lambda self: self.call("field", "tick"))
    gaps = property(lambda self: self.call("field", "gaps"))
    connection = property(lambda self: self.call("field", "connection"))
    round_trip_seconds = property(lambda self: self.call("field", "round_trip_seconds"))
    state = property(lambda self: cattrs.structure(self.call("field", "state"), State))
    ending = property(lambda self: _error(self.call("field", "ending")))

    def press(self, ability, target=None, **options):
        return self._start("press", {"ability": ability, "target": target, **options}, True)

    def plan(self, ability, target=None, **options):
        return self.send("plan", ability=ability, target=target, **options)

    def end_turn(self):
        return self.send("end_turn")

    def send(self, do, **fields):
        return self._start(do, fields, False)

    def send_message(self, data, **options):
        if error := _error(self.call("send_message", data, options)):
            raise error

    def _start(self, verb, fields, is_stamped):
        name = str(next(self._names))
        given = {key: value for key, value in fields.items() if value is not None}
        self.call("start", name, verb, given, is_stamped)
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
        ask = partial(self._puppet.call, "outcome", self._name + key)
        await self._puppet.until(ask)
        outcome = ask()
        if "code" in outcome:
            raise _error(outcome)
        return Answer.of(outcome)


def _error(fields):
    return fields and ClientError(fields["code"], fields["detail"], fields["winner"])


@asynccontextmanager
async def _open(engine, url, token, *, mocked=True, **options):
    listeners = {key: options.pop(f"on_{key}", None) for key in ("event", "connection", "message")}
    with engine() as process, ungrouped():
        async with trio.open_nursery() as nursery:
            puppet = Puppet(process, nursery, listeners)
            nursery.start_soon(puppet.ring)
            puppet.call("join", url, token, options, mocked)
            await puppet.until(lambda: puppet.connection == "connected")
            yield puppet
            nursery.cancel_scope.cancel()


open_javascript_player = partial(_open, _node)
# With `mocked=False` it has its own clock, and a real WebSocketPeer.
open_godot_player = partial(_open, _godot)
