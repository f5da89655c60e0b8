"""Who is listening for the end of each of a combatant's instances.

The end of an instance unsubscribes all its listeners as it tells them, so no exit path can leave
one behind, and the buffer is always unsubscribed before it releases a press.
"""

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Subscription
from tiltyard.messages.mail import InstanceEnded
from tiltyard.messages.state import BUFFER, CombatantState, Instance

from ..addresses import address
from ..outbox import Outbox


class Subscriptions:
    __slots__ = ("_limit", "_state")

    def __init__(self, state: CombatantState, limit: int) -> None:
        self._state = state
        self._limit = limit

    def count(self) -> int:
        return sum(sum(each.listeners.values()) for each in self._state.running.values())

    def subscribe(self, action: int, listener: str, out: Outbox) -> None:
        state = self._state
        if action not in state.running:
            if action in state.endings or 0 < action <= state.forgotten:
                self._tell(Reason.ALREADY_ENDED, action, listener, out)
                return
            reason = Reason.UNKNOWN_ACTION
        elif (listeners := state.running[action].listeners).get(listener) is False:
            del listeners[listener]
            reason = Reason.WITHDRAWN
        elif listener != BUFFER and len(listeners) - (BUFFER in listeners) >= self._limit:
            reason = Reason.TOO_MANY
        else:
            listeners[listener] = True
            reason = Reason.SUBSCRIBED
        out.answer(Subscription(reason, state.who, action, listener))

    def unsubscribe(self, action: int, listener: str, out: Outbox) -> None:
        who, instance = self._state.who, self._state.running.get(action)
        listeners = instance.listeners if instance else {}
        if listeners.pop(listener, False):
            out.answer(Subscription(Reason.UNSUBSCRIBED, who, action, listener))
            return
        if len(listeners) < 2 * self._limit:
            listeners[listener] = False
        out.answer(Subscription(Reason.NOT_SUBSCRIBED, who, action, listener))

    def close(self, instance: Instance, ending: Reason, out: Outbox) -> None:
        self._state.remember_ending(instance.action, ending)
        listeners, instance.listeners = instance.listeners, {}
        for listener, subscribed in listeners.items():
            if subscribed:
                self._tell(Reason.UNSUBSCRIBED, instance.action, listener, out)

    def _tell(self, reason: Reason, action: int, listener: str, out: Outbox) -> None:
        """The host's listeners are told by the record itself, the buffer by a message."""
        who, ending = self._state.who, self._state.endings.get(action)
        told = out.answer(Subscription(reason, who, action, listener, ending))
        if listener == BUFFER:
            told.send(address("buffer", who), InstanceEnded(action, ending or reason))
