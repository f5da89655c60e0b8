"""The JSON form of the vocabulary. `reading.read` is the way back."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cache
from typing import Any

import attrs
from cattrs import Converter
from cattrs.gen import make_dict_unstructure_fn, override

from .decisions import Refusal

Json = dict[str, Any]

_converter = Converter(unstruct_collection_overrides={tuple: list, Mapping: dict})
_converter.register_unstructure_hook(StrEnum, str)


def _hook(kind: type) -> Callable[[Any], Json]:
    overrides: dict[str, Any] = {
        field.name: override(omit_if_default=field.default is None) for field in attrs.fields(kind)
    }
    if kind is Refusal:
        overrides["under"] = override(rename="event")
    write: Callable[[Any], Json] = make_dict_unstructure_fn(kind, _converter, **overrides)
    if not hasattr(kind, "do"):
        return write
    do = kind.do
    return lambda value: {"do": do, **write(value)}


_converter.register_unstructure_hook_factory(attrs.has, _hook)

_hook_for: Callable[[type], Callable[[Any], Json]] = cache(_converter.get_unstructure_hook)


def to_json(value: object) -> Json:
    """A definition, command, effect or decision as plain tables, lists, texts and numbers."""
    return _hook_for(type(value))(value)
