"""The seam that chaos delivers through. It names each message, and notes how long each is held.

A message's name is its causal path: `7:Press/Show/Due` is the alarm set by the snapshot that input
7 led to. It says nothing of other inputs, so it survives their deletion.

The referee acts when the battle is quiet, and no one input causes that. So the path of a message
from the referee starts again at the record that it acts on: `7:marker/Deliver` is an effect of a
marker that goes back to input 7.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Protocol

from tiltyard.combat.outbox import Envelope
from tiltyard.messages import Reason
from tiltyard.messages.decisions import Decision, Refusal, Settlement

from ..engine.waves import Seam

# The most turns of delivery that one tick of one step may take, per combatant that has joined.
TURN_BUDGET = 10_000


class Restless(Exception):
    """The battle did not come to rest within the budget."""


class DeliveryOrder(Protocol):
    """A way of choosing what to deliver. Choosing nothing lets ticks and inputs cut in."""

    def pick(self, pending: Sequence[Envelope], names: list[str]) -> Sequence[int]:
        """The indexes in `pending` of the messages to deliver, in ascending order."""


class Courier(Seam):
    """With no `order`, everything is delivered as in production."""

    def __init__(
        self,
        order: DeliveryOrder | None = None,
        cancel_at: int | None = None,
        cancel: Callable[[], None] = lambda: None,
    ) -> None:
        self.order = order
        self.turns = 0
        self.delays: Counter[str] = Counter()
        self._cancel_at = cancel_at
        self._cancel = cancel
        self._names: dict[Envelope, str] = {}
        self._uses: Counter[str] = Counter()
        self._expected: list[tuple[str, object]] = []
        self._roots: dict[int, tuple[str, str]] = {}  # by `seq`: its input's label, and its event
        self._tick = self._budget_from = self._joined = 0

    def expect(self, label: str, command: object) -> None:
        """Announce a command, or its class, before it enters. Its messages' names get `label`."""
        self._expected.append((label, command))

    def renew_budget(self) -> None:
        self._expected.clear()
        self._budget_from = self.turns

    def decided(self, decision: Decision, seq: int, cause: int | None, round: int) -> None:
        label, _ = self._roots.get(cause or 0, ("start", ""))
        if decision.reason is Reason.JOINED:
            self._joined += 1
        elif isinstance(decision, Settlement) and label == "start":
            label = f"round {round}"
        self._roots[seq] = (
            label,
            decision.under if isinstance(decision, Refusal) else decision.event,
        )

    def posted(self, envelope: Envelope, parent: Envelope | None) -> None:
        if self.order is None:
            return
        kind = type(envelope.message).__name__
        if parent in self._names:
            name = f"{self._names[parent]}/{kind}"
        elif envelope.due is not None:
            name = f"tick {envelope.due}:{kind}"
        elif parent is None and envelope.ticket:
            label = self._label(envelope)
            self._roots[envelope.ticket] = label, "input"
            name = f"{label}:{kind}"
        else:
            label, event = self._roots.get(envelope.cause.cause.seq, ("start", "battle"))
            name = f"{label}:{event}/{kind}"
        uses = self._uses[name] = self._uses[name] + 1
        self._names[envelope] = name if uses == 1 else f"{name}#{uses}"

    def pick(self, pending: Sequence[Envelope]) -> Sequence[int]:
        self.turns += 1
        if self._cancel_at is not None and self.turns >= self._cancel_at:
            # A wave sent now would race the cancellation, and the run would not repeat exactly.
            self._cancel()
            return ()
        if (now := pending[0].cause.now) != self._tick:
            self._tick, self._budget_from = now, self.turns
        elif self.turns - self._budget_from > (budget := TURN_BUDGET * self._joined):
            raise Restless(f"still busy after {budget} turns of delivery at tick {now}")
        if self.order is None:
            return range(len(pending))
        # Only an alarm can have been made before there was an order.
        names = [self._names.setdefault(each, f"start:Due to {each.to}") for each in pending]
        picks = self.order.pick(pending, names)
        if len(picks) < len(pending):
            chosen = set(picks)
            self.delays.update(name for place, name in enumerate(names) if place not in chosen)
        return picks

    def _label(self, envelope: Envelope) -> str:
        for place, (label, command) in enumerate(self._expected):
            if command in (envelope.message, type(envelope.message)):
                del self._expected[place]
                return label
        return "host"
