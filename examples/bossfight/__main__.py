"""Watch four bots fight the Bramble King: `python -m tiltyard.examples.bossfight`."""

import argparse
from itertools import count
from pathlib import Path

import trio

from tiltyard.actors import open_battle
from tiltyard.logs import LogError
from tiltyard.messages import BadInput, Spawn

from .cast import ROSTER, RULES, hero
from .commentary import Commentator
from .director import FRAME_TICKS, Director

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


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m tiltyard.examples.bossfight", description="Watch bots fight the Bramble King."
    )
    parser.add_argument("--seed", type=int, help="the same seed gives the same fight")
    parser.add_argument("--real-time", action="store_true", help="take a second for each second")
    parser.add_argument("--log", type=Path, help="write the decision log to this new file")
    args = parser.parse_args()
    try:
        trio.run(fight, args.seed, args.real_time, args.log)
    except (BadInput, LogError) as error:
        parser.exit(2, f"{error}\n")
    except KeyboardInterrupt:
        parser.exit(130)


if __name__ == "__main__":
    main()
