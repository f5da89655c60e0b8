"""Holding and releasing messages by hand, to write a race as a test."""

from collections.abc import Sequence

from attrs import define, field

from tiltyard.combat.outbox import Envelope
from tiltyard.messages.mail import Message

from ..engine.waves import Seam


@define(eq=False)
class Held:
    """A hold on every message of one `kind`, or `to` one actor. `messages` are those caught."""

    kind: type | None
    to: str | None
    released: bool = False
    _caught: dict[Envelope, Message] = field(factory=dict, init=False)

    @property
    def messages(self) -> list[Message]:
        return list(self._caught.values())

    def release(self) -> None:
        """Let the messages go with the next wave. In a battle at rest, `advance(0)` starts one."""
        self.released = True

    def catches(self, envelope: Envelope) -> bool:
        caught = (
            not self.released
            and self.to in (None, envelope.to)
            and isinstance(envelope.message, self.kind or object)
        )
        if caught:
            self._caught[envelope] = envelope.message
        return caught


class Gate(Seam):
    """A seam that delivers everything but what it is told to hold. Pass it as `seam=`."""

    def __init__(self) -> None:
        self._holds: list[Held] = []

    def hold(self, kind: type | None = None, *, to: str | None = None) -> Held:
        """`to` is `referee`, `pool`, or `combatant:1`, `buffer:1`, `bridge:1` and so on.

        If this may catch a command itself, hand that in with `submit`. Its answer comes only after
        the release.
        """
        self._holds.append(Held(kind, to))
        return self._holds[-1]

    def pick(self, pending: Sequence[Envelope]) -> Sequence[int]:
        return [
            place
            for place, envelope in enumerate(pending)
            if not any(hold.catches(envelope) for hold in self._holds)
        ]
