"""The frames that a server takes. Each is a JSON object whose `do` says which."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, ClassVar, TypeAlias, get_args

import orjson
from attrs import frozen

from tiltyard.messages import BadInput, Command, Rules, commands, read
from tiltyard.messages.scalars import (
    MAX_EXACT_INT,
    Between,
    CommandId,
    MessageData,
    Name,
    Number,
    Opaque,
    Params,
    Positive,
    Seed,
    Spelling,
    Text,
)

from ...engine.setup import Fighters
from .limits import MAX_NESTING
from .replies import Code, Refused

PROTOCOL = 1
"""The version of the protocol that the server speaks."""

# Shorter than the battle's own ids, to leave room for the player's prefix.
PlayerId: TypeAlias = Annotated[str, Spelling(64)] | Seed
Seq: TypeAlias = Annotated[int, Between(0, MAX_EXACT_INT)]

_MOST_PROBLEMS = 10
_TOO_DEEP = f"the frame is nested more than {MAX_NESTING} deep"
_LONG_NUMBER = re.compile(rb"[0-9]{19}")


@frozen(kw_only=True)
class Hello:
    """The first frame.

    A player who returns gives the last `seq` that it saw as `since`. A host that wants the
    players' own messages says `messages`.
    """

    do: ClassVar[str] = "hello"
    protocol: Number
    token: Text
    since: Seq | None = None
    messages: bool = False


@frozen(kw_only=True)
class PressRequest:
    """Ask for an ability to start: now, or `at` a tick that is up to a second ahead."""

    do: ClassVar[str] = "press"
    id: PlayerId | None = None
    ability: Name
    target: Number | None = None
    params: Params | None = None
    at: Annotated[int, Between(-MAX_EXACT_INT, MAX_EXACT_INT)] | None = None


@frozen(kw_only=True)
class PlanRequest:
    """Choose what to do with one's next turn, where it is judged as a press."""

    do: ClassVar[str] = "plan"
    id: PlayerId | None = None
    ability: Name
    target: Number | None = None
    params: Params | None = None


@frozen(kw_only=True)
class EndTurnRequest:
    """End one's open turn."""

    do: ClassVar[str] = "end_turn"
    id: PlayerId | None = None


@frozen(kw_only=True)
class MarkerRequest:
    """A clip reached a marker. `action` is the id captured when the clip started."""

    do: ClassVar[str] = "marker"
    id: PlayerId | None = None
    action: Number
    clip: Name
    name: Name


@frozen(kw_only=True)
class FinishRequest:
    """A clip finished. `action` is the id captured when it started."""

    do: ClassVar[str] = "finish"
    id: PlayerId | None = None
    action: Number
    clip: Name


@frozen(kw_only=True)
class LookRequest:
    """Ask for one's own view. It leaves no record."""

    do: ClassVar[str] = "look"
    id: PlayerId | None = None
    target: Number | None = None


@frozen(kw_only=True)
class GetTime:
    """Ask for the battle's clock. It leaves no record."""

    do: ClassVar[str] = "time"
    id: PlayerId | None = None


@frozen(kw_only=True)
class MessageToHost:
    """Any JSON of the game's own. It gets no reply, and leaves no record."""

    do: ClassVar[str] = "message"
    id: PlayerId | None = None
    data: MessageData


@frozen(kw_only=True)
class MessageToPlayers:
    """Any JSON of the game's own, for the players of the combatants in `to`, or else for all."""

    do: ClassVar[str] = "message"
    id: CommandId | None = None
    data: MessageData
    to: tuple[Positive, ...] | None = None


@frozen(kw_only=True)
class Open:
    """Begin the battle, on the server's rules unless it brings its own."""

    do: ClassVar[str] = "open"
    id: CommandId | None = None
    combatants: Fighters
    rules: Rules | None = None
    seed: Seed | None = None
    meta: Annotated[Any, Opaque(2048)] = None


@frozen(kw_only=True)
class GetTokens:
    """Ask for the players' tokens."""

    do: ClassVar[str] = "tokens"
    id: CommandId | None = None


@frozen(kw_only=True)
class Watch:
    """Ask for every record from now on."""

    do: ClassVar[str] = "watch"
    id: CommandId | None = None


PlayerRequest: TypeAlias = (
    PressRequest
    | PlanRequest
    | EndTurnRequest
    | MarkerRequest
    | FinishRequest
    | LookRequest
    | GetTime
    | MessageToHost
)
# Not `Wait`, as the server moves the clock, nor the commands that belong to listeners.
HostRequest: TypeAlias = Open | GetTokens | Watch | GetTime | MessageToPlayers | commands.Order

_PLAYERS_VERBS, _HOSTS_VERBS, _EVERY_VERB = (
    frozenset(kind.do for kind in get_args(union))
    for union in (PlayerRequest, HostRequest, Command | HostRequest)
)


def read_hello(data: bytes) -> Hello:
    match frame := _parse(data):
        case {"do": "hello", "protocol": int(version)} if version != PROTOCOL:
            detail = f"this server speaks protocol {PROTOCOL}, not {version}"
            raise Refused(Code.UNSUPPORTED_PROTOCOL, detail)
        case {"do": "hello"}:
            hello: Hello = _read(Hello, frame)
            return hello
    raise Refused(Code.NO_HELLO, "the first frame must be a `hello`")


def read_player(data: bytes) -> PlayerRequest:
    frame = _parse(data)
    _check_verb(frame, _PLAYERS_VERBS, "a player")
    if "who" in frame:
        raise Refused(Code.FORBIDDEN, "a player has no `who`: its token says that", _id_of(frame))
    request: PlayerRequest = _read(PlayerRequest, frame)
    return request


def read_host(data: bytes) -> HostRequest:
    frame = _parse(data)
    _check_verb(frame, _HOSTS_VERBS, "a host")
    request: HostRequest = _read(HostRequest, frame)
    if isinstance(request.id, str) and request.id.startswith("@"):
        raise Refused(Code.FORBIDDEN, "ids that start with `@` are the players'", request.id)
    return request


def refusal_of(bad: BadInput, id: CommandId | None) -> Refused:
    return Refused(Code.BAD_FRAME, "\n".join(bad.lines()[:_MOST_PROBLEMS]), id)


def _parse(data: bytes) -> dict[str, Any]:
    try:
        frame = orjson.loads(data)
        # orjson checks JSON more strictly, but rounds integers past 64 bits. Parse those again with
        # `json`, which keeps them whole, so that they can be refused.
        if _LONG_NUMBER.search(data):
            frame = json.loads(data)
    except RecursionError:
        raise Refused(Code.BAD_FRAME, _TOO_DEEP) from None
    except ValueError as error:
        raise Refused(Code.BAD_FRAME, f"the frame is not JSON: {error}") from None
    if not isinstance(frame, dict):
        raise Refused(Code.BAD_FRAME, "the frame is not a JSON object")
    whole: dict[str, Any] = _with_whole_numbers(frame, MAX_NESTING)
    return whole


def _with_whole_numbers(value: Any, room: int) -> Any:
    """Godot has only floats, and sends 1 as 1.0. Other floats stay, for the reader to refuse."""
    if isinstance(value, float) and value.is_integer() and abs(value) <= MAX_EXACT_INT:
        return int(value)
    if not isinstance(value, dict | list):
        return value
    if not room:
        raise Refused(Code.BAD_FRAME, _TOO_DEEP)
    if isinstance(value, list):
        return [_with_whole_numbers(each, room - 1) for each in value]
    return {key: _with_whole_numbers(each, room - 1) for key, each in value.items()}


def _check_verb(frame: dict[str, Any], allowed: frozenset[str], sender: str) -> None:
    verb = str(frame.get("do"))
    if verb not in allowed and verb in _EVERY_VERB:
        raise Refused(Code.FORBIDDEN, f"{sender} may not send `{verb}`", _id_of(frame))


def _read(shape: Any, frame: dict[str, Any]) -> Any:
    try:
        return read(shape, frame)
    except BadInput as bad:
        raise refusal_of(bad, _id_of(frame)) from None


def _id_of(frame: dict[str, Any]) -> CommandId | None:
    with suppress(BadInput):
        id: CommandId = read(CommandId, frame.get("id"))
        return id
    return None
