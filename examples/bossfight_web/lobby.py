"""The game's half of the demo: seats, walking and positions, on a WebSocket of its own.

A browser connects to `/lobby` and is given a hero and its token. With that it plays over the
ordinary protocol, as any client would. The hero stays for as long as the lobby's socket does.
"""

import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import cycle
from pathlib import Path

import orjson
import trio
from attrs import define, field
from websockets import CloseCode
from websockets.trio.server import ServerConnection

from tiltyard.actors import Battle, BattleClosed
from tiltyard.actors.grouping import ungrouped
from tiltyard.actors.hosting.server import Server
from tiltyard.messages import End, Leave, Spawn

from ..bossfight import FRAME_TICKS, ROSTER, RULES, SEATS, Director, hero

MOST_FIGHTS = 16
NAMES = ("Rowan", "Hazel", "Willow", "Oak", "Maple", "Fir", "Laurel", "Yew")
FRAME_SECONDS = FRAME_TICKS / RULES.tick_rate

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADINGS = {f"[{x},{y}]".encode(): (x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)}

# A real client has these as animations: each clip's length, and the markers on the way.
_CLIPS = {
    ability.clip or name: {
        "ticks": ability.ticks,
        "cooldown": ability.cooldown,
        "cues": [{"name": cue.name, "at": cue.at} for cue in ability.timeline()],
    }
    for name, ability in RULES.abilities.items()
}


@define(eq=False)
class Fight:
    battle: Battle
    director: Director
    players: int = 0
    names: Iterator[str] = field(factory=lambda: cycle(NAMES))

    async def direct(self) -> None:
        with suppress(BattleClosed):
            while not self.battle.outcome:
                self.director.step(self.battle)
                await trio.sleep(FRAME_SECONDS)


class Lobby:
    def __init__(self, server: Server, nursery: trio.Nursery) -> None:
        self._fights: list[Fight] = []
        self._server = server
        self._nursery = nursery
        self._choosing = trio.Lock()

    async def welcome(self, socket: ServerConnection) -> None:
        if (fight := await self._choose()) is None:
            await socket.aclose(CloseCode.TRY_AGAIN_LATER, "Every seat is taken.")
            return
        fight.players += 1
        try:
            with suppress(BattleClosed):
                await self._play(fight, socket)
        finally:
            fight.players -= 1
            if not fight.players:
                self._fights.remove(fight)
                with suppress(BattleClosed):
                    fight.battle.submit(End())

    async def close(self) -> None:
        """Nobody could take up these fights after a restart, so they end now."""
        await self._choosing.acquire()  # for good
        for fight in list(self._fights):
            await self._server.arena.close(fight.battle.id)

    async def _choose(self) -> Fight | None:
        """Everybody joins the same fight until it is full or over."""
        async with self._choosing:
            for fight in self._fights:
                if fight.players < SEATS and not fight.battle.outcome:
                    return fight
            if len(self._fights) == MOST_FIGHTS:
                return None
            director, id = Director(), f"bossfight-{secrets.token_hex(4)}"
            fight = Fight(
                await self._server.open(id, ROSTER, RULES, hooks=director.hooks), director
            )
            self._fights.append(fight)
            self._nursery.start_soon(fight.direct)
            return fight

    async def _play(self, fight: Fight, socket: ServerConnection) -> None:
        battle = fight.battle
        who = (await battle.send(Spawn(fighter=hero(next(fight.names))))).who
        if who is None:  # The fight ended that very moment.
            return
        try:
            seat = {"battle": battle.id, "token": self._server.token(battle, who), "clips": _CLIPS}
            await socket.send(orjson.dumps({"type": "seat", **seat}), text=True)
            await _walk(fight, who, socket)
        finally:
            with suppress(BattleClosed):
                battle.submit(Leave(who=who))


async def _walk(fight: Fight, who: int, socket: ServerConnection) -> None:
    """Send each frame's scene, and take headings in between."""
    while not fight.battle.closed:
        scene = {"type": "scene", "tick": fight.battle.tick, **fight.director.scene()}
        await socket.send(orjson.dumps(scene), text=True)
        with trio.move_on_after(FRAME_SECONDS):
            while True:
                if (heading := _HEADINGS.get(await socket.recv(decode=False))) is None:
                    return
                fight.director.steer(who, *heading)


@asynccontextmanager
async def open_demo(server: Server) -> AsyncIterator[None]:
    """Serve the fight's page at `/` for the length of the block. Leaving ends its fights."""
    for file in Path(__file__).parent.iterdir():
        if kind := _TYPES.get(file.suffix):
            path = "/" if file.name == "index.html" else f"/{file.name}"
            server.add_page(path, file.read_bytes(), f"{kind}; charset=utf-8")
    with ungrouped():
        async with trio.open_nursery() as nursery:
            lobby = Lobby(server, nursery)
            server.add_channel("/lobby", lobby.welcome)
            yield
            await lobby.close()
            nursery.cancel_scope.cancel()
