"""Strict reading of plain data into the typed vocabulary, by its annotations.

A reader reports a bad value and carries on, so that one pass finds every fault. It leaves `BROKEN`
where the value would have been, which lets the checks that compare fields still look at the sound
ones. cattrs also finds every fault, but then gives no object to go on with, so it reads only what
a battle wrote: see `stored`.
Objects built in Python go through the same readers, so they obey the same bounds as files.
"""

import dataclasses
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache
from math import isfinite
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import attrs
import orjson

from ..problems import MOST_PROBLEMS, BadInput, Place, Problem, quote, unknown
from ..scalars import Between, Opaque, Spelling, key_of

Reader = Callable[[Any, Place, list[Problem]], Any]


class _Broken(Enum):
    BROKEN = "broken"


BROKEN: Any = _Broken.BROKEN


def sound(*values: object) -> bool:
    """Whether each of these was read without a fault of its own."""
    return not any(value is BROKEN for value in values)


def read(shape: Any, data: object, place: Place = ()) -> Any:
    """Check `data` and convert it to the type `shape`. `BadInput` has all that is wrong."""
    problems: list[Problem] = []
    value = reader(shape)(data, place, problems)
    if problems:
        raise BadInput(problems)
    return value


def _fault(problems: list[Problem], place: Place, cause: str) -> Any:
    problems.append(Problem(place, cause))
    return BROKEN


@cache
def reader(shape: Any) -> Reader:
    bound = None
    if get_origin(shape) is Annotated:
        shape, bound = get_args(shape)
    origin, args = get_origin(shape), get_args(shape)
    if isinstance(bound, Opaque):
        return _opaque(bound)
    if isinstance(bound, Spelling):
        return _text(bound)
    if shape is int and bound:
        return _whole_number(bound)
    if shape is bool:
        return _flag
    if origin is tuple:
        return _list(reader(args[0]), bound)
    if origin is Mapping:
        return _table(reader(args[0]), reader(args[1]), bound)
    if origin in (Union, UnionType):
        return _union(args)
    if attrs.has(shape):
        return _entry(shape)
    return _choice(shape)


def _flag(value: Any, place: Place, problems: list[Problem]) -> Any:
    if type(value) is bool:
        return value
    return _fault(problems, place, f"expected true or false, found {quote(value)}")


def _whole_number(bound: Between) -> Reader:
    low, high = bound.low, bound.high

    def whole_number(value: Any, place: Place, problems: list[Problem]) -> Any:
        if type(value) is not int:
            return _fault(problems, place, f"expected a whole number, found {quote(value)}")
        if value < low:
            return _fault(problems, place, f"must be at least {low}, found {quote(value)}")
        if value > high:
            return _fault(problems, place, f"must be at most {high}, found {quote(value)}")
        return value

    return whole_number


def _text(spelling: Spelling) -> Reader:
    usual = {member.value: member for member in spelling.usual or ()}

    def text(value: Any, place: Place, problems: list[Problem]) -> Any:
        if not isinstance(value, str):
            return _fault(problems, place, f"expected a text, found {quote(value)}")
        if len(value) < spelling.shortest:
            return _fault(problems, place, "must not be empty")
        if len(value) > spelling.longest:
            return _fault(problems, place, f"is longer than {spelling.longest} characters")
        if not value.isascii() and any("\ud800" <= letter <= "\udfff" for letter in value):
            return _fault(problems, place, f"{quote(value)} is not valid Unicode")
        if spelling.pattern and not spelling.pattern.fullmatch(value):
            return _fault(problems, place, f"{quote(value)} {spelling.complaint}")
        return usual.get(value) or str(value)

    return text


def _choice(kind: type[Enum]) -> Reader:
    members = {member.value: member for member in kind}

    def choice(value: Any, place: Place, problems: list[Problem]) -> Any:
        if not isinstance(value, str):
            expected = ", ".join(members)
            return _fault(problems, place, f"expected one of {expected}, found {quote(value)}")
        return members.get(value) or _fault(problems, place, unknown("value", value, members))

    return choice


def too_deep(value: object, room: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inner = value.values() if isinstance(value, dict) else value
    return not room or any(too_deep(item, room - 1) for item in inner)


def _is_finite(value: Any) -> bool:
    """Whether it is free of NaN and infinity, which orjson would write as null without a word."""
    if isinstance(value, float):
        return isfinite(value)
    if isinstance(value, Enum):
        return _is_finite(value.value)
    if isinstance(value, dict):
        return all(map(_is_finite, value.values()))
    if dataclasses.is_dataclass(value):
        return _is_finite([getattr(value, each.name, None) for each in dataclasses.fields(value)])
    return not isinstance(value, list | tuple) or all(map(_is_finite, value))


def _opaque(bound: Opaque) -> Reader:
    def opaque(value: Any, place: Place, problems: list[Problem]) -> Any:
        try:
            encoded = orjson.dumps(value)
        except orjson.JSONEncodeError as error:
            return _fault(problems, place, f"cannot be written as JSON: {error}")
        if len(encoded) > bound.most_bytes:
            return _fault(problems, place, f"is larger than {bound.most_bytes} bytes as JSON")
        if b"null" in encoded and not _is_finite(value):
            return _fault(problems, place, "cannot be written as JSON: it has NaN or an infinity")
        # A copy, in exactly the form that a replay will read back.
        copy = orjson.loads(encoded)
        if too_deep(copy, bound.most_deep):
            return _fault(problems, place, f"is nested more than {bound.most_deep} deep")
        return copy

    return opaque


def _miscounted(count: int, bound: Between | None) -> str | None:
    if bound is None or bound.low <= count <= bound.high:
        return None
    wanted = bound.low if bound.low == bound.high else f"{bound.low} to {bound.high}"
    return f"must have {wanted} entries, found {count}"


def _list(item: Reader, bound: Between | None) -> Reader:
    def listed(value: Any, place: Place, problems: list[Problem]) -> Any:
        if not isinstance(value, list | tuple):
            return _fault(problems, place, f"expected a list, found {quote(value)}")
        if cause := _miscounted(len(value), bound):
            return _fault(problems, place, cause)
        return tuple(
            item(each, (*place, index), problems) if len(problems) <= MOST_PROBLEMS else BROKEN
            for index, each in enumerate(value)
        )

    return listed


def _table(key: Reader, item: Reader, bound: Between | None) -> Reader:
    def table(value: Any, place: Place, problems: list[Problem]) -> Any:
        if not isinstance(value, Mapping):
            return _fault(problems, place, f"expected a table, found {quote(value)}")
        if cause := _miscounted(len(value), bound):
            return _fault(problems, place, cause)
        return {
            name: item(each, (*place, name), problems)
            for name, each in value.items()
            if len(problems) <= MOST_PROBLEMS
            and sound(key(name, (*place, str(name)[:60]), problems))
        }

    return table


def _entry(kind: type) -> Reader:
    fields = attrs.fields(kind)
    readers = {key_of(field.name): reader(field.type) for field in fields}
    names = {key_of(field.name): field.name for field in fields}
    required = [field.name for field in fields if field.default is attrs.NOTHING]
    checks = [(field.name, key_of(field.name), field.default) for field in fields]
    tagged = hasattr(kind, "do")

    def built(value: Any, place: Place, problems: list[Problem]) -> Any:
        changes = {}
        for name, key, default in checks:
            given = getattr(value, name)
            if given is not default:
                got = readers[key](given, (*place, key), problems)
                if got is not given:
                    changes[name] = got
        return attrs.evolve(value, **changes) if changes else value

    def entry(value: Any, place: Place, problems: list[Problem]) -> Any:
        if type(value) is kind:
            return built(value, place, problems)
        if not isinstance(value, Mapping):
            like = " such as { default = ... }" if "default" in readers else ""
            return _fault(problems, place, f"expected a table{like}, found {quote(value)}")
        values = {}
        for name, given in value.items():
            if name in readers:
                values[names[name]] = readers[name](given, (*place, name), problems)
            elif not (tagged and name == "do") and len(problems) <= MOST_PROBLEMS:
                _fault(problems, (*place, str(name)[:60]), unknown("key", str(name), readers))
        for name in required:
            if name not in values:
                values[name] = _fault(problems, (*place, name), "is missing")
        return kind(**values)

    return entry


def _union(members: tuple[Any, ...]) -> Reader:
    if NoneType in members:
        rest = tuple(member for member in members if member is not NoneType)
        inner = reader(rest[0]) if len(rest) == 1 else _union(rest)
        return lambda value, place, problems: (
            None if value is None else inner(value, place, problems)
        )
    if all(map(attrs.has, members)):
        return _tagged(members)
    by_type = {get_args(member)[0]: reader(member) for member in members}
    first = reader(members[0])
    return lambda value, place, problems: by_type.get(type(value), first)(value, place, problems)


def _tagged(members: tuple[Any, ...]) -> Reader:
    by_type = {member: reader(member) for member in members}
    by_name = {member.do: reader(member) for member in members}

    def tagged(value: Any, place: Place, problems: list[Problem]) -> Any:
        if known := by_type.get(type(value)):
            return known(value, place, problems)
        if not isinstance(value, Mapping):
            return _fault(problems, place, f"expected a table with `do`, found {quote(value)}")
        if "do" not in value:
            return _fault(problems, (*place, "do"), "is missing")
        name = value["do"] if isinstance(value["do"], str) else quote(value["do"])
        if known := by_name.get(name):
            return known(value, place, problems)
        return _fault(problems, (*place, "do"), unknown("value", name, by_name))

    return tagged
