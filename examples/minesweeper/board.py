"""A minefield. It knows nothing of combat, and the battle nothing of it."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from random import Random
from string import ascii_uppercase

from attrs import define, field

SIZE = 6
MINES = 7
COLUMNS = ascii_uppercase[:SIZE]
CELLS = tuple(f"{column}{row}" for row in range(1, SIZE + 1) for column in COLUMNS)


class Face(Enum):
    """What lies under a cell. It decides the prize if it is dug, and the price of a mistake."""

    SWORD = auto()
    SHIELD = auto()
    BLAST = auto()
    CURSE = auto()


def around(cell: str) -> list[str]:
    row, column = divmod(CELLS.index(cell), SIZE)
    return [
        CELLS[y * SIZE + x]
        for y in range(max(0, row - 1), min(SIZE, row + 2))
        for x in range(max(0, column - 1), min(SIZE, column + 2))
        if (y, x) != (row, column)
    ]


@define
class Board:
    """`shown` is all that a player knows: how many mines a cell touches, or None for a mine."""

    mines: frozenset[str]
    faces: Mapping[str, Face]
    shown: dict[str, int | None] = field(factory=dict)

    @classmethod
    def deal(cls, dice: Random) -> "Board":
        """A board with a clearing already open, so that the first move need not be a guess."""
        start = dice.choice(CELLS)
        far = [cell for cell in CELLS if cell != start and cell not in around(start)]
        faces = {cell: dice.choice(list(Face)) for cell in CELLS}
        board = cls(frozenset(dice.sample(far, MINES)), faces)
        board.dig(start)
        return cls.deal(dice) if board.cleared else board

    @property
    def cleared(self) -> bool:
        return all(cell in self.shown or cell in self.mines for cell in CELLS)

    def reveal(self, cell: str) -> None:
        touching = len(self.mines.intersection(around(cell)))
        self.shown[cell] = None if cell in self.mines else touching

    def dig(self, cell: str) -> list[str]:
        """The cells that open: one that touches no mine opens its neighbours too."""
        return list(self._open(cell))

    def _open(self, cell: str) -> Iterator[str]:
        if cell not in self.shown:
            self.reveal(cell)
            yield cell
            for neighbour in around(cell) if self.shown[cell] == 0 else ():
                yield from self._open(neighbour)
