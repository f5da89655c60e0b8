"""What a handler produces: decisions, messages and timers, each tied to what caused it.

A handler is given an `Outbox` that stands for the cause of its message. Recording a decision
returns another, which stands for that decision. So the code's shape is the log's chain of causes:

    ended = out.decide(Ended(...))
    ended.send(self._buffer, InstanceEnded(...))    # whatever the buffer does is caused by the end

Nothing takes effect here. They wait among the actor's `Products` until delivery merges them, and
only then do decisions get their `seq`. An actor may keep an outbox and use it in a later handler.
"""

from enum import Enum, auto
from typing import Any, Protocol, TypeAlias

from attrs import define, field

from tiltyard.messages import Reason
from tiltyard.messages.commands import Command
from tiltyard.messages.decisions import Decision, Refusal
from tiltyard.messages.mail import Message

from .requests import Request


class Actor(Protocol):
    def handle(self, message: Any, out: "Outbox", /) -> None: ...


@define
class Clock:
    """The battle's tick and round. Delivery moves it, and only between waves."""

    tick: int = 0
    round: int = 1


@define(eq=False)
class Envelope:
    """A message on its way, or a timer if it is `due` at a later tick."""

    to: str
    message: Message
    cause: "Outbox"
    ticket: int | None = None
    due: int | None = None
    cancelled: bool = False
    products: "list[Product] | None" = None

    def cancel(self) -> None:
        """Stop a timer. One that has already come due is still delivered."""
        self.cancelled = True


@define(eq=False)
class Products:
    """Where one actor's products gather while it handles a message."""

    clock: Clock
    made: "list[Product]" = field(factory=list)


class Role(Enum):
    """What a decision is to the command whose ticket it carries."""

    NOTE = auto()
    INTERIM = auto()
    FINAL = auto()


@define(eq=False)
class Outbox:
    """A cause, and the command in hand if there is one: `ticket` is the `seq` of its input.

    If it stands for a decision, `decides` is the ticket of the command that that was about.
    """

    products: Products
    seq: int | None = None
    ticket: int | None = None
    parent: "Outbox | None" = None
    decision: Decision | None = None
    decides: int | None = None
    role: Role = Role.NOTE

    @property
    def now(self) -> int:
        return self.products.clock.tick

    @property
    def round(self) -> int:
        return self.products.clock.round

    def decide(self, decision: Decision) -> "Outbox":
        """Record a decision."""
        made = Outbox(self.products, None, None, self, decision)
        self.products.made.append(made)
        return made

    def answer(self, decision: Decision, role: Role = Role.FINAL) -> "Outbox":
        """Record a decision on the command in hand, if there is one."""
        made = Outbox(self.products, None, None, self, decision, self.ticket, role)
        self.products.made.append(made)
        return made

    def refuse(self, command: Command, reason: Reason) -> None:
        """Answer a command that there is nobody to judge."""
        about = (
            getattr(command, key, None) for key in ("who", "ability", "status", "tag", "action")
        )
        self.answer(Refusal(reason, command.event, *about))

    def about(self, ticket: int | None) -> "Outbox":
        """The same cause, with another command in hand."""
        return Outbox(self.products, None, ticket, self)

    @property
    def record(self) -> int | None:
        """The `seq` of the nearest record behind this cause. Known once that has been merged."""
        if self.seq is None and self.parent is not None:
            return self.parent.record
        return self.seq

    def send(self, to: str, message: Message) -> None:
        self.products.made.append(Envelope(to, message, self))

    def forward(self, to: str, message: Message) -> None:
        """Send a message, and with it the duty to answer the command in hand."""
        self.products.made.append(Envelope(to, message, self, self.ticket))

    def at(self, tick: int, to: str, message: Message) -> Envelope:
        """Send a message when `tick` comes, or in the next wave if it has."""
        timer = Envelope(to, message, self, None, tick)
        self.products.made.append(timer)
        return timer

    def ask(self, request: Request) -> None:
        self.products.made.append(request)


Product: TypeAlias = Outbox | Envelope | Request
