"""The log that is asked about: checked once, then read again by each who needs a part of it."""

from collections.abc import Container, Iterator

from tiltyard.logs.entries import read_entry, read_header
from tiltyard.logs.journal import Json
from tiltyard.logs.reader import LogLocation, LogReader
from tiltyard.logs.wording.names import Names
from tiltyard.messages import Fighter, Reason, Reload, Wait
from tiltyard.messages import decisions as d

from ..engine.intake import checked
from ..engine.setup import REVISION, Setup
from .numbering import NUMBERING

_SURVEYED = {d.Entered.event, d.HookCall.event, d.Resumption.event, *NUMBERING}


class Original:
    """It runs from the tick `begins` to `ends`. Raises `LogError`.

    `hooks_found` has the records of a reload's search for a hook, by its kind and name.
    """

    def __init__(self, log: LogLocation) -> None:
        reader = LogReader(log)
        self.path = reader.path
        self.names = Names()
        self.fighters: dict[int, Fighter] = {}
        self.hooks_found: dict[tuple[str, str], Json] = {}
        self.reloaded_at: int | None = None
        self.reordered = False
        self._set_aside: list[range] = []
        with reader.blaming():
            lines = (record for _, record in reader.in_order())
            self._begin(next(lines))
            for record in lines:
                self._survey(record)
        self.caveat = reader.caveat

    def _begin(self, header: Json) -> None:
        read = read_header(header)
        self._revisions = {0: read.revision}  # by the `seq` from which each wrote
        self.setup = Setup.from_header(header)
        self.begins = self.ends = self._until = read.state.tick if read.state else 0
        self._last = 0
        self.names.meet(read.state)
        for who, member in read.state.members.items() if read.state else ():
            self.fighters[who] = member.combatant.fighter

    def _survey(self, record: Json) -> None:
        self._last, self.ends = record["seq"], record["tick"]
        if type(self.ends) is not int or self.ends > self._until:
            raise ValueError(f"no wait goes on to tick {self.ends}")
        self.reordered |= record["event"] == d.Picked.event
        if record["event"] not in _SURVEYED:
            return
        entry = read_entry(record)
        self.names.note(entry)
        match decision := entry.decision:
            case d.Entered() if entry.input:
                if isinstance(command := checked(entry.input), Wait):
                    self._until = max(self._until, entry.tick + command.ticks)
                elif isinstance(command, Reload):
                    self.reloaded_at = entry.seq
            case d.RosterChange(Reason.JOINED, int(who), Fighter() as fighter):
                self.fighters[who] = fighter
            case d.Activation(Reason.STARTED, action=None) | d.RosterChange(Reason.JOINED):
                raise ValueError("the record lacks one that its reason needs")
            case d.HookCall(who=None):
                self.hooks_found[decision.kind, decision.hook] = record
            case d.Resumption():
                self._revisions[entry.seq] = decision.revision
                self._set_aside.append(range(decision.rest, entry.seq))

    @property
    def other_revision(self) -> int | None:
        return min({*self._revisions.values()} - {REVISION}, default=None)

    def revision_at(self, seq: int) -> int:
        return self._revisions[max(first for first in self._revisions if first <= seq)]

    def records(self, events: Container[str] | None = None) -> Iterator[Json]:
        """The decisions that stand. A log that is still being written ends where it first did."""
        for record in LogReader(self.path):
            seq, event = record["seq"], record["event"]
            if seq > self._last or event == "footer":
                return
            wanted = seq and (events is None or event in events)
            if wanted and not any(seq in each for each in self._set_aside):
                yield record
