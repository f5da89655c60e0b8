"""The seam that chaos delivers through. It names each message, and notes how long each is held.

A message's name is its causal path: `7:Press/Show/CueDue` is the timer set by the snapshot that
input 7 led to. It says nothing of other inputs, so it survives their deletion.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Protocol

from tiltyard.combat.addresses import REFEREE
from tiltyard.combat.outbox import Envelope
from tiltyard.messages import End, Leave, Settle, mail

# The most turns of delivery that one tick of one step may take to come to rest.
TURN_BUDGET = 20_000

# After one of these the referee waits for quiet, and what it then sends is their doing.
JOBS = frozenset({Settle, End, Leave, mail.Due})


class Restless(Exception):
    """The battle did not come to rest within the budget."""


class Order(Protocol):
    """A way of choosing what to deliver. Choosing nothing lets ticks and inputs cut in."""

    def pick(self, pending: Sequence[Envelope], names: list[str]) -> Sequence[int]:
        """Places in `pending`, rising."""


class Courier:
    """With no `order`, the battle is calm and everything is delivered as in production."""

    def __init__(self, order: Order, cancel_at: int | None, cancel: Callable[[], None]) -> None:
        self.order: Order | None = order
        self.turns = 0
        self.delays: Counter[str] = Counter()
        self._cancel_at = cancel_at
        self._cancel = cancel
        self._names: dict[Envelope, str] = {}
        self._uses: dict[str, int] = {}
        self._expected: list[tuple[str, object]] = []
        self._job = ""
        self._tick = 0
        self._deadline = TURN_BUDGET

    def expect(self, label: str, command: object) -> None:
        """This command, or one of this class, is about to enter. Its messages go by `label`."""
        self._expected.append((label, command))

    def renew_budget(self) -> None:
        self._expected.clear()
        self._deadline = self.turns + TURN_BUDGET

    def posted(self, envelope: Envelope, parent: Envelope | None) -> None:
        if self.order is None:
            return
        kind = type(envelope.message).__name__
        if parent is None:
            name = f"{self._label(envelope)}:{kind}"
        else:  # The one parent that was never posted is the word that the battle is quiet.
            name = f"{self._names.get(parent) or self._job}/{kind}"
        uses = self._uses[name] = self._uses.get(name, 0) + 1
        self._names[envelope] = name if uses == 1 else f"{name}#{uses}"

    def pick(self, pending: Sequence[Envelope]) -> Sequence[int]:
        self.turns += 1
        if self._cancel_at is not None and self.turns >= self._cancel_at:
            # A wave sent now would race the cancellation, and the run would not repeat exactly.
            self._cancel()
            return ()
        if (now := pending[0].cause.now) != self._tick:
            self._tick, self._deadline = now, self.turns + TURN_BUDGET
        elif self.turns > self._deadline:
            raise Restless(f"still busy after {TURN_BUDGET} turns of delivery at tick {now}")
        if self.order is None:
            return range(len(pending))
        names = [self._names[envelope] for envelope in pending]
        picks = self.order.pick(pending, names)
        for place, envelope in enumerate(pending):
            if place not in picks:
                self.delays[names[place]] += 1
            elif envelope.to == REFEREE and type(envelope.message) in JOBS:
                self._job = names[place]
        return picks

    def _label(self, envelope: Envelope) -> str:
        for place, (label, command) in enumerate(self._expected):
            if command in (envelope.message, type(envelope.message)):
                del self._expected[place]
                return label
        return "host"
