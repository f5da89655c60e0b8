"""The protocol as one JSON Schema, made from the classes and lists that the server uses."""

from collections.abc import Iterable, Mapping
from typing import Any, get_args

import attrs

from tiltyard.messages import Reason, decisions
from tiltyard.messages.catalogue import KINDS
from tiltyard.messages.codec.schema import DIALECT, definition_name, json_schema
from tiltyard.messages.codec.writing import Json
from tiltyard.messages.scalars import SideName

from ...visibility import fields, views
from ...visibility.projection import STATE_EVENT
from . import replies, requests

_FRAMES = {
    "hello": requests.Hello,
    "player": requests.PlayerRequest,
    "host": requests.HostRequest,
    "server": replies.Reply,
}


@attrs.frozen
class Absorption:
    instance: int
    value: int


@attrs.frozen
class Newcomer:
    name: str
    side: SideName
    health: int
    max_health: int
    attributes: Mapping[str, int]


# The fields that an event has and its record does not, or has in another shape.
_ADDED: dict[str, Any] = {"clip": str, "timeline": views.TimelineView, "value": int}
_REMADE: dict[str, Any] = {
    "shields": tuple[Absorption, ...],
    "fighter": Newcomer,
    "attributes": Mapping[str, Mapping[str, int]],
}


def protocol_schema() -> Json:
    """The protocol's JSON Schema, which a server also serves at `/schema.json`.

    Its `$defs` describe the `hello`, the frames that a `player`, a `host` and the `server` send,
    and a player's `event`.
    """
    definitions: Json = {}
    for name, shape in _FRAMES.items():
        definitions[name] = _schema_of(shape, definitions)
    for kind in get_args(replies.Reply):
        reply = definitions[definition_name(kind)]
        reply["properties"] = {"type": {"const": kind.type}, **reply["properties"]}
        reply["required"] = list(reply["properties"])
    definitions["reason"] = _schema_of(Reason, definitions)
    shown = (name for name, each in KINDS.items() if (each.public, each.own) != (None, None))
    events = ["input", *shown]  # An `input` is only ever an answer.
    combatant = _some_of(views.CombatantView, views.COMBATANT_PARTS, definitions)
    combatants = {
        "type": "object",
        "additionalProperties": {"anyOf": [combatant, {"type": "null"}]},
    }
    definitions["changes"] = _table({"round": {"type": "integer"}, "combatants": combatants})
    definitions["you"] = _some_of(views.OwnView, views.OWN_PARTS, definitions)
    kinds = [_event(name, _shown_fields(name, definitions)) for name in events]
    definitions["event"] = {"anyOf": [*kinds, _event(STATE_EVENT, {})]}
    return {
        "$schema": DIALECT,
        "title": f"The tiltyard protocol, version {requests.PROTOCOL}",
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in _FRAMES],
        "$defs": definitions,
    }


def _schema_of(shape: Any, definitions: Json) -> Json:
    schema = json_schema(shape)
    del schema["$schema"]
    definitions |= schema.pop("$defs") | definitions
    return schema


def _table(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _some_of(view: type, keys: Iterable[str], definitions: Json) -> Json:
    declared = attrs.fields_dict(view)
    return _table({key: _schema_of(declared[key].type, definitions) for key in keys})


def _shown_fields(name: str, definitions: Json) -> Json:
    recorded = {field.name: field.type for field in attrs.fields(decisions.BY_EVENT[name])}
    types = _ADDED | recorded | _REMADE
    shown = dict.fromkeys((KINDS[name].public or ()) + (KINDS[name].own or ()))
    return {field: _schema_of(types[field], definitions) for field in shown}


def _event(name: str, own_properties: Json) -> Json:
    properties = {
        "seq": {"type": "integer"},
        "tick": {"type": "integer"},
        "event": {"const": name},
        "reason": {"$ref": "#/$defs/reason"},
        "changes": {"$ref": "#/$defs/changes"},
        "you": {"$ref": "#/$defs/you"},
    }
    return _table(properties | own_properties) | {"required": list(fields.ENVELOPE)}
