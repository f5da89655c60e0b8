"""A grant at its owner, who works out its numbers. The status pool does the rest.

A status's modifiers are worked out without that instance's own, so a refresh never compounds.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve

from tiltyard.messages import Before, Modifies, Reason, StackPolicy, Status, TargetSide, effects
from tiltyard.messages.definitions import SKILL
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.landings import Chain, Event, Origin, Sheet
from tiltyard.messages.mail import AskGrant, Deliver, Redefine
from tiltyard.messages.scalars import MAX_LAYERS, MAX_TICKS
from tiltyard.messages.state import StatusInstance
from tiltyard.messages.statuses import MOST_FLAT, MOST_SETTLEMENTS, Operation

from ..outbox import Outbox
from ..passives import bounds_of, dependencies, values_now
from ..situation import Situation
from ..statuses.pool import merges_into
from .guards import Guards
from .vitals import Vitals


def wasted(grant: effects.Grant, delivery: Deliver, owner: Vitals, why: Reason | None) -> AskGrant:
    """A grant with none of its numbers, for the pool to refuse."""
    cast, definition = delivery.origin, owner.rules.statuses.get(grant.status)
    source = delivery.fact or Attribution(SKILL, None, owner.clock.round, cast.by, via=cast.via)
    return AskGrant(owner.who, grant.status, definition, None, source, cast, why)


def asked(
    grant: effects.Grant, delivery: Deliver, owner: Vitals, guards: Guards | None, out: Outbox
) -> AskGrant | None:
    """What to ask of the pool, unless it comes to nothing. Raises `NoValue` or `Prevented`."""
    cast, definition = delivery.origin, owner.rules.statuses.get(grant.status)
    ask = wasted(grant, delivery, owner, _refusal(grant, definition, owner))
    if ask.refusal or definition is None:
        return ask
    longest = MOST_SETTLEMENTS if definition.is_table_row else MAX_TICKS
    duration, layers = grant.duration or definition.duration, grant.layers
    if isinstance(duration, str):
        duration = owner.as_target(cast).number(duration, 0, longest)
    if isinstance(layers, str):
        layers = owner.as_target(cast).number(layers, 0, MAX_LAYERS)
    if 0 in (duration, layers):
        return None
    if guards:
        lasts, longest = (0, 0) if definition.permanent else (duration or 0, longest)
        about = cast.via, lasts, 0, bool(cast.periodic), definition.kinds
        event = Event(*about, values=cast.values, status=grant.status)
        duration = guards.ask(Before.GRANT, event, out, 0, longest)
    into = merges_into(owner.statuses, grant.status, definition, cast.by)
    situation = _without(into, cast, owner)
    kept = into.definition if into else definition
    if into and definition.policy is StackPolicy.REFRESH:
        kept = into.successor(definition) or kept
    values = tuple(situation.number(m.amount, *bounds_of(m.operation)) for m in kept.modifiers)
    magnitude = situation.number(kept.magnitude or 0, 1, MOST_FLAT)
    # Its payouts are the caster's, and count as set off by whatever set this grant off.
    payer = Origin(
        cast.by,
        cast.side,
        grant.status,
        owner.sheet() if cast.by == owner.who else cast.doer,
        cast.seen,
        cast.stem,
        chain=Chain(triggers=cast.chain.triggers) if cast.chain and cast.chain.triggers else None,
        periodic=True,
    )
    ask = evolve(
        ask, duration=duration, layers=layers or 1, origin=payer, magnitude=magnitude, values=values
    )
    if kept.passive_formulas:
        ask = evolve(ask, owner_then=situation.target)
    if into and kept is into.definition and _keeps_the_stronger(definition):
        offered, had = [*_strength(kept, magnitude, values)], _strength_now(into, owner)
        if offered < had:
            return evolve(ask, refusal=Reason.OUTDONE)
        return evolve(ask, stronger=offered > had)
    return ask


def redefined(order: Redefine, owner: Vitals, out: Outbox) -> Redefine:
    """The order with its instance's values worked out afresh. One that has none counts as 0."""
    instance, status = order.instance, order.instance.definition
    situation = _without(instance, instance.origin, owner)
    values = tuple(
        situation.number_or_zero(each.amount, *bounds_of(each.operation), owner.who, out)
        for each in status.modifiers
    )
    magnitude = situation.number_or_zero(status.magnitude or 0, 1, MOST_FLAT, owner.who, out)
    then = situation.target if status.passive_formulas else None
    return Redefine(evolve(instance, magnitude=magnitude, values=values, owner_then=then))


def _refusal(grant: effects.Grant, definition: Status | None, owner: Vitals) -> Reason | None:
    if not owner.state.alive:
        return Reason.DEAD
    if definition is None:
        return None
    if definition.target_side not in (None, TargetSide.ANY, owner.state.fighter.side):
        return Reason.WRONG_SIDE
    if (
        definition.is_table_row
        and isinstance(grant.duration, int)
        and grant.duration > MOST_SETTLEMENTS
    ):
        return Reason.INVALID
    return None


def _without(instance: StatusInstance | None, cast: Origin, owner: Vitals) -> Situation:
    """The owner as it is but for this instance's modifiers, so that a second grant adds no more."""
    target: Sheet
    if instance:
        target = owner.sheet_with(tuple(e for e in owner.statuses if e.number != instance.number))
    else:
        target = owner.sheet()
    caster = target if cast.by == owner.who else cast.doer
    return Situation(owner.rules, owner.dice, caster, target, owner.clock, cast.by)


# ---- Which of two grants is the stronger


def _keeps_the_stronger(status: Status) -> bool:
    return status.policy is StackPolicy.REFRESH and status.max_stack == 1


def _strength(status: Status, magnitude: int, values: Sequence[int]) -> Iterator[int]:
    """How far each of its numbers is from no change, in the order that they are compared."""
    yield abs(magnitude)
    for modifier, value in zip(status.modifiers, values, strict=True):
        if modifier.operation is not Operation.SET:
            yield abs(value - 100 if modifier.operation is Operation.SCALE else value)


def _strength_now(instance: StatusInstance, owner: Vitals) -> list[int]:
    """A shield counts for what is left of it, and a passive for what it comes to now."""
    status, magnitude, values = instance.definition, instance.magnitude, instance.values
    if status.modified is Modifies.ABSORB:
        magnitude = instance.value - owner.state.absorbed.get(instance.number, 0)
    if status.passive_formulas:
        following = dependencies(owner.rules, owner.active).following
        attributes = _without(instance, instance.origin, owner).target.attributes
        values = tuple(
            value for value, _ in values_now(instance, owner.rules, following, attributes)
        )
    return [*_strength(status, magnitude, values)]
