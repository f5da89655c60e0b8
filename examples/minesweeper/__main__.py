"""Play the minesweeper roguelike: `python -m tiltyard.examples.minesweeper`."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.logs import LogError

from .bot import choose
from .floor import ACTIONS, Floor
from .terminal import Quit, descend, draw


def human(floor: Floor) -> str:
    print(draw(floor))
    return input(f"move {ACTIONS - floor.actions + 1} of {ACTIONS}> ")


def robot(floor: Floor) -> str:
    if floor.actions == ACTIONS:
        print(draw(floor))
    move = choose(floor)
    print(f"bot> {move}")
    return move


def main(
    bot: Annotated[bool, typer.Option("--bot", help="Let a bot play.")] = False,
    seed: Annotated[int | None, typer.Option(help="The same seed deals the same boards.")] = None,
    logs: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="A folder for each floor's log."),
    ] = None,
) -> None:
    """Sweep mines to win fights."""
    try:
        descend(robot if bot else human, seed, logs)
    except (Quit, EOFError, KeyboardInterrupt):
        print("\nYou leave the dungeon.")
    except LogError as error:
        typer.echo(error, err=True)
        raise typer.Exit(2) from None


if __name__ == "__main__":
    typer.run(main)
