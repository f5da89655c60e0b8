"""Settling a round: grant, pay, take turns, decay. Each step sees the whole result of the last."""

from math import inf

from attrs import define

from tiltyard.messages import Fact, On, Plan, Reason, Sheet, effects, mail
from tiltyard.messages.decisions import FactTaken, Planning, Settlement
from tiltyard.messages.evidence import Attribution, Blocker, Unable
from tiltyard.messages.landings import Cause, Event, Landing, Origin
from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.state import StatusInstance, WaitingFact

from ..combatant.arbitration import buttons_of, unfit_target
from ..outbox import Outbox
from .context import Asking, Context, Steps
from .landings import Resolution, resolve
from .payouts import expire, pay
from .targeting import meant_by
from .triggers import happening

_UNPLANNED = mail.TakeTurn(None)


@define
class Settling:
    """One settlement. Landings that stem from the input `later`, or a later one, wait for it."""

    context: Context
    later: float = inf

    def steps(self, out: Outbox) -> Steps:
        self.later = out.ticket or inf
        context, state = self.context, self.context.state
        facts, state.facts = state.facts, []
        turns = {
            who: mail.TakeTurn(plan, state.planned.get(who)) for who, plan in state.plans.items()
        }
        state.plans, state.planned = {}, {}
        context.tally.open()
        began = out.decide(Settlement(Reason.BEGAN, len(facts)))
        if not self._is_decided():
            yield from self._round(facts, turns, began)
        settled = Settlement(Reason.SETTLED, len(facts), context.tally.close(out.round))
        began.about(out.ticket).answer(settled)
        yield  # That record moves the round on.

    def _is_decided(self) -> bool:
        """If so, the rest of the round is skipped: the winner must not go on to die of poison."""
        return self.context.verdict() is not None

    def _round(
        self, facts: list[WaitingFact], turns: dict[int, mail.TakeTurn], out: Outbox
    ) -> Steps:
        for fact in facts:
            yield from grant_fact(self.context, fact, out)
        yield from self._pay(out)
        if self._is_decided():
            return
        for who in (yield from self._turn_order(out)):
            yield from self._turn(who, turns.get(who, _UNPLANNED), out)
            if self._is_decided():
                return
        yield from self._decay(out)

    def _decay(self, out: Outbox) -> Steps:
        return expire(self.context, mail.PoolDecay(), out)

    def _pay(self, out: Outbox) -> Steps:
        reply = yield from self.context.ask_pool(mail.PoolList(), out)
        for instance in filter(_pays_in_settlements, reply.listed):
            yield from pay(self.context, instance, out)

    def _turn_order(self, out: Outbox) -> Asking[list[int]]:
        """Highest first; ties go by the order of the sides, then by spawn number."""
        context, rules = self.context, self.context.rules
        ranks = dict.fromkeys(context.roster.living(), 0)
        if rules.turn_order:
            for who, sheet in (yield from context.sheets(ranks, out)).items():
                situation = context.situation(sheet)
                ranks[who] = situation.number_or_zero(rules.turn_order, -MAX_INT, MAX_INT, who, out)
            context.record_dice(out)
        side_of = context.roster.side_of
        return sorted(ranks, key=lambda who: (-ranks[who], rules.sides.index(side_of(who)), who))

    def _turn(self, who: int, turn: mail.TakeTurn, out: Outbox) -> Steps:
        """Even a turn that is lost fires its triggers, and counts for statuses it began with.

        One whose clock starts again during the turn does not count it.
        """
        context, alive = self.context, self.context.roster.is_alive
        context.counting = {each.number for each in context.statuses.of(who)}
        for on in (On.TURN_START, None, On.TURN_END):
            if not alive(who):
                return
            if on is None:
                yield from self._act(who, turn, out)
            elif now := happening(context, on, who, who, Event(), out.cause, out.cause):
                yield from Resolution(context).react(now, out)
            if self._is_decided():
                return
        counting = tuple(
            each.number
            for each in context.statuses.of(who)
            if each.definition.duration_turns and each.number in context.counting
        )
        if counting:
            yield from expire(context, mail.PoolCount(who, counting), out)

    def _act(self, who: int, turn: mail.TakeTurn, out: Outbox) -> Steps:
        """Let a combatant act. With no opponent left, it acts only if it has a plan."""
        context, seat = self.context, self.context.roster.seats[who]
        acts = seat.fighter.turn or seat.fighter.round_attack or context.rules.turn_requires
        if not (turn.plan or (acts and context.roster.frontmost(seat.fighter.side))):
            return
        out.send(seat.address, turn)
        yield
        for taken, _ in context.take_replies():
            if isinstance(taken, mail.TurnTaken):
                context.tally.add(taken.turn)
                continue
            context.release([who])
            yield
            yield from self._resolve(0, self.later)
            if context.roster.is_alive(who) and not self._is_decided():
                yield from self._act(who, turn, out)
        yield from self._resolve(out.cause.seq, inf)

    def _resolve(self, after: int, before: float) -> Steps:
        while work := self.context.agenda.take(after, before):
            yield from resolve(self.context, *work)


def _pays_in_settlements(instance: StatusInstance) -> bool:
    """Gear, a stun and the like have nothing to pay."""
    status = instance.definition
    return not status.period and bool(
        status.duration_settlements or status.unit or status.on_payout
    )


def take_plan(context: Context, plan: Plan, out: Outbox) -> None:
    """Keep a plan for the next settlement, unless it could never work. Its turn checks the rest."""
    roster, who, target = context.roster, plan.who, plan.target
    blocker: Blocker | None = None
    if plan.ability not in buttons_of(
        roster.seats[who].fighter, context.statuses.of(who), context.rules
    ):
        blocker = Unable(Reason.UNKNOWN_ABILITY)
    elif target is not None:
        side = roster.side_of(target) if target in roster.seats else None
        blocker = unfit_target(
            context.rules.abilities[plan.ability], target, side, roster.side_of(who)
        )
    if blocker:
        out.answer(Planning(blocker.reason, who, plan.ability, target, (blocker,)))
    else:
        planned = out.answer(Planning(Reason.PLANNED, who, plan.ability, target))
        context.state.plans[who], context.state.planned[who] = plan, planned.cause


def take_fact(context: Context, fact: Fact, out: Outbox) -> None:
    """Keep a fact for the next settlement, unless one with its id was taken before."""
    state, rules = context.state, context.rules
    has_id = fact.id is not None
    if has_id and context.ids.has(fact):
        reason = Reason.DUPLICATE
    elif fact.source not in rules.sources:
        reason = Reason.UNKNOWN_SOURCE
    elif len(state.facts) >= rules.limits.waiting_facts or (has_id and context.ids.facts_are_full):
        reason = Reason.TOO_MANY
    else:
        reason = Reason.QUEUED
    taken = out.answer(FactTaken(reason, fact.who, fact.status, fact.source, fact.cell))
    if reason is Reason.QUEUED:
        if has_id:
            context.ids.take_fact(fact, out.ticket or 0)
        attribution = Attribution(fact.source, fact.cell, out.round, fact.who, fact.id, out.ticket)
        side = context.roster.side_of(fact.who)
        state.facts.append(WaitingFact(fact, side, attribution, taken.cause))


def grant_fact(context: Context, waiting: WaitingFact, out: Outbox) -> Steps:
    """Its targets are chosen now, relative to its issuer, who is the status's caster."""
    fact, out = waiting.fact, out.because(waiting.cause)
    caster = (yield from context.sheets([fact.who], out)).get(fact.who, Sheet())
    stem = Cause(waiting.attribution.input or 0)
    origin = Origin(fact.who, waiting.side, fact.source, caster, waiting.cause, stem)
    grant = effects.Grant(status=fact.status, duration=fact.duration)
    owners = meant_by(context, fact.to, False, Landing((grant,), origin, fact.target), out)
    if not owners:
        definition = context.rules.statuses.get(fact.status)
        wasted = mail.AskGrant(None, fact.status, definition, None, waiting.attribution, origin)
        yield from context.ask_pool(mail.PoolGrant(wasted), out)
        return
    for who in owners:
        delivery = mail.Deliver(grant, origin, fact=waiting.attribution)
        out.send(context.roster.seats[who].address, delivery)
    yield
    for asked, told in context.take_replies():
        assert isinstance(asked, mail.AskGrant)
        yield from context.ask_pool(mail.PoolGrant(asked), told)
