"""What must hold in every battle, whatever order its messages took, judged from the records alone.

Nothing here runs the rules, so a fault in them cannot hide itself. To add a check: a member of
`Invariant` if it is a new promise, and a function under `@on` in the module that it concerns.
"""

from .checker import Checker
from .model import Invariant, Violation

__all__ = ["Checker", "Invariant", "Violation"]
