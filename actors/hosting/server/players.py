"""A player's conversation: its presses, plans and proposals, its own view, and nothing else."""

from contextlib import suppress
from functools import partial
from typing import assert_never

import trio
from attrs import evolve

from tiltyard.messages import Command, Plan, Press, ProposeFinish, ProposeMarker

from ...engine.answers import BattleClosed
from . import catchup, requests, visibility
from .limits import MAX_PLAYER_FRAME_BYTES, Allowance
from .link import Link
from .registry import FAILED, Registry
from .replies import Code, Events, Refused, Reply, Snapshot, View
from .room import LEFT, Room

# In frames of a player's allowance: what it costs to be caught up, and to be told of a fault.
JOIN_COST = 20
FAULT_COST = 4


async def serve_player(registry: Registry, id: str, link: Link, hello: requests.Hello) -> None:
    who, room = await registry.admit(id, hello.token)
    if room is None:
        link.end(await registry.ending(id) or FAILED)
        return
    if who not in room.battle.combatants:
        link.end(LEFT)
        return
    room.links.add(link)
    try:
        with suppress(BattleClosed):  # The room will say why.
            await _Player(registry, room, link, who).play(hello.since)
        await trio.sleep_forever()
    finally:
        room.forget(link, who)


class _Player:
    def __init__(self, registry: Registry, room: Room, link: Link, who: int) -> None:
        self._registry = registry
        self._room = room
        self._link = link
        self._who = who
        self._battle = room.battle
        self._allowance = room.allowances.setdefault(
            who, Allowance(registry.limits.frames_per_second)
        )

    async def play(self, since: int | None) -> None:
        # Before the cost, or a bad hello would use up the allowance of the live connection.
        if since is not None and since > (seq := self._battle.statistics().records - 1):
            raise Refused(Code.BAD_SINCE, f"the battle has only reached seq {seq}")
        self._spend(JOIN_COST)
        await self._join(since)
        while True:
            data = await self._link.receive()
            self._spend(1)
            try:
                self._obey(self._read(data))
            except Refused as refused:
                self._link.post(refused.error)
                self._spend(FAULT_COST)

    def _spend(self, frames: int) -> None:
        if self._allowance.spend(frames):
            self._allowance.spend(-frames)  # Trying again too soon does not lengthen the wait.
            rate = self._registry.limits.frames_per_second
            raise Refused(Code.TOO_FAST, f"a player may send {rate} frames a second")

    async def _join(self, since: int | None) -> None:
        """Send the events that were missed, then a snapshot, then everything after it."""
        link = self._link
        tell, told = trio.open_memory_channel[Snapshot](1)

        def sit(snapshot: Snapshot | None) -> None:
            if snapshot is None:
                link.end(LEFT)
            elif link in self._room.links:
                link.pause()
                self._room.seat(self._who, link)
                tell.send_nowait(snapshot)

        self._battle.observe(self._snapshot, sit)
        snapshot = await told.receive()
        link.resume([snapshot] if since is None else await self._missed(since, snapshot))

    def _snapshot(self) -> Snapshot | None:
        present = self._who in self._battle.combatants
        return visibility.snapshot(self._battle, self._who) if present else None

    async def _missed(self, since: int, snapshot: Snapshot) -> list[Reply]:
        log, most_bytes = self._registry.log(self._battle.id), self._registry.limits.history_bytes
        records = await trio.to_thread.run_sync(
            catchup.records_between, log, since, snapshot.seq, most_bytes
        )
        snapshot = evolve(snapshot, gap=len(records) < snapshot.seq - since)
        events = visibility.seen_by(self._who, catchup.standing(records))
        return [Events(events), snapshot] if events else [snapshot]

    @staticmethod
    def _read(data: bytes) -> requests.PlayerRequest:
        if len(data) > MAX_PLAYER_FRAME_BYTES:
            detail = f"a player's frame may have {MAX_PLAYER_FRAME_BYTES} bytes, not {len(data)}"
            raise Refused(Code.BAD_FRAME, detail)
        return requests.read_player(data)

    def _obey(self, request: requests.PlayerRequest) -> None:
        # The host's commands about this combatant share its ids, which a player must not spend.
        who, id = self._who, None if request.id is None else f"@{self._who}:{request.id}"
        command: Command
        match request:
            case requests.Press(ability=ability, target=target):
                command = Press(who=who, id=id, ability=ability, target=target)
            case requests.Plan(ability=ability, target=target):
                command = Plan(who=who, id=id, ability=ability, target=target)
            case requests.Marker(action=action, clip=clip, name=name):
                command = ProposeMarker(who=who, id=id, action=action, clip=clip, name=name)
            case requests.Finish(action=action, clip=clip):
                command = ProposeFinish(who=who, id=id, action=action, clip=clip)
            case requests.Look():
                self._battle.observe(partial(self._view, request), self._show)
                return
            case _:
                assert_never(request)
        self._room.submit(self._link, command, request.id, visibility.own_record)

    def _view(self, look: requests.Look) -> View | None:
        battle = self._battle
        if self._who not in battle.combatants:
            return None
        you = visibility.own_view(battle, self._who, look.target)
        return View(look.id, battle.statistics().records - 1, battle.tick, you)

    def _show(self, view: View | None) -> None:
        if view:
            self._link.post(view)
