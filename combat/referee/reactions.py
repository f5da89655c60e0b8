"""Whether one trigger fires, and the landing that it then makes."""

from attrs import evolve

from tiltyard.messages import On, Reason, Sheet, decisions
from tiltyard.messages.landings import NOBODY, Chain, Fire, Origin, Owner
from tiltyard.messages.scalars import MAX_TICKS
from tiltyard.messages.state import StatusInstance, TriggerUse

from ..expressions import compiled
from ..outbox import Outbox
from ..situation import NoValue, Seen, Situation, miscalculated
from ..statuses.triggers import CASTERS, Reaction
from .context import Asking, Context

_UNUSED = TriggerUse()


def still_counts(context: Context, reaction: Reaction) -> bool:
    """A victim's statuses all count, whatever has become of them. Otherwise the dead fire none."""
    happening, uses = reaction.to, reaction.trigger.uses
    if uses and _use(context, reaction).times >= uses:
        return False
    if happening.on in (On.HURT, On.DEATH) or happening.event.reason is Reason.LEFT:
        return True
    there = happening.on is On.REMOVED or context.statuses.current(reaction.instance)
    return bool(there) and context.roster.is_alive(happening.who)


def used_up(context: Context, reaction: Reaction) -> StatusInstance | None:
    """Its instance, if that is still there and this trigger has had its last use."""
    uses = reaction.trigger.uses
    spent = uses and _use(context, reaction).times >= uses
    return context.statuses.current(reaction.instance) if spent else None


def judge(
    context: Context, reaction: Reaction, chain: Chain, allowed: bool, out: Outbox
) -> Asking[tuple[Fire, Outbox] | None]:
    """Record the verdict. `chain` is its landing's, and `allowed` is what the limits say of it."""
    happening, trigger, use = reaction.to, reaction.trigger, _use(context, reaction)
    instance = context.statuses.current(reaction.instance) or reaction.instance
    verdict = decisions.Trigger(
        Reason.FIRED,
        happening.who,
        instance.name,
        instance.number,
        reaction.name,
        chain.depth,
        reaction.place,
    )
    if refusal := _refusal(reaction, use, allowed, out.now):
        ready = use.ready if refusal is Reason.ON_COOLDOWN else None
        out.decide(evolve(verdict, reason=refusal, ready=ready))
        return None
    situation, has_target = yield from _situation(context, reaction, instance, out)
    holds, seen = True, Seen()
    if trigger.if_:
        holds = (has_target or not _reads_target(trigger.if_)) and _holds(
            situation, trigger.if_, seen, happening.who, out
        )
        verdict = evolve(verdict, formula=trigger.if_, reads=seen)
    if not holds:
        context.record_dice(out.decide(evolve(verdict, reason=Reason.CONDITION_UNMET)))
        return None
    if trigger.cooldown or trigger.uses:
        use = TriggerUse(use.times + 1, out.now + (trigger.cooldown or 0))
        context.state.triggers.setdefault(instance.number, {})[reaction.place] = use
        verdict = evolve(verdict, times=use.times, ready=use.ready)
    fired = out.decide(verdict)
    delay = situation.number_or_zero(trigger.delay or 0, 0, MAX_TICKS, happening.who, fired)
    context.record_dice(fired)
    origin = _origin(reaction, instance, situation.caster, chain, fired)
    owner = Owner(happening.who, happening.side, instance.origin.by)
    return Fire(trigger.effects, origin, reaction.single, owner, delay or None), fired


def _use(context: Context, reaction: Reaction) -> TriggerUse:
    return context.state.triggers.get(reaction.instance.number, {}).get(reaction.place, _UNUSED)


def _refusal(reaction: Reaction, use: TriggerUse, allowed: bool, now: int) -> Reason | None:
    if reaction.set_itself_off:
        return Reason.SELF_TRIGGERED
    if not allowed:
        return Reason.CHAIN_LIMIT
    return Reason.ON_COOLDOWN if use.ready > now else None


def _reads_target(key: int | str | None) -> bool:
    return isinstance(key, str) and any(name.startswith("target.") for name in compiled(key).reads)


def _situation(
    context: Context, reaction: Reaction, instance: StatusInstance, out: Outbox
) -> Asking[tuple[Situation, bool]]:
    """What its own expressions see, and whether they have a target."""
    happening, trigger, other = reaction.to, reaction.trigger, reaction.single
    if other is None:
        other = context.roster.frontmost(happening.side) or NOBODY
    wanted = [] if happening.on in CASTERS else [happening.who]
    if _reads_target(trigger.if_) or _reads_target(trigger.delay):
        wanted.append(other)
    sheets = yield from context.sheets(wanted, out)
    caster = (
        instance.origin.caster if happening.on in CASTERS else sheets.get(happening.who, Sheet())
    )
    situation = context.situation(caster, happening.event)
    situation.target = sheets.get(other, situation.target)
    return situation, other in sheets


def _holds(situation: Situation, test: str, seen: Seen, who: int, out: Outbox) -> bool:
    try:
        return situation.holds(test, seen)
    except NoValue as missing:
        miscalculated(who, missing, out)
        return False


def _origin(
    reaction: Reaction, instance: StatusInstance, caster: Sheet, chain: Chain, fired: Outbox
) -> Origin:
    happening, triggers = reaction.to, (*chain.triggers, reaction.id)
    if happening.on in CASTERS:
        origin = instance.origin
        triggers += origin.chain.triggers if origin.chain else ()
    else:
        origin = Origin(
            happening.who, happening.side, instance.name, caster, fired.cause, happening.stem
        )
    return evolve(
        origin,
        chain=evolve(chain, triggers=tuple(dict.fromkeys(triggers))),
        event=happening.event,
        layers=instance.stacks if instance.stacks > 1 else None,
    )
