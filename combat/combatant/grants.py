"""A grant at its owner, who works out its numbers. The status pool does the rest."""

from attrs import evolve

from tiltyard.messages import Reason, Status, TargetSide, effects
from tiltyard.messages.definitions import SKILL
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.landings import Chain, Origin
from tiltyard.messages.mail import AskGrant, Deliver
from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.state import StatusInstance
from tiltyard.messages.statuses import MOST_FLAT, MOST_SCALE, MOST_SETTLEMENTS, Operation

from ..situation import Situation
from ..statuses.pool import merges_into
from .vitals import Vitals


def asked(
    grant: effects.Grant,
    delivery: Deliver,
    owner: Vitals,
    round: int,
    refusal: Reason | None = None,
) -> AskGrant:
    """What to ask of the pool. Raises `NoValue`."""
    cast, definition = delivery.origin, owner.rules.statuses.get(grant.status)
    attribution = delivery.fact or Attribution(SKILL, None, round, cast.by, via=cast.via)
    refusal = refusal or _refusal(grant, definition, owner)
    ask = AskGrant(owner.who, grant.status, definition, grant.duration, attribution, cast, refusal)
    if refusal or definition is None:
        return ask
    into = merges_into(owner.statuses, grant.status, definition, cast.by)
    situation = _without(into, cast, owner)
    kept = into.definition if into else definition
    values = (
        situation.number(key, *((0, MOST_SCALE) if how is Operation.SCALE else (-MAX_INT, MAX_INT)))
        for modifier in kept.modifiers
        for how, key in modifier.operations
    )
    # Its payouts are the caster's, and count as set off by whatever set this grant off.
    payer = Origin(
        cast.by,
        cast.side,
        grant.status,
        owner.sheet() if cast.by == owner.who else cast.caster,
        cast.seen,
        cast.stem,
        chain=Chain(triggers=cast.chain.triggers) if cast.chain and cast.chain.triggers else None,
        periodic=True,
    )
    magnitude = situation.number(kept.magnitude or 0, 1, MOST_FLAT)
    return evolve(ask, origin=payer, magnitude=magnitude, values=tuple(values))


def _refusal(grant: effects.Grant, definition: Status | None, owner: Vitals) -> Reason | None:
    if not owner.state.alive:
        return Reason.DEAD
    if definition is None:
        return None
    if definition.target_side not in (None, TargetSide.ANY, owner.state.fighter.side):
        return Reason.WRONG_SIDE
    if definition.is_table_row and (grant.duration or 0) > MOST_SETTLEMENTS:
        return Reason.INVALID
    return None


def _without(instance: StatusInstance | None, cast: Origin, owner: Vitals) -> Situation:
    """The owner as it is but for this instance's modifiers, so that a second grant adds no more."""
    if instance:
        target = owner.sheet_with(tuple(each for each in owner.active if each is not instance))
    else:
        target = owner.sheet()
    caster = target if cast.by == owner.who else cast.caster
    return Situation(owner.rules, owner.dice, caster, target)
