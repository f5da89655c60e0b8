"""Chaos testing: reorder a battle's messages, find a violation, shrink it, and repeat it.

Hypothesis strategies for commands are in `tiltyard.actors.chaos.strategies`.
"""

from .campaigns import Report, campaign
from .cases import Case, Listen, Property, Step, Unlisten
from .exploring import explore
from .failures import ChaosFailure, Failure, repeat
from .faults import Strategy
from .games import Game
from .inputs import EVERYTHING, USUAL
from .manual import Gate, Held

__all__ = [
    "EVERYTHING",
    "USUAL",
    "Case",
    "ChaosFailure",
    "Failure",
    "Game",
    "Gate",
    "Held",
    "Listen",
    "Property",
    "Report",
    "Step",
    "Strategy",
    "Unlisten",
    "campaign",
    "explore",
    "repeat",
]
