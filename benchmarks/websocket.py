"""Presses a second over real WebSockets, against a bare echo server: `python websocket.py`.

Each server is a process of its own. The same clients drive both, each sending a press as soon as
its last was answered. As they share the machine with the server, the two are compared by the CPU
time that the server takes.
"""

import json
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path

import trio
from websockets import ConnectionClosed
from websockets.trio.client import ClientConnection, connect
from websockets.trio.server import ServerConnection, serve

HEROES = 4
HIT = {"name": "hit", "at": 0, "effects": [{"do": "damage", "amount": 1}]}
BATTLE = {
    "rules": {"abilities": {"poke": {"markers": [HIT]}}},
    "combatants": [{"name": "hero", "side": "hero", "abilities": ["poke"]}] * HEROES
    + [{"name": "dummy", "side": "enemy", "health": 10**9}],
}
SECRET = secrets.token_hex()


async def echo_server() -> None:
    async def echo(socket: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            async for message in socket:
                await socket.send(message)

    async with trio.open_nursery() as nursery:
        server = await nursery.start(partial(serve, echo, 0, host="127.0.0.1", compression=None))
        print(f"http://127.0.0.1:{server.listeners[0].socket.getsockname()[1]}/", flush=True)


@contextmanager
def running(*command: str) -> Iterator[tuple[int, int]]:
    """A server's port and process id."""
    environment = os.environ | {"TILTYARD_SECRET": SECRET}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            ports = (re.search(r"127\.0\.0\.1:(\d+)/", line) for line in process.stdout)
            yield int(next(filter(None, ports))[1]), process.pid
        finally:
            process.kill()


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@asynccontextmanager
async def greeted(port: int, path: str, token: str) -> AsyncIterator[ClientConnection]:
    url = f"ws://127.0.0.1:{port}{path}"
    async with connect(url, proxy=None, compression=None, max_queue=None) as socket:
        await socket.send(json.dumps({"do": "hello", "protocol": 1, "token": token}))
        await socket.recv()
        yield socket


async def load(port: int, pid: int, battles: int, presses: int, echoes: bool) -> dict[str, float]:
    waits: list[float] = []

    async def play(socket: ClientConnection) -> None:
        for id in range(presses):
            began = time.perf_counter()
            await socket.send(json.dumps({"do": "press", "id": id, "ability": "poke"}))
            while (reply := await socket.recv()).startswith('{"type":"events"'):
                pass
            waits.append(time.perf_counter() - began)
            if not (echoes or '"reason":"started"' in reply):
                raise RuntimeError(f"a press did not start: {reply}")

    async with AsyncExitStack() as stack:
        players = []
        for battle in (f"/battles/{secrets.token_hex(8)}" for _ in range(battles)):
            async with greeted(port, f"{battle}/host", SECRET) as host:
                await host.send(json.dumps({"do": "open", **BATTLE}))
                seats = json.loads(await host.recv()).get("tokens", [{"token": ""}] * HEROES)
            for seat in seats[:HEROES]:
                joining = greeted(port, f"{battle}/play", seat["token"])
                players.append(await stack.enter_async_context(joining))
        began, cpu = time.perf_counter(), cpu_seconds(pid)
        async with trio.open_nursery() as nursery:
            for player in players:
                nursery.start_soon(play, player)
        seconds, cpu = time.perf_counter() - began, cpu_seconds(pid) - cpu
    return {
        "per_second": len(waits) / seconds,
        "per_cpu_second": len(waits) / cpu,
        "median_wait_ms": statistics.median(waits) * 1000,
    }


def measure(quick: bool) -> dict[str, float]:
    """Medians over alternating runs. Every press also sends its five events to four players."""
    battles, presses, repeats = (10, 25, 1) if quick else (50, 50, 5)
    tiltyard = [str(Path(sys.executable).with_name("tiltyard")), "serve", "--port", "0"]
    unlimited = ["--limit", "frames_per_second=1000000", "--limit", "bytes_per_second=1000000000"]
    with (
        tempfile.TemporaryDirectory() as folder,
        running(*tiltyard, "--logs", folder, *unlimited) as ours,
        running(sys.executable, __file__, "--echo") as bare,
    ):
        pairs = [
            (
                trio.run(load, *ours, battles, presses, False),
                trio.run(load, *bare, battles, presses, True),
            )
            for _ in range(repeats)
        ]
    return {
        "websocket_players": battles * HEROES,
        "websocket_vs_echo": statistics.median(
            served["per_cpu_second"] / echoed["per_cpu_second"] for served, echoed in pairs
        ),
        **{
            f"websocket_{what}_{figure}": statistics.median(pair[side][figure] for pair in pairs)
            for side, what in enumerate(("presses", "echoes"))
            for figure in pairs[0][side]
        },
    }


if __name__ == "__main__":
    if "--echo" in sys.argv:
        trio.run(echo_server)
    else:
        print(json.dumps(measure(quick="--quick" in sys.argv), indent=2))
