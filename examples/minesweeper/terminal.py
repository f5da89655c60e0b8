"""A run through the dungeon, in text."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from attrs import evolve

from tiltyard.actors import SyncBattle
from tiltyard.logs import Teller
from tiltyard.messages import Side, to_json

from .board import COLUMNS, MINES, SIZE
from .floor import ACTIONS, HERO_NUMBER, BadMove, Floor
from .roster import FLOORS, HERO, RULES

REST = 25

HELP = f"""\
You have {ACTIONS} moves a round. Then you strike the first enemy, and each enemy takes its turn.
  dig C4    (or just c4)  Safe cells may hold a boon. A mine helps the enemies or hinders you.
  seal C4   (or s c4)     On a mine, it weakens every enemy. On a safe cell, it backfires.
  end                     End the round now.
  quit
# is hidden, S sealed and * a mine. A number counts the mines around it; a board has {MINES}.
Open every safe cell for a prize and a new board."""

Player = Callable[[Floor], str]


class Quit(Exception):
    """The player has had enough."""


def descend(player: Player, seed: int | None = None, logs: Path | None = None) -> bool:
    """Play floor after floor, and say whether the hero came through. Only health carries over."""
    dice, hero = Random(seed), HERO
    print(HELP)
    for depth, enemies in enumerate(FLOORS, start=1):
        print(f"\n======== Floor {depth} of {len(FLOORS)} ========")
        teller = Teller()
        with SyncBattle(
            RULES,
            (hero, *enemies),
            seed=dice.getrandbits(32),
            log=logs and logs / f"floor-{depth}.jsonl",
            taps=[teller.learn],
        ) as battle:
            floor = Floor(battle, dice)
            while not battle.outcome:
                play_round(floor, player, teller)
            if battle.outcome.winner is not Side.HERO:
                print(f"\nYou fall on floor {depth}.")
                return False
            left = battle.view(HERO_NUMBER)
        hero = evolve(hero, health=min(left.max_health, left.health + REST))
        print(f"\nThe floor is clear. You rest: health {left.health} to {hero.health}.")
    print("You have cleared the dungeon.")
    return True


def play_round(floor: Floor, player: Player, teller: Teller) -> None:
    print(f"\n---- Round {floor.battle.round} ----", *_combatants(floor.battle, teller), sep="\n")
    while not floor.round_over:
        try:
            match player(floor).upper().split():
                case ["END" | "E"]:
                    break
                case ["QUIT" | "Q"]:
                    raise Quit
                case ["SEAL" | "S", cell]:
                    floor.seal(cell)
                case ["DIG" | "D", cell] | [cell] if cell[-1].isdigit():
                    floor.dig(cell)
                    if cell in floor.board.mines:
                        print(f"Boom! {cell} was a mine.")
                case _:
                    print(HELP)
        except BadMove as error:
            print(error)
    board, breakdown = floor.board, floor.end_round()
    if board.cleared:
        print("You have cleared the board, and get a new one.")
    print(f"\nRound {breakdown.round} settles:")
    for line in teller.breakdown(to_json(breakdown)):
        print(f"  {line}")


def draw(floor: Floor) -> str:
    def glyph(cell: str) -> str:
        if cell in floor.seals:
            return "S"
        if cell not in floor.board.shown:
            return "#"
        number = floor.board.shown[cell]
        return "*" if number is None else str(number or ".")

    rows = (
        f"  {row} | {' '.join(glyph(f'{column}{row}') for column in COLUMNS)}"
        for row in range(1, SIZE + 1)
    )
    return "\n".join(("", f"      {' '.join(COLUMNS)}", "    +" + "--" * SIZE, *rows))


def _combatants(battle: SyncBattle, teller: Teller) -> list[str]:
    lines = []
    for view in map(battle.view, battle.combatants):
        statuses = ", ".join(
            f"{each.status} {each.value:+} ({each.remaining} left)" for each in view.statuses
        )
        if view.health:
            health = f"{view.health:>3}/{view.max_health:<3}"
            lines.append(f"  {teller.name(view.who):<9} {health}  {statuses}".rstrip())
    return lines
