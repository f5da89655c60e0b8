"""Resolving one landing, with all that it sets off.

Its targets are chosen once. Its effects go in written order. One effect reaches all its targets and
is whole there; then what it triggered resolves, each trigger with all that that sets off; and only
then does the next effect go.

The `last` effect of all is not waited for, as its targets seldom have anything to tell. What would
follow their replies is left as the context's `rest`.
"""

from collections.abc import Sequence
from typing import TypeAlias, assert_never

from attrs import define, evolve

from tiltyard.messages import On, Reason, Rules, effects, mail
from tiltyard.messages.decisions import Miss, RosterChange, Trigger
from tiltyard.messages.landings import NEW_CHAIN, REACTIONS, Chain, Fire, Origin, satisfies
from tiltyard.messages.state import StatusInstance

from ..outbox import Outbox
from ..situation import NoValue, Seen
from ..statuses.triggers import Happening, reactions
from . import arrivals, happenings
from .context import Asking, Context, Steps
from .delays import postpone
from .reactions import judge, still_counts, used_up
from .targeting import Targets, choose_targets

# Budgets bound how many triggers fire. This bounds what those do, and how many are turned away.
MOST_STEPS = 16_384

Aftermath: TypeAlias = list[list[Happening]]  # of one effect, target by target


@define
class Resolution:
    """One landing or happening that nothing else set off, from its start until all is whole.

    `spent` counts reactions, so that what one branch leaves of a chain's budget goes to the next.
    Once its steps are `exhausted`, one trigger is refused on record and the rest are passed over.
    """

    context: Context
    spent: int = 0
    steps: int = 0
    exhausted: bool = False

    def land(
        self, fire: Fire, out: Outbox, spared: set[int] | None = None, last: bool = False
    ) -> Steps:
        """`spared` are those whom this landing has missed."""
        context = self.context
        if context.over:
            for effect in fire.effects:
                _miss(Reason.BATTLE_OVER, fire.target or None, effect, fire.origin, out)
            return
        chain = fire.origin.chain if fire.origin.chain and fire.origin.chain.depth else None
        if fire.delay:
            if chain:
                # What it will need is not known. It takes half, or enough to go straight down.
                straight = context.rules.limits.chain_depth - chain.depth
                taken = max(chain.budget // 2, min(chain.budget, straight))
                self.spent += taken
                fire = _with_chain(fire, evolve(chain, budget=taken))
            postpone(context, fire, out)
            return
        aims, out = choose_targets(context, fire, out)
        spared, spent = set() if spared is None else spared, self.spent
        for place, targets in enumerate(aims):
            effect = fire.effects[place]
            if chain:
                self.steps += len(targets)
                if self.spent > spent:
                    left = max(0, chain.budget - (self.spent - spent))
                    fire = _with_chain(fire, evolve(chain, budget=left))
            if isinstance(effect, effects.Spawn):
                yield from self._summon(effect, fire.origin, out)
            elif not targets:
                _miss(Reason.NO_TARGET, fire.target or None, effect, fire.origin, out)
            elif len(targets) > 1 and _order_shows(effect, context.rules):
                yield from self._deliver_in_turn(effect, targets, fire, spared, out)
            else:
                self._deliver(effect, targets, fire.origin, spared, out)
                if last and place + 1 == len(aims):
                    context.rest = self._conclude(effect, fire, spared, [], out, last)
                else:
                    yield
                    yield from self._conclude(effect, fire, spared, [], out)

    def react(self, to: Sequence[Happening], out: Outbox, last: bool = False) -> Steps:
        """Fire the triggers that heed these happenings, which share one budget."""
        context, heeding = self.context, list(reactions(to))
        sharing, spent = sum(not each.set_itself_off for each in heeding), self.spent
        for reaction in heeding:
            before, chain, left = reaction.to.chain, NEW_CHAIN, REACTIONS
            if before:
                left = before.budget - (self.spent - spent)
                chain = Chain(
                    before.depth + 1, max(0, left // max(1, sharing) - 1), before.triggers
                )
            sharing -= not reaction.set_itself_off
            if self.exhausted:
                return
            if not still_counts(context, reaction):
                continue
            self.steps += 1
            allowed, self.exhausted = left > 0 and self._allows(chain), self.steps > MOST_STEPS
            cause = out.because(reaction.to.cause)
            if landing := (yield from judge(context, reaction, chain, allowed, cause)):
                self.spent += 1
                final = last and reaction is heeding[-1] and not reaction.trigger.uses
                yield from self.land(*landing, last=final)
                if depleted := used_up(context, reaction):
                    fire, cause = landing
                    gone = yield from self._remove((depleted,), Reason.DEPLETED, fire.origin, cause)
                    yield from self.react(gone, cause)

    def _allows(self, chain: Chain) -> bool:
        return chain.depth <= self.context.rules.limits.chain_depth and self.steps <= MOST_STEPS

    def _deliver(
        self, effect: effects.Targeted, to: Targets, origin: Origin, spared: set[int], out: Outbox
    ) -> None:
        """They take it side by side."""
        context = self.context
        for who in to:
            if who in spared:
                _miss(Reason.MISSED, who, effect, origin, out)
            elif seat := context.roster.seats.get(who):
                report = context.tally.settling or _is_heeded(context, effect, origin.by, who)
                lapsed = effects.is_sustained(effect) and not context.sustained.add(origin, who)
                out.send(seat.address, mail.Deliver(effect, origin, report, lapsed))
            else:
                _miss(Reason.NO_TARGET, who, effect, origin, out)

    def _deliver_in_turn(
        self, effect: effects.Targeted, targets: Targets, fire: Fire, spared: set[int], out: Outbox
    ) -> Steps:
        aftermath: Aftermath = []
        for who in targets:
            self._deliver(effect, (who,), fire.origin, spared, out)
            yield
            yield from self._hear(effect, fire, spared, aftermath)
        yield from self._conclude(effect, fire, spared, aftermath, out)

    def _hear(
        self, effect: effects.Effect, fire: Fire, spared: set[int], aftermath: Aftermath
    ) -> Steps:
        for result, told in self.context.take_replies():
            assert isinstance(result, mail.Result)
            if happened := (yield from self._complete(result, effect, fire, spared, told)):
                aftermath.append(happened)

    def _conclude(
        self,
        effect: effects.Effect,
        fire: Fire,
        spared: set[int],
        aftermath: Aftermath,
        out: Outbox,
        last: bool = False,
    ) -> Steps:
        """Once an effect has reached all its targets, make it whole and fire what it triggers."""
        if self.context.replies:
            yield from self._hear(effect, fire, spared, aftermath)
        chain = fire.origin.chain
        if aftermath and chain and chain.depth:  # Each hit that starts a chain has its own budget.
            aftermath = [[each for happened in aftermath for each in happened]]
        for happened in aftermath:
            yield from self.react(happened, out, last and happened is aftermath[-1])

    def _complete(
        self, result: mail.Result, effect: effects.Effect, fire: Fire, spared: set[int], out: Outbox
    ) -> Asking[list[Happening]]:
        """Do what its target could not do alone. Gives what triggers may answer."""
        context, origin = self.context, fire.origin
        match result:
            case mail.Struck() if result.hit.reason is Reason.MISSED:
                spared.add(result.who)
            case mail.Struck():
                return (yield from self._struck(result, origin, out))
            case mail.Healed():
                context.tally.add(result.healing)
                return happenings.of_heal(context, result.healing, origin, out.cause)
            case mail.AskGrant():
                yield from context.ask_pool(mail.PoolGrant(_pruned(context, result)), out)
            case mail.AskRemove(who, remove):
                taken = tuple(each for each in context.statuses.of(who) if _takes(remove, each))
                asked = who, remove.status or remove.kind or ""
                order = mail.PoolRemove(taken, Reason.DISPELLED, remove.layers, asked)
                reply = yield from context.ask_pool(order, out)
                return happenings.removals(context, reply, origin)
            case mail.Revived():
                context.roster.seats[result.who].alive = True
                context.tell_everybody(context.roster.lineup(), out)
                yield
            case mail.Claimed():
                context.claims.setdefault(origin.side, out)
            case mail.Replaced():
                yield from self.land(_in_place_of(effect, fire, result), out, spared)
            case _:
                assert_never(result)
        return []

    def _struck(self, struck: mail.Struck, origin: Origin, out: Outbox) -> Asking[list[Happening]]:
        context, who = self.context, struck.who
        context.tally.add(struck.hit)
        happened = happenings.of_hit(context, struck.hit, origin, out.cause)
        owned = context.statuses.of(who)
        if struck.hit.health == 0:
            context.roster.seats[who].alive, context.fall = False, out
            context.tell_everybody(context.roster.lineup(), out)
            yield
            if mortal := tuple(each for each in owned if not each.definition.permanent):
                yield from context.ask_pool(mail.PoolRemove(mortal, Reason.DIED), out)
        elif spent := tuple(each for each in owned if each.number in struck.spent):
            happened += yield from self._remove(spent, Reason.DEPLETED, origin, out)
        return happened

    def _remove(
        self, instances: tuple[StatusInstance, ...], reason: Reason, origin: Origin, out: Outbox
    ) -> Asking[list[Happening]]:
        reply = yield from self.context.ask_pool(mail.PoolRemove(instances, reason), out)
        return happenings.removals(self.context, reply, origin)

    def _summon(self, spawn: effects.Spawn, origin: Origin, out: Outbox) -> Steps:
        """A newcomer's `on_spawn` is one more link of the chain."""
        context = self.context
        if not _condition_holds(context, spawn, origin, out):
            return
        if not (summon := context.rules.fighters.get(spawn.fighter)):  # A reload has taken it away.
            problems = (f"the rules have no fighter {spawn.fighter!r}",)
            out.decide(RosterChange(Reason.INVALID, None, None, problems, origin.by, origin.via))
            return
        fighter = summon.fighter(spawn.fighter, origin.side)
        if not (yield from arrivals.make_room(context, out)):
            out.decide(RosterChange(Reason.TOO_MANY, None, fighter, None, origin.by, origin.via))
            return
        landings = arrivals.admit(context, [fighter], out, origin)
        yield
        for fire, joined in landings:
            before = origin.chain or NEW_CHAIN
            chain = Chain(before.depth + 1, max(0, before.budget - 1), before.triggers)
            if before.budget and self._allows(chain):
                self.spent += 1
                yield from self.land(_with_chain(fire, chain), joined)
            else:
                who, name = fire.origin.by, fighter.name
                joined.decide(Trigger(Reason.CHAIN_LIMIT, who, name, None, "spawn", chain.depth))


def _miss(
    reason: Reason, who: int | None, effect: effects.Effect, origin: Origin, out: Outbox
) -> None:
    out.decide(Miss(reason, who, origin.by, origin.via, effect.do))


def _is_heeded(context: Context, effect: effects.Targeted, by: int, who: int) -> bool:
    """Whether some trigger may answer a plain hit or heal."""
    heeds = context.statuses.heeds
    if isinstance(effect, effects.Damage):
        return heeds(who, On.HURT) or heeds(by, On.HIT)
    return heeds(who, On.HEALED)


def _order_shows(effect: effects.Targeted, rules: Rules) -> bool:
    """Hooks can tell, and so can a target whose tags go when another target's ability ends."""
    if isinstance(effect, effects.Damage):
        return bool(rules.damage_formula) or rules.sustains
    return isinstance(effect, effects.Custom) or (
        isinstance(effect, effects.Interrupt) and rules.sustains
    )


def _with_chain(fire: Fire, chain: Chain) -> Fire:
    return evolve(fire, origin=evolve(fire.origin, chain=chain))


def _takes(remove: effects.Remove, instance: StatusInstance) -> bool:
    if remove.kind is None:
        return instance.name == remove.status
    return any(satisfies(kind, remove.kind) for kind in instance.definition.kinds)


def _pruned(context: Context, grant: mail.AskGrant) -> mail.AskGrant:
    """A status remembers what set its grant off, less the triggers of instances now gone."""
    if not (chain := grant.origin.chain):
        return grant
    there = context.statuses.numbers()
    kept = tuple(each for each in chain.triggers if each[0] in there)
    return evolve(grant, origin=evolve(grant.origin, chain=Chain(triggers=kept) if kept else None))


def _in_place_of(custom: effects.Effect, fire: Fire, answer: mail.Replaced) -> Fire:
    """A hook's effects, for which `single` is the hook's target. Their amounts are not by layer."""
    unaimed = fire.target is None and custom.single
    fired = effects.untargeted(answer.effects) if unaimed else answer.effects
    return Fire(fired, evolve(fire.origin, layers=None), answer.who, fire.owner)


def _condition_holds(context: Context, spawn: effects.Spawn, origin: Origin, out: Outbox) -> bool:
    """With no target to judge its `if`, the referee does."""
    if not spawn.if_:
        return True
    miss = Miss(Reason.CONDITION_UNMET, None, origin.by, origin.via, spawn.do, None, spawn.if_)
    try:
        holds = context.situation(origin.caster, origin.event).holds(spawn.if_, seen := Seen())
        miss = evolve(miss, reads=seen)
    except NoValue as missing:
        holds, miss = False, evolve(miss, reason=Reason.FAILED, error=missing.error)
    if not holds:
        out.decide(miss)
    context.record_dice(out)
    return holds
