"""Triggers: what counts as happening to a status's owner, and whether one trigger then fires."""

from functools import lru_cache, partial

from attrs import evolve

from tiltyard.messages import On, Reason, Sheet, decisions, mail
from tiltyard.messages.decisions import Healing, Hit
from tiltyard.messages.evidence import Terms
from tiltyard.messages.landings import (
    NEW_CHAIN,
    NOBODY,
    Cause,
    Chain,
    Event,
    Landing,
    Origin,
    Owner,
)
from tiltyard.messages.scalars import MAX_TICKS
from tiltyard.messages.state import StatusInstance, TriggerUse

from ..expressions import compiled
from ..outbox import Outbox
from ..situation import NoValue, Seen, Situation, miscalculated
from ..statuses.triggers import CASTERS, Happening, Reaction
from .context import Asking, Context

_UNUSED = TriggerUse()
_NO_SHEET = Sheet()


def happening(
    context: Context,
    on: On,
    who: int,
    other: int | None,
    event: Event,
    cause: Cause,
    stem: Cause,
    chain: Chain | None = None,
    fatal: bool = False,
) -> list[Happening]:
    """A list of one happening, or an empty list if `who` has no trigger for it."""
    if not context.statuses.has_trigger(who, on):
        return []
    side, statuses = context.roster.side_of(who), context.statuses.of(who)
    return [Happening(on, who, side, other, statuses, event, cause, stem, chain, fatal)]


def of_hit(context: Context, hit: Hit, origin: Origin, cause: Cause) -> list[Happening]:
    """What a hit means for both sides. Call it before a dead victim loses its statuses."""
    terms = {} if hit.terms is None or isinstance(hit.terms, Terms) else hit.terms
    lost, fatal = hit.before - hit.health, hit.health == 0
    event = Event(hit.via, hit.amount, lost, bool(hit.periodic), hit.types or (), terms)
    about = event, cause, origin.stem, origin.chain or NEW_CHAIN, fatal
    attacker = NOBODY if hit.by == hit.who else hit.by
    found = []
    for suffered, dealt in ((On.HURT, On.HIT), (On.DEATH, On.KILL))[: 1 + fatal]:
        found += happening(context, suffered, hit.who, attacker, *about)
        found += happening(context, dealt, attacker, hit.who, *about)
    return found


def of_heal(context: Context, healing: Healing, origin: Origin, cause: Cause) -> list[Happening]:
    if not healing.amount:
        return []
    event = Event(healing.via, healing.amount, periodic=bool(origin.periodic))
    about = event, cause, origin.stem, origin.chain or NEW_CHAIN
    return happening(context, On.HEALED, healing.who, healing.by, *about)


def removals(
    context: Context, reply: mail.PoolReply, origin: Origin | None = None, side: str | None = None
) -> list[Happening]:
    """The happenings for the statuses that the pool has removed.

    `origin` is that of the effect which removed them, if any. Give `side` if their owner has left.
    """
    return [
        Happening(
            On.REMOVED,
            gone.instance.owner,
            side or context.roster.side_of(gone.instance.owner),
            gone.instance.owner,
            (gone.instance,),
            Event(origin.via if origin else gone.instance.name, reason=gone.removal.reason),
            gone.cause,
            (origin or gone.instance.origin).stem,
            (origin.chain or NEW_CHAIN) if origin else None,
        )
        for gone in reply.gone
        if On.REMOVED in gone.instance.definition.triggers_on
    ]


def still_counts(context: Context, reaction: Reaction) -> bool:
    """Whether a trigger may still fire, now that earlier ones have had their effects.

    A victim's `hurt` and `death` triggers fire even if it has died or lost the status since. Most
    others need their status to be there, and their owner to be alive. An extra life is not spent
    on a death that another has undone.
    """
    happening, uses = reaction.to, reaction.trigger.uses
    if uses and _use(context, reaction).times >= uses:
        return False
    if (
        uses
        and happening.on is On.DEATH
        and context.roster.revived_since(happening.who, happening.cause)
    ):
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
) -> Asking[tuple[Landing, Outbox] | None]:
    """Decide and record whether a trigger fires. If it does, return its landing.

    `chain` is the one that the landing would have, and `allowed` is false if that is past a limit.
    """
    happening, trigger, use = reaction.to, reaction.trigger, _use(context, reaction)
    instance = context.statuses.current(reaction.instance) or reaction.instance
    verdict = partial(
        decisions.Triggering,
        who=happening.who,
        status=instance.name,
        instance=instance.number,
        on=reaction.name,
        depth=chain.depth,
        trigger=reaction.place,
    )
    if refusal := _refusal(reaction, use, allowed, out.now):
        out.decide(verdict(refusal, ready=use.ready if refusal is Reason.ON_COOLDOWN else None))
        return None
    situation, has_target = yield from _situation(context, reaction, instance, out)
    test = trigger.if_
    seen: Seen | None = {} if test else None
    unreadable = not has_target and _reads_target(test)
    if test and (unreadable or not _holds(situation, test, seen, happening.who, out)):
        context.record_dice(out.decide(verdict(Reason.CONDITION_UNMET, formula=test, reads=seen)))
        return None
    times = ready = None
    if trigger.cooldown or trigger.uses:
        times, ready = use.times + 1, out.now + (trigger.cooldown or 0)
        uses = context.state.triggers.setdefault(instance.number, {})
        uses[reaction.place] = TriggerUse(times, ready)
    fired = out.decide(verdict(Reason.FIRED, formula=test, reads=seen, times=times, ready=ready))
    delay = situation.number_or_zero(trigger.delay or 0, 0, MAX_TICKS, happening.who, fired)
    context.record_dice(fired)
    origin = _origin(reaction, instance, situation.caster, chain, fired)
    owner = Owner(happening.who, happening.side, instance.origin.by)
    return Landing(trigger.effects, origin, reaction.single, owner, delay or None), fired


def _use(context: Context, reaction: Reaction) -> TriggerUse:
    return context.state.triggers.get(reaction.instance.number, {}).get(reaction.place, _UNUSED)


def _refusal(reaction: Reaction, use: TriggerUse, allowed: bool, now: int) -> Reason | None:
    if reaction.set_itself_off:
        return Reason.SELF_TRIGGERED
    if not allowed:
        return Reason.CHAIN_LIMIT
    return Reason.ON_COOLDOWN if use.ready > now else None


@lru_cache(maxsize=4096)
def _reads_target(key: int | str | None) -> bool:
    return isinstance(key, str) and any(name.startswith("target.") for name in compiled(key).reads)


def _situation(
    context: Context, reaction: Reaction, instance: StatusInstance, out: Outbox
) -> Asking[tuple[Situation, bool]]:
    """What its own expressions see, and whether they have a target."""
    happening, trigger, other = reaction.to, reaction.trigger, reaction.single
    if other is None:
        other = context.roster.frontmost(happening.side) or NOBODY
    wanted = [happening.who] if happening.on not in CASTERS and trigger.sees_caster else []
    if _reads_target(trigger.if_) or _reads_target(trigger.delay):
        wanted.append(other)
    sheets = (yield from context.sheets(wanted, out)) if wanted else {}
    caster = (
        instance.origin.caster if happening.on in CASTERS else sheets.get(happening.who, _NO_SHEET)
    )
    situation = context.situation(caster, happening.event)
    situation.target = sheets.get(other, situation.target)
    return situation, other in sheets


def _holds(situation: Situation, test: str, seen: Seen | None, who: int, out: Outbox) -> bool:
    try:
        return situation.holds(test, seen)
    except NoValue as missing:
        miscalculated(who, missing, out)
        return False


def _origin(
    reaction: Reaction, instance: StatusInstance, caster: Sheet, chain: Chain, fired: Outbox
) -> Origin:
    happening, triggers = reaction.to, (*chain.triggers, reaction.id)
    granted = instance.origin if happening.on in CASTERS else None
    if granted and granted.chain:
        triggers += granted.chain.triggers
    chain = Chain(chain.depth, chain.budget, tuple(dict.fromkeys(triggers)))
    layers = instance.stacks if instance.stacks > 1 else None
    if granted:
        return evolve(granted, chain=chain, event=happening.event, layers=layers)
    by = happening.who, happening.side, instance.name, caster, fired.cause, happening.stem
    return Origin(*by, chain=chain, event=happening.event, layers=layers)
