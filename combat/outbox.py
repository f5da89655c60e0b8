"""What a handler produces: decisions and messages, each tied to what caused it.

A handler is given an `Outbox` that stands for the cause of its message. Recording a decision
returns another, which stands for that decision. So the code's shape is the log's chain of causes:

    ended = out.decide(Ended(...))
    ended.send(self._buffer, InstanceEnded(...))    # whatever the buffer does is caused by the end

Nothing takes effect here. It waits among the `Products` until delivery merges them, and
only then do decisions get their `seq`. An actor's state keeps an outbox's `cause`, and a later
handler goes on `because` of that.
"""

from enum import Enum, auto
from typing import Any, Protocol, TypeAlias

from attrs import define, field

from tiltyard.messages import Reason
from tiltyard.messages.commands import Command
from tiltyard.messages.decisions import AnyDecision, Refusal
from tiltyard.messages.landings import Cause
from tiltyard.messages.mail import Message

from .requests import Request


class Actor(Protocol):
    """Delivery sends an actor `Due` at the tick that is its `due` after its last handler."""

    @property
    def due(self) -> int | None: ...

    def handle(self, message: Any, out: "Outbox", /) -> None: ...


@define
class Clock:
    """The battle's tick and round. Delivery moves it, and only between waves.

    `idle_count` rises each time that the battle has nothing left to resolve.
    """

    tick: int = 0
    round: int = 1
    idle_count: int = 0


@define(eq=False)
class Envelope:
    """A message on its way. An actor's alarm is one that waits until it is `due`."""

    to: str
    message: Message
    cause: "Outbox"
    ticket: int | None = None
    due: int | None = None
    cancelled: bool = False
    products: "list[Product] | None" = None


@define(eq=False)
class Products:
    """What an actor has `made` while it handles a message."""

    clock: Clock
    made: "list[Product]" = field(factory=list)


class Role(Enum):
    """What a decision is to the command whose ticket it carries."""

    NOTE = auto()
    INTERIM = auto()
    FINAL = auto()


@define(eq=False)
class Decided:
    """A decision that is to be the record `own`, about the command with this `ticket` if any."""

    decision: AnyDecision
    cause: Cause
    own: Cause
    ticket: int | None = None
    role: Role = Role.NOTE


@define(eq=False)
class Outbox:
    """A cause, and the command in hand if there is one: `ticket` is the `seq` of its input."""

    products: Products
    cause: Cause
    ticket: int | None = None

    @property
    def now(self) -> int:
        return self.products.clock.tick

    @property
    def round(self) -> int:
        return self.products.clock.round

    @property
    def idle_count(self) -> int:
        return self.products.clock.idle_count

    @property
    def stem(self) -> Cause:
        """What decides the turn of a landing that begins here: its input, or else its cause."""
        return self.cause if self.ticket is None else Cause(self.ticket)

    def decide(self, decision: AnyDecision) -> "Outbox":
        """Record a decision."""
        own = Cause()
        self.products.made.append(Decided(decision, self.cause, own))
        return Outbox(self.products, own)

    def answer(self, decision: AnyDecision, role: Role = Role.FINAL) -> "Outbox":
        """Record a decision on the command in hand, if there is one."""
        own = Cause()
        self.products.made.append(Decided(decision, self.cause, own, self.ticket, role))
        return Outbox(self.products, own)

    def refuse(self, command: Command, reason: Reason) -> None:
        """Answer a command that there is nobody to judge."""
        about = (
            getattr(command, key, None) for key in ("who", "ability", "status", "tag", "action")
        )
        self.answer(Refusal(reason, command.event, *about))

    def about(self, ticket: int | None) -> "Outbox":
        """The same cause, with another command in hand."""
        return Outbox(self.products, self.cause, ticket)

    def because(self, cause: Cause) -> "Outbox":
        """Another cause, with no command in hand."""
        return Outbox(self.products, cause)

    def send(self, to: str, message: Message) -> None:
        self.products.made.append(Envelope(to, message, self))

    def forward(self, to: str, message: Message) -> None:
        """Send a message, and with it the duty to answer the command in hand."""
        self.products.made.append(Envelope(to, message, self, self.ticket))

    def ask(self, request: Request) -> None:
        self.products.made.append(request)


Product: TypeAlias = Decided | Envelope | Request
