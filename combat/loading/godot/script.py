"""What a row's GDScript says of its variables: their defaults, and the names of their numbers.

Nothing is run and no expression is worked out. What the script does not state is `Unstated`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from attrs import frozen

from tiltyard.messages.problems import quote

from ..files import bad_file
from .tokens import Token, tokens, unescape, whole_number

_TOKEN = re.compile(
    r"""[^\S\n]++ | \#[^\n]*+ | \\\n
    | (?P<newline> \n[ \t]*+ )
    | (?P<text> &?(?: "{3}(?:[^"\\]++|\\.|"(?!""))*+"{3} | "(?:[^"\\]++|\\.)*+"
                    | '{3}(?:[^'\\]++|\\.|'(?!''))*+'{3} | '(?:[^'\\]++|\\.)*+' ) )
    | (?P<word> @?[\w.]++ )
    | (?P<unclosed> ["'] )
    | (?P<sign> [-+*/%=!<>]= | . )""",
    re.VERBOSE | re.DOTALL,
)
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=", "%=")
_ZEROS: dict[str, int | str] = {"int": 0, "String": "", "StringName": ""}

Words = Sequence[str]
Members = list[tuple[str, int]]


class Unstated(Exception):
    """The script does not settle the question. The message says why."""


@frozen
class _Variable:
    """The words of `export(hint) var name: type = default`, and where they stand."""

    at: str
    hint: Words
    type: str
    default: Words


class Script:
    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self.variables: dict[str, _Variable] = {}
        self._enums: dict[str, Words] = {}
        self._set_by_init: dict[str, int] = {}
        annotations: list[str] = []
        in_init = False
        for line, indented, words in _statements(text, file):
            if not indented:
                in_init = words[:2] == ["func", "_init"]
            if in_init:
                assigned = (name for name, sign in pairwise(words) if sign in _ASSIGNMENTS)
                self._set_by_init |= {name.removeprefix("self."): line for name in assigned}
            elif indented:
                continue
            elif "var" in words and "func" not in words[: words.index("var")]:
                self._declare([*annotations, *words], line)
                annotations = []
            elif words[0].startswith("@"):
                annotations += words
            elif words[0] == "enum" and words[2:3] == ["{"]:
                self._enums[words[1]] = words[3:-1]

    def default(self, name: str) -> int | str:
        variable = self._variable(name)
        if line := self._set_by_init.get(name):
            raise Unstated(f"{self._file}:{line}: `_init` sets it")
        if not variable.default:
            if variable.type in _ZEROS or variable.type in self._enums:
                return _ZEROS.get(variable.type, 0)
            raise Unstated(f"{variable.at}: it has no default")
        written = "".join(variable.default)
        enum, _, member = written.partition(".")
        if enum in self._enums and member in (numbers := dict(self._enum(enum, variable))):
            return numbers[member]
        if len(variable.default) == 1 and _is_text(written):
            return _text(written)
        if (number := _number(variable.default)) is not None:
            return number
        raise Unstated(f"{variable.at}: {quote(' '.join(variable.default))} is no literal")

    def member(self, name: str, number: int) -> str:
        """The name that the variable's enum gives to `number`."""
        variable = self._variable(name)
        names = [member for member, value in self._members(variable) if value == number]
        if len(names) != 1:
            count = "several names" if names else "no name"
            raise Unstated(f"{variable.at}: its enum has {count} for {number}")
        return names[0]

    def _variable(self, name: str) -> _Variable:
        if name not in self.variables:
            raise Unstated(f"{self._file}: does not itself declare {quote(name)}")
        return self.variables[name]

    def _declare(self, words: Words, line: int) -> None:
        at = words.index("var")
        before, declared = words[:at], words[at + 1 :]
        exports = [index for index, word in enumerate(before) if word in ("export", "@export_enum")]
        hint = _before(before[exports[-1] + 2 :], ")") if exports else []
        head = _before(declared, "=")
        # After a second colon come accessors, whose `set = f` is no default.
        default = declared[len(head) + 1 :] if head.count(":") < 2 and "set" not in head else []
        if head:
            self.variables[head[0]] = _Variable(
                f"{self._file}:{line}", hint, "".join(head[2:3]), _before(default, ":", "setget")
            )

    def _members(self, variable: _Variable) -> Members:
        """What the inspector offers: the export's own list, or else the enum that is named."""
        offered = [word for word in variable.hint if word not in ("int", ",")]
        if any(map(_is_text, offered)):
            if not all(map(_is_text, offered)):
                raise Unstated(f"{variable.at}: its list of names is no literal")
            listed = [_text(word).partition(":") for word in offered]
            return _numbered([(name, value.split()) for name, _, value in listed], variable)
        of_default = [word.partition(".")[0] for word in variable.default[:1]]
        for name in (*variable.hint, variable.type, *of_default):
            if name in self._enums:
                return self._enum(name, variable)
        raise Unstated(f"{variable.at}: it has no enum that this script defines")

    def _enum(self, name: str, variable: _Variable) -> Members:
        parts = groupby(self._enums[name], lambda word: word == ",")
        members = [list(words) for comma, words in parts if not comma]
        return _numbered([(words[0], words[2:]) for words in members], variable)


def _statements(text: str, file: str) -> Iterator[tuple[int, bool, list[str]]]:
    """Each statement's line, whether it is indented, and its words.

    Brackets join lines, and an enum's brace may stand on the line after its name.
    """
    pending: list[Token] = []
    indented, depth = False, 0
    for token in tokens(_TOKEN, f"\n{text}\n\n"):
        if token.kind == "unclosed":
            raise bad_file(f"{file}:{token.line - 1}", "a quote is never closed")
        if token.kind != "newline" and token.text != ";":
            pending.append(token)
            depth += _BRACKETS.get(token.text, 0)
        elif not depth and [each.text for each in pending[-2:-1]] != ["enum"]:
            if pending:
                yield pending[0].line - 1, indented, [each.text for each in pending]
            pending = []
            indented = indented if token.text == ";" else token.text != "\n"
    if pending:
        raise bad_file(f"{file}:{pending[0].line - 1}", "the brackets do not match")


def _numbered(members: list[tuple[str, Words]], variable: _Variable) -> Members:
    """A member without a value of its own is one more than the last."""
    numbered, last = [], -1
    for name, written in members:
        value = _number(written) if written else last + 1
        if value is None:
            raise Unstated(f"{variable.at}: in its enum, the value of {quote(name)} is no literal")
        numbered.append((name, last := value))
    return numbered


def _before(words: Words, *stops: str) -> list[str]:
    return list(takewhile(lambda word: word not in stops, words))


def _number(words: Words) -> int | None:
    *sign, digits = words
    return whole_number("".join(sign) + digits.replace("_", "")) if sign in ([], ["-"]) else None


def _is_text(word: str) -> bool:
    return word.endswith(('"', "'"))


def _text(word: str) -> str:
    quoted = word.removeprefix("&")
    width = 3 if quoted.startswith(('"""', "'''")) else 1
    return unescape(quoted[width:-width])
