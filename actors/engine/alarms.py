"""Each actor's one alarm. It follows from that actor's state, so none is ever saved."""

from collections.abc import Mapping

from tiltyard.combat.outbox import Envelope, Outbox
from tiltyard.messages.mail import Due

from .directory import Recipient
from .timers import TimerQueue

_DUE = Due()


class Alarms:
    """A tick has two places in the queue: one for the late alarms, and one before it."""

    __slots__ = ("_no_cause", "_queue", "_recipients")

    def __init__(self, recipients: Mapping[str, Recipient], no_cause: Outbox) -> None:
        self._queue: TimerQueue[int, Envelope] = TimerQueue()
        self._recipients = recipients
        self._no_cause = no_cause

    def follow(self, recipient: Recipient, handled: Envelope | None) -> Envelope | None:
        """Set an actor's alarm by what it is due at now. Gives the alarm, if that is a new one."""
        due, alarm = recipient.actor.due, recipient.alarm
        if alarm and alarm is not handled:
            if alarm.due == due:
                return None
            alarm.cancelled = True  # One that has rung already is still delivered.
        if due is None:
            recipient.alarm = None
            return None
        alarm = recipient.alarm = Envelope(recipient.address, _DUE, self._no_cause, None, due)
        self._queue.add(2 * due + recipient.late, alarm)
        return alarm

    def next_due(self) -> int | None:
        place = self._queue.next_due()
        return None if place is None else place // 2

    def ring(self) -> list[Envelope]:
        """Those in the first place."""
        ringing = self._queue.pop_due(self._queue.next_due() or 0)
        if len(ringing) > 1:
            ringing.sort(key=lambda each: self._recipients[each.to].rank)
        return ringing
