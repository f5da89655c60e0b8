"""A host's session, which makes `open` and `watch` survive a reconnect."""

from collections.abc import Callable
from random import Random
from typing import Any, Unpack

from .base import Connection, Session, SessionOptions
from .requests import Json, Request


class HostOptions(SessionOptions, total=False):
    on_message: Callable[[int, Any], object]
    """Called with `who` and the data of each message from a player."""


class HostSession(Session):
    """`running` is whether the battle had been opened, when the server last said."""

    most_bytes = 65_535
    most_unanswered = 60  # At 64 the server stops reading, and would seem to have stalled.

    running = False
    _watching = _opening_again = False
    _opening: Request | None = None  # an `open` that went out while there was no such battle

    def __init__(
        self, secret: str, now: float, dice: Random, **options: Unpack[HostOptions]
    ) -> None:
        self._on_message = options.pop("on_message", None)
        super().__init__(secret, now, dice, **options)  # type: ignore[misc]

    def _hello(self, now: float) -> Json:
        return {"messages": True} if self._on_message else {}

    def _next_request(self, now: float) -> Json:
        if self._unsent[0].frame["do"] == "open" and not (self.running or self._opening):
            self._opening = self._unsent[0]
        return super()._next_request(now)

    def _take(self, frame: Json, now: float) -> None:
        match frame:
            case {"type": "welcome", "running": running}:
                self._arrive(running)
            case {"type": "events", "events": records}:
                for record in records:
                    self._on_event(record)
            case {"type": "message", "who": who, "data": data} if self._on_message:
                self._on_message(who, data)
            case _:
                super()._take(frame, now)

    def _arrive(self, running: bool) -> None:
        self.running = running
        self._opening_again = self._opening is not None
        if self._watching and not (watch := self.request("watch")).error:
            self.gaps += 1
            self._unsent.remove(watch)
            self._send_again(watch)  # First, so as to see what the other requests cause.
        self._become(Connection.CONNECTED)

    def _settle(self, request: Request, reply: Json, now: float) -> None:
        if request is self._opening:
            again, self._opening, self._opening_again = self._opening_again, None, False
            # The `open` that was sent before the reconnect worked, so ask only for its tokens.
            if again and reply.get("code") == "exists":
                request.frame = {"do": "tokens", "id": request.frame["id"]}
                self._send_again(request)
                return
        self.running |= reply["type"] == "tokens"
        self._watching |= reply["type"] == "watching"
        super()._settle(request, reply, now)
