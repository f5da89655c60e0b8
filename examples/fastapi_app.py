"""Duels over HTTP, on asyncio. Stop it and start it again, and they go on where they were.

    uvicorn --factory tiltyard.examples.fastapi_app:create_app

It shows the wiring alone: anybody who can reach it may press for either side and read every record.
A game adds its own accounts, or uses `tiltyard serve`.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, WebSocket, WebSocketDisconnect
from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse

from tiltyard.actors import BattleClosed, FellBehind, Overloaded
from tiltyard.actors.hosting import ArenaClosed, Departure, IdTaken, aio
from tiltyard.combat import bundled_rules
from tiltyard.messages import BadInput, Fighter, Press, Record, Side, read, to_json

RULES = bundled_rules()
ROSTER = (
    # One that listed no `abilities` could press them all, the goblin's free `claw` too.
    Fighter(
        name="knight",
        side=Side.HERO,
        resources={"stamina": 100},
        abilities=("slash", "bash", "dodge", "breathe"),
    ),
    Fighter(name="goblin", side=Side.ENEMY, abilities=("stab", "claw")),
)
STATUSES = {BadInput: 422, IdTaken: 409, BattleClosed: 410, ArenaClosed: 503, Overloaded: 503}

log = logging.getLogger(__name__)
router = APIRouter(prefix="/battles/{id}")


# Every dependency and route is `async`: FastAPI would run a plain function on another thread.
async def the_arena(connection: HTTPConnection) -> aio.Arena:
    arena: aio.Arena = connection.state.arena
    return arena


Arena = Annotated[aio.Arena, Depends(the_arena)]


async def the_battle(id: str, arena: Arena) -> aio.Battle:
    if battle := arena.get(id):
        return battle
    raise HTTPException(404, "no such battle is running")


Battle = Annotated[aio.Battle, Depends(the_battle)]


@router.put("", status_code=201)
async def begin(id: str, arena: Arena) -> tuple[int, ...]:
    return (await arena.open(id, RULES, ROSTER)).combatants


@router.get("")
async def look(battle: Battle) -> list[dict[str, Any]]:
    return [to_json(battle.view(who)) for who in battle.combatants]


@router.post("/presses")
async def press(battle: Battle, body: dict[str, Any]) -> dict[str, Any]:
    """A refusal is an answer like any other. With an `id`, a press is safe to send again."""
    answer = await battle.send(read(Press, body))
    return {"accepted": answer.accepted, **spelt(answer)}


@router.delete("", status_code=204)
async def stop(id: str, arena: Arena) -> None:
    await arena.close(id)


@router.websocket("/events")
async def follow(socket: WebSocket, battle: Battle) -> None:
    async with battle.events() as events, asyncio.TaskGroup() as tasks:
        await socket.accept()
        forwarding = tasks.create_task(forward(events, socket))
        while (await socket.receive())["type"] != "websocket.disconnect":
            pass
        forwarding.cancel()


async def forward(events: aio.Events, socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect):
        try:
            async for record in events:
                await socket.send_json(spelt(record))
        except (FellBehind, BattleClosed) as error:
            await socket.close(1011, type(error).__name__)
        else:
            await socket.close()


def spelt(record: Record) -> dict[str, Any]:
    place = {"seq": record.seq, "tick": record.tick, "event": record.event}
    return place | to_json(record.decision)


def report(departure: Departure) -> None:
    if departure.error:
        log.error("battle %s failed", departure.id, exc_info=departure.error)


async def refuse(_: HTTPConnection, error: Exception) -> JSONResponse:
    # The text of `IdTaken` names a path on this server.
    detail = "that id is taken" if isinstance(error, IdTaken) else str(error)
    return JSONResponse({"detail": detail}, STATUSES[type(error)])


def create_app(folder: str | Path = "battles") -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, aio.Arena]]:
        async with aio.manage_collector(), aio.open_arena(folder, on_leave=report) as arena:
            for why in (await arena.resume()).failed.values():
                log.error("not resumed: %s", why)
            yield {"arena": arena}

    app = FastAPI(lifespan=lifespan, exception_handlers=dict.fromkeys(STATUSES, refuse))
    app.include_router(router)
    return app
