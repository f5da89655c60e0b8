"""Records that belong together, though neither is the other's cause."""

from collections import defaultdict

from attrs import frozen

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Granting, Hit, Payout, Triggering

from ..entries import Entry
from ..state import Aspect, Provenance, Subject


@frozen
class PageLink:
    name: str
    seq: int


class PageLinks:
    """Links records that belong together, though neither is the other's cause.

    Call `follow` with each record before the reconstruction follows it. `of` has the links by
    `seq`.
    """

    def __init__(self, known: Provenance, first: int) -> None:
        self.of: defaultdict[int, list[PageLink]] = defaultdict(list)
        self._known = known
        self._first = first
        self._queued: dict[int, int] = {}  # by input, the record that queued it

    def follow(self, entry: Entry) -> None:
        if entry.queues and entry.answers:
            self._queued[entry.answers] = entry.seq
        elif press := entry.resolves:
            queued = self._queued.pop(press, None)
            for asked in (press, queued):
                self._add(asked, "Verdict", entry.seq)
            self._add(entry.seq, "Pressed", press)
            self._add(entry.seq, "Queued", queued)
        if entry.reason is Reason.STALE_ACTION:
            instance = Subject(entry.who or 0, Aspect.ABILITY, entry.action)
            self._add(entry.seq, "Ended by", self._known.removed_by(instance))
        match entry.decision:
            case Payout(instance=int(number)) | Triggering(instance=int(number)):
                self._add(entry.seq, "Last granted", max(self._known.grants(number), default=None))
            case Granting(input=int(reported)):
                self._add(entry.seq, "Reported", reported)
            case Hit(seen=int(seen)) if seen != entry.cause:
                self._add(entry.seq, "Cast", seen)

    def _add(self, to: int | None, name: str, seq: int | None) -> None:
        if to and seq and seq >= self._first:
            self.of[to].append(PageLink(name, seq))
