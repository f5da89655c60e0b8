"""Servers, in this process or in one of their own, and a bare socket as strict as Godot's."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from prometheus_client.parser import text_string_to_metric_families
from websockets import ConnectionClosed
from websockets.trio.client import connect

from tiltyard.actors.hosting.server import ServerLimits, open_server
from tiltyard.client import open_host
from tiltyard.combat import load_rules

TILTYARD = str(Path(sys.executable).with_name("tiltyard"))
RULES_FILE = Path(__file__).with_name("rules.toml")
RULES = load_rules(RULES_FILE)
SECRET = "only-for-these-tests-0123456789abcdef"
FULL_HEALTH = 1_000_000
UNLISTED = {"name": "hero", "side": "hero", "resources": {"secret_sauce": 5}}
HERO = UNLISTED | {"abilities": list(RULES.abilities)}
DUMMY = {"name": "dummy", "side": "enemy", "health": FULL_HEALTH}
PARTY = [HERO, HERO, DUMMY]

# Only a test that hangs waits this long, and no limit on time may pass just for a slow machine.
PATIENCE = 120
PATIENT = {"hello_seconds": PATIENCE, "stall_seconds": PATIENCE}
PATIENT_CLIENT = {"stall_seconds": PATIENCE, "give_up_seconds": PATIENCE}


def serving(folder, limits=(), *, patient=True, **options):
    limits = ServerLimits(**(PATIENT if patient else {}) | dict(limits))
    return open_server(folder, SECRET, **{"rules": RULES, "limits": limits, **options})


class Client:
    """It keeps every frame that it reads in `frames`."""

    def __init__(self, websocket):
        self.websocket = websocket
        self.frames = []

    async def send(self, do, **fields):
        await self.websocket.send(json.dumps({"do": do, **fields}))

    async def read(self):
        with trio.fail_after(PATIENCE):
            frame = json.loads(await self.websocket.recv())
        if frame["type"] == "part":
            text = frame["text"]
            while not frame["last"]:
                frame = json.loads(await self.websocket.recv())
                text += frame["text"]
            frame = json.loads(text)
        self.frames.append(frame)
        return frame

    async def until(self, *types):
        while (frame := await self.read())["type"] not in types:
            assert frame["type"] != "error", frame
        return frame

    async def reply(self):
        return await self.until("answer", "error", "view", "time", "tokens", "watching")

    async def ask(self, do, **fields):
        await self.send(do, **fields)
        return await self.reply()

    async def hello(self, token, **fields):
        await self.send("hello", **{"protocol": 1, "token": token, **fields})
        return await self.until("snapshot", "welcome", "over", "error")

    async def farewell(self):
        """The last frame, and the code that the connection closed with."""
        try:
            while True:
                await self.read()
        except ConnectionClosed:
            return self.frames[-1], self.websocket.close_code

    @property
    def events(self):
        return [event for frame in self.frames for event in frame.get("events", ())]

    async def vanish(self):
        """Go with no closing handshake, as when a cable is pulled."""
        await self.websocket.stream.aclose()


@asynccontextmanager
async def calling(port, path, **options):
    patient = {"open_timeout": PATIENCE, "ping_interval": None, "proxy": None}
    url = f"ws://127.0.0.1:{port}{path}"
    async with connect(url, **{"max_size": 65_535, "max_queue": None, **patient, **options}) as it:
        yield Client(it)


@asynccontextmanager
async def hosting(port, battle="b"):
    async with calling(port, f"/battles/{battle}/host") as host:
        host.welcome = await host.hello(SECRET)
        yield host


@asynccontextmanager
async def playing(port, token, battle="b", since=None, **options):
    async with calling(port, f"/battles/{battle}/play", **options) as player:
        player.greeting = await player.hello(token, since=since)
        yield player


def url_of(port, battle="b"):
    return f"ws://127.0.0.1:{port}/battles/{battle}"


async def opened(port, battle="b", combatants=PARTY, **fields):
    """Open a battle, and return its tokens by spawn number."""
    async with open_host(url_of(port, battle), SECRET, **PATIENT_CLIENT) as host:
        return await host.open(combatants, **fields)


async def get(port, path):
    """The status and body of a plain request, whose path goes exactly as it is given."""
    async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
        await stream.send_all(
            f"GET {path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n".encode()
        )
        head, _, body = b"".join([data async for data in stream]).partition(b"\r\n\r\n")
    return int(head.split()[1]), body.decode()


async def metric(port, name, **labels):
    families = text_string_to_metric_families((await get(port, "/metrics"))[1])
    samples = (sample for family in families for sample in family.samples)
    return sum(each.value for each in samples if (each.name, each.labels) == (name, labels))


async def eventually(condition):
    """Poll for something that another process shows no event for."""
    with trio.fail_after(PATIENCE):
        while not await condition():  # noqa: ASYNC110
            await trio.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


def environment(secret=SECRET, store=None):
    ours = {"TILTYARD_SECRET": secret, "TILTYARD_STORE": store}
    return {name: value for name, value in (os.environ | ours).items() if value is not None}


class Process:
    """`tiltyard serve`, once it listens. Leaving the block kills it, if it still runs."""

    def __init__(
        self,
        folder,
        *arguments,
        port=0,
        limits=(),
        secret=SECRET,
        store=None,
        patient=True,
        **options,
    ):
        command = [TILTYARD, "serve", "--port", port, *arguments]
        command += ["--logs", folder] if folder else []
        command += ["--rules", RULES_FILE] if folder or store else []
        for name, value in ((PATIENT if patient else {}) | dict(limits)).items():
            command += ["--limit", f"{name}={value}"]
        self.popen = subprocess.Popen(
            list(map(str, command)),
            env=environment(secret, store),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.said = self.popen.stdout.readline() + self.popen.stdout.readline()
        listening = re.search(r"http://127\.0\.0\.1:(\d+)/", self.said)
        assert listening, self.kill()
        self.port = int(listening[1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.popen.returncode is None:
            self.kill()

    async def metric(self, name):
        return await metric(self.port, name)

    def kill(self):
        """Send SIGKILL, and return what it had written to standard error."""
        self.popen.kill()
        return self.popen.communicate()[1]

    async def terminate(self):
        """Send SIGTERM, and return its exit code and standard error."""
        self.popen.terminate()
        _, errors = await trio.to_thread.run_sync(self.popen.communicate, None, PATIENCE)
        return self.popen.returncode, errors
