"""The triggers that come before an effect, which its target judges by itself.

The referee sends them along with the effect, and is told which have fired. It keeps their counts,
and fires their effects once this one is whole.

A trigger's `amount` is rounded down, and is not multiplied by layers. It is at least 0, except
before `attribute`. A duration that becomes 0 cancels the grant. A permanent status's duration reads
as 0.

After a cancel no other trigger is asked, and each effect that it stops is recorded as `prevented`.
A trigger's own effects fire ahead of the `on` triggers, even if the hit has killed its owner. In
them, `event.amount` is the amount before this trigger changed it.
"""

from attrs import Factory, define, evolve

from tiltyard.messages import Before
from tiltyard.messages.evidence import Change
from tiltyard.messages.landings import Event, Origin
from tiltyard.messages.mail import Guard, Intercepted, Interception
from tiltyard.messages.scalars import MAX_INT, clamp

from ..addresses import REFEREE
from ..outbox import Outbox
from ..situation import Situation
from ..statuses.triggers import Asked
from .vitals import Vitals


class Prevented(Exception):
    """A trigger of this status has cancelled the effect."""

    def __init__(self, status: str) -> None:
        self.status = status


@define
class Guards:
    """Those of one delivery. `changes` are what they have done to its amount so far."""

    guards: tuple[Guard, ...]
    origin: Origin
    vitals: Vitals
    changes: tuple[Change, ...] = ()
    _fired: list[Interception] = Factory(list)
    _met_the_landing: bool = False
    _spared_by: str | None = None

    def ask(
        self, before: Before, event: Event, out: Outbox, low: int = 0, high: int = MAX_INT
    ) -> int:
        """The event's amount as they leave it, within these bounds. Raises `Prevented`.

        The event has the `values` of the origin.
        """
        situation = None
        for guard in self.guards:
            instance, trigger = guard.instance, guard.instance.definition.triggers[guard.place]
            if trigger.before is not before:
                continue
            self._met_the_landing |= before is Before.LANDING
            chain = self.origin.chain
            depth = 1 + (chain.depth if chain else 0)
            asked = Asked(instance, guard.place, guard.use, chain, trigger.name, trigger, depth)
            if not asked.is_ready(out):
                continue
            situation = situation or self._situation(event)
            if asked.refusal(situation, self.origin.by != self.vitals.who, out):
                continue
            was = amount = event.amount
            if trigger.amount is not None and high:  # A permanent status has no duration to change.
                amount = situation.number_or_zero(trigger.amount, low, high, instance.owner, out)
                amount = clamp(amount, low, high)
            changed = amount != was
            cancels = trigger.cancel or (before is Before.GRANT and changed and not amount)
            told = {"was": was, "amount": amount} if changed else {}
            fired = asked.fire(out, cancelled=cancels or None, **told)
            self._fired.append(Interception(guard, event, situation.caster, asked.use, fired.cause))
            if cancels:
                self._spared_by = instance.name if before is Before.LANDING else None
                raise Prevented(instance.name)
            if changed:
                self.changes += (Change(instance.name, instance.number, before, was, amount),)
                event = situation.event = evolve(event, amount=amount)
        return event.amount

    def report(self, out: Outbox) -> None:
        if self._fired or self._met_the_landing:
            told = tuple(self._fired), self._met_the_landing, self._spared_by
            out.send(REFEREE, Intercepted(self.vitals.who, *told))

    def _situation(self, event: Event) -> Situation:
        situation = self.vitals.as_caster(event.values)
        situation.event, situation.owner = event, situation.caster
        situation.target = self.origin.doer
        return situation
