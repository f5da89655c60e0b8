"""The host's facts, which wait for a settlement. A repeated id is dropped for the whole battle."""

from tiltyard.messages import Fact, Reason, Sheet, effects, mail
from tiltyard.messages.decisions import FactTaken
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.landings import Cause, Fire, Origin
from tiltyard.messages.state import WaitingFact

from ..outbox import Outbox
from .context import Context, Steps
from .targeting import meant_by


def take_fact(context: Context, fact: Fact, out: Outbox) -> None:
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
    owners = meant_by(context, fact.to, False, Fire((grant,), origin, fact.target), out)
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
