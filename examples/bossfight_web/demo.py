"""Putting the demo on a server: its hooks, its messages, its page, its lobby and its reports."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from attrs import evolve

from tiltyard.actors import Battle
from tiltyard.actors.grouping import ungrouped
from tiltyard.actors.hosting.server import Server
from tiltyard.combat import Check, Hooks, Selection

from ..bossfight.ground import Ground
from .fight import Fights
from .lobby import Lobby
from .names import name_of
from .reports import Reports

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class Demo:
    """Open the server with its `hooks` and its `on_message`, and then enter `serving`.

    The hooks add to those given. They are the server's, and not each fight's, as any player's hello
    may wake a fight. Until a director has taken that fight up, no blow in it reaches anybody.
    """

    def __init__(self, hooks: Hooks | None = None) -> None:
        hooks = hooks or Hooks()
        selectors = {"in_reach": self._in_reach, "in_circle": self._in_circle}
        self.hooks = evolve(
            hooks,
            checks={**hooks.checks, "in_range": self._in_range},
            selectors={**hooks.selectors, **selectors},
        )
        self._fights: Fights | None = None

    def on_message(self, battle: Battle, who: int, data: object) -> None:
        """A page sends a step as soon as it connects. So a fight that it woke gets a director."""
        if self._fights and name_of(battle.id):
            self._fights.take_up(battle).hear(who, data)

    @asynccontextmanager
    async def serving(self, server: Server) -> AsyncIterator[None]:
        """Serve the page at `/` for the length of the block."""
        for file in Path(__file__).with_name("page").iterdir():
            if kind := _TYPES.get(file.suffix):
                path = "/" if file.name == "index.html" else f"/{file.name}"
                server.add_page(path, file.read_bytes(), f"{kind}; charset=utf-8")
        with ungrouped():
            async with trio.open_nursery() as nursery:
                self._fights, reports = Fights(server, nursery), Reports(server, nursery)
                server.add_channel("/lobby", Lobby(server, self._fights).welcome)
                server.add_pages("/recap", reports.recap)
                server.add_pages("/inspector", reports.inspector)
                yield
                fights, self._fights = self._fights, None
                with trio.move_on_after(server.limits.hello_seconds):
                    for fight in list(fights.running.values()):
                        await fight.shelter_everybody()
                nursery.cancel_scope.cancel()

    def _ground(self, id: str) -> Ground | None:
        fight = self._fights.running.get(id) if self._fights else None
        return fight.director.ground if fight else None

    def _in_range(self, asked: Check) -> str | None:
        ground = self._ground(asked.battle)
        return ground.in_range(asked) if ground else "the fight has yet to go on"

    def _in_reach(self, asked: Selection) -> list[int]:
        ground = self._ground(asked.battle)
        return ground.in_reach(asked) if ground else []

    def _in_circle(self, asked: Selection) -> list[int]:
        ground = self._ground(asked.battle)
        return ground.in_circle(asked) if ground else []
