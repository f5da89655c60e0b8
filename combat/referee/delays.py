"""Landings that wait for a later tick, whatever becomes of their caster."""

from bisect import insort

from attrs import evolve

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Delay
from tiltyard.messages.landings import Fire
from tiltyard.messages.scalars import MAX_TICKS
from tiltyard.messages.state import Delayed

from ..outbox import Outbox
from .context import Context


def postpone(context: Context, fire: Fire, out: Outbox) -> bool:
    """False if its `delay` comes to nothing, and it lands now."""
    origin, waiting, limits = fire.origin, context.state.delayed, context.rules.limits
    situation = context.situation(origin.caster, origin.event)
    ticks = situation.number_or_zero(fire.delay or 0, 0, MAX_TICKS, origin.by, out)
    context.record_dice(out)
    if not ticks:
        return False
    about = origin.by, origin.via, out.now + ticks
    own = sum(each.landing.origin.by == origin.by for each in waiting)
    # Those who have left keep their landings, so there is a bound on everybody's too.
    if own >= limits.delayed or len(waiting) >= limits.delayed * limits.combatants:
        out.decide(Delay(Reason.TOO_MANY, *about))
    else:
        landing = evolve(fire, delay=None)
        postponed = out.decide(Delay(Reason.POSTPONED, *about, landing))
        insort(
            waiting, Delayed(out.now + ticks, landing, postponed.cause), key=lambda each: each.due
        )
    return True


def bring_due(context: Context, out: Outbox) -> None:
    """Put those that are due on the agenda."""
    waiting = context.state.delayed
    while waiting and waiting[0].due <= out.now:
        delayed = waiting.pop(0)
        context.agenda.add(delayed.landing.origin.stem.seq, delayed, out.because(delayed.cause))


def arrive(delayed: Delayed, out: Outbox) -> Outbox:
    origin = delayed.landing.origin
    return out.decide(Delay(Reason.ARRIVED, origin.by, origin.via, delayed.due))
