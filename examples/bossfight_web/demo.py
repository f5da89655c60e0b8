"""Putting the demo on a server: its hooks, its page and its lobby."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import trio
from attrs import evolve

from tiltyard.actors.grouping import ungrouped
from tiltyard.actors.hosting.server import Server
from tiltyard.combat import Hooks, Selection

from ..bossfight.ground import Ground
from .fight import Fight
from .lobby import Lobby

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


class Demo:
    """Open the server with its `hooks`, which add to those given, and then enter `serving`.

    They are the server's, and not each fight's, as any player's hello may wake a fight.
    """

    def __init__(self, hooks: Hooks | None = None) -> None:
        hooks = hooks or Hooks()
        self.hooks = evolve(hooks, selectors={**hooks.selectors, "in_reach": self._in_reach})
        self._fights: dict[str, Fight] = {}

    @asynccontextmanager
    async def serving(self, server: Server) -> AsyncIterator[None]:
        """Serve the page at `/` for the length of the block."""
        for file in Path(__file__).with_name("page").iterdir():
            if kind := _TYPES.get(file.suffix):
                path = "/" if file.name == "index.html" else f"/{file.name}"
                server.add_page(path, file.read_bytes(), f"{kind}; charset=utf-8")
        with ungrouped():
            async with trio.open_nursery() as nursery:
                server.add_channel("/lobby", Lobby(server, self._fights, nursery).welcome)
                yield
                nursery.cancel_scope.cancel()

    def _in_reach(self, asked: Selection) -> list[int]:
        fight = self._fights.get(asked.battle)
        return (fight.director.ground if fight else Ground()).in_reach(asked)
