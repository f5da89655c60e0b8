"""Who is listening for the end of each of a combatant's instances.

The end of an instance unsubscribes all its listeners as it tells them, so no exit path can leave
one behind, and the buffer is always unsubscribed before it releases a press.
"""

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Subscription
from tiltyard.messages.mail import InstanceEnded

from ..addresses import address
from ..outbox import Outbox

BUFFER = "buffer"
ENDINGS_REMEMBERED = 32


class Subscriptions:
    __slots__ = ("_endings", "_forgotten", "_limit", "_listeners", "_who")

    def __init__(self, who: int, limit: int) -> None:
        self._who = who
        self._limit = limit
        # action -> listener -> False for an unsubscribe that overtook its subscribe
        self._listeners: dict[int, dict[str, bool]] = {}
        self._endings: dict[int, Reason] = {}
        self._forgotten = 0

    def count(self) -> int:
        return sum(sum(each.values()) for each in self._listeners.values())

    def open(self, action: int) -> None:
        self._listeners[action] = {}

    def subscribe(self, action: int, listener: str, out: Outbox) -> None:
        listeners = self._listeners.get(action)
        if listeners is None:
            if action in self._endings or 0 < action <= self._forgotten:
                self._tell(Reason.ALREADY_ENDED, action, listener, out)
                return
            reason = Reason.UNKNOWN_ACTION
        elif listeners.get(listener) is False:
            del listeners[listener]
            reason = Reason.WITHDRAWN
        elif listener != BUFFER and len(listeners) - (BUFFER in listeners) >= self._limit:
            reason = Reason.TOO_MANY
        else:
            listeners[listener] = True
            reason = Reason.SUBSCRIBED
        out.answer(Subscription(reason, self._who, action, listener))

    def unsubscribe(self, action: int, listener: str, out: Outbox) -> None:
        listeners = self._listeners.get(action, {})
        if listeners.pop(listener, False):
            out.answer(Subscription(Reason.UNSUBSCRIBED, self._who, action, listener))
            return
        if len(listeners) < 2 * self._limit:
            listeners[listener] = False
        out.answer(Subscription(Reason.NOT_SUBSCRIBED, self._who, action, listener))

    def close(self, action: int, ending: Reason, out: Outbox) -> None:
        self._endings[action] = ending
        if len(self._endings) > ENDINGS_REMEMBERED:
            oldest = next(iter(self._endings))
            del self._endings[oldest]
            self._forgotten = max(self._forgotten, oldest)
        for listener, subscribed in self._listeners.pop(action).items():
            if subscribed:
                self._tell(Reason.UNSUBSCRIBED, action, listener, out)

    def _tell(self, reason: Reason, action: int, listener: str, out: Outbox) -> None:
        """The host's listeners are told by the record itself, the buffer by a message."""
        ending = self._endings.get(action)
        told = out.answer(Subscription(reason, self._who, action, listener, ending))
        if listener == BUFFER:
            told.send(address("buffer", self._who), InstanceEnded(action, ending or reason))
