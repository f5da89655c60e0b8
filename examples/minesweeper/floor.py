"""One floor, which is one battle: what happens on the board becomes facts, and a round settles."""

from collections.abc import Callable
from functools import partial
from random import Random

from tiltyard.actors import SyncBattle
from tiltyard.messages import Fact, Settle, To, decisions

from .board import CELLS, Board, Face

ACTIONS = 3
HERO_NUMBER = 1

PRIZES = {Face.SWORD: "attack_up", Face.SHIELD: "ac_up"}
# For a mine that is dug, and for a safe cell that is sealed.
PENALTIES = {
    Face.SWORD: ("enrage", To.ALL_ENEMIES),
    Face.SHIELD: ("off_guard", To.SELF),
    Face.BLAST: ("alert", To.ALL_ENEMIES),
    Face.CURSE: ("sapped", To.SELF),
}


class BadMove(ValueError):
    """A move that the board does not allow. It costs no action."""


class Floor:
    def __init__(
        self, battle: SyncBattle, dice: Random, deal: Callable[[Random], Board] = Board.deal
    ) -> None:
        self.battle = battle
        self.board = deal(dice)
        self.actions = ACTIONS
        self.seals: list[str] = []
        self._deal = partial(deal, dice)
        self._last = ""

    @property
    def hidden(self) -> list[str]:
        """The cells that may still be dug or sealed."""
        return [cell for cell in CELLS if cell not in self.board.shown and cell not in self.seals]

    @property
    def round_over(self) -> bool:
        return not self.actions or not self.hidden or self.board.cleared

    def dig(self, cell: str) -> None:
        self._spend(cell)
        for opened in self.board.dig(cell):
            face = self.board.faces[opened]
            if opened in self.board.mines:
                self._report("mine_hit", opened, *PENALTIES[face])
            elif face in PRIZES and opened not in self.seals:
                self._report("safe_cell", opened, PRIZES[face])

    def seal(self, cell: str) -> None:
        """Bet that a cell is a mine. The bet is judged when the round ends."""
        self._spend(cell)
        self.seals.append(cell)

    def end_round(self) -> decisions.Breakdown:
        for cell in self.seals:
            self.board.reveal(cell)
            if cell in self.board.mines:
                self._report("seal_hit", cell, "weaken", To.ALL_ENEMIES)
            else:
                self._report("seal_miss", cell, *PENALTIES[self.board.faces[cell]])
        if self.board.cleared:
            for prize in PRIZES.values():
                self._report("board_clear", self._last, prize, duration=3)
            self.board = self._deal()
        self.actions, self.seals = ACTIONS, []
        breakdown = self.battle.send(Settle()).breakdown
        assert breakdown, "a floor has no rounds after its battle is over"
        return breakdown

    def _spend(self, cell: str) -> None:
        if cell not in CELLS:
            raise BadMove(f"The board has no cell {cell!r}: they run from A1 to {CELLS[-1]}.")
        if cell not in self.hidden:
            raise BadMove(f"{cell} is already {'sealed' if cell in self.seals else 'open'}.")
        if self.round_over:
            raise BadMove("This round has no more moves.")
        self.actions -= 1
        self._last = cell

    def _report(
        self, source: str, cell: str, status: str, to: To = To.SELF, duration: int | None = None
    ) -> None:
        self.battle.send(
            Fact(who=HERO_NUMBER, source=source, cell=cell, status=status, to=to, duration=duration)
        )
