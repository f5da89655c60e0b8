"""Landings that wait for a later tick, whatever becomes of their caster."""

from bisect import insort

from attrs import evolve

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Delay
from tiltyard.messages.landings import Fire
from tiltyard.messages.state import Delayed

from ..outbox import Outbox
from .context import Context


def postpone(context: Context, fire: Fire, out: Outbox) -> None:
    origin, waiting, limits = fire.origin, context.state.delayed, context.rules.limits
    due = out.now + (fire.delay or 0)
    # Those who have left keep their landings, so there is a bound on everybody's too.
    crowded = len(waiting) >= limits.delayed * limits.combatants
    if crowded or context.delayed_by[origin.by] >= limits.delayed:
        out.decide(Delay(Reason.TOO_MANY, origin.by, origin.via, due))
        return
    landing = evolve(fire, delay=None)
    postponed = out.decide(Delay(Reason.POSTPONED, origin.by, origin.via, due, landing))
    insort(waiting, Delayed(due, landing, postponed.cause), key=lambda each: each.due)
    context.delayed_by[origin.by] += 1


def bring_due(context: Context, out: Outbox) -> None:
    """Put those that are due on the agenda."""
    waiting = context.state.delayed
    while waiting and waiting[0].due <= out.now:
        delayed = waiting.pop(0)
        context.delayed_by[by := delayed.landing.origin.by] -= 1
        if not context.delayed_by[by]:
            del context.delayed_by[by]
        context.agenda.add(delayed.landing.origin.stem.seq, delayed, out.because(delayed.cause))


def arrive(delayed: Delayed, out: Outbox) -> Outbox:
    origin = delayed.landing.origin
    return out.decide(Delay(Reason.ARRIVED, origin.by, origin.via, delayed.due))
