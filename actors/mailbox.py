"""The channel into one actor's task."""

import trio
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

from tiltyard.combat.outbox import Envelope


def _stay(_: object) -> Abort:
    """Only `close` ends an actor, so a cancelled host's shielded clean-up still gets answers."""
    return Abort.FAILED


class Mailbox(trio.abc.ReceiveChannel[list[Envelope]]):
    """Gives its one reader that actor's part of each wave.

    A memory channel pays for fairness among many readers and for a bound. This needs neither: the
    next wave is not sent before this one is handled. That also lets `receive` skip the scheduler
    when mail is already there, which happens only when an actor has written to itself.
    """

    __slots__ = ("_closed", "_mail", "_reader")

    def __init__(self) -> None:
        self._mail: list[Envelope] = []
        self._reader: Task | None = None
        self._closed = False

    def send_nowait(self, envelope: Envelope) -> None:
        self._mail.append(envelope)
        self._wake()

    async def receive(self) -> list[Envelope]:
        if not self._mail and not self._closed:
            self._reader = current_task()
            await wait_task_rescheduled(_stay)
        if self._closed:
            raise trio.EndOfChannel
        mail = self._mail.copy()
        self._mail.clear()
        return mail

    def close(self) -> None:
        self._closed = True
        self._wake()

    async def aclose(self) -> None:
        self.close()
        await trio.lowlevel.checkpoint()

    def _wake(self) -> None:
        if reader := self._reader:
            self._reader = None
            reschedule(reader)
