"""An expression as closures. Every hit evaluates some, so all else is done once, beforehand."""

import ast
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import floor
from typing import Any, Protocol, TypeAlias

from attrs import Factory, define, field, frozen

from tiltyard.combat.expressions.arithmetic import Failed, Number, bounded, divide, literal
from tiltyard.combat.expressions.syntax import ParsedText, chain, indexed, parse


class Scope(Protocol):
    """What an expression is evaluated in. Each method may raise `Failed`."""

    def read(self, name: str) -> Number | str:
        """The value of a name, such as "amount" or "caster.power"."""

    def query(self, name: str, argument: str) -> int:
        """The answer to a query, such as ("target.layers", "burn")."""

    def table(self, name: str) -> Any:
        """One of the rules' tables, or None if a reload has taken it away."""

    def roll(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included. The range may pass 2^128."""


_LEAST_LOGGED, _LOGGED = -(2**63), 2**63

Seen: TypeAlias = dict[str, int | str]
# It gives a Number, or a text where the checker has made sure that one is wanted.
_Run: TypeAlias = Callable[[Scope, Seen | None], Any]


@frozen
class Expression:
    """A formula, ready to evaluate.

    Given `seen`, it notes there each name, query and roll that it reached, under its source text.
    """

    text: str
    reads: frozenset[str]  # Every name that it may read or query.
    arguments: frozenset[tuple[str, str]]  # Each query or name, with a text that it is asked about.
    rolls: bool
    depth: int  # How deep its evaluation nests.
    _run: _Run = field(eq=False, repr=False)

    def value(self, scope: Scope, seen: Seen | None = None, times: int = 1) -> int:
        """So many `times` the exact value, rounded down."""
        exact: Number = self._run(scope, seen)
        return exact.numerator * times // exact.denominator

    def exact(self, scope: Scope, seen: Seen | None = None) -> Number:
        exact: Number = self._run(scope, seen)
        return exact

    def holds(self, scope: Scope, seen: Seen | None = None) -> bool:
        """Whether the exact value is other than 0."""
        return bool(self._run(scope, seen))

    def __reduce__(self) -> tuple[Callable[[str], "Expression"], tuple[str]]:
        # Closures cannot be pickled, and rules are sent to other processes.
        return compiled, (self.text,)


@lru_cache(maxsize=4096)
def compiled(text: str) -> Expression:
    """The expression that `text` spells. It must have passed `faults`."""
    builder = _Builder(parse(text))
    run = builder.build(builder.source.tree)
    reads, arguments = frozenset(builder.reads), frozenset(builder.arguments)
    return Expression(text, reads, arguments, builder.rolls, builder.deepest, run)


def _roll(scope: Scope, low: Number, high: Number) -> int:
    low, high = low // 1, high // 1
    if low > high:
        raise Failed(f"rolls from {low} down to {high}")
    return low if low == high else scope.roll(low, high)


def _chance(scope: Scope, percent: Number) -> int:
    if 0 < percent < 100:
        return int(scope.roll(1, 100 * percent.denominator) <= percent.numerator)
    return int(percent > 0)


_DICE: dict[str, Callable[..., int]] = {"roll": _roll, "chance": _chance}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "abs": abs, "floor": floor}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: divide,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_Steps: TypeAlias = list[tuple[Callable[..., Any], _Run]]


@define
class _Builder:
    source: ParsedText
    reads: set[str] = Factory(set)
    arguments: set[tuple[str, str]] = Factory(set)
    rolls: bool = False
    depth: int = 0
    deepest: int = 0

    def build(self, node: ast.expr) -> _Run:
        self.depth += 1
        self.deepest = max(self.deepest, self.depth)
        run = self._build(node)
        self.depth -= 1
        return run

    def _build(self, node: ast.expr) -> _Run:
        written = self.source.written(node)
        match node:
            case ast.Constant(value=bool(truth)):
                return _constant(int(truth))
            case ast.Constant():
                text = self.source.quoted(node)
                return _constant(literal(written) if text is None else text)
            case ast.Name():
                self.reads.add(written)
                return _read(written)
            case ast.UnaryOp():
                apply, operand = _OPERATORS[type(node.op)], self.build(node.operand)
                return lambda scope, seen: apply(operand(scope, seen))
            case ast.BinOp():
                first, rest = chain(node)
                steps = [(_OPERATORS[type(sign)], self.build(each)) for sign, each in rest]
                return _arithmetic(self.build(first), steps)
            case ast.Compare():
                self._note_texts([node.left, *node.comparators])
                pairs = zip(node.ops, node.comparators, strict=True)
                steps = [(_OPERATORS[type(sign)], self.build(each)) for sign, each in pairs]
                return _comparison(self.build(node.left), steps)
            case ast.BoolOp():
                return _first_that_is(isinstance(node.op, ast.Or), [*map(self.build, node.values)])
            case ast.IfExp():
                test, then, otherwise = map(self.build, (node.test, node.body, node.orelse))
                return lambda scope, seen: (then if test(scope, seen) else otherwise)(scope, seen)
            case ast.Subscript():
                table, indices = indexed(node)
                return _lookup(self.source.written(table), [*map(self.build, indices)], written)
            case ast.Call():
                return self._call(node, written)
        raise ValueError(f"{written!r} has not been checked for faults")

    def _note_texts(self, compared: list[ast.expr]) -> None:
        names = [self.source.written(each) for each in compared if isinstance(each, ast.Name)]
        texts = filter(None, map(self.source.quoted, compared))
        self.arguments.update(product(names, texts))

    def _call(self, node: ast.Call, written: str) -> _Run:
        name = self.source.written(node.func)
        if (argument := self.source.quoted(node.args[0])) is not None:
            self.reads.add(name)
            self.arguments.add((name, argument))
            return _query(name, argument, written)
        operands = [*map(self.build, node.args)]
        if name in _DICE:
            self.rolls = True
            return _dice(_DICE[name], operands, written)
        return _function(_FUNCTIONS[name], operands)


def _constant(value: Number | str) -> _Run:
    return lambda scope, seen: value


def _function(apply: Callable[..., Any], operands: list[_Run]) -> _Run:
    match operands:
        case [only]:
            return lambda scope, seen: apply(only(scope, seen))
        case [left, right]:
            return lambda scope, seen: apply(left(scope, seen), right(scope, seen))
    return lambda scope, seen: apply(*[each(scope, seen) for each in operands])


def _read(name: str) -> _Run:
    def run(scope: Scope, seen: Seen | None) -> Number | str:
        value = scope.read(name)
        if type(value) is int and _LEAST_LOGGED <= value < _LOGGED:  # as nearly always
            if seen is not None:
                seen[name] = value
            return value
        if seen is not None:
            seen[name] = _noted(value)
        return value if isinstance(value, str) else bounded(value)

    return run


def _query(name: str, argument: str, written: str) -> _Run:
    def run(scope: Scope, seen: Seen | None) -> Number:
        value = scope.query(name, argument)
        if seen is not None:
            seen[written] = _noted(value)
        return bounded(value)

    return run


def _lookup(name: str, indices: list[_Run], written: str) -> _Run:
    def run(scope: Scope, seen: Seen | None) -> Number:
        found = scope.table(name)
        for each in indices:
            index = each(scope, seen)
            if (
                isinstance(found, tuple) and isinstance(index, int) and 0 <= index < len(found)
            ) or (isinstance(found, Mapping) and index in found):
                found = found[index]
            else:
                raise Failed(f"finds nothing at {index} in {name}")
        if not isinstance(found, int | float):  # A reload has changed its shape.
            raise Failed(f"finds no number in {name}")
        value = found if isinstance(found, int) else _as_written(found)
        if seen is not None:
            seen[written] = _noted(value)
        return value

    return run


@lru_cache(maxsize=4096)
def _as_written(number: float) -> Number:
    """The shortest text of a float is the decimal that was written."""
    return bounded(Fraction(repr(number)))


def _dice(throw: Callable[..., int], operands: list[_Run], written: str) -> _Run:
    def run(scope: Scope, seen: Seen | None) -> int:
        value = throw(scope, *[each(scope, seen) for each in operands])
        if seen is not None:
            key, count = written, 1
            while key in seen:
                count += 1
                key = f"{written} #{count}"
            seen[key] = _noted(value)
        return value

    return run


def _arithmetic(first: _Run, steps: _Steps) -> _Run:
    def run(scope: Scope, seen: Seen | None) -> Number:
        value: Number = first(scope, seen)
        for apply, operand in steps:
            right = operand(scope, seen)
            try:
                value = apply(value, right)
            except ZeroDivisionError:
                raise Failed("divides by zero") from None
            if type(value) is not int or not _LEAST_LOGGED <= value < _LOGGED:
                value = bounded(value)
        return value

    return run


def _comparison(first: _Run, steps: _Steps) -> _Run:
    def run(scope: Scope, seen: Seen | None) -> int:
        left = first(scope, seen)
        for holds, operand in steps:
            right = operand(scope, seen)
            if not holds(left, right):
                return 0
            left = right
        return 1

    return run


def _first_that_is(truth: bool, operands: list[_Run]) -> _Run:
    """`or` gives its first true operand and `and` its first false one, or else the last."""

    def run(scope: Scope, seen: Seen | None) -> Number:
        for operand in operands:
            value: Number = operand(scope, seen)
            if bool(value) is truth:
                break
        return value

    return run


def _noted(value: Number | str) -> int | str:
    """A value as a log can hold it: a fraction, or a number past 64 bits, becomes its text."""
    return int(value) if isinstance(value, int) and _LEAST_LOGGED <= value < _LOGGED else str(value)
