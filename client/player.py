"""One combatant's player: a bot, or one of a load test's many."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from random import Random
from typing import Unpack

import anyio
import cattrs

from .driver import Client, Pending
from .sessions.player import PlayerOptions, PlayerSession
from .sessions.state import Own, State


class Player(Client):
    """One combatant's player, as `open_player` gives it."""

    _session: PlayerSession

    @property
    def state(self) -> State:
        """The battle as this player sees it. Read it anew each time, as a reconnect replaces it."""
        return self._session.state

    @property
    def tick(self) -> float:
        """The tick to show. It runs ahead of the server, so that a press arrives in time."""
        return self._session.clock.tick(anyio.current_time())

    @property
    def round_trip_seconds(self) -> float:
        return self._session.clock.round_trip

    def press(
        self,
        ability: str,
        target: int | None = None,
        *,
        params: Mapping[str, int] | None = None,
        at: int | None = None,
    ) -> Pending:
        """Press a button at the current `tick`, or `at` a tick up to a second ahead."""
        self._pause.cancel()
        return Pending(self, self._session.press(ability, target, params, at, anyio.current_time()))

    def plan(
        self, ability: str, target: int | None = None, *, params: Mapping[str, int] | None = None
    ) -> Pending:
        """Choose what to do with the next turn."""
        return self.send("plan", ability=ability, target=target, params=params and dict(params))

    def end_turn(self) -> Pending:
        """End this player's open turn."""
        return self.send("end_turn")

    def send_message(self, data: object, *, replaces: str | None = None) -> None:
        """Send any JSON to the host. It waits for the rate limit, and is never resent or logged.

        With a key such as `replaces="position"`, it takes the place of any message with that key
        that is still waiting.
        """
        self._send_message(data, replaces)

    async def look(self, target: int | None = None) -> Own:
        """Ask the server for a fresh `you`. Its buttons say what a press at `target` would do."""
        view = await self._reply(self._request("look", target=target))
        return cattrs.structure(view["you"], Own)

    async def reach(self, tick: float) -> None:
        """Sleep until the clock shows this tick."""
        await anyio.lowlevel.checkpoint()
        while not self.ending and self.tick < tick:
            seconds = self._session.clock.seconds_until(tick, anyio.current_time())
            # In steps, as the clock may be running fast to correct itself.
            await anyio.sleep(min(seconds * 0.9, 0.1) + 0.0005)
        await self.until(lambda: not self.ending)


@asynccontextmanager
async def open_player(
    url: str, token: str, **options: Unpack[PlayerOptions]
) -> AsyncIterator[Player]:
    """Play in the battle at `url`, such as `ws://127.0.0.1:8765/battles/cave-1`."""
    player = Player(PlayerSession(token, anyio.current_time(), Random(), **options))
    async with player._running(f"{url}/play", options):
        yield player
