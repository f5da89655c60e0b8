"""Copying a state quickly, by its annotations: what can change is copied, and the rest shared."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin

import attrs

T = TypeVar("T")


def copied(state: T) -> T:
    copy = _copier(type(state))  # type: ignore[arg-type]
    return copy(state) if copy else state


@cache
def _copier(shape: Any) -> Callable[[Any], Any] | None:
    """None for what cannot change. A class of the state that can is one that has no hash."""
    container: Any = get_origin(shape)
    if container in (Union, UnionType):
        ways = {get_origin(each) or each: _copier(each) for each in get_args(shape)}
        if not any(ways.values()):
            return None
        return lambda value: copy(value) if (copy := ways[type(value)]) else value
    if container in (dict, list):
        inner = _copier(get_args(shape)[-1])
        if inner is None:
            return container.copy  # type: ignore[no-any-return]
        if container is dict:
            return lambda table: {key: inner(each) for key, each in table.items()}
        return lambda items: list(map(inner, items))
    if not (isinstance(shape, type) and attrs.has(shape) and shape.__hash__ is None):
        return None
    parts = [(field.name, _copier(field.type)) for field in attrs.fields(shape)]
    return lambda value: shape(
        **{
            name: copy(getattr(value, name)) if copy else getattr(value, name)
            for name, copy in parts
        }
    )
