"""Presses a second over real WebSockets, against a bare echo server: `python websocket.py`.

Each server is a process of its own. Ours is driven by `tiltyard.client`, and the echo by as many
bare sockets with the same frame. Each sends a press as soon as its last was answered. As they share
the machine with the server, the two are compared by the CPU time that the server takes. Ours also
pays for telling each player the time once a second.
"""

import json
import math
import os
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import trio
from websockets import ConnectionClosed
from websockets.trio.client import ClientConnection, connect
from websockets.trio.server import ServerConnection, serve

from tiltyard.client import Player, open_host, open_player

Press = Callable[[], Awaitable[None]]
Join = Callable[[AsyncExitStack, int, int], Awaitable[list[Press]]]

HEROES = 4
HIT = {"name": "hit", "at": 0, "effects": [{"do": "damage", "amount": 1}]}
BATTLE = {
    "rules": {"abilities": {"poke": {"markers": [HIT]}}},
    "combatants": [{"name": "hero", "side": "hero", "abilities": ["poke"]}] * HEROES
    + [{"name": "dummy", "side": "enemy", "health": 10**9}],
}
SECRET = secrets.token_hex()
PLAYER = {"frames_per_second": 1_000_000, "look_seconds": math.inf, "stall_seconds": 120}
PRESS = '{"do":"press","id":"0123456789abcdef-25","ability":"poke"}'  # as a player words it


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


async def players(stack: AsyncExitStack, port: int, battles: int) -> list[Press]:
    async def press(player: Player) -> None:
        # With no `at`, or the wait would include the time that the server holds it for.
        if (answer := await player.send("press", ability="poke")).reason != "started":
            raise RuntimeError(f"a press did not start: {answer}")

    presses = []
    for _ in range(battles):
        url = f"ws://127.0.0.1:{port}/battles/{secrets.token_hex(8)}"
        async with open_host(url, SECRET, stall_seconds=PLAYER["stall_seconds"]) as host:
            tokens = await host.open(**BATTLE)
        for who in range(1, HEROES + 1):
            player = await stack.enter_async_context(open_player(url, tokens[who], **PLAYER))
            presses.append(partial(press, player))
    await trio.sleep(1.5)  # A new player asks the time often, and after this once a second.
    return presses


async def echoers(stack: AsyncExitStack, port: int, battles: int) -> list[Press]:
    async def press(socket: ClientConnection) -> None:
        await socket.send(PRESS)
        await socket.recv()

    dial = partial(connect, f"ws://127.0.0.1:{port}", proxy=None, compression=None)
    sockets = [await stack.enter_async_context(dial()) for _ in range(battles * HEROES)]
    return [partial(press, socket) for socket in sockets]


async def load(port: int, pid: int, join: Join, battles: int, presses: int) -> dict[str, float]:
    waits: list[float] = []

    async def play(press: Press) -> None:
        for _ in range(presses):
            began = time.perf_counter()
            await press()
            waits.append(time.perf_counter() - began)

    async with AsyncExitStack() as stack:
        joined = await join(stack, port, battles)
        began, cpu = time.perf_counter(), cpu_seconds(pid)
        async with trio.open_nursery() as nursery:
            for press in joined:
                nursery.start_soon(play, press)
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
                trio.run(load, *ours, players, battles, presses),
                trio.run(load, *bare, echoers, battles, presses),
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
