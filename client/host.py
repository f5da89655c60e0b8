"""A game's back end, in charge of one battle."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from random import Random
from typing import Unpack

import anyio

from tiltyard.messages import Fighter, Rules, to_json

from .driver import Client
from .sessions.host import HostOptions, HostSession
from .sessions.requests import Json


class Host(Client):
    """A host of one battle, as `open_host` gives it."""

    _session: HostSession

    @property
    def running(self) -> bool:
        """Whether the battle has been opened."""
        return self._session.running

    async def open(
        self,
        combatants: Iterable[Fighter | Json],
        rules: Rules | Json | None = None,
        *,
        seed: int | None = None,
        meta: object = None,
    ) -> dict[int, str]:
        """Begin the battle, and return each combatant's token by its number."""
        roster = [to_json(each) if isinstance(each, Fighter) else each for each in combatants]
        written = to_json(rules) if isinstance(rules, Rules) else rules
        opening = self._request("open", combatants=roster, rules=written, seed=seed, meta=meta)
        return _by_number(await self._reply(opening))

    async def tokens(self) -> dict[int, str]:
        """The token of each combatant that is in the battle now, by its number."""
        return _by_number(await self._reply(self._request("tokens")))

    async def watch(self) -> None:
        """Have `on_event` called with every later record.

        Records that are made while the host is disconnected are missed, so each reconnect adds to
        `gaps`.
        """
        await self._reply(self._request("watch"))

    def send_message(
        self, data: object, to: Iterable[int] | None = None, *, replaces: str | None = None
    ) -> None:
        """Send any JSON to the players of the combatants in `to`, or else to all players.

        Only players who are connected get it. `replaces` works as in `Player.send_message`.
        """
        self._send_message(data, replaces, to=None if to is None else list(to))


def _by_number(reply: Json) -> dict[int, str]:
    return {each["who"]: each["token"] for each in reply["tokens"]}


@asynccontextmanager
async def open_host(url: str, secret: str, **options: Unpack[HostOptions]) -> AsyncIterator[Host]:
    """Host the battle at `url`, such as `ws://127.0.0.1:8765/battles/cave-1`."""
    host = Host(HostSession(secret, anyio.current_time(), Random(), **options))
    async with host._running(f"{url}/host", options):
        yield host
