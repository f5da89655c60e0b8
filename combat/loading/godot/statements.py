"""GDScript as statements of words, and the literals among them."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ..files import bad_file
from .tokens import SCRIPT_ESCAPES, tokens, unescape, whole_number

_TOKEN = re.compile(
    r"""[^\S\n]++ | \#[^\n]*+ | \\\n
    | (?P<newline> \n[ \t]*+ )
    | (?P<text> [&r]?(?: "{3}(?:[^"\\]++|\\.|"(?!""))*+"{3} | "(?:[^"\\]++|\\.)*+"
                       | '{3}(?:[^'\\]++|\\.|'(?!''))*+'{3} | '(?:[^'\\]++|\\.)*+' ) )
    | (?P<word> [0-9.][0-9_.]*+[eE][-+][0-9]++ | @?[\w.]++ )
    | (?P<unclosed> ["'] )
    | (?P<sign> (?:\*\*|<<|>>|[-+*/%&|^=!<>])= | . )""",
    re.VERBOSE | re.DOTALL,
)
_FLOAT = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?")
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}

Words = Sequence[str]


def statements(text: str, file: str) -> Iterator[tuple[int, bool, list[str]]]:
    """Each statement's line, whether it is indented, and its words.

    Brackets join lines, and an enum's brace may stand on the line after its name.
    """
    words: list[str] = []
    seen: dict[str, str] = {}  # so that a word which repeats is kept once
    line, indented, depth = 0, False, 0
    for token in tokens(_TOKEN, f"\n{text}\n\n"):
        if token.kind == "unclosed":
            raise bad_file(f"{file}:{token.line - 1}", "a quote is never closed")
        if token.kind != "newline" and token.text != ";":
            line = line if words else token.line - 1
            words.append(seen.setdefault(token.text, token.text))
            depth += _BRACKETS.get(token.text, 0)
        elif not depth and words[-2:-1] != ["enum"]:
            if words:
                yield line, indented, words
            # What follows a `;` on a function's own line is still its body.
            indented = (indented or "func" in words) if token.text == ";" else token.text != "\n"
            words = []
    if words:
        raise bad_file(f"{file}:{line}", "the brackets do not match")


def before(words: Words, *stops: str) -> list[str]:
    return list(takewhile(lambda word: word not in stops, words))


def outside_brackets(words: Words) -> Iterator[tuple[int, str]]:
    """Each word that no bracket encloses, with its index."""
    depth = 0
    for index, word in enumerate(words):
        if not depth:
            yield index, word
        depth += _BRACKETS.get(word, 0)


def number_of(words: Words) -> int | float | None:
    *sign, digits = words
    if sign not in ([], ["-"], ["+"]) or digits.startswith("_"):
        return None
    written = "".join(sign) + digits.replace("_", "")
    if (whole := whole_number(written)) is not None:
        return whole
    return float(written) if _FLOAT.fullmatch(written) else None


def is_text(word: str) -> bool:
    return word.endswith(('"', "'"))


def text_of(word: str) -> str:
    quoted = word.lstrip("&r")
    width = 3 if quoted.startswith(('"""', "'''")) else 1
    body = quoted[width:-width]
    return body if word.startswith("r") else unescape(body, SCRIPT_ESCAPES)
