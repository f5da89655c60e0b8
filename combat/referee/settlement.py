"""Settling a round: grant, pay, take turns, decay. Each step sees the whole result of the last."""

from math import inf

from attrs import define

from tiltyard.messages import On, Plan, Reason, mail
from tiltyard.messages.decisions import Settlement
from tiltyard.messages.landings import Event
from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.state import StatusInstance

from ..outbox import Outbox
from .context import Asking, Context, Steps
from .facts import grant_fact
from .happenings import happening
from .landings import Resolution
from .payouts import expire, pay
from .work import resolve


@define
class Settling:
    """The landings of inputs from the `seq` `later` on wait until it is over."""

    context: Context
    later: float = inf

    def steps(self, out: Outbox) -> Steps:
        self.later = out.ticket or inf
        context, state = self.context, self.context.state
        facts, plans, state.facts, state.plans = state.facts, state.plans, [], {}
        context.tally.open()
        began = out.decide(Settlement(Reason.BEGAN, len(facts)))
        for fact in facts:
            yield from grant_fact(context, fact, began)
        yield from self._pay(began)
        for who in (yield from self._turn_order(began)):
            yield from self._turn(who, plans.get(who), began)
        yield from self._decay(began)
        settled = Settlement(Reason.SETTLED, len(facts), context.tally.close(out.round))
        began.about(out.ticket).answer(settled)
        yield  # That record moves the round on.

    def _pay(self, out: Outbox) -> Steps:
        reply = yield from self.context.ask_pool(mail.PoolList(), out)
        for instance in filter(_pays_in_settlements, reply.listed):
            yield from pay(self.context, instance, out)

    def _decay(self, out: Outbox) -> Steps:
        yield from expire(self.context, mail.PoolDecay(), out)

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

    def _turn(self, who: int, plan: Plan | None, out: Outbox) -> Steps:
        """Even a turn that is lost fires its triggers, and counts for statuses it began with."""
        context, alive = self.context, self.context.roster.is_alive
        began_with = {each.number for each in context.statuses.of(who)}
        for on in (On.TURN_START, None, On.TURN_END):
            if not alive(who):
                return
            if on is None:
                yield from self._act(who, plan, out)
            elif now := happening(context, on, who, who, Event(), out.cause, out.cause):
                yield from Resolution(context).react(now, out)
        counting = tuple(
            each.number
            for each in context.statuses.of(who)
            if each.definition.duration_turns and each.number in began_with
        )
        if counting:
            yield from expire(context, mail.PoolCount(who, counting), out)

    def _act(self, who: int, plan: Plan | None, out: Outbox) -> Steps:
        """With no opponent left, nobody strikes out unbidden."""
        context, seat = self.context, self.context.roster.seats[who]
        acts = seat.fighter.turn or seat.fighter.round_attack or context.rules.turn_requires
        if not (plan or (acts and context.roster.frontmost(seat.fighter.side))):
            return
        out.send(seat.address, mail.TakeTurn(plan))
        yield
        for taken, _ in context.take_replies():
            if isinstance(taken, mail.TurnTaken):
                context.tally.add(taken.turn)
                continue
            context.release([who])
            yield
            yield from self._resolve(0, self.later)
            if context.roster.is_alive(who):
                yield from self._act(who, plan, out)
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
