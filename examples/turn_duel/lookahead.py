"""A bot that tries each of its moves in a few possible futures, and makes the one that does best.

tiltyard simulate mirror.toml --policy seer=tiltyard.examples.turn_duel.lookahead:choose
"""

from tiltyard.actors.simulation import BotView
from tiltyard.messages import Plan, Settle

FUTURES = 2
ROUNDS = 3
A_WIN = 100  # in points of health


def choose(me: BotView) -> str | None:
    moves = [button for button, option in me.options().items() if option.starts]
    return max(
        moves,
        key=lambda move: sum(_lead_after(me, move, guess) for guess in range(FUTURES)),
        default=None,
    )


def _lead_after(me: BotView, move: str, guess: int) -> int:
    """The fork's dice are not the battle's. After the move, all go by their `turn` lists."""
    with me.fork(guess) as future:
        future.send(Plan(who=me.who, ability=move))
        for _ in range(ROUNDS):
            future.send(Settle())
        ours, theirs = (
            sum(future.sheet(who).health for who in side) for side in (me.allies, me.enemies)
        )
        return ours - theirs + A_WIN * (bool(ours) - bool(theirs))
