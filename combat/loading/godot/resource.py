"""Godot's text resource format (`.tres`), as Godot 3 and 4 write it.

A file is a list of sections: `[kind name=value ...]`, then `name = value` for each property. Every
kind of value is read, also those that a status has no use for, as a row may well carry an icon.
"""

import re
from collections.abc import Callable
from math import inf
from typing import NoReturn, TypeAlias, TypeVar

from attrs import frozen

from tiltyard.messages.problems import quote

from ..files import MAX_DEPTH, TOO_DEEP, bad_file
from .tokens import RESOURCE_ESCAPES, Token, tokens, unescape, whole_number

T = TypeVar("T")

# A property's name may hold most signs without quotes: a tile set has names like `0:0/0`.
_TOKEN = re.compile(
    r"""\s++ | ;[^\n]*+
    | (?P<text> [&^@]?"(?:[^"\\]++|\\.)*+" )
    | (?P<name> (?<!\S)[^\s="\[\];]++(?=[ \t]*+=) )
    | (?P<word> [\w/.+-]++ )
    | (?P<unclosed> " )
    | (?P<sign> . )""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"true": True, "false": False, "null": None, "inf_neg": -inf, "-inf.0": -inf}


@frozen(repr=False)
class Call:
    """A value such as `SubResource("row")` or `Color(1, 0, 0, 1)`."""

    name: str
    args: tuple["Value", ...]

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.args))})"


# A dictionary is a `Call` on its keys and values in turn, since any value may be a key.
Value: TypeAlias = bool | int | float | str | Call | list["Value"] | None


@frozen(eq=False)
class Section:
    """`lines` has the line on which each property begins."""

    kind: str
    line: int
    attributes: dict[str, Value]
    properties: dict[str, Value]
    lines: dict[str, int]


def parse_resource(text: str, file: str) -> list[Section]:
    """The sections of `text`, or `BadInput` with `file` and the line of the first fault."""
    return _Parser(text, file).sections()


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._tokens = tokens(_TOKEN, text)
        self._end = Token("end", "", text.rstrip().count("\n") + 1)
        self._next = next(self._tokens, self._end)

    def sections(self) -> list[Section]:
        sections = []
        while self._next is not self._end:
            line = self._expect("[").line
            section = Section(self._name(), line, {}, {}, {})
            while not self._skip("]"):
                self._assignment(section.attributes)
            while self._next is not self._end and self._next.text != "[":
                line = self._next.line
                section.lines[self._assignment(section.properties)] = line
            sections.append(section)
        return sections

    def _assignment(self, values: dict[str, Value]) -> str:
        first, name = self._next, self._name()
        if name in values:
            self._fail(first, f"{quote(name)} is set twice")
        self._expect("=")
        values[name] = self._value(0)
        return name

    def _name(self) -> str:
        token = self._take()
        if token.kind not in ("name", "word", "text"):
            self._unexpected(token, "a name")
        return _text(token) if token.kind == "text" else token.text

    def _value(self, depth: int) -> Value:
        token = self._take()
        if depth > MAX_DEPTH:
            self._fail(token, TOO_DEEP)
        if token.kind == "text":
            return _text(token)
        if token.text == "[":
            return self._until("]", lambda: self._value(depth + 1))
        if token.text == "{":
            return Call("Dictionary", self._pairs("}", depth + 1))
        if token.kind != "word":
            self._unexpected(token, "a value")
        if token.text in ("Array", "Dictionary") and self._skip("["):
            self._until("]", lambda: self._type(depth + 1))
            self._expect("(")
            contents = self._value(depth + 1)
            self._expect(")")
            return contents
        if not self._skip("("):
            return self._scalar(token)
        if token.text == "Object":
            kind = self._name()
            self._skip(",")
            return Call("Object", (kind, *self._pairs(")", depth + 1)))
        return Call(token.text, tuple(self._until(")", lambda: self._value(depth + 1))))

    def _scalar(self, token: Token) -> Value:
        if token.text in _CONSTANTS:
            return _CONSTANTS[token.text]
        if (whole := whole_number(token.text)) is not None:
            return whole
        try:
            return float(token.text)
        except ValueError:
            self._unexpected(token, "a value")

    def _type(self, depth: int) -> None:
        """Pass over what a typed collection holds: `int`, or `ExtResource("script")`."""
        self._name()
        if self._skip("("):
            self._until(")", lambda: self._value(depth))

    def _pairs(self, closer: str, depth: int) -> tuple[Value, ...]:
        def pair() -> tuple[Value, Value]:
            key = self._value(depth)
            self._expect(":")
            return key, self._value(depth)

        return tuple(each for both in self._until(closer, pair) for each in both)

    def _until(self, closer: str, item: Callable[[], T]) -> list[T]:
        items = []
        while not self._skip(closer):
            items.append(item())
            if not self._skip(",") and self._next.text != closer:
                self._unexpected(self._next, f"',' or '{closer}'")
        return items

    def _take(self) -> Token:
        token, self._next = self._next, next(self._tokens, self._end)
        return token

    def _skip(self, sign: str) -> bool:
        return self._next.text == sign and bool(self._take())

    def _expect(self, sign: str) -> Token:
        if self._next.text != sign:
            self._unexpected(self._next, f"'{sign}'")
        return self._take()

    def _unexpected(self, token: Token, wanted: str) -> NoReturn:
        special = {"end": "the end of the file", "unclosed": "a quote that is never closed"}
        self._fail(token, f"expected {wanted}, found {special.get(token.kind, quote(token.text))}")

    def _fail(self, token: Token, cause: str) -> NoReturn:
        raise bad_file(f"{self._file}:{token.line}", cause)


def _text(token: Token) -> str:
    return unescape(token.text.lstrip("&^@")[1:-1], RESOURCE_ESCAPES)
