"""How a battle ends."""

from tiltyard.messages import Reason, Victory, mail
from tiltyard.messages.decisions import Outcome

from ..outbox import Outbox
from .context import Context, Steps


def judge_victory(context: Context) -> Steps:
    """A claim wins whatever the rules say, and the last side only over one that has been there."""
    claims, fall = context.claims, context.fall
    context.claims, context.fall = {}, None
    if context.over:
        return
    if claims:
        sides, cause = list(claims), next(iter(claims.values()))
        yield from conclude(context, *_verdict(sides if len(sides) == 1 else []), cause)
    elif fall and context.rules.victory is Victory.LAST_SIDE:
        standing = context.roster.standing()
        if not standing or len(standing) == 1 < len(context.state.sides):
            yield from conclude(context, *_verdict(standing), fall)


def conclude(context: Context, reason: Reason, winner: str | None, out: Outbox) -> Steps:
    context.over = True
    context.state.delayed.clear()
    over = out.answer(Outcome(reason, winner))
    context.tell_everybody(mail.Dismiss(Reason.BATTLE_OVER), over)
    yield
    yield from context.ask_pool(mail.PoolEnd(), over)


def _verdict(sides: list[str]) -> tuple[Reason, str | None]:
    return (Reason.WON, sides[0]) if sides else (Reason.DRAWN, None)
