"""A server's battles: opening and waking them, their tokens, their rooms, and their sleep."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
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
from ..ends import leavers_after
from ..limits import LogTooLarge
from ..recovery import Recovery
from ..storage import BattleFinished, StorageFull, TakenOver
from .budget import Budget
from .limits import ServerLimits
from .replies import Code, ErrorFrame, OverFrame, Refused
from .room import LEFT, OnMessage, Room
from .tokens import Keyring, salt_of, salted, with_hosts_meta

FAILED = ErrorFrame(Code.BATTLE_FAILED, "the battle has failed; the server's operator can tell why")
TOO_LARGE = ErrorFrame(Code.BATTLE_FAILED, "the battle was ended, as its log grew past a limit")
SHUTTING_DOWN = ErrorFrame(Code.SHUTTING_DOWN, "the server is shutting down; connect again later")
MOVED = ErrorFrame(Code.SHUTTING_DOWN, "the battle has left this server; connect again")
STORE_DOWN = ErrorFrame(Code.FULL, "the server cannot reach its store; connect again later")

RETRY_SECONDS = 60  # how long hellos get the same farewell before the log is read again
_MOST_ABSENT = 4096  # how many battles are remembered, beyond the most that may be running
_LOOKS_PER_IDLE_TIME = 10


@define
class _Known:
    """What the server knows of a battle that was asked for, whether or not it is running.

    `leavers` are the combatants who left in the first `read_bytes` of its log. They all share the
    budget under the key 0. If the battle cannot run, hellos get the `farewell` until `stale_at`.
    """

    budgets: dict[int, Budget] = field(factory=dict)
    leavers: set[int] = field(factory=set)
    read_bytes: int = 0
    reading: trio.Lock = field(factory=trio.Lock)
    farewell: ErrorFrame | OverFrame | None = None
    stale_at: float = -math.inf


class Registry:
    def __init__(
        self,
        arena: Arena,
        keyring: Keyring,
        limits: ServerLimits,
        rules: Rules,
        hooks: Hooks | None,
        on_message: OnMessage | None,
    ) -> None:
        self.arena = arena
        self.keyring = keyring
        self.limits = limits
        self.unresumed: set[str] = set()
        self._rules = rules
        self._hooks = hooks
        self._on_message = on_message
        self._rooms: dict[str, Room] = {}
        self._arriving: Counter[str] = Counter()
        self._used_at: dict[str, float] = {}
        self._known: dict[tuple[str, str], _Known] = {}  # by id and salt, the oldest first

    async def open(
        self, id: str, roster: FighterList, rules: Rules | None, **options: Unpack[ArenaOptions]
    ) -> Battle:
        options["meta"] = salted(options.get("meta"))
        options["hooks"] = with_hosts_meta(options.get("hooks", self._hooks))
        with self._slot(id):
            try:
                battle = await self.arena.open(id, rules or self._rules, roster, **options)
            except StorageFull:
                raise Refused(Code.FULL, "the server's disk is nearly full") from None
        self._number_events(id)
        return battle

    async def wake(self, id: str, hooks: Hooks | None = None) -> Battle:
        with self._slot(id):
            battle = await self.arena.wake(id, with_hosts_meta(hooks or self._hooks))
        self.unresumed.discard(id)
        self._number_events(id)
        return battle

    async def resume(self) -> Recovery:
        recovery = await self.arena.resume(with_hosts_meta(self._hooks))
        self.unresumed.update(recovery.failed)
        for id in recovery.resumed:
            self._number_events(id)
        return recovery

    def _number_events(self, id: str) -> None:
        """Make the room of a battle with secrets at once, before unlogged ticks can pass.

        A snapshot's `seq` comes from the room's first tick, which a restart must reach again.
        """
        if (battle := self.arena.get(id)) and battle.has_secrets:
            self.room(id)

    def keep_awake(self, battle: Battle) -> Battle:
        """Never put this battle to sleep, as code in this process may send to it at any time."""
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
            self._rooms[id] = Room(battle, self.limits, self.arena, self._on_message)
        return self._rooms.get(id)

    def depart(self, departure: Departure) -> None:
        self._used_at.pop(departure.id, None)
        if room := self._rooms.pop(departure.id, None):
            room.end(_farewell(departure))

    def token(self, battle: Battle, who: int) -> str:
        return self.keyring.token(battle.id, salt_of(battle.meta), who)

    async def admit_player(
        self, id: str, token: str
    ) -> tuple[int, Budget, Room | ErrorFrame | OverFrame]:
        """Return the token's combatant, its budget, and the battle's room or a frame to close with.

        A battle that never was gets the same refusal as a wrong token, so ids cannot be probed.
        """
        salt = await self._salt(id) or salt_of(None)
        if (who := self.keyring.bearer(token, id, salt)) is None:
            raise Refused(Code.UNAUTHORIZED, "this token is not for a combatant of this battle")
        known = self._know(id, salt)
        budget = known.budgets.setdefault(0 if who in known.leavers else who, Budget(self.limits))
        budget.spend_hello()
        return who, budget, await self._reach(id, salt, who)

    async def admit_host(self, id: str) -> Room | ErrorFrame | OverFrame | None:
        """The battle's room, or a frame to close with. None if the battle has yet to be opened."""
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

    async def _reach(
        self, id: str, salt: str, who: int | None = None
    ) -> Room | ErrorFrame | OverFrame:
        """Wake the battle for the player of `who`, or else for a host.

        Return its room, or the frame to close the connection with.
        """
        running, known = self.arena.get(id), self._know(id, salt)
        if not running and known.farewell and trio.current_time() < known.stale_at:
            return known.farewell
        try:
            if running or not (outcome := await self.arena.outcome(id)):
                if who and await self._has_left(id, known, who):
                    return LEFT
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
        known.farewell = OverFrame(outcome.reason, outcome.winner) if outcome else FAILED
        known.stale_at = trio.current_time() + RETRY_SECONDS
        return known.farewell

    async def _has_left(self, id: str, known: _Known, who: int) -> bool:
        """Ask the log: a revoked token must not wake a battle, keep it awake or take it over."""
        if who not in known.leavers:
            async with known.reading:  # Those who come back together read a long log once.
                read = partial(leavers_after, known.read_bytes)
                leavers, known.read_bytes = await self.arena.read_log(id, read)
            known.leavers |= leavers
            for leaver in leavers:
                known.budgets.pop(leaver, None)
        return who in known.leavers

    def _know(self, id: str, salt: str) -> _Known:
        known = self._known[id, salt] = self._known.pop((id, salt), _Known())
        if len(self._known) > self.limits.battles + _MOST_ABSENT:
            del self._known[next(iter(self._known))]
        return known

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


def _farewell(departure: Departure) -> ErrorFrame | OverFrame:
    if isinstance(departure.error, TakenOver):
        return MOVED
    if isinstance(departure.error, StorageDown):
        return STORE_DOWN
    if isinstance(departure.error, LogTooLarge):
        return TOO_LARGE
    if departure.error:
        return FAILED
    outcome = departure.outcome
    return OverFrame(outcome.reason, outcome.winner) if outcome else MOVED
