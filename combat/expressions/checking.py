"""Everything that is wrong with an expression, found when rules are loaded."""

import ast
import re
from collections.abc import Callable, Collection
from itertools import pairwise

from attrs import Factory, define

from tiltyard.combat.expressions.names import AllowedNames, unknown_name
from tiltyard.combat.expressions.syntax import (
    MAX_DEPTH,
    MAX_LENGTH,
    TOO_DEEP,
    ExpressionFault,
    ParsedText,
    Unreadable,
    chain,
    indexed,
    is_floored,
    parse,
)
from tiltyard.messages.problems import quote, unknown

DICE = ("roll", "chance")
# How many arguments each function takes, and how a fault says so.
FUNCTIONS: dict[str, tuple[Collection[int], str]] = {
    "min": (range(2, MAX_LENGTH), "two or more numbers"),
    "max": (range(2, MAX_LENGTH), "two or more numbers"),
    "abs": ((1,), "one number"),
    "floor": ((1,), "one number"),
    "roll": ((2,), "two numbers, as in roll(1, 6)"),
    "chance": ((1,), "one percentage, as in chance(25)"),
}

_TAG = re.compile(r"(?=.{1,128}\Z)[^.\s]+(\.[^.\s]+)*")
# A suggestion searches every known name, so a text that is all mistakes gets only so many.
_MOST_SUGGESTIONS = 10


def faults(text: str, names: AllowedNames) -> list[ExpressionFault]:
    """All that is wrong with `text`, from left to right. Its names are judged once it parses."""
    try:
        source = parse(text)
    except Unreadable as error:
        return error.faults
    checker = _Checker(source, names)
    checker.number(source.tree, depth=-is_floored(text))
    return sorted(checker.found, key=lambda fault: fault.column)


@define
class _Checker:
    source: ParsedText
    names: AllowedNames
    found: list[ExpressionFault] = Factory(list)

    def number(self, node: ast.expr, depth: int) -> None:
        """Checks a node that must give a number, and lies inside `depth` others."""
        if depth <= MAX_DEPTH:
            for operand in self._operands(node):
                self.number(operand, depth + 1)
        elif all(fault.cause != TOO_DEEP for fault in self.found):
            self._fault(node, TOO_DEEP)

    def _operands(self, node: ast.expr) -> list[ast.expr]:
        """Checks the node itself, and gives those within it that must give numbers."""
        match node:
            case ast.Constant() | ast.Name() if self._is_text(node):
                self._fault(node, f"{self._shown(node)} is a text; compare it with '==' or '!='")
            case ast.Constant():
                pass
            case ast.Name():
                self._name(node)
            case ast.UnaryOp():
                return [node.operand]
            case ast.BinOp():
                first, steps = chain(node)
                return [first, *(operand for _, operand in steps)]
            case ast.BoolOp():
                return node.values
            case ast.IfExp():
                return [node.body, node.test, node.orelse]
            case ast.Compare():
                return self._comparison(node)
            case ast.Call(func=ast.Name()):
                return self._call(node)
            case ast.Call():
                self._fault(node, f"'*' is missing between {self._shown(node.func)} and '('")
            case ast.Subscript():
                return self._lookup(*indexed(node))
            case ast.List():
                self._fault(node, "'[' only follows a table's name; use round brackets")
            case ast.Tuple(elts=[_, *_]):
                self._fault(node, "a comma only parts arguments; remove it, or write '.' as in 1.5")
                return node.elts
            case _:
                self._fault(node, f"{self._shown(node)} is not a value")
        return []

    def _name(self, node: ast.expr) -> None:
        name, names = self.source.written(node), self.names
        if name in names.numbers:
            return
        if name in names.queries:
            self._fault(node, f"{quote(name)} takes one text in quotes, as in {name}('name')")
        elif name in names.tables:
            self._fault(node, f"{quote(name)} is a table; look a number up, as in {name}[0]")
        elif name in FUNCTIONS:
            self._fault(node, f"{quote(name)} takes {FUNCTIONS[name][1]}")
        else:
            self._unknown(
                node, lambda: unknown_name("name", name, [*names.numbers, *names.texts], names)
            )

    def _call(self, node: ast.Call) -> list[ast.expr]:
        name, names = self.source.written(node.func), self.names
        if name in FUNCTIONS:
            counts, takes = FUNCTIONS[name]
            if len(node.args) not in counts:
                self._fault(node, f"{quote(name)} takes {takes}")
            if name in DICE and not names.dice:
                self._fault(node, f"{quote(name)} rolls dice, which this key may not")
            return node.args
        if name in names.queries:
            self._query(node, name)
            return []
        if name in names.numbers or name in names.texts:
            self._fault(node, f"{quote(name)} is not a function; is an operator missing?")
        elif name in ("ceil", "round", "int"):
            self._fault(node, f"there is no {quote(name)}; write 'floor(x)' to round down")
        else:
            known = [*FUNCTIONS, *names.queries]
            self._unknown(node, lambda: unknown_name("function", name, known, names))
        return [each for each in node.args if not self._is_text(each)]

    def _lookup(self, table: ast.expr, indices: list[ast.expr]) -> list[ast.expr]:
        name, tables = self.source.written(table), self.names.tables
        if not isinstance(table, ast.Name) or name not in tables:
            self._unknown(table, lambda: unknown("table", name, sorted(tables)))
        elif isinstance(shape := tables[name], int):
            if len(indices) != shape:
                self._fault(table, f"{quote(name)} is read as {name}{'[0]' * shape}")
            return indices
        elif shape is not None:
            if len(indices) > 1 or not self._is_text(indices[0]):
                self._fault(table, f"{quote(name)} takes one text in quotes, as in {name}['name']")
            self._among(indices[0], "key", shape)
        return [each for each in indices if not self._is_text(each)]

    def _query(self, node: ast.Call, name: str) -> None:
        argument = self.source.quoted(node.args[0]) if len(node.args) == 1 else None
        known = self.names.queries[name]
        if argument is None:
            self._fault(node, f"{quote(name)} takes one text in quotes, as in {name}('name')")
        elif known is not None:
            self._among(node.args[0], "status", known)
        elif not _TAG.fullmatch(argument):
            self._fault(node.args[0], f"{quote(argument)} is not a tag, such as 'state.stunned'")

    def _comparison(self, node: ast.Compare) -> list[ast.expr]:
        operands = [node.left, *node.comparators]
        if not any(map(self._is_text, operands)):
            return operands
        for sign, pair in zip(node.ops, pairwise(operands), strict=True):
            if isinstance(sign, ast.Eq | ast.NotEq):
                self._equality(*sorted(pair, key=self._is_text_name, reverse=True))
            else:
                self._fault(pair[0], "texts have no order; compare them with '==' or '!='")
        return []

    def _equality(self, subject: ast.expr, other: ast.expr) -> None:
        """Checks one pair in a comparison of texts. If either is a text name, `subject` is."""
        if not self._is_text_name(subject):
            before = len(self.found)
            for each in (subject, other):
                if isinstance(each, ast.Name):
                    self._name(each)
            if len(self.found) == before:
                self._fault(subject, "a text can be compared only with a name that holds a text")
        elif not self._is_text(other):
            self._fault(other, f"{self._shown(subject)} is a text; compare it with one in quotes")
        elif (known := self.names.texts[self.source.written(subject)]) is not None:
            self._among(other, "value", known)

    def _among(self, node: ast.expr, kind: str, known: Collection[str]) -> None:
        text = self.source.quoted(node)
        if text is not None and text not in known:
            self._unknown(node, lambda: unknown(kind, text, sorted(known)))

    def _is_text(self, node: ast.expr) -> bool:
        return self._is_text_name(node) or self.source.quoted(node) is not None

    def _is_text_name(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and self.source.written(node) in self.names.texts

    def _shown(self, node: ast.expr) -> str:
        return quote(self.source.quoted(node) or self.source.written(node))

    def _unknown(self, node: ast.expr, suggest: Callable[[], str]) -> None:
        few = len(self.found) < _MOST_SUGGESTIONS
        self._fault(node, suggest() if few else f"{self._shown(node)} is unknown")

    def _fault(self, node: ast.expr, cause: str) -> None:
        self.found.append(ExpressionFault(self.source.column(node), cause))
