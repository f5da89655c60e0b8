"""What players and hosts have in common, with no I/O: reconnecting, resending, and pacing.

A driver owns the socket, and uses a session like this:

- It connects at the time `dial_at`, and reports what happens by calling `dialing`, `opened`,
  `receive` and `lost`.
- While the socket is open, it sends the frames that `poll` returns. It polls again after any
  change, and at the latest at `wake_at`.
- It closes the socket once `wants_socket` is false.

Times are seconds on any steady clock.
"""

import math
from collections import deque
from collections.abc import Callable
from enum import StrEnum, auto
from itertools import count
from random import Random
from typing import Any, ClassVar, TypedDict, Unpack

import orjson

from .requests import ClientError, Json, Request

PROTOCOL = 1
MOST_WAITING = 1024

# After any other error that closes the connection, coming back may help.
_FINAL = frozenset(
    {
        "bad_frame",
        "battle_failed",
        "forbidden",
        "left",
        "replaced",
        "unauthorized",
        "unsupported_protocol",
    }
)
_LONGEST_PATIENCE_SECONDS = 10
_LEAST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 5
_BYTES_PER_FRAME = 256  # Counting a long message as several frames keeps within the rate of bytes.
_SUSPENDED_SECONDS = 2  # A process that wakes this much later than it meant to was suspended.


class Connection(StrEnum):
    """The state of a client's connection.

    The client is reconnecting while it is `away`, which means that it has no connection, and while
    it is `stalled`, which means that the server went silent.
    """

    AWAY = auto()
    CONNECTED = auto()
    STALLED = auto()
    CLOSED = auto()


class SessionOptions(TypedDict, total=False):
    on_event: Callable[[Json], object]
    """Called with each event, including those that a player missed while it was away."""
    on_connection: Callable[[Connection], object]
    """Called with each change of `connection`."""
    stall_seconds: float
    """How long the server may be silent before the client reconnects. By default 2."""
    give_up_seconds: float
    """How long to keep trying to connect. By default 60."""
    proxy: str | None
    """A proxy's URL, or None for no proxy. By default it is the environment's, unless the server
    is on this machine."""


class Session:
    most_bytes: ClassVar[int]
    most_unanswered: ClassVar[int]

    def __init__(
        self, token: str, now: float, dice: Random, **options: Unpack[SessionOptions]
    ) -> None:
        self.connection = Connection.AWAY
        self.ending: ClientError | None = None
        self.gaps = 0
        self.dial_at = now
        self.wants_socket = False
        self._token = token
        self._dice = dice
        self._on_event = options.get("on_event", _ignore)
        self._on_connection = options.get("on_connection", _ignore)
        self._stall_seconds = options.get("stall_seconds", 2)
        self._give_up_seconds = options.get("give_up_seconds", 60)
        # The prefix is random, so that a restarted client does not reuse its earlier ids.
        self._prefix, self._numbers = f"{dice.getrandbits(64):016x}", count(1)
        self._requests: dict[str, Request] = {}
        self._messages: dict[object, Json] = {}
        self._away_since = self._dialed_at = self._expected_at = now
        self._stray_hello_until = -math.inf
        self._reset(now)

    def _reset(self, now: float) -> None:
        """Forget all that belongs to one socket."""
        self._unsent = deque(self._requests.values())
        self._unanswered: set[str] = set()
        self._parts: list[str] = []
        self._probes: dict[int, float] = {}
        self._probe_at = self._heard_at = now
        self._hello_at: float | None = None
        self._stalls_at = math.inf
        self._trouble = ""

    # ---- For the user

    def request(self, do: str, **fields: Any) -> Request:
        id = f"{self._prefix}-{next(self._numbers)}"
        given = {key: value for key, value in fields.items() if value is not None}
        request = Request({"do": do, "id": id} | given)
        request.error = self.ending or self._refusal(request.frame, len(self._requests))
        if not request.error:
            self._requests[request.frame["id"]] = request
            self._unsent.append(request)
        return request

    def send_message(self, replaces: str | None, **fields: Any) -> None:
        """Queue a message, in place of any that still waits under the key `replaces`."""
        if self.ending:
            return
        frame = {"do": "message", **fields}
        if error := self._refusal(frame, len(self._messages) - (replaces in self._messages)):
            raise error
        self._messages.pop(replaces, None)
        self._messages[replaces or next(self._numbers)] = frame

    def _refusal(self, frame: Json, waiting: int) -> ClientError | None:
        if (size := len(orjson.dumps(frame))) > self.most_bytes:
            detail = (
                f"a frame may have {self.most_bytes} bytes, and this `{frame['do']}` has {size}"
            )
            return ClientError("bad_frame", detail)
        if waiting >= MOST_WAITING:
            return ClientError("full", f"{MOST_WAITING} requests are waiting already")
        return None

    def end(self, ending: ClientError) -> None:
        if self.ending:
            return
        self.ending, self.wants_socket = ending, False
        for request in self._requests.values():
            request.error = ending
        self._requests.clear()
        self._become(Connection.CLOSED)

    # ---- For the driver

    def dialing(self, now: float) -> float:
        """Return how many seconds to wait for the socket."""
        self._allow_for_own_delay(now)
        self._dialed_at, self._expected_at = now, now + self._patience(now)
        return self._patience(now)

    def opened(self) -> None:
        self.wants_socket = not self.ending

    def lost(self, now: float, trouble: str) -> None:
        """The socket has closed, or could not be opened."""
        self._allow_for_own_delay(now)
        trouble, self.wants_socket = self._trouble or trouble, False
        if was_connected := self.connection is Connection.CONNECTED:
            self._away_since = now
        self._reset(now)
        if was_connected:
            self._become(Connection.AWAY)
        if (away := now - self._away_since) >= self._give_up_seconds:
            self.end(ClientError("unreachable", f"no server for {away:.0f} seconds: {trouble}"))
        # Retry quickly at first, in case of a failover. The jitter keeps clients out of step.
        pause = max(_LEAST_PAUSE_SECONDS, min(away / 3, _LONGEST_PAUSE_SECONDS))
        due = max(self._dialed_at, self._away_since) + pause * self._dice.uniform(0.5, 1)
        self.dial_at = self._expected_at = max(now, due, self._may_greet_at())

    def poll(self, now: float) -> list[bytes]:
        """The frames to send now."""
        self._allow_for_own_delay(now)
        if self.wants_socket and now >= self._stalls_at:
            self._stall(now)
        frames = []
        while self.wants_socket and (frame := self._next_frame(now)):
            frames.append(orjson.dumps(frame))
        self._expected_at = max(now, self.wake_at(now))
        return frames

    def wake_at(self, now: float) -> float:
        if self.connection is not Connection.CONNECTED:
            return self._stalls_at
        return min(self._stalls_at, self._due_at(now), self._message_at())

    def receive(self, message: str | bytes, now: float) -> None:
        if not self.wants_socket:
            return
        self._heard_at = now
        connected = self.connection is Connection.CONNECTED
        self._stalls_at = math.inf if connected else now + self._patience(now)
        try:
            frame = orjson.loads(message)
            if frame["type"] == "part":
                self._parts.append(frame["text"])
                if not frame["last"]:
                    return
                frame, self._parts = orjson.loads("".join(self._parts)), []
        except (ValueError, TypeError, KeyError):
            self.end(ClientError("rejected", "the server does not speak tiltyard's protocol"))
        else:
            self._take(frame, now)

    def _patience(self, now: float) -> float:
        """Seconds to wait for a socket or a greeting. They grow, to allow for a slow line."""
        grown = min((now - self._away_since) / 3, _LONGEST_PATIENCE_SECONDS)
        return max(self._stall_seconds, grown)

    def _allow_for_own_delay(self, now: float) -> None:
        """If this process was held up, do not count that time against the server."""
        late, self._expected_at = max(0, now - self._expected_at), now
        self._stalls_at += late
        if late > _SUSPENDED_SECONDS:
            self._away_since = now

    # ---- Sending

    def _next_frame(self, now: float) -> Json | None:
        if self._hello_at is None:
            self._hello_at, self._stalls_at = now, now + self._patience(now)
            return {"do": "hello", "protocol": PROTOCOL, "token": self._token, **self._hello(now)}
        if self.connection is not Connection.CONNECTED:
            return None
        if now >= self._due_at(now):
            self._spend(1, now)
            return self._probe(now) if now >= self._probe_at else self._next_request(now)
        if now >= self._message_at():
            message = self._messages.pop(next(iter(self._messages)))
            self._spend(len(orjson.dumps(message)) // _BYTES_PER_FRAME + 1, now)
            return message
        return None

    def _due_at(self, now: float) -> float:
        return max(self._next_frame_at(now), self._may_send_at())

    def _message_at(self) -> float:
        """When a message may go. Half of the saved-up rate is kept, so that no press waits."""
        return self._may_send_at() + 0.5 if self._messages else math.inf

    def _next_frame_at(self, now: float) -> float:
        return now if self._has_request() else self._probe_at

    def _has_request(self) -> bool:
        return bool(self._unsent) and len(self._unanswered) < self.most_unanswered

    def _next_request(self, now: float) -> Json:
        frame = self._unsent.popleft().frame
        self._unanswered.add(frame["id"])
        return frame

    def _probe(self, now: float) -> Json:
        """Ask the time. The server's own loop must answer, so this also shows that it is alive."""
        half, id = self._stall_seconds / 2, next(self._numbers)
        self._probes[id] = now
        self._probe_at = now + self._probe_seconds()
        self._stalls_at = min(self._stalls_at, max(self._heard_at + half, now) + half)
        return {"do": "time", "id": id}

    def _probe_seconds(self) -> float:
        return min(1, self._stall_seconds / 2)

    def _stall(self, now: float) -> None:
        if self.connection is Connection.CONNECTED:
            self._away_since = now
        else:
            self._stray_hello_until = now + _LONGEST_PATIENCE_SECONDS
        self._trouble, self.wants_socket = "it has gone silent", False
        self._become(Connection.STALLED)

    # ---- Receiving

    def _take(self, frame: Json, now: float) -> None:
        match frame:
            case {"type": "over", "reason": reason, "winner": winner}:
                self.end(ClientError("over", f"the battle was {reason}", winner))
            case {"id": int(id)} if id in self._probes:
                self._told_time(frame, self._probes.pop(id), now)
            case {"id": str(id)} if id in self._requests:
                self._settle(self._requests[id], frame, now)
            case {"type": "error", "id": None, "code": code, "detail": detail}:
                self._dismissed(ClientError(code, detail), now)

    def _send_again(self, request: Request) -> None:
        self._unanswered.discard(request.frame["id"])
        self._unsent.appendleft(request)

    def _settle(self, request: Request, reply: Json, now: float) -> None:
        self._unanswered.discard(reply["id"])
        if reply["type"] == "verdict" and request in self._unsent:  # It came with the greeting.
            self._unsent.remove(request)
        if reply["type"] == "error":
            request.error = ClientError(reply["code"], reply["detail"])
        else:
            request.first = request.first or reply
            if reply["type"] == "answer" and reply["queued"]:
                return  # It is sent again after a reconnect, which asks for its verdict anew.
            request.last = reply
        del self._requests[reply["id"]]

    def _dismissed(self, error: ClientError, now: float) -> None:
        self._trouble, self.wants_socket = str(error), False
        if error.code == "replaced" and now < self._stray_hello_until:
            # A hello that we gave up on arrived late, and replaced this connection. Reconnect.
            self._stray_hello_until = -math.inf
        elif error.code in _FINAL:
            self.end(error)

    def _become(self, connection: Connection) -> None:
        if connection is Connection.CONNECTED:
            self._stalls_at = math.inf
        if connection is not self.connection:
            self.connection = connection
            self._on_connection(connection)

    # ---- What a player does differently

    def _hello(self, now: float) -> Json:
        return {}

    def _told_time(self, reply: Json, asked_at: float, now: float) -> None:
        pass

    def _spend(self, frames: int, now: float) -> None:
        pass

    def _may_send_at(self) -> float:
        return -math.inf

    def _may_greet_at(self) -> float:
        return -math.inf


def _ignore(_: object) -> None:
    pass
