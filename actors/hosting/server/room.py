"""The clients of one running battle, and what goes out to them."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import trio
from attrs import evolve

from tiltyard.logs import Json, Teller
from tiltyard.logs.entries import given
from tiltyard.logs.warning import BattleCounts, HostFailure, warn
from tiltyard.messages import BattleState, Command, Press, Reason, Record, to_json
from tiltyard.messages.decisions import Activation, RosterChange
from tiltyard.messages.scalars import CommandId

from ...battle import Battle
from ...engine.answers import BattleClosed, Overloaded, Promise
from ..arena import Arena
from .budget import Budget
from .held import HeldPresses
from .history import EventHistory
from .limits import ServerLimits
from .link import Link
from .replies import (
    AnswerFrame,
    Code,
    ErrorFrame,
    EventsFrame,
    MessageFrame,
    OverFrame,
    Refused,
    VerdictFrame,
)
from .requests import MessageToPlayers

Shown: TypeAlias = Callable[[Record], Json]
OnMessage: TypeAlias = Callable[[Battle, int, Any], object]

LEFT = ErrorFrame(Code.LEFT, "your combatant has left the battle")
_REPLACED = ErrorFrame(Code.REPLACED, "this combatant has connected again")


class Room:
    """The connections to one battle.

    `links` has them all, and each is told when the battle leaves the arena. `players` get their
    events, and `watchers` are the hosts that get every record. A player's `message` frames go to
    the hosts in `recipients`, and to `on_message`.
    """

    def __init__(
        self, battle: Battle, limits: ServerLimits, arena: Arena, on_message: OnMessage | None
    ) -> None:
        self.battle = battle
        self.links: set[Link] = set()
        self.players: dict[int, Link] = {}
        self.watchers: set[Link] = set()
        self.recipients: set[Link] = set()
        self._on_message = on_message
        self._failures: BattleCounts = {}
        self._budgets: dict[int, Budget] = {}
        self.history: EventHistory | None = None
        self._arena = arena
        self._counting: trio.Lock | None = trio.Lock()  # None once `count_events` has done its work
        self._begun = trio.Event()
        self._held = HeldPresses(battle)
        self._teller = Teller()
        battle.watch(self._relay)
        with suppress(BattleClosed):
            battle.observe(self._state_now, partial(self._begin, limits))

    async def count_events(self) -> None:
        """Call this before telling any player a `seq`.

        In a battle with secrets, a player's events are numbered within each tick. The room may have
        opened partway through a tick, so that tick's earlier events are counted from the log.
        """
        if counting := self._counting:
            async with counting:
                await self._begun.wait()
                if self._counting:
                    history = given(self.history)
                    earlier = await self._arena.read_log(self.battle.id, history.up_to_its_start)
                    history.live.count_from(earlier)
                    self._counting = None

    def seat(self, who: int, link: Link, budget: Budget) -> bool:
        """Make `link` the combatant's connection, unless a later hello has taken that place.

        Two hellos that waited for the battle to wake may arrive here in either order.
        """
        if seated := self.players.get(who):
            if seated.hello_number > link.hello_number:
                link.end(_REPLACED)
                return False
            seated.end(_REPLACED)
        self.players[who], self._budgets[who] = link, budget
        return True

    def forget(self, link: Link, who: int | None = None) -> None:
        self.links.discard(link)
        self.watchers.discard(link)
        self.recipients.discard(link)
        if who is not None and self.players.get(who) is link:
            del self.players[who]

    def end(self, farewell: ErrorFrame | OverFrame) -> None:
        for link in self.links:
            link.end(farewell)

    def submit(
        self, link: Link, command: Command, id: CommandId | None, shown: Shown, at: int = 0
    ) -> None:
        """Submit a command, and send its answer and verdict to `link`, filtered by `shown`."""
        try:
            promise = self._held.submit(command, id, at)
        except Overloaded:
            raise Refused(Code.FULL, "the battle is waiting for its disk", id) from None
        link.owe(promise, partial(self.tell, link, AnswerFrame, command, id, shown, promise))

    def message_hosts(self, who: int, data: object) -> None:
        for link in self.recipients:
            link.post(MessageFrame(who, data))
        if self._on_message:
            try:
                self._on_message(self.battle, who, data)
            except Exception as error:  # Whatever a player sends must not stop the server.
                warn(HostFailure("callback_failed", self.battle.id, error), None, self._failures)

    def message_players(self, message: MessageToPlayers) -> None:
        for who, link in self.players.items():
            if message.to is None or who in message.to:
                link.post(MessageFrame(None, message.data))

    def holds(self, press: Press) -> bool:
        """Whether this very press is waiting for its tick."""
        return self._held.find(press) is not None

    def tell(
        self,
        link: Link,
        kind: type[AnswerFrame],
        command: Command,
        id: CommandId | None,
        shown: Shown,
        promise: Promise,
    ) -> None:
        if answer := promise.answer:  # Otherwise the battle has closed, and that will be said.
            record, accepted = shown(answer), answer.accepted
            why = None if accepted else self._why(to_json(answer) | record, command)
            link.post(kind(id, accepted, answer.queued, why, record))
            if final := answer.final:
                final.when_done(partial(self.tell, link, VerdictFrame, command, id, shown, final))

    def _why(self, record: Json, command: Command) -> str:
        names = self._teller.names
        for who in self.battle.combatants:
            if who not in names:
                names[who] = self.battle.view(who).name
        return self._teller.sentence(to_json(command) | {"command": command.id} | record)

    def _state_now(self) -> BattleState:
        """The battle's state at the current tick. The saved tick could betray a hidden record."""
        return evolve(self.battle.save(), tick=self.battle.tick)

    def _begin(self, limits: ServerLimits, state: BattleState) -> None:
        past = self._arena.past_states(self.battle.id)
        self.history = EventHistory(state, limits.history_bytes, past)
        if not state.has_secrets:
            self._counting = None
        self._begun.set()

    def _relay(self, batch: list[Record]) -> None:
        self._send(batch)
        for record in batch:
            decision = record.decision
            if decision.reason is Reason.STARTED and isinstance(decision, Activation):
                self._reward(decision)
            elif decision.reason is Reason.LEFT and isinstance(decision, RosterChange):
                self._see_off(given(decision.who))

    def _reward(self, started: Activation) -> None:
        """An ability earns back its press, and a proposal for each marker and for the finish."""
        ability = self.battle.rules.abilities.get(started.ability)
        if ability and (budget := self._budgets.get(started.who)):
            budget.earn_commands(2 + len(ability.markers))

    def _see_off(self, who: int) -> None:
        self._budgets.pop(who, None)
        self._teller.names.pop(who, None)
        if leaver := self.players.get(who):
            leaver.end(LEFT)

    def _send(self, batch: list[Record]) -> None:
        if self.watchers:
            whole = EventsFrame(list(map(to_json, batch)))
            for link in self.watchers:
                link.post(whole)
        # It is there before any player is seated, as a battle shows its observers in order.
        if self.history:
            for who, events in self.history.events(batch, self.players).items():
                if events:
                    self.players[who].post(EventsFrame(events))
