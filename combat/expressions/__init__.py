"""The formulas in rules, such as "20 + caster.strength * 1.5".

Rules may come from a stranger, so no text is ever run as code. `syntax` has Python's parser make a
tree of it. `faults` holds that tree to a short list of forms, and to the names that its key may
use. `compiled` turns a tree that passed into closures, which read the battle through a `Scope`.

There are no loops and every size is bounded, so evaluating is quick. Texts never meet numbers, so
it can go wrong only by its arithmetic, which is exact: it gives a value or raises `Failed`.

A text may stand only as an argument, as a table's key, or beside `==` or `!=`. An unknown name is a
fault at load, and so is a cycle among attributes, terms or values. A negative `amount` of damage or
healing counts as 0.
"""

from tiltyard.combat.expressions.arithmetic import Failed
from tiltyard.combat.expressions.checking import faults
from tiltyard.combat.expressions.evaluating import Expression, Scope, compiled
from tiltyard.combat.expressions.names import AllowedNames
from tiltyard.combat.expressions.ordering import Cycle, ordered
from tiltyard.combat.expressions.syntax import ExpressionFault

__all__ = [
    "AllowedNames",
    "Cycle",
    "Expression",
    "ExpressionFault",
    "Failed",
    "Scope",
    "compiled",
    "faults",
    "ordered",
]
