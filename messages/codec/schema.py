"""JSON Schema for whatever `reading` can read, from the same annotations.

A schema says what each field allows. It cannot see faults between fields, such as a marker past
its ability's end, so what it accepts may still be refused on loading.
"""

from collections.abc import Mapping, Sequence
from inspect import cleandoc
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import attrs

from ..scalars import Between, Opaque, Spelling, key_of
from .writing import Json, to_json

DIALECT = "https://json-schema.org/draft/2020-12/schema"
_PLAIN = {float: "number", bool: "boolean", str: "string", NoneType: "null"}


def json_schema(shape: Any) -> Json:
    """The schema of a `shape`. Each class in it stands once in `$defs`, under `definition_name`."""
    definitions: Json = {}
    return {"$schema": DIALECT, **_schema(shape, definitions), "$defs": definitions}


def definition_name(kind: type) -> str:
    """Such as `effects.Hold`: with the module, as a command and an effect may share a name."""
    return f"{kind.__module__.rpartition('.')[2]}.{kind.__name__}"


def _schema(shape: Any, definitions: Json) -> Json:
    bound = None
    if get_origin(shape) is Annotated:
        shape, bound = get_args(shape)
    origin, args = get_origin(shape), get_args(shape)
    if isinstance(bound, Opaque):
        return {"description": f"Any JSON value of up to {bound.most_bytes} bytes."}
    if isinstance(bound, Spelling):
        pattern = {"pattern": bound.pattern.pattern} if bound.pattern else {}
        lengths = {"minLength": bound.shortest, "maxLength": bound.longest}
        usual = {"examples": [each.value for each in bound.usual]} if bound.usual else {}
        return {"type": "string", **lengths, **pattern, **usual}
    if shape is int:
        return {"type": "integer", **_between(bound, "minimum", "maximum")}
    if shape in _PLAIN:
        return {"type": _PLAIN[shape]}
    if shape is Any:
        return {}
    if origin in (tuple, Sequence):
        items = _schema(args[0], definitions)
        return {"type": "array", "items": items, **_between(bound, "minItems", "maxItems")}
    if origin is Mapping:
        return {
            "type": "object",
            "propertyNames": _schema(args[0], definitions),
            "additionalProperties": _schema(args[1], definitions),
            **_between(bound, "minProperties", "maxProperties"),
        }
    if origin in (Union, UnionType):
        tagged = {"required": ["do"]} if any(hasattr(each, "do") for each in args) else {}
        return {"anyOf": [_schema(each, definitions) for each in args], **tagged}
    if attrs.has(shape):
        if (name := definition_name(shape)) not in definitions:
            definitions[name] = _entry(shape, definitions)
        return {"$ref": f"#/$defs/{name}"}
    return {**_described(shape), "type": "string", "enum": [member.value for member in shape]}


def _between(bound: Between | None, low: str, high: str) -> Json:
    return {low: bound.low, high: bound.high} if bound else {}


def _described(kind: type) -> Json:
    return {"description": cleandoc(kind.__doc__)} if kind.__doc__ else {}


def _entry(kind: type, definitions: Json) -> Json:
    properties: Json = {"do": {"const": kind.do}} if hasattr(kind, "do") else {}
    required = []
    for field in attrs.fields(kind):
        properties[key_of(field.name)] = _schema(field.type, definitions)
        if field.default is attrs.NOTHING:
            required.append(field.name)
        elif isinstance(field.default, int | str | tuple):
            properties[key_of(field.name)]["default"] = to_json(field.default)
    return {
        **_described(kind),
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }
