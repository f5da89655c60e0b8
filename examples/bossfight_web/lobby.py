"""The game's own WebSocket, `/lobby`: seats, walking, positions, and the report at the end.

A page first says which fight it wants and which token it has, if any. It is given a `seat`, with
whose token it plays over the ordinary protocol. Here it sends `["walk", x, y]` for a heading or
`["walk_to", x, y]` for a place, and gets each frame's `scene`, then `over`, and then the `report`.
"""

from contextlib import suppress
from hmac import compare_digest

import orjson
import trio
from websockets.trio.server import ServerConnection

from tiltyard.actors import Battle, BattleClosed
from tiltyard.actors.hosting import ArenaClosed, TakenOver
from tiltyard.actors.hosting.server import Server
from tiltyard.actors.hosting.server.replies import Code, Refused
from tiltyard.logs import LogError
from tiltyard.logs.files import StorageDown

from ..bossfight import ROSTER, RULES
from .fight import FRAME_SECONDS, Fight
from .names import name_of, new_id
from .reports import Reports

MOST_FIGHTS = 16
_FURTHEST = 100


class Lobby:
    def __init__(self, server: Server, fights: dict[str, Fight], nursery: trio.Nursery) -> None:
        self._server = server
        self._fights = fights
        self._nursery = nursery
        self._reports = Reports(server)
        self._choosing = trio.Lock()

    async def welcome(self, socket: ServerConnection) -> None:
        with trio.move_on_after(self._server.limits.hello_seconds) as waiting:
            hello = await _receive(socket)
        if waiting.cancelled_caught:
            raise Refused(Code.NO_HELLO, "say which `fight` you want, and with which `token`")
        match hello:
            case {"fight": str(id), "token": str(token)}:
                # Either way the page dials again, and hears what has become of its fight.
                with suppress(BattleClosed, ArenaClosed, StorageDown, TakenOver):
                    await self._serve(socket, id if name_of(id) else "", token)
            case _:
                raise Refused(Code.BAD_FRAME, "the first frame has a `fight` and a `token`")

    async def _serve(self, socket: ServerConnection, id: str, token: str) -> None:
        if not (id and token and await self._tell_end(socket, id)):
            async with self._choosing:
                fight, who, note = await self._choose(id, token)
            id, token = fight.battle.id, self._server.token(fight.battle, who)
            await _send(socket, type="seat", fight=id, name=name_of(id), token=token, note=note)
            await _walk(socket, fight, who)
            if fight.battle.outcome:
                await self._server.arena.close(id)  # It waits for the end of the log.
                await self._tell_end(socket, id)

    async def _tell_end(self, socket: ServerConnection, id: str) -> bool:
        """Only if the fight is over: its log has the seed, and what each player kept secret."""
        try:
            outcome = await self._server.arena.outcome(id)
        except StorageDown:
            raise
        except LogError:
            return False
        if outcome:
            await _send(socket, type="over", name=name_of(id), winner=outcome.winner)
            await _send(socket, type="report", **await self._reports.of(id))
        return outcome is not None

    async def _choose(self, id: str, token: str) -> tuple[Fight, int, str | None]:
        """The seat that it had, or one in the fight that it wants, or else any; and why that."""
        wanted = await self._find(id) if id else None
        if wanted:
            for each in wanted.players:
                if compare_digest(
                    self._server.token(wanted.battle, each.who).encode(), token.encode()
                ):
                    return wanted, each.who, None
        note = f"{name_of(id)} is no longer being fought" if id and not wanted else None
        others = [each for each in self._fights.values() if each.attended and each is not wanted]
        for fight in [wanted, *others] if wanted else others:
            if who := await fight.seat():
                return fight, who, note
            note = note or f"{name_of(fight.battle.id)} has no free seat"
        self._check_room()
        fight = self._direct(await self._server.open(new_id(), ROSTER, RULES))
        who = await fight.seat()
        assert who, "a new fight has four bots"
        return fight, who, note

    async def _find(self, id: str) -> Fight | None:
        """A fight of an earlier run of the server goes on when somebody comes back to it."""
        if id in self._fights:
            return self._fights[id]
        self._check_room()
        try:
            return self._direct(await self._server.wake(id))
        except (StorageDown, TakenOver):
            raise
        except LogError:
            return None

    def _check_room(self) -> None:
        if len(self._fights) >= MOST_FIGHTS:
            raise Refused(Code.FULL, f"all {MOST_FIGHTS} fights are taken")

    def _direct(self, battle: Battle) -> Fight:
        async def direct() -> None:
            await fight.direct()
            del self._fights[battle.id]

        fight = self._fights[battle.id] = Fight(battle)
        self._nursery.start_soon(direct)
        return fight


async def _walk(socket: ServerConnection, fight: Fight, who: int) -> None:
    """Send each frame's scene, and take the player's steps in between."""
    fight.walk(who, 0)
    while not (fight.battle.outcome or fight.battle.closed):
        fight.attend(who)
        await _send(socket, type="scene", **fight.director.scene())
        with trio.move_on_after(FRAME_SECONDS):
            while True:
                match await _receive(socket):
                    case ["walk" | "walk_to" as verb, int(x) | float(x), int(y) | float(y)] if (
                        max(abs(x), abs(y)) <= _FURTHEST
                    ):
                        (fight.walk if verb == "walk" else fight.walk_to)(who, complex(x, y))
                    case _:
                        raise Refused(Code.BAD_FRAME, 'a step reads like ["walk", 1, 0]')


async def _receive(socket: ServerConnection) -> object:
    try:
        return orjson.loads(await socket.recv(decode=False))
    except orjson.JSONDecodeError:
        raise Refused(Code.BAD_FRAME, "the frame is not JSON") from None


async def _send(socket: ServerConnection, **frame: object) -> None:
    await socket.send(orjson.dumps(frame), text=True)
