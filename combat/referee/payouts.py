"""Statuses paying, and running out by the tick."""

from attrs import evolve

from tiltyard.messages import Reason, mail
from tiltyard.messages.decisions import Payout
from tiltyard.messages.landings import Landing, Owner
from tiltyard.messages.state import StatusInstance

from ..outbox import Outbox
from ..statuses.known import pays_at
from .context import Context, Steps
from .landings import Resolution
from .triggers import removals


def pay(context: Context, listed: StatusInstance, out: Outbox) -> Steps:
    """One instance pays, if it is still there and not dormant. Its effects are its caster's."""
    instance = context.statuses.current(listed)
    if not instance or not context.roster.is_alive(instance.owner):
        return
    payout = Payout(
        Reason.PAID,
        instance.owner,
        instance.name,
        instance.number,
        instance.stacks,
        instance.left(out.now),
        instance.value,
        instance.definition.unit,
        instance.grants,
        instance.earlier_grants or None,
        instance.origin.by,
    )
    context.tally.add(payout)
    paid = out.decide(payout)
    if fired := instance.definition.on_payout:
        origin = evolve(instance.origin, layers=instance.stacks if instance.stacks > 1 else None)
        owner = Owner(instance.owner, context.roster.side_of(instance.owner), origin.by)
        yield from Resolution(context).land(Landing(fired, origin, instance.owner, owner), paid)


def expire(context: Context, request: mail.ToPool, out: Outbox) -> Steps:
    """Have the pool count time or take what has run out, and fire what answers each removal."""
    reply = yield from context.ask_pool(request, out)
    for removal in removals(context, reply):
        yield from Resolution(context).react([removal], out)


def run_clocks(context: Context, tick: int, out: Outbox) -> Steps:
    """Those whose period is due pay, oldest first; then those whose ticks have run out expire."""
    concerned = context.statuses.reach(tick)
    for each in concerned:
        if (
            each.definition.period
            and (instance := context.statuses.current(each))
            and pays_at(instance, tick)
        ):
            yield from pay(context, instance, out.because(instance.origin.seen))
    for each in concerned:
        instance = context.statuses.current(each)
        if instance and instance.until is not None and instance.until <= tick:
            request = mail.PoolRemove((instance,), Reason.EXPIRED)
            yield from expire(context, request, out.because(instance.origin.seen))
