"""A player's conversation: its presses, plans and proposals, its own view, and nothing else."""

import re
from contextlib import suppress
from functools import partial
from typing import assert_never

import trio
from attrs import asdict, evolve

from tiltyard.combat import Option
from tiltyard.logs import Json
from tiltyard.logs.entries import given
from tiltyard.messages import (
    CATALOGUE,
    Command,
    EndTurn,
    Plan,
    Press,
    ProposeFinish,
    ProposeMarker,
    Reason,
    Record,
)
from tiltyard.messages.decisions import Activation, Buffering
from tiltyard.messages.evidence import CoolingDown, Unable
from tiltyard.messages.scalars import MAX_EXACT_INT, CommandId

from ...engine.answers import BattleClosed, Promise
from ...visibility import Projection, VisibleState, own_view, visible_answer, visible_state
from ...visibility.views import OwnView
from . import requests
from .budget import Budget
from .limits import FAULT_COST, MAX_PLAYER_FRAME_BYTES
from .link import Link
from .registry import Registry
from .replies import (
    AnswerFrame,
    Code,
    EventsFrame,
    Refused,
    Reply,
    SnapshotFrame,
    TimeFrame,
    VerdictFrame,
    ViewFrame,
)
from .room import LEFT, Room

_RECORDS_PER_COMBATANT = 4  # what its part of a snapshot costs, in records read


async def serve_player(registry: Registry, id: str, link: Link, hello: requests.Hello) -> None:
    who, budget, room = await registry.admit_player(id, hello.token)
    if not isinstance(room, Room):
        link.end(room)
        return
    if who not in room.battle.combatants:
        link.end(LEFT)
        return
    room.links.add(link)
    try:
        with suppress(BattleClosed):  # The room will say why.
            await _Player(registry, room, link, who, budget).play(hello.since)
        await trio.sleep_forever()
    finally:
        room.forget(link, who)


def _as_sent(id: str) -> CommandId:
    """Guess the id that the player sent. The log has it as a text, but "17" was most likely 17."""
    whole = re.fullmatch("0|-?[1-9][0-9]*", id) and abs(int(id)) <= MAX_EXACT_INT
    return int(id) if whole else id


class _Player:
    def __init__(
        self, registry: Registry, room: Room, link: Link, who: int, budget: Budget
    ) -> None:
        self._registry = registry
        self._room = room
        self._link = link
        self._who = who
        self._battle = room.battle
        # The host's commands about this combatant share its ids, which a player must not spend.
        self._prefix = f"@{who}:"
        self._budget = budget

    async def play(self, since: int | None) -> None:
        await self._join(since)
        while True:
            data = await self._link.receive()
            self._budget.spend_frames(1)
            try:
                self._obey(self._read(data))
            except Refused as refused:
                if refused.error.code is Code.TOO_FAST:
                    raise
                self._link.post(refused.error)
                self._budget.spend_frames(FAULT_COST)

    @property
    def _projection(self) -> Projection:
        return given(self._room.history).live

    async def _join(self, since: int | None) -> None:
        """Send the events that were missed, then a snapshot, then everything after it."""
        link, battle, who = self._link, self._battle, self._who
        await self._room.count_events()
        tell, told = trio.open_memory_channel[tuple[SnapshotFrame, int, bool] | Refused](1)

        def look() -> tuple[VisibleState, list[tuple[Command, Promise]]] | None:
            if who not in battle.combatants:
                return None
            state = visible_state(battle, who)
            state = evolve(state, you=self._with_own_buttons(state.you))
            return state, [] if since is None else battle.verdicts(who, MAX_EXACT_INT)

        def sit(seen: tuple[VisibleState, list[tuple[Command, Promise]]] | None) -> None:
            projection = self._projection
            if seen is None:
                link.end(LEFT)
            elif (since or 0) > (seq := projection.seq_for(who)):
                self._budget.return_hello()
                tell.send_nowait(Refused(Code.BAD_SINCE, f"the battle has only reached seq {seq}"))
            elif link in self._room.links and self._room.seat(who, link, self._budget):
                state, undecided = seen
                link.pause()
                for press, verdict in undecided:
                    self._owe_verdict(press, verdict)
                snapshot = SnapshotFrame(**asdict(evolve(state, seq=seq), recurse=False))
                tell.send_nowait((snapshot, projection.seq, projection.has_secrets))

        battle.observe(look, sit)
        if isinstance(seated := await told.receive(), Refused):
            raise seated
        self._budget.owe_records(_RECORDS_PER_COMBATANT * len(battle.combatants))
        link.resume(await self._greeting(since, *seated))

    def _owe_verdict(self, press: Command, verdict: Promise) -> None:
        """Send the verdict on a press that came by an earlier connection. Skip the host's own."""
        if isinstance(press.id, str) and press.id.startswith(self._prefix):
            id = _as_sent(press.id.removeprefix(self._prefix))
            verdict.when_done(
                partial(self._room.tell, self._link, VerdictFrame, press, id, self._shown, verdict)
            )

    async def _greeting(
        self, since: int | None, snapshot: SnapshotFrame, until: int, secrets: bool
    ) -> list[Reply]:
        """The missed events and then the snapshot, which shows the state after record `until`."""
        if since is None or since == snapshot.seq:
            return [snapshot]
        history = given(self._room.history)
        self._budget.owe_records(history.records_to_read(since, until))
        read = partial(history.missed, self._who, since, until, secrets)
        missed = await self._registry.arena.read_log(self._battle.id, read)
        for press, verdict in self._battle.verdicts(self._who, missed.seen):
            if verdict.answer and verdict.answer.seq <= until:
                self._owe_verdict(press, verdict)
        snapshot = evolve(snapshot, gap=missed.gap)
        return [EventsFrame(missed.events), snapshot] if missed.events else [snapshot]

    def _shown(self, answer: Record) -> Json:
        return visible_answer(answer, self._battle.rules, has_secrets=self._projection.has_secrets)

    @staticmethod
    def _read(data: bytes) -> requests.PlayerRequest:
        if len(data) > MAX_PLAYER_FRAME_BYTES:
            detail = f"a player's frame may have {MAX_PLAYER_FRAME_BYTES} bytes, not {len(data)}"
            raise Refused(Code.BAD_FRAME, detail)
        return requests.read_player(data)

    def _obey(self, request: requests.PlayerRequest) -> None:
        who, id, at = self._who, None if request.id is None else f"{self._prefix}{request.id}", 0
        command: Command
        match request:
            case requests.PressRequest(ability=ability, target=target):
                command = Press(
                    who=who, id=id, ability=ability, target=target, params=request.params
                )
                at = self._stamp(request)
            case requests.PlanRequest(ability=ability, target=target):
                command = Plan(
                    who=who, id=id, ability=ability, target=target, params=request.params
                )
            case requests.EndTurnRequest():
                command = EndTurn(who=who, id=id)
            case requests.MarkerRequest(action=action, clip=clip, name=name):
                command = ProposeMarker(who=who, id=id, action=action, clip=clip, name=name)
            case requests.FinishRequest(action=action, clip=clip):
                command = ProposeFinish(who=who, id=id, action=action, clip=clip)
            case requests.LookRequest():
                self._link.expect_view()
                self._battle.observe(partial(self._view, request), self._show)
                return
            case requests.GetTime():
                self._link.post(TimeFrame(request.id, self._battle.time))
                return
            case requests.MessageToHost():
                self._room.message_hosts(who, request.data)
                return
            case _:
                assert_never(request)
        unlisted = isinstance(command, Press | Plan) and command.ability in self._unlisted()
        if unlisted and not self._battle.remembers(command):  # One that stands keeps its answer.
            detail = (
                f"combatant {who} lists no `abilities`, so its player has only those that a status"
                " lends: the host must list them"
            )
            raise Refused(Code.FORBIDDEN, detail, request.id)
        if refusal := self._foreseen_refusal(command, request.id, at):
            self._link.post(refusal)
            return
        self._budget.spend_command()
        self._room.submit(self._link, command, request.id, self._shown, at)

    def _foreseen_refusal(
        self, command: Command, id: CommandId | None, at: int
    ) -> AnswerFrame | None:
        """Refuse a press without logging it, if the player has been sending many useless ones.

        This begins once the player has used half of its allowance of wasted commands, and applies
        to a press that `options` says would be refused. A press that might succeed by the time that
        it enters is still let through, until three quarters are used.
        """
        battle, who, left = self._battle, self._who, self._budget.waste_left
        if left >= 0.5 or not isinstance(command, Press) or who not in battle.combatants:
            return None
        option = battle.options(who, command.target).get(command.ability)
        if command.params or battle.remembers(command) or self._room.holds(command):
            return None
        if option and (option.accepted or (left >= 0.25 and self._may_change(option, at))):
            return None
        reason = option.reason if option else Reason.UNKNOWN_ABILITY
        blockers = option.blockers if option else (Unable(reason),)
        refusal = Activation(reason, who, command.ability, blockers=blockers)
        last = battle.statistics().records - 1
        record = self._shown(Record(last, battle.tick, battle.round, "server", None, refusal))
        if (Buffering.event, reason) in CATALOGUE:
            record["event"] = Buffering.event
        why = f"{command.ability} cannot start now: {reason}."
        return AnswerFrame(id, False, False, why, record | {"logged": False})

    def _may_change(self, option: Option, at: int) -> bool:
        """Whether what refuses a press could be gone by the tick `at`, for all the player knows."""
        passing = (
            not isinstance(each, CoolingDown) or (each.ready_at or 0) <= at
            for each in option.blockers
        )
        return self._link.owes or (at > self._battle.tick and all(passing))

    def _unlisted(self) -> tuple[str, ...]:
        return self._battle.unlisted(self._who) if self._who in self._battle.combatants else ()

    def _with_own_buttons(self, you: OwnView) -> OwnView:
        unlisted = self._unlisted()
        return evolve(you, buttons=tuple(b for b in you.buttons if b.button not in unlisted))

    def _stamp(self, press: requests.PressRequest) -> int:
        if not press.at:
            return 0
        if press.at > (latest := int(self._battle.time) + self._battle.rules.tick_rate):
            detail = f"`at` may be a second ahead, which is tick {latest}, but not {press.at}"
            raise Refused(Code.TOO_EARLY, detail, press.id)
        return press.at

    def _view(self, look: requests.LookRequest) -> ViewFrame | None:
        battle = self._battle
        if self._who not in battle.combatants:
            return None
        you = self._with_own_buttons(own_view(battle, self._who, look.target))
        return ViewFrame(look.id, 0, battle.tick, you)

    def _show(self, view: ViewFrame | None) -> None:
        self._link.post_view(view and evolve(view, seq=self._projection.seq_for(self._who)))
