"""The records that a replay has yet to reach. They stand in for the host, and for the seam."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import count

from attrs import frozen

from tiltyard.combat.outbox import Envelope
from tiltyard.logs.journal import Json
from tiltyard.logs.reader import command_of
from tiltyard.messages import BadInput, Command, Reason, read
from tiltyard.messages.decisions import Entered, HookCall, Resumption

from .intake import Submission, checked
from .listeners import Listeners
from .waves import Seam

_MOST_LOOKAHEAD = 100_000
_SHED = (Reason.OVERLOADED, Reason.CHAIN_LIMIT)

# Given in place of a hook's answer, it makes a record that no log has.
NO_ANSWER: Json = {"error": "the log has no answer to this call"}


@frozen
class Difference:
    """The first disagreement, found at the log's `seq`. None stands for no record at all."""

    seq: int
    logged: Json | None
    replayed: Json | None


class Stop(BaseException):
    """Not an `Exception`, so that nothing on the way mistakes it for a hook's failure."""

    def __init__(self, difference: Difference | None = None) -> None:
        self.difference = difference


class Script(Listeners, Seam):
    """It reads only a little way ahead, and shows nothing past a resumption until `cross`.

    `taken` counts the records that have been popped, and `inputs` the inputs since it last crossed.
    """

    def __init__(self, records: Iterable[Json]) -> None:
        super().__init__()
        self.taken = self.inputs = 0
        self.resumption: Json | None = None
        self._records = iter(records)
        self._ahead: deque[Json] = deque()
        self._given: set[int] = set()  # the hook records that have been used, counted as `taken` is
        self._picks = 0

    def peek(self, place: int = 0) -> Json | None:
        while len(self._ahead) <= place:
            if self.resumption or (record := next(self._records, None)) is None:
                return None
            if record["event"] == Resumption.event:
                self.resumption = record
            else:
                self._ahead.append(record)
        return self._ahead[place]

    def pop(self) -> Json:
        record = self._ahead.popleft()
        self._given.discard(self.taken)
        self.taken += 1
        self.inputs += record["event"] == Entered.event
        return record

    def cross(self) -> None:
        """Pass the `resumption`, once all before it has been popped."""
        self.resumption, self.taken, self.inputs, self._picks = None, self.taken + 1, 0, 0

    def batch(self) -> list[Submission]:
        """The inputs that entered together, if an input is next, up to any that no battle takes."""
        batch: list[Submission] = []
        first = self.peek()
        for place in count():
            record = self.peek(place)
            if not (first and record and record["event"] == Entered.event):
                break
            if record.get("batch") != first.get("batch"):
                break
            try:
                command = checked(read(Command, command_of(record)))
            except BadInput:
                break  # It will show as the difference.
            refusal = Reason(record["reason"]) if record.get("reason") in _SHED else None
            new = record.get("reason") not in (Reason.REPEATED, Reason.ID_CONFLICT)
            batch.append(Submission(command, None, refusal, record.get("time"), new))
        return batch

    def take(self, tick: int) -> list[Submission]:
        record = self.peek()
        return (
            self.batch() if record and record.get("reaction") and record.get("tick") == tick else []
        )

    def hook(self, kind: str, name: str, who: int | None, by_tick: int) -> Json | None:
        """The next unused answer of this hook about this combatant, if one came `by_tick`."""
        wanted = HookCall.event, kind, name, who
        for place in range(_MOST_LOOKAHEAD):
            record = self.peek(place)
            if record is None or (type(record.get("tick")) is int and record["tick"] > by_tick):
                break
            found = record["event"], record.get("kind"), record.get("hook"), record.get("who")
            if found == wanted and self.taken + place not in self._given:
                self._given.add(self.taken + place)
                return record
        return None

    def ends_by(self, tick: int) -> bool:
        """Whether the records just stop, before one that is later than `tick`."""
        for place in range(_MOST_LOOKAHEAD):
            record = self.peek(place)
            if record is None or (record["event"] == "footer" and not record.get("quiet")):
                return True
            if record["event"] == "footer" or record.get("tick", tick) > tick:
                break
        return False

    def pick(self, pending: Sequence[Envelope]) -> Sequence[int]:
        self._picks += 1
        everything = range(len(pending))
        for place in (0, 1):  # The recorder may still hold the record before it.
            match self.peek(place):
                case {"event": "delivery", "step": self._picks, "picks": list(picks)}:
                    # Picks that make no sense are left out, and so show as the difference.
                    return [*dict.fromkeys(p for p in picks if type(p) is int and p in everything)]
        return everything
