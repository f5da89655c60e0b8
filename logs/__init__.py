"""Reading, explaining and auditing a battle's log."""

from .auditing import Audit, Counts, Finding, audit
from .explaining.searching import Match, Search, search
from .explaining.stories import Story, StoryStep, Thread, why
from .files import LogError, Store
from .journal import FORMAT, Json
from .reader import LogReader, find_logs
from .tracing import export
from .wording.teller import Teller
from .wording.text import printable

__all__ = [
    "FORMAT",
    "Audit",
    "Counts",
    "Finding",
    "Json",
    "LogError",
    "LogReader",
    "Match",
    "Search",
    "Store",
    "Story",
    "StoryStep",
    "Teller",
    "Thread",
    "audit",
    "export",
    "find_logs",
    "printable",
    "search",
    "why",
]
