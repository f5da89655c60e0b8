"""The channel into one actor's task."""

from collections.abc import Coroutine
from typing import Any

import outcome
import trio
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

from tiltyard.combat.outbox import Envelope


def _stay(_: object) -> Abort:
    """Only `close` ends an actor, so a cancelled host's shielded clean-up still gets answers."""
    return Abort.FAILED


class Mailbox(trio.abc.ReceiveChannel[list[Envelope]]):
    """Gives its one reader that actor's part of each wave, as a list which the reader empties.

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
        if reader := self._reader:
            self._reader = None
            reschedule(reader, outcome.Value(self._mail))

    def receive(self) -> Coroutine[Any, Any, list[Envelope]]:
        """It hands on trio's own awaitable, so that an idle actor keeps one frame less."""
        if self._mail or self._closed:
            return self._at_once()
        self._reader = current_task()
        return wait_task_rescheduled(_stay)  # noqa: ASYNC105

    def close(self) -> None:
        self._closed = True
        self._mail.clear()
        if reader := self._reader:
            self._reader = None
            reschedule(reader, outcome.Error(trio.EndOfChannel()))

    async def aclose(self) -> None:
        self.close()
        await trio.lowlevel.checkpoint()

    async def _at_once(self) -> list[Envelope]:
        if self._closed:
            raise trio.EndOfChannel
        return self._mail
