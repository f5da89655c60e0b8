"""The JSON form of the vocabulary. `reading.read` is the way back."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any

import attrs
from cattrs import Converter
from cattrs.gen import make_dict_unstructure_fn, override

Json = dict[str, Any]

_converter = Converter(unstruct_collection_overrides={tuple: list, Mapping: dict})
_converter.register_unstructure_hook(StrEnum, str)


def _hook(kind: type) -> Callable[[Any], Json]:
    overrides: dict[str, Any] = {
        field.name: override(omit_if_default=field.default is None) for field in attrs.fields(kind)
    }
    write: Callable[[Any], Json] = make_dict_unstructure_fn(kind, _converter, **overrides)
    if not hasattr(kind, "do"):
        return write
    do = kind.do
    return lambda value: {"do": do, **write(value)}


_converter.register_unstructure_hook_factory(attrs.has, _hook)

_hooks: dict[type, Callable[[Any], Json]] = {}


def to_json(value: object) -> Json:
    """A definition, command, effect or decision as plain tables, lists, texts and numbers."""
    kind = type(value)
    if kind not in _hooks:
        _hooks[kind] = _converter.get_unstructure_hook(kind)
    return _hooks[kind](value)
