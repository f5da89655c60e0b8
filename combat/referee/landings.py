"""Resolving one landing, with all that it sets off: at once, or when its delay is over.

A landing's targets are chosen once. Its effects go in written order. One effect reaches all its
targets and is complete there. Then the triggers that answer it fire, each with all that it sets
off in turn, and only then does the next effect go.

The referee does not wait for the very `last` effect, because its targets seldom reply. In case
they do, the steps that would follow are kept as the context's `unfinished`.

An effect with `times` goes as if it had been written that often, so each repeat's triggers resolve
before the next. Repeats stop if the caster has died since the first.

Each chain of triggers has a budget of `REACTIONS`, besides its limit on depth. The chain's
branches share it, and what one leaves goes to the next. A chain keeps its depth and its budget
through `on_spawn` and `delay`. There it takes along half of its share, or enough to reach the
greatest depth.
"""

from bisect import insort
from collections.abc import Iterator, Sequence
from typing import TypeAlias, assert_never

from attrs import Factory, define, evolve

from tiltyard.messages import On, Reason, Rules, To, effects, mail
from tiltyard.messages.decisions import Delay, Miss, RosterChange, Triggering
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.landings import (
    NEW_CHAIN,
    NO_EVENT,
    REACTIONS,
    Cause,
    Chain,
    Event,
    Landing,
    Origin,
)
from tiltyard.messages.scalars import MAX_INT, MAX_TIMES
from tiltyard.messages.state import Delayed, StatusInstance

from ..loading.formulas import attribute_names
from ..outbox import Outbox
from ..situation import NoValue, Seen
from ..statuses.triggers import Happening, Reaction, reactions
from . import arrivals, triggers
from .context import Asking, Context, Item, Steps
from .targeting import (
    Targets,
    choose_targets,
    counted,
    failed,
    meant_by,
    outlived,
    take_aim,
    the_best,
)
from .triggers import guards_of, happening, judge, still_counts, used_up

# Budgets bound how many triggers fire. This bounds what those do, and how many are turned away.
MOST_STEPS = 16_384
_ONCE = (0,)

Aftermath: TypeAlias = list[list[Reaction]]  # of one effect, target by target


@define
class Course:
    """How one landing has gone so far.

    The `spared` get no more of it: each has been missed, or has the status that prevented it. Those
    who were `asked` have had their triggers before a landing. If it `counts`, it has its own `hits`
    on others, and the health that those `lost`.
    """

    spared: dict[int, str | None] = Factory(dict)
    asked: set[int] = Factory(set)
    counts: bool = False
    hits: int = 0
    lost: int = 0


@define
class Resolution:
    """Resolves one landing or happening that nothing else set off, with all that follows from it.

    `spent` counts the triggers that have fired, so that one branch of a chain can leave its unused
    budget to the next. After `MOST_STEPS` steps it is `exhausted`: one more trigger or repeat is
    refused on record, and the others are skipped.
    """

    context: Context
    spent: int = 0
    steps: int = 0
    exhausted: bool = False

    def land(
        self,
        landing: Landing,
        out: Outbox,
        course: Course | None = None,
        last: bool = False,
        postponed: Cause | None = None,
    ) -> Steps:
        """Fire a landing's effects. A hook's effects go on in the `course` of the one that asked.

        `postponed` is the record of its delay, if it has had one.
        """
        context, origin = self.context, landing.origin
        if context.over:
            for effect in landing.effects:
                _miss(Reason.BATTLE_OVER, landing.target or None, effect, origin, out)
            return
        chain = origin.chain if origin.chain and origin.chain.depth else None
        if landing.delay:
            if chain:
                # What it will need is not known. It takes half, or enough to go straight down.
                straight = context.rules.limits.chain_depth - chain.depth
                taken = max(chain.budget // 2, min(chain.budget, straight))
                self.spent += taken
                landing = _with_chain(landing, evolve(chain, budget=taken))
            postpone(context, landing, out)
            return
        landed: Sequence[Happening] = ()
        if not course and origin.action and context.statuses.has_trigger(origin.by, On.LANDED):
            landed = happening(
                context, On.LANDED, origin.by, origin.by, NO_EVENT, out.cause, origin.stem
            )
        aims, out = choose_targets(context, landing, out)
        stale = outlived(context, landing, aims, postponed) if landing.named or postponed else ()
        course, spent = course or Course(counts=bool(landed)), self.spent
        for place, targets in enumerate(aims):
            effect = landing.effects[place]
            final = last and place + 1 == len(aims) and effect.times is None and not landed
            for repeat in _ONCE if effect.times is None else self._repeats(effect, origin, out):
                if effect.to is To.SUMMONS and not effect.selector:
                    targets = meant_by(
                        context, effect.to, type(effect) is effects.Revive, landing, out
                    )
                if chain or repeat:
                    self.steps += len(targets) or repeat > 0
                if chain and self.spent > spent:
                    left = max(0, chain.budget - (self.spent - spent))
                    landing = _with_chain(landing, evolve(chain, budget=left))
                if isinstance(effect, effects.Spawn):
                    yield from self._summon(effect, landing.origin, out)
                elif not targets:
                    _miss(Reason.NO_TARGET, landing.target or None, effect, origin, out)
                elif place in stale:
                    _miss(Reason.NEW_LIFE, targets[0], effect, origin, out)
                elif effect.chooses or (len(targets) > 1 and _order_shows(effect, context.rules)):
                    yield from self._deliver_in_turn(effect, targets, landing, course, out)
                else:
                    self._deliver(effect, targets, landing.origin, course, out)
                    if final:
                        context.unfinished = self._conclude(effect, landing, course, [], out, last)
                    else:
                        yield
                        yield from self._conclude(effect, landing, course, [], out)
        for each in landed:
            each.event = Event(origin.via, lost=course.lost, values=origin.values, hits=course.hits)
            yield from self.react([each], out)

    def grant_fact(
        self, landing: Landing, owners: Targets, fact: Attribution, out: Outbox
    ) -> Steps:
        [grant], course = landing.effects, Course()
        assert isinstance(grant, effects.Grant)
        self._deliver(grant, owners, landing.origin, course, out, fact)
        yield
        yield from self._conclude(grant, landing, course, [], out)

    def react(self, to: Sequence[Happening], out: Outbox, last: bool = False) -> Steps:
        """Fire the triggers that answer what has happened to one target."""
        return self._react(reactions(to), out, last)

    def _react(self, answering: Sequence[Reaction], out: Outbox, last: bool) -> Steps:
        """These share one budget."""
        context = self.context
        sharing, spent = sum(not each.set_itself_off for each in answering), self.spent
        for reaction in answering:
            before, chain, left = reaction.to.chain, NEW_CHAIN, REACTIONS
            if before:
                left = before.budget - (self.spent - spent)
                chain = Chain(
                    before.depth + 1, max(0, left // max(1, sharing) - 1), before.triggers
                )
            sharing -= not reaction.set_itself_off
            cause, fired = out.because(reaction.to.cause), None
            if not self.exhausted and still_counts(context, reaction):
                self.steps += 1
                allowed, self.exhausted = left > 0 and self._allows(chain), self.steps > MOST_STEPS
                fired = yield from judge(context, reaction, chain, allowed, cause)
            origin = reaction.to.source if reaction.to.fired else None
            if fired:
                self.spent += 1
                final = last and reaction is answering[-1] and not reaction.trigger.uses
                yield from self.land(*fired, last=final)
                origin, cause = fired[0].origin, fired[1]
            if origin and (depleted := used_up(context, reaction)):
                gone = yield from self._remove((depleted,), Reason.DEPLETED, origin, cause)
                yield from self.react(gone, cause)

    def _repeats(self, effect: effects.Effect, origin: Origin, out: Outbox) -> Iterator[int]:
        """Count an effect's `times`, for as long as its caster lives and steps are left."""
        context, life = self.context, self.context.roster.life_of(origin.by)
        for repeat in range(counted(effect.times or 0, MAX_TIMES, effect, origin, context, out)):
            if repeat and life and life != context.roster.life_of(origin.by):
                return
            if repeat and self.steps >= MOST_STEPS:
                if not self.exhausted:
                    _miss(Reason.CHAIN_LIMIT, None, effect, origin, out)
                self.exhausted = True
                return
            yield repeat

    def _allows(self, chain: Chain) -> bool:
        return chain.depth <= self.context.rules.limits.chain_depth and self.steps <= MOST_STEPS

    def _deliver(
        self,
        effect: effects.Targeted,
        to: Targets,
        origin: Origin,
        course: Course,
        out: Outbox,
        fact: Attribution | None = None,
    ) -> None:
        """Send the effect to all its targets in one wave."""
        context = self.context
        for who in to:
            if who in course.spared:
                status = course.spared[who]
                reason = Reason.PREVENTED if status else Reason.MISSED
                out.decide(Miss(reason, who, origin.by, origin.via, effect.do, status=status))
            elif seat := context.roster.seats.get(who):
                report = (
                    context.tally.settling
                    or course.counts
                    or _may_trigger(context, effect, origin.by, who)
                )
                lapsed = effects.is_sustained(effect) and not context.sustained.add(origin, who)
                guards: tuple[mail.Guard, ...] = ()
                if context.statuses.is_guarded(who) and seat.alive:
                    hostile = bool(origin.action) and origin.side != seat.fighter.side
                    guards = guards_of(context, who, effect, hostile and who not in course.asked)
                    self.steps += len(guards)
                out.send(seat.address, mail.Deliver(effect, origin, report, lapsed, fact, guards))
            else:
                _miss(Reason.NO_TARGET, who, effect, origin, out)

    def _deliver_in_turn(
        self,
        effect: effects.Targeted,
        targets: Targets,
        landing: Landing,
        course: Course,
        out: Outbox,
    ) -> Steps:
        aftermath: Aftermath = []
        origin = landing.origin
        if effect.chooses:
            targets = yield from the_best(self.context, effect, targets, origin, out)
            effect = evolve(effect, when=None, if_=None)  # They are judged once.
        for place, who in enumerate(targets):
            placed = evolve(origin, place=place) if effect.chooses else origin
            self._deliver(effect, (who,), placed, course, out)
            yield
            yield from self._hear(effect, landing, course, aftermath)
        yield from self._conclude(effect, landing, course, aftermath, out)

    def _hear(
        self, effect: effects.Effect, landing: Landing, course: Course, aftermath: Aftermath
    ) -> Steps:
        by_target: dict[int | None, list[Happening]] = {}
        for result, told in self.context.take_replies():
            assert isinstance(result, mail.Result)
            if happened := (yield from self._complete(result, effect, landing, course, told)):
                by_target.setdefault(result.who, []).extend(happened)
        aftermath += map(reactions, by_target.values())

    def _conclude(
        self,
        effect: effects.Effect,
        landing: Landing,
        course: Course,
        aftermath: Aftermath,
        out: Outbox,
        last: bool = False,
    ) -> Steps:
        """Once an effect has reached all its targets, make it whole and fire what it triggers."""
        if self.context.replies:
            yield from self._hear(effect, landing, course, aftermath)
        chain = landing.origin.chain
        if aftermath and chain and chain.depth:  # Each hit that starts a chain has its own budget.
            aftermath = [[each for answering in aftermath for each in answering]]
        for answering in aftermath:
            yield from self._react(answering, out, last and answering is aftermath[-1])

    def _complete(
        self,
        result: mail.Result,
        effect: effects.Effect,
        landing: Landing,
        course: Course,
        out: Outbox,
    ) -> Asking[list[Happening]]:
        """Do the part of an effect that its target cannot, and return what triggers may answer."""
        context, origin = self.context, landing.origin
        match result:
            case mail.Struck() if result.hit.reason is Reason.MISSED:
                course.spared[result.who] = None
            case mail.Intercepted():
                course.asked.update([result.who] * result.landing)
                course.spared |= {result.who: result.spared_by} if result.spared_by else {}
                return triggers.intercepted(context, result, origin)
            case mail.Leaves():
                return (yield from arrivals.leave(context, result.who, out, origin))
            case mail.Struck():
                if result.who != origin.by:
                    course.hits += 1
                    course.lost += result.hit.before - result.hit.health
                return (yield from self._struck(result, origin, out))
            case mail.Healed():
                context.tally.add(result.healing)
                return triggers.of_heal(context, result.healing, origin, out.cause)
            case mail.AskGrant():
                yield from context.ask_pool(mail.PoolGrant(_pruned(context, result)), out)
            case mail.ChangeStatuses():
                reply = yield from context.ask_pool(result, out)
                return triggers.removals(context, reply, origin)
            case mail.Revived():
                seat = context.roster.seats[result.who]
                seat.alive, seat.revived = True, out.cause
                context.tell_everybody(context.roster.lineup(), out)
                yield
            case mail.Claimed():
                context.claims.setdefault(origin.side, out)
            case mail.Replaced():
                yield from self.land(_in_place_of(effect, landing, result), out, course)
            case _:
                assert_never(result)
        return []

    def _struck(self, struck: mail.Struck, origin: Origin, out: Outbox) -> Asking[list[Happening]]:
        context, who = self.context, struck.who
        context.tally.add(struck.hit)
        happened = triggers.of_hit(context, struck.hit, origin, out.cause)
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
        return triggers.removals(self.context, reply, origin)

    def _summon(self, spawn: effects.Spawn, origin: Origin, out: Outbox) -> Steps:
        """Add a summon. Its `on_spawn` counts as one more step of the chain that summoned it."""
        context = self.context
        if (bases := _bases(context, spawn, origin, out)) is None:
            return
        if not (summon := context.rules.fighters.get(spawn.fighter)):  # A reload has taken it away.
            problems = (f"the rules have no fighter {spawn.fighter!r}",)
            out.decide(RosterChange(Reason.INVALID, None, None, problems, origin.by, origin.via))
            return
        fighter = summon.fighter(spawn.fighter, origin.side, bases)
        if not (yield from arrivals.make_room(context, out)):
            out.decide(RosterChange(Reason.TOO_MANY, None, fighter, None, origin.by, origin.via))
            return
        landings = arrivals.admit(context, [fighter], out, origin)
        yield
        for landing, joined in landings:
            before = origin.chain or NEW_CHAIN
            chain = Chain(before.depth + 1, max(0, before.budget - 1), before.triggers)
            if before.budget and self._allows(chain):
                self.spent += 1
                yield from self.land(_with_chain(landing, chain), joined)
            else:
                who, name = landing.origin.by, fighter.name
                joined.decide(Triggering(Reason.CHAIN_LIMIT, who, name, None, "spawn", chain.depth))


def _miss(
    reason: Reason, who: int | None, effect: effects.Effect, origin: Origin, out: Outbox
) -> None:
    out.decide(Miss(reason, who, origin.by, origin.via, effect.do))


def _may_trigger(context: Context, effect: effects.Targeted, by: int, who: int) -> bool:
    """Whether some trigger may answer a plain hit or heal."""
    has_trigger = context.statuses.has_trigger
    if isinstance(effect, effects.Damage):
        return has_trigger(who, On.HURT) or has_trigger(by, On.HIT)
    return has_trigger(who, On.HEALED)


def _order_shows(effect: effects.Targeted, rules: Rules) -> bool:
    """Whether it matters in which order the targets take this effect.

    It does if a hook is asked for each, or if ending one target's ability can release a tag on
    another.
    """
    if isinstance(effect, effects.Damage):
        return bool(rules.damage_formula) or rules.sustains
    return isinstance(effect, effects.Custom) or (
        isinstance(effect, effects.Interrupt) and rules.sustains
    )


def _with_chain(landing: Landing, chain: Chain) -> Landing:
    return evolve(landing, origin=evolve(landing.origin, chain=chain))


def _pruned(context: Context, grant: mail.AskGrant) -> mail.AskGrant:
    """The grant as its status will keep it: its chain names only triggers that still exist."""
    if not (chain := grant.origin.chain):
        return grant
    there = context.statuses.numbers()
    kept = tuple(each for each in chain.triggers if each[0] in there)
    return evolve(grant, origin=evolve(grant.origin, chain=Chain(triggers=kept) if kept else None))


def _in_place_of(custom: effects.Effect, landing: Landing, answer: mail.Replaced) -> Landing:
    """The landing of a hook's effects: `single` is the hook's target, and layers do not count."""
    unaimed = landing.target is None and custom.single
    fired = effects.untargeted(answer.effects) if unaimed else answer.effects
    return Landing(fired, evolve(landing.origin, layers=None), answer.who, landing.owner)


def _bases(
    context: Context, spawn: effects.Spawn, origin: Origin, out: Outbox
) -> dict[str, int] | None:
    """The `attributes` of a `spawn`. None if its `if` does not hold, or one has no value."""
    situation, bases = context.situation(origin), None
    miss = Miss(Reason.CONDITION_UNMET, None, origin.by, origin.via, spawn.do, None, spawn.if_)
    try:
        if situation.holds(spawn.if_ or "1", seen := Seen()):
            given = (spawn.attributes or {}).items()
            known = attribute_names(context.rules)  # A reload may have taken one away.
            bases = {
                key: situation.number(each, -MAX_INT, MAX_INT)
                for key, each in given
                if key in known
            }
        else:
            out.decide(evolve(miss, reads=seen))
    except NoValue as missing:
        failed(missing, None, spawn, origin, out)
    context.record_dice(out)
    return bases


def resolve(context: Context, item: Item, out: Outbox, last: bool = False) -> Steps:
    """Resolve an item of the agenda. With `last`, the caller must run what is `unfinished`."""
    resolution = Resolution(context)
    match item:
        case Landing():
            return resolution.land(item, out, last=last)
        case Delayed():
            return resolution.land(item.landing, arrive(item, out), None, last, item.cause)
        case mail.Started(who, ability, target, stem, values):
            event = Event(ability, values=values)
            started = happening(context, On.STARTED, who, target, event, out.cause, stem)
            return resolution.react(started, out, last)
        case Happening():
            return resolution.react([item], out, last)
        case mail.PressWaits():
            return _send_back(context, item, out)
        case _:
            assert_never(item)


def _send_back(context: Context, waiting: mail.PressWaits, out: Outbox) -> Steps:
    if seat := context.roster.seats.get(waiting.press.who):
        out.forward(seat.address, mail.JudgeNow(waiting.press))
        yield
    else:
        out.refuse(waiting.press, Reason.UNKNOWN_COMBATANT)


def postpone(context: Context, landing: Landing, out: Outbox) -> None:
    origin, waiting, limits = landing.origin, context.state.delayed, context.rules.limits
    due = out.now + (landing.delay or 0)
    # Those who have left keep their landings, so there is a bound on everybody's too.
    crowded = len(waiting) >= limits.delayed * limits.combatants
    if crowded or context.delayed_by[origin.by] >= limits.delayed:
        out.decide(Delay(Reason.TOO_MANY, origin.by, origin.via, due))
        return
    landing = evolve(landing, delay=None, aims=take_aim(context, landing, out) or None)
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
