"""The JSON form of the vocabulary. `reading` and `stored` are the ways back."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import attrs
from cattrs import Converter
from cattrs.fns import identity
from cattrs.gen import make_dict_unstructure_fn, override

from ..decisions import Refusal
from ..evidence import Reads, Terms
from ..landings import Cause
from ..records import Record
from ..scalars import Spelling, key_of
from ..state import STATE_FORMAT, BattleState, LatestIds

Json = dict[str, Any]
"""A JSON object as a `dict`, such as one record of a log."""

_converter = Converter(unstruct_collection_overrides={tuple: list, Mapping: dict})
_converter.register_unstructure_hook(StrEnum, str)


def _hook(kind: type) -> Callable[[Any], Json]:
    overrides: dict[str, Any] = {
        field.name: override(omit_if_default=field.default is None, rename=key_of(field.name))
        for field in attrs.fields(kind)
    }
    if kind is Refusal:
        overrides["under"] = override(rename="event")
    write: Callable[[Any], Json] = make_dict_unstructure_fn(kind, _converter, **overrides)
    if kind is BattleState:
        return lambda state: {"state_format": STATE_FORMAT, **write(state)}
    if not hasattr(kind, "do"):
        return write
    do = kind.do
    return lambda value: {"do": do, **write(value)}


def _record(record: Record) -> Json:
    """As the log has it, less the fields that tie it to an input."""
    return {
        "seq": record.seq,
        "tick": record.tick,
        "round": record.round,
        "actor": record.actor,
        "cause": record.cause,
        "event": record.event,
        **to_json(record.decision),
    }


def _terms(terms: Terms | Reads | None) -> Json | None:
    """Every hit has them, and cattrs would look the union's member up each time."""
    if isinstance(terms, Terms):
        return to_json(terms)
    return None if terms is None else dict(terms)


def is_by_number(kind: Any) -> bool:
    """Whether it is a table with numbers for keys, which JSON has only as texts."""
    origin: object = get_origin(kind)
    return origin is dict and get_args(kind)[0] is int


def _by_number(kind: Any) -> Callable[[Any], Json]:
    write = _converter.get_unstructure_hook(get_args(kind)[1])
    return lambda table: {str(key): write(each) for key, each in table.items()}


def _may_be_a_member(kind: Any) -> bool:
    return any(isinstance(each, Spelling) and each.usual for each in get_args(kind))


def _is_plain(kind: Any) -> bool:
    """Whether it is a union of what JSON has as it is, so that there is nothing to look up."""
    if get_origin(kind) not in (Union, UnionType):
        return False
    members = [each for each in get_args(kind) if not _may_be_a_member(each)]
    bare = {get_args(each)[0] if get_origin(each) is Annotated else each for each in members}
    return len(members) == len(get_args(kind)) and bare <= {int, str, bool, NoneType}


def _for(shape: object, hook: Callable[[Any], object]) -> None:
    _converter.register_unstructure_hook_func(lambda kind: kind == shape, hook)


_converter.register_unstructure_hook_factory(attrs.has, _hook)
_converter.register_unstructure_hook_factory(is_by_number, _by_number)
_converter.register_unstructure_hook(Record, _record)
_converter.register_unstructure_hook_func(_may_be_a_member, str)
_converter.register_unstructure_hook_func(_is_plain, identity)
_for(Reads, dict)
_for(Terms | Reads | None, _terms)
_for(Cause, lambda cause: cause.seq)
_for(LatestIds, lambda latest: [to_json(each) for each in latest.values()])
_converter.register_unstructure_hook(bytes, lambda data: b64encode(data).decode())

_hook_for: Callable[[type], Callable[[Any], Json]] = cache(_converter.get_unstructure_hook)


def to_json(value: object) -> Json:
    """A definition, command, decision, record or state as tables, lists, texts and numbers."""
    return _hook_for(type(value))(value)
