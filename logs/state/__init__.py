"""A battle's state, added up from its records without deciding anything again."""

from .provenance import Aspect, Provenance, Subject
from .reconstruction import Reconstruction
from .rests import Ending, Rest, ending_of, standing

__all__ = [
    "Aspect",
    "Ending",
    "Provenance",
    "Reconstruction",
    "Rest",
    "Subject",
    "ending_of",
    "standing",
]
