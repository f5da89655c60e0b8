"""The last seconds of a life, or in a turn-based battle its last rounds."""

from collections import deque

from tiltyard.messages import Reason
from tiltyard.messages import decisions as d

from ..entries import Entry
from ..files import LogPath
from ..wording.arithmetic import brief_terms
from ..wording.names import Names
from ..wording.sentences import sentence
from .figures import DeathRecap, StepToDeath

LAST_SECONDS = 5
LAST_ROUNDS = 3
MOST_MOMENTS = 30


class LastMoments:
    """Keeps one combatant's latest records, from which to tell how it died."""

    def __init__(self, names: Names, tick_rate: int, log: LogPath | None) -> None:
        self._names = names
        self._tick_rate = tick_rate
        self._log = log
        self._latest: deque[Entry] = deque(maxlen=MOST_MOMENTS + 1)  # one extra shows any were cut

    def follow(self, entry: Entry) -> None:
        if _bears_on_life(entry):
            self._latest.append(entry)

    def death(self, entry: Entry, death: d.Death, in_turns: bool) -> DeathRecap:
        since, name = entry.tick - LAST_SECONDS * self._tick_rate, self._names.name
        if in_turns:
            last = [each for each in self._latest if each.round > entry.round - LAST_ROUNDS]
        else:
            last = [each for each in self._latest if each.tick >= since]
        self._latest.clear()
        blows = (each.decision.via for each in reversed(last) if isinstance(each.decision, d.Hit))
        moments = tuple(self._moment(each, entry.tick) for each in last[-MOST_MOMENTS:])
        where = self._log, entry.seq, entry.tick, entry.round
        via, cut = next(blows, None), len(last) > MOST_MOMENTS
        return DeathRecap(*where, name(death.who), name(death.by), via, moments, cut, in_turns)

    def _moment(self, entry: Entry, died: int) -> StepToDeath:
        told = sentence(entry, self._names)
        if isinstance(entry.decision, d.Hit) and (terms := brief_terms(entry.decision)):
            told = f"{told} ({terms})"
        seconds = round((died - entry.tick) / self._tick_rate, 2)
        return StepToDeath(entry.seq, entry.tick, entry.round, seconds, told, entry.refused)


def _bears_on_life(entry: Entry) -> bool:
    """Whether a death's recap lists it: something done to the combatant, or that it tried."""
    match decision := entry.decision:
        case d.Hit() | d.Healing() | d.Activation():
            return decision.reason is not Reason.DEAD
        case d.Granting() | d.Interruption():
            return entry.accepted
        case d.Removal():
            return entry.accepted and decision.reason is not Reason.DIED
        case d.Turn(Reason.OPENED):
            return True
        case d.Buffering() | d.Turn():
            return not entry.accepted and decision.reason is not Reason.DEAD
        case d.Holding(Reason.HELD, by=int(by)):
            return by != decision.who
        case d.AttributeChange(health=int()) | d.RosterChange(Reason.REVIVED):
            return True
    return False
