"""Triggers: what counts as happening to a status's owner, and whether one trigger then fires.

- Triggers that tie on `order` and on kind go oldest first. Each instance's trigger has its own
  `cooldown` and `uses`.
- The statuses that a victim had as the blow arrived all answer it. The dead fire no other triggers,
  so a kill by a dead caster's poison or projectile fires no `kill`.
- A hit of 0 counts as a hit. Periodic damage is its caster's, but for `on_damaged` it has no
  attacker.
- `removed` fires when the owner leaves, but not at its death, at the battle's end, or when only a
  layer is lost.
- A status's payouts count as set off by whatever set off its latest grant.
- A `death` trigger with `uses` does not fire if its owner has been revived already. So two extra
  lives save from two deaths.
- With `by = "other"`, the effects are the other one's for credit and for the gate. Their `to` is
  still relative to the owner.
"""

from collections.abc import Mapping
from math import inf
from operator import itemgetter

from attrs import evolve

from tiltyard.messages import Before, On, Reason, Sheet, effects, mail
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

from ..outbox import Outbox
from ..situation import Situation
from ..statuses.triggers import CASTERS, Asked, Happening, Reaction, reads_combatants, reads_target
from .context import Asking, Context

_UNUSED = TriggerUse()
_NO_SHEET = Sheet()
_COME_BEFORE: Mapping[type, tuple[Before, ...]] = {
    effects.Damage: (Before.DAMAGE, Before.LOSS),
    effects.Grant: (Before.GRANT,),
    effects.Attribute: (Before.ATTRIBUTE,),
}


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
    source: Origin | None = None,
) -> list[Happening]:
    """A list of one happening, or an empty list if `who` has no trigger for it."""
    if not context.statuses.has_trigger(who, on):
        return []
    side, statuses = context.roster.side_of(who), context.statuses.of(who)
    return [Happening(on, who, side, other, statuses, event, cause, stem, chain, fatal, source)]


def of_hit(context: Context, hit: Hit, origin: Origin, cause: Cause) -> list[Happening]:
    """What a hit means for both sides. Call it before a dead victim loses its statuses."""
    terms = {} if hit.terms is None or isinstance(hit.terms, Terms) else hit.terms
    lost, fatal = hit.before - hit.health, hit.health == 0
    event = Event(
        hit.via, hit.amount, lost, bool(hit.periodic), hit.types or (), terms, None, origin.values
    )
    about = event, cause, origin.stem, origin.chain or NEW_CHAIN, fatal, origin
    attacker = NOBODY if hit.by == hit.who else hit.by
    found = []
    for suffered, dealt in ((On.HURT, On.HIT), (On.DEATH, On.KILL))[: 1 + fatal]:
        found += happening(context, suffered, hit.who, attacker, *about)
        found += happening(context, dealt, attacker, hit.who, *about)
    return found


def of_heal(context: Context, healing: Healing, origin: Origin, cause: Cause) -> list[Happening]:
    if not healing.amount:
        return []
    event = Event(healing.via, healing.amount, periodic=bool(origin.periodic), values=origin.values)
    about = event, cause, origin.stem, origin.chain or NEW_CHAIN, False, origin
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
            Event(
                origin.via if origin else gone.instance.name,
                reason=gone.removal.reason,
                values=origin.values if origin else None,
            ),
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
    if happening.fired:
        return True
    if uses and _use(context, reaction.instance, reaction.place).times >= uses:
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
    spent = uses and _use(context, reaction.instance, reaction.place).times >= uses
    return context.statuses.current(reaction.instance) if spent else None


def guards_of(
    context: Context, who: int, effect: effects.Targeted, landing: bool
) -> tuple[mail.Guard, ...]:
    """Its triggers that may come before this effect, or before its `landing`, in their order."""
    moments = (*_COME_BEFORE.get(type(effect), ()), *[Before.LANDING] * landing)
    found = []
    for instance in context.statuses.of(who):
        status = instance.definition
        for moment in moments:
            for place in status.triggers_on.get(moment, ()):
                trigger, use = status.triggers[place], _use(context, instance, place)
                if use.times < (trigger.uses or inf):
                    found.append((trigger.order or 0, mail.Guard(instance, place, use)))
    return tuple(guard for _, guard in sorted(found, key=itemgetter(0)))


def intercepted(context: Context, told: mail.Intercepted, origin: Origin) -> list[Happening]:
    """Count the guards that have fired. Their effects are yet to go."""
    other = NOBODY if origin.by == told.who else origin.by
    side, chain, found = context.roster.side_of(told.who), origin.chain or NEW_CHAIN, []
    for each in told.fired:
        instance, place = each.guard.instance, each.guard.place
        _keep_use(context, instance, place, each.use)
        on = instance.definition.triggers[place].moment
        about = told.who, side, other, (instance,), each.event, each.cause, origin.stem, chain
        found.append(Happening(on, *about, source=origin, only=place, fired=each))
    return found


def judge(
    context: Context, reaction: Reaction, chain: Chain, allowed: bool, out: Outbox
) -> Asking[tuple[Landing, Outbox] | None]:
    """Decide and record whether a trigger fires. If it does, return its landing.

    `chain` is the one that the landing would have, and `allowed` is false if that is past a limit.
    One that came before has fired already, so only a limit can stop its effects.
    """
    happening, trigger, place = reaction.to, reaction.trigger, reaction.place
    instance = reaction.instance
    if not happening.fired:
        instance = context.statuses.current(instance) or instance
    use = _use(context, instance, place)
    asked = Asked(instance, place, use, happening.chain, reaction.name, trigger, chain.depth)
    if happening.fired and trigger.effects and not allowed:
        asked.record(Reason.CHAIN_LIMIT, out)
        return None
    if not (happening.fired or asked.is_ready(out, allowed)):
        return None
    # Most `if`s read no combatant, and most are false. Then nobody need be asked for a sheet.
    needs_sheets = reads_combatants(trigger.if_)
    if trigger.if_ and not (happening.fired or needs_sheets):
        event = happening.event
        seen = _NO_SHEET, _NO_SHEET, context.clock, NOBODY, event, event.values
        if refused := asked.refusal(Situation(context.rules, context.dice, *seen), False, out):
            context.record_dice(refused)
            return None
    situation, other = yield from _situation(context, reaction, instance, out)
    if not happening.fired:
        if needs_sheets and (refused := asked.refusal(situation, other is not None, out)):
            context.record_dice(refused)
            return None
        out = asked.fire(out)
        _keep_use(context, instance, place, asked.use)
    delay = situation.number_or_zero(trigger.delay or 0, 0, MAX_TICKS, happening.who, out)
    context.record_dice(out)
    origin = _origin(reaction, instance, situation, chain, out)
    if trigger.by and other not in (None, happening.who):
        source = happening.source
        side = source.side if source and source.by == other else context.roster.side_of(other)
        origin = evolve(origin, by=other, side=side, other=situation.target)
    owner = Owner(happening.who, happening.side, instance.origin.by)
    return Landing(trigger.effects, origin, reaction.single, owner, delay or None), out


def _use(context: Context, instance: StatusInstance, place: int) -> TriggerUse:
    uses = context.state.triggers.get(instance.number)
    return uses.get(place, _UNUSED) if uses else _UNUSED


def _keep_use(context: Context, instance: StatusInstance, place: int, use: TriggerUse) -> None:
    if use is not _use(context, instance, place):
        context.state.triggers.setdefault(instance.number, {})[place] = use


def _situation(
    context: Context, reaction: Reaction, instance: StatusInstance, out: Outbox
) -> Asking[tuple[Situation, int | None]]:
    """What its own expressions see, and who their `target` is, if they have one."""
    happening, trigger, other = reaction.to, reaction.trigger, reaction.single
    who, source, its_casters = happening.who, happening.source, happening.on in CASTERS
    if other is None:
        other = context.roster.frontmost(happening.side) or NOBODY
    if happening.fired:
        sheets = {who: happening.fired.owner}
    else:
        sees_caster = not its_casters and (trigger.sees_caster or context.rules.healing)
        wanted = [who] if sees_caster or trigger.sees_owner else []
        if trigger.by or reads_target(trigger.if_) or reads_target(trigger.delay):
            wanted.append(other)
        sheets = (yield from context.sheets(wanted, out)) if wanted else {}
    if source and source.by == other and (happening.fired or trigger.by):  # It may have left.
        sheets.setdefault(other, source.doer)
    owner, event = sheets.get(who, _NO_SHEET), happening.event
    caster, by = (instance.origin.caster, instance.origin.by) if its_casters else (owner, who)
    seen = caster, sheets.get(other, _NO_SHEET), context.clock, by, event, event.values, owner
    return Situation(context.rules, context.dice, *seen), other if other in sheets else None


def _origin(
    reaction: Reaction, instance: StatusInstance, seen: Situation, chain: Chain, fired: Outbox
) -> Origin:
    happening, triggers = reaction.to, (*chain.triggers, reaction.id)
    granted = instance.origin if happening.on in CASTERS else None
    if granted and granted.chain:
        triggers += granted.chain.triggers
    chain = Chain(chain.depth, chain.budget, tuple(dict.fromkeys(triggers)))
    layers = instance.stacks if instance.stacks > 1 else None
    owner = seen.owner if reaction.trigger.sees_owner else None
    if granted:
        return evolve(granted, chain=chain, event=happening.event, layers=layers, owner=owner)
    by = happening.who, happening.side, instance.name, seen.caster, fired.cause, happening.stem
    return Origin(*by, chain=chain, event=happening.event, layers=layers, owner=owner)
