"""A player's session: its place in the stream of events, its clock, and the server's rate."""

import math
from collections.abc import Callable, Iterator, Mapping
from random import Random
from typing import Any, Unpack

import cattrs

from .base import Connection, Session, SessionOptions
from .clock import ServerClock
from .requests import ClientError, Json, Request
from .state import Button, State

# What the server counts, in frames, for a hello and for a frame that it has to refuse.
_HELLO_COST, _FAULT_COST = 20, 4
# A new connection asks the time often, until the clock knows how much the delay varies.
_EAGER_PROBES, _EAGER_PROBE_SECONDS = 10, 0.1
_LOOK = "look"
_TOUCH_EVERYBODY = frozenset({"death", "reload", "roster", "settlement"})


class PlayerOptions(SessionOptions, total=False):
    on_message: Callable[[Any], object]
    """Called with the data of each message from a host."""
    frames_per_second: int
    """The server's limit of this name, which the client stays within. By default 60."""
    look_seconds: float
    """The least time between two refreshes of the buttons. By default 0.2."""


class PlayerSession(Session):
    """It has a `state` and a `clock` from its first snapshot on."""

    most_bytes = 2048
    most_unanswered = 16  # as many presses as the server holds

    state: State
    clock: ServerClock

    def __init__(
        self, token: str, now: float, dice: Random, **options: Unpack[PlayerOptions]
    ) -> None:
        # The server saves up two seconds of its rate. Using two thirds of it, and saving up one
        # second, leaves room for what a line holds back and then delivers at once.
        self._rate = options.pop("frames_per_second", 60) * 2 / 3
        self._look_seconds = options.pop("look_seconds", 0.2)
        self._on_message = options.pop("on_message", None)
        self._paid_until = now
        self._since: int | None = None
        self._lost_place = False
        super().__init__(token, now, dice, **options)  # type: ignore[misc]

    def _reset(self, now: float) -> None:
        super()._reset(now)
        self._missed: list[Json] = []
        self._probed = self._stamp = 0
        self._looked_at, self._looking = now, False
        self._stale_at = math.inf  # the tick from which the buttons may be out of date
        for request in self._requests.values():
            request.unstamp()

    def press(
        self,
        ability: str,
        target: int | None,
        params: Mapping[str, int] | None,
        at: int | None,
        now: float,
    ) -> Request:
        if stamped := at is None and self.connection is Connection.CONNECTED:
            # Never stamp a press earlier than the last one, or it would overtake that press.
            at = self._stamp = max(self._stamp, math.floor(self.clock.tick(now)))
        request = self.request(
            "press", ability=ability, target=target, params=params and dict(params), at=at
        )
        request.stamped = stamped
        return request

    # ---- Sending

    def _hello(self, now: float) -> Json:
        self._spend(_HELLO_COST, now)
        return {} if self._since is None else {"since": self._since}

    def _next_frame_at(self, now: float) -> float:
        return min(super()._next_frame_at(now), self._look_at(now))

    def _next_request(self, now: float) -> Json:
        if now < self._look_at(now):
            return super()._next_request(now)
        self._looked_at, self._looking = now, True
        return {"do": "look", "id": _LOOK}

    def _look_at(self, now: float) -> float:
        if self._looking:
            return math.inf
        stale_in = self.clock.seconds_until(self._stale_at, now)
        return max(self._looked_at + self._look_seconds, now + stale_in)

    def _probe_seconds(self) -> float:
        self._probed += 1
        return _EAGER_PROBE_SECONDS if self._probed < _EAGER_PROBES else super()._probe_seconds()

    def _spend(self, frames: int, now: float) -> None:
        self._paid_until = max(self._paid_until, now) + frames / self._rate

    def _may_send_at(self) -> float:
        return self._paid_until - 1

    def _may_greet_at(self) -> float:
        return self._may_send_at() + _HELLO_COST / self._rate

    # ---- Receiving

    def _take(self, frame: Json, now: float) -> None:
        match frame:
            case {"type": "events", "events": events} if self.connection is Connection.CONNECTED:
                for event in events:
                    self._follow(event)
            case {"type": "events", "events": events}:
                self._missed += events
            case {"type": "message", "data": data} if self._on_message:
                self._on_message(data)
            case {"type": "snapshot"}:
                self._arrive(frame, now)
            case {"type": "view", "id": id} if id == _LOOK:
                self.state.you.buttons = cattrs.structure(frame["you"]["buttons"], list[Button])
                self._looking = False
                self._stale_at = min(self._changes_after(frame["tick"]), default=math.inf)
            case _:
                super()._take(frame, now)

    def _arrive(self, snapshot: Json, now: float) -> None:
        assert self._hello_at is not None
        self.state, self.clock = State.of(snapshot), ServerClock(snapshot["tick_rate"])
        self.clock.guess(snapshot["tick"], self._hello_at, now)
        self.gaps += snapshot["gap"] or self._lost_place
        self._since, self._lost_place = snapshot["seq"], False
        self._stale_at = min(self._changes_after(snapshot["tick"]), default=math.inf)
        missed, self._missed = self._missed, []
        for event in missed:
            self._on_event(event)
        self._become(Connection.CONNECTED)

    def _follow(self, event: Json) -> None:
        self.state.apply(event)
        self._since = event["seq"]
        if event.get("who") == self.state.you.who or event["event"] in _TOUCH_EVERYBODY:
            self._stale_at = -math.inf
        self._on_event(event)

    def _changes_after(self, tick: int) -> Iterator[int]:
        """The ticks at which a button may change with no event: a charge, or an ability's end."""
        you = self.state.you
        due = [each.timeline.ends for each in self.state.me.running]
        for button in you.buttons:
            if cooldown := you.cooldowns.get(button.group):
                due += [cooldown.full - n * button.cooldown for n in range(button.max_charges)]
                due.append(button.ready_at or 0)
        return (each for each in due if each > tick)

    def _told_time(self, reply: Json, asked_at: float, now: float) -> None:
        if reply["type"] == "time":
            self.clock.read(reply["tick"], asked_at, now)

    def _settle(self, request: Request, reply: Json, now: float) -> None:
        if reply["type"] == "error":
            self._spend(_FAULT_COST, now)
        if reply.get("code") == "too_early" and request.stamped:  # The server has lost time.
            self._stamp = 0
            request.unstamp()
            self._send_again(request)
        else:
            super()._settle(request, reply, now)

    def _dismissed(self, error: ClientError, now: float) -> None:
        if error.code == "bad_since":
            self._since, self._lost_place = None, True
        super()._dismissed(error, now)
