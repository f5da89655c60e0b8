"""The frames that a server sends. Each is a JSON object whose `type` says which."""

from collections.abc import Sequence
from enum import StrEnum, auto
from functools import cache
from typing import Any, ClassVar, TypeAlias

import attrs
import orjson
from attrs import frozen

from tiltyard.messages import Reason
from tiltyard.messages.scalars import CommandId, SideName

from ...visibility.views import OwnView, VisibleState
from .limits import MAX_FRAME_BYTES

# A character of JSON takes at most four bytes when it is put inside a JSON text.
_PART_CHARACTERS = 16_000


class Code(StrEnum):
    """What is wrong."""

    BAD_FRAME = auto()
    """Malformed or too large; `detail` names the place. The connection stays."""
    FORBIDDEN = auto()
    """Not this client's to send. The connection stays."""
    EXISTS = auto()
    """The battle has been opened before. The connection stays."""
    NO_BATTLE = auto()
    """The battle has not been opened. The connection stays."""
    FULL = auto()
    """Too many battles, connections or held presses, or a full or failing store.
    The connection stays."""
    UNSUPPORTED_PROTOCOL = auto()
    """The hello has another version."""
    UNAUTHORIZED = auto()
    """The token does not fit, or there is no such battle."""
    NO_HELLO = auto()
    """The first frame is late, or is no hello."""
    BAD_SINCE = auto()
    """The battle has not reached `since`, as after restoring a backup. Say hello without it."""
    TOO_EARLY = auto()
    """A press's `at` is more than a second ahead. The connection stays."""
    TOO_FAST = auto()
    """The player is past one of its rates."""
    TOO_SLOW = auto()
    """The client has not kept up with its frames. Come back with `since`."""
    REPLACED = auto()
    """The combatant has connected again."""
    LEFT = auto()
    """The combatant has left the battle."""
    BATTLE_FAILED = auto()
    """The battle has crashed, its log has grown past a limit, or it cannot be resumed."""
    SHUTTING_DOWN = auto()
    """The server is stopping, or another has taken the battle over. Come back with `since`."""


@frozen
class ErrorFrame:
    """A frame was not acted on, or the connection is about to close."""

    type: ClassVar[str] = "error"
    code: Code
    detail: str
    id: CommandId | None = None


class Refused(Exception):
    """The server has refused a request. `error` has the protocol's `code`, and a `detail`."""

    def __init__(self, code: Code, detail: str, id: CommandId | None = None) -> None:
        super().__init__(detail)
        self.error = ErrorFrame(code, detail, id)


@frozen
class SnapshotFrame(VisibleState):
    """The battle after record `seq`. `gap` says that events after `since` were too old to send."""

    type: ClassVar[str] = "snapshot"
    gap: bool = False


@frozen
class TimeFrame:
    """The battle's clock as the request was read, with its fraction. Null if it is not running."""

    type: ClassVar[str] = "time"
    id: CommandId | None
    tick: float | None


@frozen
class ViewFrame:
    """The answer to a player's `look`."""

    type: ClassVar[str] = "view"
    id: CommandId | None
    seq: int
    tick: int
    you: OwnView


@frozen
class EventsFrame:
    """Records in order: whole for a host, and for a player only what it may know."""

    type: ClassVar[str] = "events"
    events: Sequence[Any]


@frozen
class AnswerFrame:
    """The record that answers a command, which is now in the log. `why` words a refusal."""

    type: ClassVar[str] = "answer"
    id: CommandId | None
    accepted: bool
    queued: bool
    why: str | None
    record: Any


@frozen
class VerdictFrame(AnswerFrame):
    """What finally came of a press that was queued."""

    type: ClassVar[str] = "verdict"


@frozen
class MessageFrame:
    """A message of the game's own: from the player of `who`, or from a host if that is null."""

    type: ClassVar[str] = "message"
    who: int | None
    data: Any


@frozen
class WelcomeFrame:
    """Greets a host. Unless the battle is `running`, it has yet to be opened."""

    type: ClassVar[str] = "welcome"
    running: bool


@frozen
class PlayerToken:
    who: int
    token: str


@frozen
class TokensFrame:
    """One for each combatant in the battle."""

    type: ClassVar[str] = "tokens"
    id: CommandId | None
    tokens: tuple[PlayerToken, ...]


@frozen
class WatchingFrame:
    """Every record after `seq` will follow."""

    type: ClassVar[str] = "watching"
    id: CommandId | None
    seq: int


@frozen
class OverFrame:
    """The last frame of a battle that has ended."""

    type: ClassVar[str] = "over"
    reason: Reason
    winner: SideName | None


@frozen
class PartFrame:
    """A piece of a frame that is too long. Join the texts up to the `last`, and parse that."""

    type: ClassVar[str] = "part"
    text: str
    last: bool


Reply: TypeAlias = (
    SnapshotFrame
    | TimeFrame
    | ViewFrame
    | EventsFrame
    | AnswerFrame
    | VerdictFrame
    | MessageFrame
    | WelcomeFrame
    | TokensFrame
    | WatchingFrame
    | OverFrame
    | ErrorFrame
    | PartFrame
)


@cache
def _names(kind: type) -> tuple[str, ...]:
    return tuple(attrs.fields_dict(kind))


def _fields(value: object) -> dict[str, Any]:
    return {name: getattr(value, name) for name in _names(type(value))}  # type: ignore[arg-type]


def encode(reply: Reply) -> list[bytes]:
    """A reply as WebSocket messages, none longer than `MAX_FRAME_BYTES`."""
    data = orjson.dumps({"type": reply.type, **_fields(reply)}, default=_fields)
    if len(data) <= MAX_FRAME_BYTES:
        return [data]
    text, size = data.decode(), _PART_CHARACTERS
    return [
        encode(PartFrame(text[at : at + size], last=at + size >= len(text)))[0]
        for at in range(0, len(text), size)
    ]
