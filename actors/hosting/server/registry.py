"""A server's battles: opening and waking them, their tokens, their rooms, and their sleep."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn, Unpack

import trio
from attrs import define, field

from tiltyard.combat import Hooks
from tiltyard.logs import LogError
from tiltyard.logs.files import NoSuchBattle, StorageDown
from tiltyard.messages import Rules

from ...battle import Battle
from ...opening import FighterList
from ..arena import Arena, ArenaOptions, Departure
from ..recovery import Recovery
from ..storage import BattleFinished, TakenOver
from .limits import JOIN_COST, Allowance, ServerLimits
from .meta import salt_of, salted, with_hosts_meta
from .replies import Code, Error, Over, Refused
from .room import Room, charge
from .tokens import Keyring

FAILED = Error(Code.BATTLE_FAILED, "the battle has failed; the server's operator can tell why")
SHUTTING_DOWN = Error(Code.SHUTTING_DOWN, "the server is shutting down; connect again later")
MOVED = Error(Code.SHUTTING_DOWN, "the battle has left this server; connect again")
STORE_DOWN = Error(Code.FULL, "the server cannot reach its store; connect again later")

RETRY_SECONDS = 60  # before a log is read again, to a hello that it could not serve
_MOST_ABSENT = 4096
_LOOKS_PER_IDLE_TIME = 10


@define
class _Absent:
    """A battle that was asked for while it was not running."""

    allowances: dict[int, Allowance] = field(factory=dict)
    farewell: Error | Over | None = None
    stale_at: float = -math.inf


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
        self.unresumed: set[str] = set()
        self._rules = rules
        self._hooks = hooks
        self._rooms: dict[str, Room] = {}
        self._arriving: Counter[str] = Counter()
        self._used_at: dict[str, float] = {}
        self._absent: dict[tuple[str, str], _Absent] = {}  # by id and salt, the oldest first

    async def open(
        self, id: str, roster: FighterList, rules: Rules | None, **options: Unpack[ArenaOptions]
    ) -> Battle:
        options["meta"] = salted(options.get("meta"))
        options["hooks"] = with_hosts_meta(options.get("hooks", self._hooks))
        with self._slot(id):
            return await self.arena.open(id, rules or self._rules, roster, **options)

    async def wake(self, id: str, hooks: Hooks | None = None) -> Battle:
        with self._slot(id):
            battle = await self.arena.wake(id, with_hosts_meta(hooks or self._hooks))
        self.unresumed.discard(id)
        return battle

    async def resume(self) -> Recovery:
        recovery = await self.arena.resume(with_hosts_meta(self._hooks))
        self.unresumed.update(recovery.failed)
        return recovery

    def keep_awake(self, battle: Battle) -> Battle:
        """For one that code in this process holds, and may send to at any time."""
        if not battle.closed:
            self._used_at[battle.id] = math.inf
        return battle

    async def put_idle_to_sleep(self, nursery: trio.Nursery) -> NoReturn:
        step = self.limits.idle_seconds / _LOOKS_PER_IDLE_TIME
        while True:
            await trio.sleep(step)
            long_ago = trio.current_time() - self.limits.idle_seconds - step
            for id, used_at in list(self._used_at.items()):
                if id in self._arriving or (id in self._rooms and self._rooms[id].links):
                    self._use(id)
                elif used_at <= long_ago:
                    del self._used_at[id]
                    nursery.start_soon(self.arena.sleep, id)

    def room(self, id: str) -> Room | None:
        if id not in self._rooms and (battle := self.arena.get(id)):
            self._rooms[id] = Room(battle, self.limits, self.arena)
        return self._rooms.get(id)

    def depart(self, departure: Departure) -> None:
        self._used_at.pop(departure.id, None)
        if room := self._rooms.pop(departure.id, None):
            room.end(_farewell(departure))

    def token(self, battle: Battle, who: int) -> str:
        return self.keyring.token(battle.id, salt_of(battle.meta), who)

    async def admit_player(self, id: str, token: str) -> tuple[int, Room | Error | Over]:
        """Whom a token stands for, and the battle's room, or else the last word.

        A battle that never was gets the same refusal as a wrong token, so ids cannot be probed.
        """
        salt = await self._salt(id) or salt_of(None)
        if (who := self.keyring.bearer(token, id, salt)) is None:
            raise Refused(Code.UNAUTHORIZED, "this token is not for a combatant of this battle")
        if not self.arena.get(id):
            rate = self.limits.frames_per_second
            charge(self._absence(id, salt).allowances.setdefault(who, Allowance(rate)), JOIN_COST)
        return who, await self._reach(id, salt)

    async def admit_host(self, id: str) -> Room | Error | Over | None:
        """None if the battle has yet to be opened."""
        salt = await self._salt(id)
        return None if salt is None else await self._reach(id, salt)

    async def _salt(self, id: str) -> str | None:
        if battle := self.arena.get(id):
            return salt_of(battle.meta)
        try:
            return salt_of((await self.arena.header(id)).get("meta"))
        except NoSuchBattle:
            return None
        except StorageDown:
            raise
        except LogError:  # No token can be checked. A host is told that the battle has failed.
            return salt_of(None)

    async def _reach(self, id: str, salt: str) -> Room | Error | Over:
        running, known = self.arena.get(id), self._absent.get((id, salt))
        if not running and known and known.farewell and trio.current_time() < known.stale_at:
            return known.farewell
        try:
            if running or not (outcome := await self.arena.outcome(id)):
                await self.wake(id)  # Even one that runs here: another server may have taken it.
                if room := self.room(id):
                    return room
                if not (outcome := await self.arena.outcome(id)):
                    return MOVED
        except (BattleFinished, NoSuchBattle):
            outcome = await self.arena.outcome(id)
        except TakenOver:
            return MOVED
        except StorageDown:
            raise
        except LogError:
            self.unresumed.add(id)
            outcome = None
        known = self._absence(id, salt)
        known.farewell = Over(outcome.reason, outcome.winner) if outcome else FAILED
        known.stale_at = trio.current_time() + RETRY_SECONDS
        return known.farewell

    def _absence(self, id: str, salt: str) -> _Absent:
        absent = self._absent[id, salt] = self._absent.pop((id, salt), _Absent())
        if len(self._absent) > _MOST_ABSENT:
            del self._absent[next(iter(self._absent))]
        return absent

    @contextmanager
    def _slot(self, id: str) -> Iterator[None]:
        """Count a battle that is on its way, so that a crowd of them cannot pass the limit."""
        if not (self.arena.get(id) or id in self._arriving):
            coming = sum(not self.arena.get(each) for each in self._arriving)
            if self.arena.statistics().battles + coming >= (most := self.limits.battles):
                raise Refused(Code.FULL, f"the server holds its limit of {most} battles")
        self._arriving[id] += 1
        try:
            yield
        except trio.Cancelled:  # The battle comes all the same.
            self._use(id)
            raise
        finally:
            self._arriving[id] -= 1
            if not self._arriving[id]:
                del self._arriving[id]
        if self.arena.get(id):
            self._use(id)

    def _use(self, id: str) -> None:
        self._used_at[id] = max(trio.current_time(), self._used_at.get(id, -math.inf))


def _farewell(departure: Departure) -> Error | Over:
    if isinstance(departure.error, TakenOver):
        return MOVED
    if isinstance(departure.error, StorageDown):
        return STORE_DOWN
    if departure.error:
        return FAILED
    outcome = departure.outcome
    return Over(outcome.reason, outcome.winner) if outcome else MOVED
