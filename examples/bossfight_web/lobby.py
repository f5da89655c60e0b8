"""`/lobby`: a page that has no seat asks one question there, and gets one answer.

The page names the `fight` that it was invited to, if any, and the `seats` that its browser has had.
The answer is the `seat` to play from, with a `note` if that is not the one it might expect.
This is a WebSocket, and no plain request, so that the server checks where the page comes from.
"""

from contextlib import suppress

import orjson
import trio
from attrs import asdict, frozen
from websockets.trio.server import ServerConnection

from tiltyard.actors import BattleClosed
from tiltyard.actors.hosting import ArenaClosed, StorageDown, TakenOver
from tiltyard.actors.hosting.server import Code, Refused, Server
from tiltyard.logs import LogError

from ..bossfight import ROSTER, RULES
from .fight import Fight, Fights
from .names import name_of, new_id

MOST_FIGHTS = 16
_MOST_SEATS = 8


@frozen
class Seat:
    """The lobby only hands back a seat that it is shown. The battle checks its token."""

    fight: str
    token: str


class Lobby:
    def __init__(self, server: Server, fights: Fights) -> None:
        self._server = server
        self._fights = fights
        self._choosing = trio.Lock()

    async def welcome(self, socket: ServerConnection) -> None:
        with trio.move_on_after(self._server.limits.hello_seconds) as waiting:
            frame = await socket.recv(decode=False)
        if waiting.cancelled_caught:
            raise Refused(Code.NO_HELLO, "say which `fight` you want, and which `seats` you have")
        id, seats = _read(frame)
        # With no answer, the page asks again.
        with suppress(BattleClosed, ArenaClosed, StorageDown, TakenOver):
            async with self._choosing:
                seat, note = await self._choose(id if name_of(id) else "", seats)
            answer = {"seat": asdict(seat), "note": note}
            await socket.send(orjson.dumps(answer), text=True)

    async def _choose(self, id: str, seats: list[Seat]) -> tuple[Seat, str | None]:
        """A seat that it had, or one in the fight that it wants, or else any; and why that."""
        for seat in seats:
            if name_of(seat.fight) and id in ("", seat.fight) and await self._awaits(seat, id):
                return seat, None
        wanted = await self._find(id) if id else None
        note = f"{name_of(id)} is no longer being fought" if id and not wanted else None
        others = [each for each in self._fights.running.values() if each is not wanted]
        for fight in [wanted, *others] if wanted else others:
            if who := await fight.seat():
                return self._seat(fight, who), note
            note = note or f"{name_of(fight.battle.id)} has no free seat"
        self._check_room()
        fight = self._fights.take_up(await self._server.open(new_id(), ROSTER, RULES))
        who = await fight.seat()
        assert who, "a new fight has four bots"
        return self._seat(fight, who), note

    async def _awaits(self, seat: Seat, wanted: str) -> bool:
        """Whether no tab plays from this seat. A finished fight's is good for seeing its end."""
        if battle := self._server.arena.get(seat.fight):
            who = seat.token.partition(".")[0]
            return who not in map(str, self._server.connected(battle))
        try:
            return not await self._server.arena.outcome(seat.fight) or seat.fight == wanted
        except StorageDown:
            raise
        except LogError:
            return False

    async def _find(self, id: str) -> Fight | None:
        """A fight that sleeps is woken for somebody who was invited to it."""
        if id in self._fights.running:
            return self._fights.running[id]
        self._check_room()
        try:
            return self._fights.take_up(await self._server.wake(id))
        except (StorageDown, TakenOver):
            raise
        except LogError:
            return None

    def _check_room(self) -> None:
        if len(self._fights.running) >= MOST_FIGHTS:
            raise Refused(Code.FULL, f"all {MOST_FIGHTS} fights are taken")

    def _seat(self, fight: Fight, who: int) -> Seat:
        return Seat(fight.battle.id, self._server.token(fight.battle, who))


def _read(frame: bytes) -> tuple[str, list[Seat]]:
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(frame):
            case {"fight": str(id), "seats": list(seats)}:
                return id, [_read_seat(each) for each in seats[:_MOST_SEATS]]
    raise Refused(Code.BAD_FRAME, "the question is JSON, with a `fight` and a list of `seats`")


def _read_seat(seat: object) -> Seat:
    match seat:
        case {"fight": str(fight), "token": str(token)}:
            return Seat(fight, token)
    raise Refused(Code.BAD_FRAME, "a seat has a `fight` and a `token`")
