"""What must hold in every battle, whatever order its messages took, judged from the records alone.

Nothing here runs the rules, so a fault in them cannot hide itself. To add a check: a member of
`Invariant` if it is a new promise, and a function under `@on` in the module that it concerns.

The checks keep their own books, on parsed lines. They do not use `logs.state`, which takes records
at their word where a check must doubt them; nor `logs.entries`, as reading every line into its
class would by itself take longer than the whole audit may. So mypy cannot name an event that they
miss, and a test does: each has a check, or is in `checker.UNCHECKED`.
"""

from .checker import Checker
from .model import Invariant, Violation

__all__ = ["Checker", "Invariant", "Violation"]
