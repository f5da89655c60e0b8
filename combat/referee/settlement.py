"""Settling a round: grant, pay, take turns, decay. Each step sees the whole result of the last.

A turn that opens puts all that the rest of the round needs into the referee's state. So the battle
can come to rest there, and be saved.

- A fact's targets are chosen among the living as it becomes a grant, relative to its issuer. A fact
  whose id was seen before is dropped, and an exact repeat gets the first answer again.
- Statuses that were just granted pay too. One with no magnitude, no `on_payout` and another kind of
  clock has nothing to pay.
- `turn_order` is read once as the turns begin. It is read again for `round_end` triggers, which go
  by `order`, then by `turn_order`, then oldest first.
- A queued press that an earlier turn has freed starts before the next turn's action.
- A status that an ability grants during the turns loses one settlement in that same round.

Whether the battle is decided is checked before the grants, after the payouts, after each part of a
turn, after the turn's countdown, and after each `round_end` trigger. Whatever has been set off
resolves first, so a kill that thorns answer is still a draw.

While a turn is open, those whose turns are yet to come may change their plans. Another `settle` is
refused as `turn_open`, and a round that `round_ticks` brings is skipped. The `settle` is answered
with the breakdown so far, and the later `settled` record has none. If the battle ends in an open
turn, that round is never settled.
"""

from collections.abc import Mapping, Sequence
from math import inf

from attrs import Factory, define, evolve

from tiltyard.messages import Fact, On, Plan, Reason, Sheet, effects, mail
from tiltyard.messages.decisions import FactTaken, Planning, Settlement, Turn
from tiltyard.messages.evidence import Attribution, Blocker, Unable
from tiltyard.messages.landings import NO_EVENT, Cause, Landing, Origin
from tiltyard.messages.scalars import MAX_INT
from tiltyard.messages.state import OpenTurn, StatusInstance, WaitingFact

from ..combatant.arbitration import buttons_of, unfit_target
from ..combatant.attempts import bad_param
from ..outbox import Outbox
from ..situation import Situation
from ..statuses.triggers import Happening, reactions
from .context import Asking, Context, Steps
from .landings import Resolution, resolve
from .payouts import expire, pay
from .targeting import meant_by
from .triggers import happening

_UNPLANNED = None, None


@define
class Settling:
    """One settlement of so many `facts`, or the rest of one that has `waited` for an open turn.

    Landings that stem from the input `later`, or a later one, wait for it.
    """

    context: Context
    later: float = inf
    facts: int = 0
    plans: dict[int, tuple[Plan, Cause | None]] = Factory(dict)
    waited: bool = False

    def steps(self, out: Outbox) -> Steps:
        state = self.context.state
        facts, state.facts = state.facts, []
        self.later, self.facts = out.ticket or inf, len(facts)
        self.plans = state.take_plans([*state.plans])
        self.context.tally.open()
        began = out.decide(Settlement(Reason.BEGAN, len(facts)))
        if not self._is_decided():
            yield from self._round(facts, began)
        yield from self._close(began.about(out.ticket))

    def go_on(self, after: OpenTurn, out: Outbox) -> Steps:
        yield from self._finish_turn(after.who, out)
        if not self._is_decided():
            yield from self._turns(after.next, out)
        yield from self._close(out)

    def _close(self, out: Outbox) -> Steps:
        waits = self.context.state.open_turn is not None
        if not (waits and self.waited):
            breakdown = None if self.waited else self.context.tally.close(out.round)
            out.answer(
                Settlement(Reason.WAITING if waits else Reason.SETTLED, self.facts, breakdown)
            )
        yield  # A `settled` record moves the round on.

    def _is_decided(self) -> bool:
        """If so, the rest of the round is skipped: the winner must not go on to die of poison."""
        return self.context.verdict() is not None

    def _round(self, facts: list[WaitingFact], out: Outbox) -> Steps:
        for fact in facts:
            yield from grant_fact(self.context, fact, out)
        yield from self._pay(out)
        if not self._is_decided():
            yield from self._turns((yield from self._turn_order(self.plans, out)), out)

    def _turns(self, order: Sequence[int], out: Outbox) -> Steps:
        """These turns, and then the end of the round. It stops at a turn that opens."""
        for place, who in enumerate(order):
            yield from self._turn(who, order[place + 1 :], out)
            if self.context.state.open_turn or self._is_decided():
                return
        for each in (yield from self._at_the_end(out)):
            yield from Resolution(self.context).react([each], out)
            if self._is_decided():
                return
        yield from self._decay(out)

    def _decay(self, out: Outbox) -> Steps:
        return expire(self.context, mail.PoolDecay(), out)

    def _pay(self, out: Outbox) -> Steps:
        paying = filter(_pays_in_settlements, self.context.statuses)
        for instance in sorted(paying, key=lambda each: each.number):
            yield from pay(self.context, instance, out)

    def _turn_order(
        self, plans: Mapping[int, tuple[Plan, Cause | None]], out: Outbox
    ) -> Asking[list[int]]:
        """Highest first; ties go by the order of the sides, then by spawn number."""
        context, rules = self.context, self.context.rules
        ranks = dict.fromkeys(context.roster.living(), 0)
        if rules.turn_order:
            asked = {who: mail.Describe(plan=plans.get(who, _UNPLANNED)[0]) for who in ranks}
            for who, told in (yield from context.describe(asked, out)).items():
                situation = Situation(
                    rules, context.dice, told.sheet, clock=context.clock, by=who, values=told.values
                )
                ranks[who] = situation.number_or_zero(rules.turn_order, -MAX_INT, MAX_INT, who, out)
            context.record_dice(out)
        side_of = context.roster.side_of
        return sorted(ranks, key=lambda who: (-ranks[who], rules.sides.index(side_of(who)), who))

    def _at_the_end(self, out: Outbox) -> Asking[list[Happening]]:
        """One happening for each `round_end` trigger: by `order`, by turn, and oldest first."""
        context = self.context
        if not any(
            context.statuses.has_trigger(who, On.ROUND_END) for who in context.roster.living()
        ):
            return []
        answering = reactions(
            each
            for who in (yield from self._turn_order({}, out))
            for each in happening(context, On.ROUND_END, who, who, NO_EVENT, out.cause, out.cause)
        )
        return [evolve(each.to, statuses=(each.instance,), only=each.place) for each in answering]

    def _turn(self, who: int, following: Sequence[int], out: Outbox) -> Steps:
        """Even a turn that is lost fires its triggers, and counts for statuses it began with.

        One whose clock starts again during the turn does not count it.
        """
        context = self.context
        owned = context.statuses.of(who)
        context.counting = [each.number for each in owned if each.definition.duration_turns]
        if (yield from self._fire(On.TURN_START, who, out)):
            yield from self._act(who, following, out)
            if not (context.state.open_turn or self._is_decided()):
                yield from self._finish_turn(who, out)

    def _fire(self, on: On, who: int, out: Outbox) -> Asking[bool]:
        """Fire one part of a turn. False if the turn goes no further."""
        context, alive = self.context, self.context.roster.is_alive
        if alive(who) and (now := happening(context, on, who, who, NO_EVENT, out.cause, out.cause)):
            yield from Resolution(context).react(now, out)
        return alive(who) and not self._is_decided()

    def _finish_turn(self, who: int, out: Outbox) -> Steps:
        context = self.context
        if not (yield from self._fire(On.TURN_END, who, out)):
            return
        counting = tuple(
            each.number for each in context.statuses.of(who) if each.number in context.counting
        )
        if counting:
            yield from expire(context, mail.PoolCount(who, counting), out)

    def _act(self, who: int, following: Sequence[int], out: Outbox) -> Steps:
        """Let a combatant act. With no opponent left, it needs a plan or an open turn."""
        context, seat = self.context, self.context.roster.seats[who]
        turn = mail.TakeTurn(*self.plans.get(who, _UNPLANNED))
        acts = seat.fighter.turn or seat.fighter.round_attack or context.rules.turn_requires
        if not (
            turn.plan
            or seat.fighter.open_turn
            or (acts and context.roster.frontmost(seat.fighter.side))
        ):
            return
        out.send(seat.address, turn)
        yield
        for taken, _ in context.take_replies():
            if isinstance(taken, mail.TurnTaken):
                context.tally.add(taken.turn)
                continue
            if isinstance(taken, mail.TurnOpens):
                self._open(who, tuple(following), out)
                return
            assert isinstance(taken, mail.TurnWaits)
            context.release([who])
            yield
            yield from self._resolve(0, self.later)
            if context.roster.is_alive(who) and not self._is_decided():
                yield from self._act(who, following, out)
        yield from self._resolve(out.cause.seq, inf)

    def _open(self, who: int, following: tuple[int, ...], out: Outbox) -> None:
        context, limit = self.context, self.context.rules.turn_ticks
        until, counting = out.now + limit if limit else None, context.counting
        opened = Turn(Reason.OPENED, who, until=until, counting=tuple(counting), next=following)
        context.tally.add(opened)
        cause = out.decide(opened).cause
        context.state.open_turn = OpenTurn(who, until, following, counting, self.facts, cause)
        context.state.put_back(self.plans, context.roster.seats.keys() & following)

    def _resolve(self, after: int, before: float) -> Steps:
        while work := self.context.agenda.take(after, before):
            yield from resolve(self.context, *work)


def end_turn(context: Context, turn: OpenTurn, reason: Reason, out: Outbox) -> Steps:
    """End the open turn, and let its settlement go on."""
    state, later = context.state, out.ticket or inf
    state.open_turn, ended = None, out.answer(Turn(reason, turn.who))
    if seat := context.roster.seats.get(turn.who):
        ended.send(seat.address, mail.TurnOver())
    yield
    plans = state.take_plans(turn.next)
    yield from Settling(context, later, turn.facts, plans, waited=True).go_on(turn, ended)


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
    if roster.seats[who].fighter.open_turn:
        blocker = Unable(Reason.NOT_YOUR_TURN)
    elif plan.ability not in buttons_of(
        roster.seats[who].fighter, context.statuses.of(who), context.rules
    ):
        blocker = Unable(Reason.UNKNOWN_ABILITY)
    elif bad := bad_param(context.rules.abilities[plan.ability], plan.params):
        blocker = bad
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
    landing = Landing((grant,), origin, fact.target)
    owners = meant_by(context, fact.to, False, landing, out)
    if not owners:
        definition = context.rules.statuses.get(fact.status)
        wasted = mail.AskGrant(None, fact.status, definition, None, waiting.attribution, origin)
        yield from context.ask_pool(mail.PoolGrant(wasted), out)
        return
    yield from Resolution(context).grant_fact(landing, owners, waiting.attribution, out)
