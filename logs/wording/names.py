"""What to call a battle's combatants, the sources of their holds and their statuses' time."""

from collections.abc import Mapping

from tiltyard.messages import Reason, Record, Status
from tiltyard.messages.decisions import Reloading, RosterChange
from tiltyard.messages.statuses import StatusClock

from ..entries import Header, given
from ..sources import parse_source
from .text import counted

NAMING_EVENTS = (RosterChange.event, Reloading.event)  # all that `note` learns from


class Names:
    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self._clocks: dict[str, StatusClock | None] = {}  # None if it has had more than one

    def begin(self, header: Header) -> None:
        """Learn what a log starts with."""
        self._learn_clocks(header.rules.statuses)

    def note(self, record: Record) -> None:
        """Learn of a newcomer or a new status, if this record has one."""
        match change := record.decision:
            case RosterChange(Reason.JOINED):
                self.names[given(change.who)] = given(change.fighter).name
            case Reloading(Reason.RELOADED):
                self._learn_clocks(change.changed or {})

    def time(self, status: str, left: int) -> str:
        """So much of a status's clock, in its unit if that is certain."""
        clock = self._clocks.get(status)
        return counted(left, clock) if clock else str(left)

    def name(self, who: int | None) -> str:
        """Names may repeat, so the spawn number always goes with them."""
        return "nobody" if who is None else f"{self.names.get(who, '')}#{who}"

    def source(self, source: str | None) -> str:
        """A hold's source, in words if the battle named it."""
        if source is None:
            return "a fix"
        if not (parts := parse_source(source)):
            return source
        kind, number, name = parts
        if kind == "ability":
            return f"{self.name(number)}'s {name}"
        return f"the status {name}" if kind == "status" else f"a timed {name}"

    def _learn_clocks(self, statuses: Mapping[str, Status]) -> None:
        for name, status in statuses.items():
            same = self._clocks.get(name, status.clock) is status.clock
            self._clocks[name] = status.clock if same else None
