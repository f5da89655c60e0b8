"""A battle's state, added up from its records without deciding anything again."""

from .provenance import Aspect, Provenance, Subject, hold_keys
from .reconstruction import Reconstruction
from .rests import LogEnding, Rest, ending_of, standing

__all__ = [
    "Aspect",
    "LogEnding",
    "Provenance",
    "Reconstruction",
    "Rest",
    "Subject",
    "ending_of",
    "hold_keys",
    "standing",
]
