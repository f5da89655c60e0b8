"""Play the minesweeper roguelike: `python -m tiltyard.examples.minesweeper`."""

import argparse
from pathlib import Path

from tiltyard.logs import LogError

from .bot import choose
from .floor import ACTIONS, Floor
from .terminal import Quit, descend, draw


def human(floor: Floor) -> str:
    print(draw(floor))
    return input(f"move {ACTIONS - floor.actions + 1} of {ACTIONS}> ")


def bot(floor: Floor) -> str:
    if floor.actions == ACTIONS:
        print(draw(floor))
    move = choose(floor)
    print(f"bot> {move}")
    return move


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m tiltyard.examples.minesweeper", description="Sweep mines to win fights."
    )
    parser.add_argument("--bot", action="store_true", help="let a bot play")
    parser.add_argument("--seed", type=int, help="the same seed and moves give the same run")
    parser.add_argument(
        "--logs", type=Path, help="write each floor's log into this existing folder"
    )
    args = parser.parse_args()
    try:
        descend(bot if args.bot else human, args.seed, args.logs)
    except (Quit, EOFError, KeyboardInterrupt):
        print("\nYou leave the dungeon.")
    except LogError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
