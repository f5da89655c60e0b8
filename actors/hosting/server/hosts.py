"""A host's conversation about one battle: opening it, its tokens, and any command."""

from functools import partial

import trio
from attrs import evolve

from tiltyard.logs import LogError
from tiltyard.logs.files import StorageDown
from tiltyard.messages import BadInput, to_json
from tiltyard.messages.scalars import CommandId

from ...battle import Battle
from ...engine.answers import BattleClosed
from ..storage import IdTaken
from . import requests
from .link import Link
from .registry import Registry
from .replies import Code, PlayerToken, Refused, TimeFrame, TokensFrame, WatchingFrame, WelcomeFrame
from .room import Room


async def serve_host(registry: Registry, id: str, link: Link, hello: requests.Hello) -> None:
    if not registry.keyring.is_host(hello.token):
        raise Refused(Code.UNAUTHORIZED, "a host's token is the server's secret")
    link.socket.wire.allowance = None
    host = _Host(registry, id, link, hello.messages)
    try:
        await host.steer()
    except BattleClosed:  # The room will send the reason and close the connection.
        await trio.sleep_forever()
    finally:
        if host.room:
            host.room.forget(link)


class _Host:
    def __init__(self, registry: Registry, id: str, link: Link, wants_messages: bool) -> None:
        self.room: Room | None = None
        self._registry = registry
        self._id = id
        self._link = link
        self._wants_messages = wants_messages

    async def steer(self) -> None:
        await self._enter()
        self._link.post(WelcomeFrame(running=self.room is not None))
        while True:
            try:
                await self._answer(requests.read_host(await self._link.receive()))
            except Refused as refused:
                self._link.post(refused.error)

    async def _answer(self, request: requests.HostRequest) -> None:
        try:
            await self._obey(request)
        except BadInput as bad:
            raise requests.refusal_of(bad, request.id) from None
        except Refused as refused:
            self._link.post(evolve(refused.error, id=request.id))

    async def _enter(self) -> Room | None:
        """Wake the battle and join its room. If it cannot run again, end the conversation."""
        if not self.room and (found := await self._registry.admit_host(self._id)):
            if not isinstance(found, Room):
                self._link.end(found)
                await trio.sleep_forever()
            self._join(found)
        return self.room

    def _join(self, room: Room | None) -> Room | None:
        if room and not self.room:
            self.room = room
            room.links.add(self._link)
            if self._wants_messages:
                room.recipients.add(self._link)
        return self.room

    async def _obey(self, request: requests.HostRequest) -> None:
        if isinstance(request, requests.Open):
            await self._open(request)
        elif isinstance(request, requests.GetTime):
            room = self._join(self._registry.room(self._id))
            self._link.post(TimeFrame(request.id, room.battle.time if room else None))
        elif isinstance(request, requests.MessageToPlayers):
            if room := self._registry.room(self._id):  # Otherwise no player is there to get it.
                room.message_players(request)
        elif not (room := await self._enter()):
            raise Refused(Code.NO_BATTLE, f"battle {self._id!r} is not running")
        elif isinstance(request, requests.GetTokens):
            # Answer only once the spawns are logged. After a crash, a spawn number that was not
            # logged could go to somebody else, and its token with it.
            self._link.expect_view()
            tokens = partial(self._tokens, room.battle, request.id)
            room.battle.observe(tokens, self._link.post_view)
        elif isinstance(request, requests.Watch):
            room.battle.observe(
                lambda: room.battle.statistics().records - 1, partial(self._watch, room, request.id)
            )
        else:
            room.submit(self._link, request, request.id, to_json)

    async def _open(self, request: requests.Open) -> None:
        try:
            battle = await self._registry.open(
                self._id, request.combatants, request.rules, seed=request.seed, meta=request.meta
            )
        except IdTaken:
            raise Refused(Code.EXISTS, f"battle {self._id!r} is running or has a log") from None
        except StorageDown:
            raise
        except LogError as error:
            raise Refused(Code.BATTLE_FAILED, str(error)) from None
        self._link.post(self._tokens(battle, request.id))
        if not self._join(self._registry.room(self._id)):  # It was over as soon as it had begun.
            await self._enter()

    def _tokens(self, battle: Battle, id: CommandId | None) -> TokensFrame:
        return TokensFrame(
            id, tuple(PlayerToken(n, self._registry.token(battle, n)) for n in battle.combatants)
        )

    def _watch(self, room: Room, id: CommandId | None, seq: int) -> None:
        if self._link in room.links:
            room.watchers.add(self._link)
            self._link.post(WatchingFrame(id, seq))
