"""A server's battles: opening them, their tokens, and the room of each that has had a client."""

from collections.abc import Collection
from pathlib import Path
from typing import Unpack

import trio

from tiltyard.combat import Hooks
from tiltyard.messages import Rules

from ...battle import Battle
from ...opening import FighterList
from ..arena import Arena, ArenaOptions, Departure
from ..folder import log_path
from . import catchup
from .limits import ServerLimits
from .meta import salt_of, salted, with_hosts_meta
from .replies import Code, Error, Over, Refused
from .room import Room
from .tokens import Keyring

FAILED = Error(Code.BATTLE_FAILED, "the battle has failed; the server's operator can tell why")
SHUTTING_DOWN = Error(Code.SHUTTING_DOWN, "the server is shutting down; connect again later")


class Registry:
    def __init__(
        self,
        arena: Arena,
        keyring: Keyring,
        limits: ServerLimits,
        rules: Rules,
        hooks: Hooks | None,
    ) -> None:
        self.arena = arena
        self.keyring = keyring
        self.limits = limits
        self.unresumed: Collection[str] = ()
        self._rules = rules
        self._hooks = hooks
        self._rooms: dict[str, Room] = {}
        self._opening = 0

    async def open(
        self, id: str, roster: FighterList, rules: Rules | None, **options: Unpack[ArenaOptions]
    ) -> Battle:
        if self.arena.statistics().battles + self._opening >= self.limits.battles:
            raise Refused(Code.FULL, f"the server holds its limit of {self.limits.battles} battles")
        options["meta"] = salted(options.get("meta"))
        options["hooks"] = with_hosts_meta(options.get("hooks", self._hooks))
        self._opening += 1
        try:
            return await self.arena.open(id, rules or self._rules, roster, **options)
        finally:
            self._opening -= 1

    def room(self, id: str) -> Room | None:
        if id not in self._rooms and (battle := self.arena.get(id)):
            self._rooms[id] = Room(battle, self.limits)
        return self._rooms.get(id)

    def depart(self, departure: Departure) -> None:
        if room := self._rooms.pop(departure.id, None):
            outcome = departure.outcome
            ended = Over(outcome.reason, outcome.winner) if outcome else SHUTTING_DOWN
            room.end(FAILED if departure.error else ended)

    def log(self, id: str) -> Path:
        return log_path(self.arena.folder, id)

    def token(self, battle: Battle, who: int) -> str:
        return self.keyring.token(battle.id, salt_of(battle.meta), who)

    async def admit(self, id: str, token: str) -> tuple[int, Room | None]:
        """Whom a token stands for, and the room if the battle still runs.

        A battle that never was gets the same refusal as a wrong token, so ids cannot be probed.
        """
        if room := self.room(id):
            meta = room.battle.meta
        else:
            meta = await trio.to_thread.run_sync(catchup.header_meta, self.log(id))
        if (who := self.keyring.bearer(token, id, salt_of(meta))) is None:
            raise Refused(Code.UNAUTHORIZED, "this token is not for a combatant of this battle")
        return who, room

    async def ending(self, id: str) -> Over | None:
        return await trio.to_thread.run_sync(catchup.ending, self.log(id))
