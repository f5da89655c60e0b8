"""Firing a status's effects: on its payout, on its owner being damaged, and on its expiry."""

from attrs import evolve

from tiltyard.messages import Reason, Side, effects
from tiltyard.messages.decisions import Trigger
from tiltyard.messages.mail import Fire, Origin, StatusInstance
from tiltyard.messages.scalars import MAX_INT

from ..addresses import REFEREE
from ..outbox import Outbox

NOBODY = 0
_PER_LAYER = (effects.Damage, effects.Heal, effects.Resource)


def layered(fired: tuple[effects.Effect, ...], stacks: int) -> tuple[effects.Effect, ...]:
    """A trigger's amounts are per layer."""
    return tuple(
        evolve(each, amount=min(each.amount * stacks, MAX_INT))
        if stacks > 1 and isinstance(each, _PER_LAYER)
        else each
        for each in fired
    )


def on_owner(instance: StatusInstance, fired: tuple[effects.Effect, ...], side: Side) -> Fire:
    """A payout's or an expiry's effects, for which `single` is the owner."""
    origin = Origin(instance.owner, side, instance.row.effect_id, settling=True)
    return Fire(layered(fired, instance.stacks), origin, instance.owner)


def react(
    statuses: tuple[StatusInstance, ...], side: Side, hit: Origin, most_deep: int, out: Outbox
) -> None:
    """Fire `on_damaged`, for which `single` is the attacker, unless that is the owner itself.

    Depth alone would not bound a chain that branches, so the branches also share out a budget.
    """
    reacting = [each for each in statuses if each.use.on_damaged]
    depth = hit.depth + 1
    for place, each in enumerate(reacting):
        name = each.row.effect_id
        reason = Reason.FIRED if depth <= most_deep and place < hit.budget else Reason.CHAIN_LIMIT
        triggered = out.decide(Trigger(reason, each.owner, name, each.number, "damaged", depth))
        if reason is Reason.FIRED:
            budget = max(0, hit.budget // len(reacting) - 1)
            origin = Origin(each.owner, side, name, None, (), hit.settling, depth, budget)
            attacker = NOBODY if hit.by == each.owner else hit.by
            triggered.send(
                REFEREE, Fire(layered(each.use.on_damaged, each.stacks), origin, attacker)
            )
