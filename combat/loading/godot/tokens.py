"""What resource files and scripts have in common: tokens with line numbers, numbers and texts."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|.)", re.DOTALL)
RESOURCE_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "\n": ""}
SCRIPT_ESCAPES = RESOURCE_ESCAPES | {"a": "\a", "v": "\v"}
# Godot's integers have 64 bits. The bound also keeps `int` from refusing a very long one.
_WHOLE = re.compile(r"[-+]?(?:(?P<prefixed>0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64})|[0-9]{1,19})")


class Token(NamedTuple):
    kind: str
    text: str
    line: int


def tokens(pattern: re.Pattern[str], text: str) -> Iterator[Token]:
    """Each match, as a token whose kind is its group's name. Those of no group are skipped."""
    line = 1
    for found in pattern.finditer(text):
        if found.lastgroup:
            yield Token(found.lastgroup, found[0], line)
        line += found[0].count("\n")


def whole_number(text: str) -> int | None:
    found = _WHOLE.fullmatch(text)
    return int(text, 0 if found["prefixed"] else 10) if found else None


def unescape(body: str, letters: Mapping[str, str]) -> str:
    """What stands between a text's quotes, as the text that it means."""

    def letter(found: re.Match[str]) -> str:
        code = found[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else letters.get(code, code)

    # Two `\u` escapes may be the halves of one character.
    halves = _ESCAPE.sub(letter, body).encode("utf-16-le", "surrogatepass")
    return halves.decode("utf-16-le", "surrogatepass")
