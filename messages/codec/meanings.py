"""What each key means: the text under its field in the source, which an editor shows too.

Python keeps no such text, so the source is read. Only the manual and `tiltyard schema` ask.
"""

import ast
from functools import cache
from inspect import getsource
from itertools import pairwise
from types import ModuleType
from typing import Any, get_args

import attrs

from ..scalars import key_of


def meanings(kind: type) -> dict[str, str]:
    """By key, or for an enum by its member's name. A parent's texts count too."""
    found: dict[str, str] = {}
    for each in reversed(kind.__mro__):
        if each.__module__.startswith("tiltyard."):
            found |= texts_in(each)
    return found


def classes_in(shape: Any) -> set[type]:
    """Every class of keys that a value of this shape may hold, at any depth."""
    if isinstance(shape, type) and attrs.has(shape):
        return {shape}.union(*(classes_in(field.type) for field in attrs.fields(shape)))
    return set[type]().union(*map(classes_in, get_args(shape)))


@cache
def texts_in(place: type | ModuleType) -> dict[str, str]:
    """The text under each assignment in a class or a module."""
    found, tree = {}, ast.parse(getsource(place))
    for pair in pairwise(ast.iter_child_nodes(tree.body[0] if isinstance(place, type) else tree)):
        match pair:
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[key_of(name)] = " ".join(text.split())
    return found
