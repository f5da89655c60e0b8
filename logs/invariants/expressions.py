"""A second, plain evaluator of expressions, so that a fault in the rules' own cannot hide."""

import ast
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

# Given a name, and a call's arguments if it is one. It raises `Unknown` for what it cannot tell.
Reader: TypeAlias = Callable[..., Any]

TABLE = "[]"  # what a reader is asked, with a table's name
_LONGEST = 1024 + len("floor()")
_LARGEST = 2**128
_KEYWORDS = frozenset({"and", "or", "not", "if", "else", "True", "False"})
_OPERAND = re.compile(r"""'[^']*'|"[^"]*"|\.?[0-9](?:[eE][-+]|[\w.])*|[^\s'"()\[\]+\-*/%<>=!,]+""")
_LARGE_EXPONENT = re.compile(r"[eE][-+]?[0-9_]{4}")
_APPLY: dict[object, Callable[..., Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: Fraction,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    "min": min,
    "max": max,
    "abs": abs,
    "floor": lambda number: number // 1,
}


class Unknown(Exception):
    """The records do not tell what an expression comes to."""


def number(key: int | str, read: Reader, low: int, high: int) -> int:
    """A key of the rules, rounded down and clamped. Raises `ArithmeticError` if it has no value."""
    if isinstance(key, int):
        return key
    whole: int = exact(key, read) // 1
    return max(low, min(high, whole))


def exact(text: str, read: Reader) -> Any:
    try:
        return _value(*_parsed(text), read)
    except RecursionError:  # A long sum is a deep tree.
        raise Unknown from None


@lru_cache(maxsize=1024)
def _parsed(text: str) -> tuple[ast.expr, dict[str, str]]:
    """Python's parser sees only a stand-in for each operand, so that it changes none."""
    if len(text) > _LONGEST:
        raise ValueError("an expression is too long")
    operands: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        if found[0] in _KEYWORDS:
            return f" {found[0]} "
        operands[name := f"_{len(operands)}"] = found[0]
        return f" {name} "

    try:
        line = " ".join(_OPERAND.sub(stand_in, text).split())
        return ast.parse(line, mode="eval").body, operands
    except (SyntaxError, MemoryError):
        raise Unknown from None


def _value(node: ast.expr, operands: dict[str, str], read: Reader) -> Any:
    def of(part: ast.expr) -> Any:
        return _value(part, operands, read)

    match node:
        case ast.Name():
            return _operand(operands[node.id], read)
        case ast.Constant(value=bool(truth)):
            return int(truth)
        case ast.UnaryOp():
            return _APPLY[type(node.op)](of(node.operand))
        case ast.BinOp():
            return _bounded(
                _APPLY[type(node.op)](_bounded(of(node.left)), _bounded(of(node.right)))
            )
        case ast.Compare():
            left = of(node.left)
            for sign, each in zip(node.ops, node.comparators, strict=True):
                if not _APPLY[type(sign)](left, left := of(each)):
                    return 0
            return 1
        case ast.BoolOp():
            for each in node.values:
                if bool(last := of(each)) == isinstance(node.op, ast.Or):
                    break
            return last
        case ast.IfExp():
            return of(node.body if of(node.test) else node.orelse)
        case ast.Subscript(value=table):
            found = read(TABLE, operands[table.id]) if isinstance(table, ast.Name) else of(table)
            return _entry(found, of(node.slice))
        case ast.Call(func=ast.Name(id=called)):
            name, arguments = operands[called], [*map(of, node.args)]
            return _APPLY[name](*arguments) if name in _APPLY else read(name, *arguments)
    raise ValueError("an expression has something that none may have")


def _entry(table: Any, index: Any) -> Any:
    keys = (
        range(len(table)) if isinstance(table, list) else table if isinstance(table, dict) else ()
    )
    if index not in keys:
        raise ArithmeticError
    entry = table[index if isinstance(index, str) else int(index)]
    return Fraction(str(entry)) if isinstance(entry, float) else entry


def _operand(written: str, read: Reader) -> Any:
    if written[0] in "'\"":
        return written[1:-1]
    if written[0] not in ".0123456789":
        return read(written)
    if _LARGE_EXPONENT.search(written):
        raise Unknown
    return int(written) if written.isdecimal() else Fraction(written)


def _bounded(value: Fraction) -> Fraction:
    if max(abs(value.numerator), value.denominator) > _LARGEST:
        raise OverflowError
    return value
