"""A battle's actors as trio tasks, each with a channel of its own.

No task coordinates the others. Whichever actor is the last to finish its part of a wave has the
battle merge that wave and send out the next, which spares a task switch for every hop. That actor's
task also does most of the referee's steps, as they lie between nearly any two waves.
"""

from collections.abc import Callable, Coroutine
from typing import Any

import outcome
import trio
from trio.lowlevel import Abort, Task, current_task, reschedule, wait_task_rescheduled

from tiltyard.combat.addresses import REFEREE
from tiltyard.combat.outbox import Envelope

from .engine.directory import Recipient
from .engine.waves import Engine

# Every so often the referee's own task takes a step, so that other battles get their turn.
_MOST_BORROWED_STEPS = 16


def _ignore(*_: object) -> None:
    pass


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


class ActorTasks:
    """`handled` is called whenever an actor has done its part of a wave, and `failed` if it raises.

    The wave is done once nothing is `undelivered`.
    """

    __slots__ = (
        "_borrowed",
        "_engine",
        "_failed",
        "_handled",
        "_in_actor",
        "_mailboxes",
        "_nursery",
        "_wave",
        "undelivered",
    )

    def __init__(
        self,
        engine: Engine,
        nursery: trio.Nursery,
        handled: Callable[[], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self.undelivered = self._borrowed = 0
        self._in_actor = False
        self._engine, self._nursery = engine, nursery
        self._handled, self._failed = handled, failed
        self._mailboxes: dict[str, Mailbox] = {}
        self._wave: list[Envelope] = []
        engine.actors_changed = True

    def send(self, wave: list[Envelope], may_borrow: bool) -> None:
        """Hand a wave out. If that leaves nothing `undelivered`, it is done already."""
        self._wave, self.undelivered = wave, len(wave)
        borrows = may_borrow and self._in_actor and self._borrowed < _MOST_BORROWED_STEPS
        for envelope in wave:
            if envelope.to == REFEREE:
                self._borrowed = self._borrowed + 1 if borrows else 0
                if borrows:
                    self._engine.directory.recipients[REFEREE].deliver(envelope)
                    self.undelivered -= 1
                    continue
            self._mailboxes[envelope.to].send_nowait(envelope)

    def merge(self) -> None:
        """Give the engine the wave that is done, if any. That may start or stop actors."""
        wave, self._wave = self._wave, []
        if wave:
            self._engine.merge(wave)
        if self._engine.actors_changed:
            self._start_and_stop()

    def close(self) -> None:
        for mailbox in self._mailboxes.values():
            mailbox.close()
        self._handled = self._failed = _ignore  # so that no cycle keeps the battle in memory

    def _start_and_stop(self) -> None:
        engine, recipients = self._engine, self._engine.directory.recipients
        engine.actors_changed = False
        for address in [address for address in self._mailboxes if address not in recipients]:
            self._mailboxes.pop(address).close()
        for address, recipient in recipients.items():
            if address not in self._mailboxes:
                mailbox = self._mailboxes[address] = Mailbox()
                name = f"{engine.setup.id}/{address}"
                self._nursery.start_soon(self._serve, recipient, mailbox, name=name)

    async def _serve(self, recipient: Recipient, mailbox: Mailbox) -> None:
        try:
            while True:
                self._handle(recipient, await mailbox.receive())
        except trio.EndOfChannel:
            return

    def _handle(self, recipient: Recipient, mail: list[Envelope]) -> None:
        try:
            for envelope in mail:
                recipient.deliver(envelope)
        except Exception as error:
            self._failed(error)
        self.undelivered -= len(mail)
        mail.clear()
        self._in_actor = True
        self._handled()
        self._in_actor = False
