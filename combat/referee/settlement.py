"""Settling a round: grant, pay, take turns, decay.

It is a generator. At each `yield` the referee waits until every reply to the requests so far, and
everything that those set off, has come to rest. So each step sees the whole result of the last.
"""

from collections.abc import Iterator
from typing import TypeAlias

from attrs import define

from tiltyard.messages import Reason, Side, mail
from tiltyard.messages.decisions import Payout, Settlement, Trigger

from ..outbox import Outbox
from ..statuses.client import PoolClient
from ..statuses.triggers import on_owner
from .facts import WaitingFact
from .roster import Roster
from .tally import Tally
from .targeting import Targeting

Steps: TypeAlias = Iterator[None]


@define
class Settling:
    round: int
    roster: Roster
    targeting: Targeting
    pool: PoolClient
    tally: Tally

    def steps(self, facts: list[WaitingFact], out: Outbox) -> Steps:
        self.tally.settling = True
        began = out.decide(Settlement(Reason.BEGAN, len(facts)))
        yield from self._grant(facts)
        yield from self._pay(began)
        yield from self._take_turns(began)
        yield from self._decay(began)
        settled = Settlement(Reason.SETTLED, len(facts), self.tally.close(self.round))
        began.about(out.ticket).answer(settled)

    def _grant(self, facts: list[WaitingFact]) -> Steps:
        if not facts:
            return
        yield  # Hits that were in flight land first, so that targets are chosen among the living.
        for waiting in facts:
            fact = waiting.fact
            owners = self.roster.targets(fact.to, fact.who, waiting.side, fact.target)
            for owner in owners or (None,):
                self.pool.grant(
                    owner, fact.status, fact.duration, waiting.attribution, waiting.cause
                )

    def _pay(self, out: Outbox) -> Steps:
        listed: list[mail.StatusInstance] = []
        self.pool.ask(mail.PoolList(), out, lambda reply, _: listed.extend(reply.instances))
        yield
        for each in listed:
            if not self.roster.is_alive(each.owner) or each.number in self.tally.removed:
                continue
            payout = Payout(
                Reason.PAID,
                each.owner,
                each.row.effect_id,
                each.number,
                each.stacks,
                each.remaining,
                each.value,
                each.row.unit,
                each.grants,
                each.earlier_grants or None,
            )
            self.tally.add(payout)
            paid = out.decide(payout)
            if each.use.on_payout:
                self.targeting.fire(on_owner(each, each.use.on_payout, self._side(each)), paid)
                yield

    def _take_turns(self, out: Outbox) -> Steps:
        for side in (Side.HERO, Side.ENEMY):
            for who in tuple(self.roster.living(side)):
                seat = self.roster.seats[who]
                acts = seat.fighter.turn or seat.fighter.round_attack
                if acts and seat.alive and side.opponent in self.roster.standing():
                    out.send(seat.address, mail.TakeTurn())
                    yield

    def _decay(self, out: Outbox) -> Steps:
        replies: list[tuple[mail.PoolReply, Outbox]] = []
        self.pool.ask(mail.PoolDecay(), out, lambda *reply: replies.append(reply))
        yield
        [(reply, decayed)] = replies
        for each in reply.instances:
            if each.use.on_expiry and self.roster.is_alive(each.owner):
                trigger = Trigger(
                    Reason.FIRED, each.owner, each.row.effect_id, each.number, "expiry", 0
                )
                fire = on_owner(each, each.use.on_expiry, self._side(each))
                self.targeting.fire(fire, decayed.decide(trigger))
                yield

    def _side(self, instance: mail.StatusInstance) -> Side:
        return self.roster.seats[instance.owner].fighter.side
