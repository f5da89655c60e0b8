"""What a battle came to: who dealt and took what, and how each death came about."""

from .figures import Recap
from .reading import recap, recap_of

__all__ = ["Recap", "recap", "recap_of"]
