"""What to call a battle's combatants, and the sources of their holds."""

from tiltyard.messages import BattleState, Reason, Record
from tiltyard.messages.decisions import RosterChange

from ..entries import given
from ..sources import parse_source


class Names:
    def __init__(self) -> None:
        self.names: dict[int, str] = {}

    def meet(self, saved: BattleState | None) -> None:
        """Learn the names in the saved state that a log starts from, if it has one."""
        for who, member in saved.members.items() if saved else ():
            self.names[who] = member.combatant.fighter.name

    def note(self, record: Record) -> None:
        """Learn a newcomer's name, if this record has one."""
        if isinstance(change := record.decision, RosterChange) and change.reason is Reason.JOINED:
            self.names[given(change.who)] = given(change.fighter).name

    def name(self, who: int | None) -> str:
        """A combatant's name and spawn number, such as `hero#1`, because names may repeat."""
        return "nobody" if who is None else f"{self.names.get(who, '')}#{who}"

    def source(self, source: str | None) -> str:
        """A hold's source in words, such as `the status burn`.

        A source that the host or the rules named is returned as it is.
        """
        if source is None:
            return "a fix"
        if not (parts := parse_source(source)):
            return source
        kind, number, name = parts
        if kind == "ability":
            return f"{self.name(number)}'s {name}"
        return f"the status {name}" if kind == "status" else f"a timed {name}"
