"""A battle's state, added up from its records without deciding anything again."""

from .provenance import Aspect, Provenance, Subject
from .reconstruction import Reconstruction
from .rests import Rest, last_rest

__all__ = ["Aspect", "Provenance", "Reconstruction", "Rest", "Subject", "last_rest"]
