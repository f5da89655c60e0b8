"""Definitions that cannot be edited at any depth, as battles share them and what they derive.

Those with cached properties have no slots, under which attrs would slow every attribute down.
"""

from collections.abc import Mapping
from typing import Any, NoReturn, TypeVar

import attrs

Key = TypeVar("Key")
Value = TypeVar("Value")


class FrozenTable(dict[Key, Value]):
    """A `dict` for its speed, and because a `MappingProxyType` can be neither pickled nor JSON."""

    __slots__ = ()

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("rules are frozen: make others with read_rules(...) or attrs.evolve(...)")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict[Key, Value]]]:
        return FrozenTable, (dict(self),)


def freeze(value: Any, room: int = 32) -> Any:
    """What lies deeper than `room` is left for the reader to refuse."""
    if isinstance(value, list | tuple) and room:
        return tuple(freeze(each, room - 1) for each in value)
    if isinstance(value, Mapping) and room and type(value) is not FrozenTable:
        return FrozenTable({key: freeze(each, room - 1) for key, each in value.items()})
    return value


def deeply(_: type, fields: "list[attrs.Attribute[Any]]") -> "list[attrs.Attribute[Any]]":
    """For `field_transformer`: freeze the lists and tables that a class is given."""
    return [each.evolve(converter=freeze) for each in fields]
