"""Watch four bots fight the Bramble King: `python -m tiltyard.examples.bossfight`."""

from itertools import count
from pathlib import Path
from typing import Annotated

import trio
import typer

from tiltyard.actors import open_battle
from tiltyard.logs import LogError
from tiltyard.messages import BadInput, Spawn

from .commentary import Commentator
from .director import FRAME_TICKS, Director
from .roster import ROSTER, RULES, hero

FRAMES_A_SECOND = RULES.tick_rate // FRAME_TICKS


async def fight(seed: int | None, real_time: bool, log: Path | None) -> None:
    director, commentator = Director(seed), Commentator()
    async with open_battle(
        RULES,
        ROSTER,
        paced=real_time,
        seed=seed,
        log=log,
        hooks=director.hooks,
        taps=[commentator.hear],
    ) as battle:
        for frame in count(1):
            director.step(battle)
            if real_time:
                await trio.sleep(1 / FRAMES_A_SECOND)
            else:
                await battle.advance(FRAME_TICKS)
            if battle.outcome:
                break
            if frame % (10 * FRAMES_A_SECOND) == 0:
                commentator.show_health(battle)
            if frame == 25 * FRAMES_A_SECOND:  # The seats are full, so somebody will leave.
                await battle.send(Spawn(fighter=hero("Elder", bot=True)))
        commentator.show_health(battle)


def main(
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same fight.")] = None,
    real_time: Annotated[bool, typer.Option("--real-time", help="Play at its true speed.")] = False,
    log: Annotated[Path | None, typer.Option(help="Write the log to this new file.")] = None,
) -> None:
    """Watch four bots fight the Bramble King."""
    try:
        trio.run(fight, seed, real_time, log)
    except (BadInput, LogError) as error:
        typer.echo(error, err=True)
        raise typer.Exit(2) from None


if __name__ == "__main__":
    typer.run(main)
