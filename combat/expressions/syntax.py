"""From a text to its tree.

Python's parser is shown only a stand-in for the text: one line of ASCII of the same length, with
every name, number and quoted text blanked out. So its columns count characters, it has nothing to
warn of, it cannot normalise a name or round a number, and an attribute may be called `def`. What
was blanked out is then read from the text as written.
"""

import ast
import re
from unicodedata import normalize

from attrs import frozen

from tiltyard.combat.expressions.arithmetic import Failed, literal
from tiltyard.messages.problems import quote

MAX_LENGTH = 1024
MAX_DEPTH = 32
TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"

_TOKEN = re.compile(
    r"""
      (?P<blank>   \s+ )
    | (?P<text>    '[^'\n]*' | "[^"\n]*" )
    | (?P<number>  \.?[0-9] (?: [eE][-+][0-9] | [A-Za-z0-9_.] )* )
    | (?P<keyword> (?: and | or | not | if | else | True | False ) \b )
    | (?P<foreign> (?: in | is ) \b | \*\* | && | \|\| | <> | << | >> | =[<>] | [=!]== | \#.* )
    | (?P<name>    [A-Za-z_] [A-Za-z0-9_]* (?: \.[A-Za-z0-9_]+ )* )
    | (?P<sign>    // | [=!<>]= | [-+*/%<>(),\[\]] )
    | (?P<other>   . )
    """,
    re.VERBOSE,
)
_OPERANDS = ("text", "number", "name")

_ADVICE = {
    written: advice
    for spellings, advice in [
        ("** ^", "multiply instead, as in 'x * x'"),
        ("= === is", "write '==' to compare"),
        ("!== <> \N{NOT EQUAL TO}", "write '!='"),
        ("=< \N{LESS-THAN OR EQUAL TO}", "write '<='"),
        ("=> \N{GREATER-THAN OR EQUAL TO}", "write '>='"),
        ("&& &", "write 'and'"),
        ("|| |", "write 'or'"),
        ("! ~", "write 'not'"),
        ("? :", "write 'a if condition else b'"),
        ("in", "compare with '==', and join with 'or'"),
        ("{ } 【 】", "use round brackets, or square ones after a table"),
        (". 。", "write a name as in 'caster.health', with a plain dot and no blanks"),
        ("\N{MULTIPLICATION SIGN}", "write '*'"),
        ("\N{DIVISION SIGN}", "write '/'"),
        ("\N{MINUS SIGN} \N{EN DASH} \N{EM DASH}", "write '-'"),
        ("\u2018 \u2019 \u201c \u201d `", "use straight quotes"),
    ]
    for written in spellings.split()
}


@frozen
class ExpressionFault:
    """What is wrong with a text. `column` counts its characters from 1, across line breaks."""

    column: int
    cause: str


class Unreadable(ValueError):
    """A text that makes no tree."""

    def __init__(self, *faults: ExpressionFault) -> None:
        super().__init__(*faults)
        self.faults = list(faults)


@frozen
class ParsedText:
    """A text and its tree, in which a dotted name is one `ast.Name`."""

    text: str
    tree: ast.expr
    _indent: int

    def column(self, node: ast.expr) -> int:
        return self._indent + node.col_offset + 1

    def written(self, node: ast.expr) -> str:
        return self.text[self._indent :][node.col_offset : node.end_col_offset]

    def quoted(self, node: ast.expr) -> str | None:
        """What is between the quotes, if `node` is a quoted text."""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return self.written(node)[1:-1]
        return None


def is_floored(text: str) -> bool:
    """A `floor` at the start counts towards no limit, so that any stored term can be put in one."""
    return text.startswith("floor(")


def parse(text: str) -> ParsedText:
    if len(text) > MAX_LENGTH + len("floor()") * is_floored(text):
        raise Unreadable(
            ExpressionFault(MAX_LENGTH + 1, f"is longer than {MAX_LENGTH:,} characters")
        )
    stand_in = _stand_in(text).rstrip()
    line = stand_in.lstrip()
    indent = len(stand_in) - len(line)
    if not line:
        raise Unreadable(ExpressionFault(1, "is empty; write a number or a formula"))
    try:
        return ParsedText(text, ast.parse(line, mode="eval").body, indent)
    except SyntaxError as error:
        column = indent + (error.offset or len(line) + 1)
        rest = text[column - 1 :].strip()
        plain = f"unexpected {quote(rest)}" if rest else "ends too soon; a value is missing"
        # Python words unpaired brackets and a missing `else` well.
        vague = error.msg.startswith("invalid syntax")
        raise Unreadable(ExpressionFault(column, plain if vague else error.msg)) from None
    except (RecursionError, MemoryError):  # The two ways in which the parser says "too deep".
        raise Unreadable(ExpressionFault(indent + 1, TOO_DEEP)) from None


def chain(node: ast.expr) -> tuple[ast.expr, list[tuple[ast.operator, ast.expr]]]:
    """`a + b - c` as its first operand and the steps after it, so that it needs no recursion."""
    steps = []
    while isinstance(node, ast.BinOp):
        steps.append((node.op, node.right))
        node = node.left
    return node, steps[::-1]


def indexed(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """`chart[a][b]` as its table and its indices."""
    indices = []
    while isinstance(node, ast.Subscript):
        indices.append(node.slice)
        node = node.value
    return node, indices[::-1]


def _stand_in(text: str) -> str:
    shape = "".join("_" if not c.isascii() and f"_{c}".isidentifier() else c for c in text)
    parts: list[str] = []
    found: list[ExpressionFault] = []
    depth, after_operand = -int(is_floored(text)), False
    for token in _TOKEN.finditer(shape):
        kind, written = token.lastgroup, text[token.start() : token.end()]
        if kind == "blank":
            parts.append(" " * len(written))
            continue
        causes = []
        if after_operand and kind in _OPERANDS:
            causes.append(f"an operator or a comma is missing before {quote(written)}")
        after_operand = kind in _OPERANDS
        depth += (written in "([") - (written in ")]")
        if written in "([" and depth > MAX_DEPTH:
            raise Unreadable(*found, ExpressionFault(token.start() + 1, TOO_DEEP))
        try:
            parts.append(_blanked(kind, written))
        except Failed as failure:
            causes.append(f"{quote(written)} {failure}")
        found += [ExpressionFault(token.start() + 1, cause) for cause in causes]
    if found:
        raise Unreadable(*found)
    return "".join(parts)


def _blanked(kind: str | None, written: str) -> str:
    match kind:
        case "keyword" | "sign":
            return written
        case "name":
            return "_" * len(written)
        case "number":
            literal(written)
            return re.sub(r"[^.]", "0", written)
        case "text":
            return f"'{'_' * (len(written) - 2)}'"
    raise Failed(_objection(written))


def _objection(written: str) -> str:
    if written in ("'", '"'):
        return "opens a text that is never closed"
    if written.startswith("#"):
        return "is a comment; move it outside the expression's quotes"
    plain = normalize("NFKC", written)
    if advice := _ADVICE.get(written):
        return f"is not allowed; {advice}"
    if plain in "+-*/%<>=!(),.'\"":
        return f"is not allowed; write the plain {quote(plain)}"
    return "is not allowed"
