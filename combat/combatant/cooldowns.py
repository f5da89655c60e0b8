"""Cooldowns in ticks and in rounds, with charges, by ability or by shared group."""

from tiltyard.messages.evidence import CoolingDown

from .moves import Move


class Cooldowns:
    """Charges come back one after another, so two numbers describe them and no timer is needed."""

    __slots__ = ("_rounds", "_ticks")

    def __init__(self) -> None:
        # group -> when one charge is ready, and when all are
        self._ticks: dict[str, tuple[int, int]] = {}
        self._rounds: dict[str, tuple[int, int]] = {}

    def blocker(self, move: Move, tick: int, round: int) -> CoolingDown | None:
        ready_at, _ = self._ticks.get(move.group, (0, 0))
        ready_round, _ = self._rounds.get(move.group, (0, 0))
        if tick >= ready_at and round >= ready_round:
            return None
        return CoolingDown(
            move.group,
            ready_at if tick < ready_at else None,
            ready_round if round < ready_round else None,
        )

    def charges(self, move: Move, tick: int, round: int) -> int:
        """How many times `move` could start now, as far as cooldowns go."""
        if self.blocker(move, tick, round):
            return 0
        spent = 0
        for clocks, now, length in self._clocks(move, tick, round):
            _, full_at = clocks.get(move.group, (0, 0))
            spent = max(spent, -((now - full_at) // length))
        return max(1, move.ability.charges - spent)

    def start(self, move: Move, tick: int, round: int) -> None:
        for clocks, now, length in self._clocks(move, tick, round):
            full_at = max(clocks.get(move.group, (0, 0))[1], now) + length
            clocks[move.group] = full_at - (move.ability.charges - 1) * length, full_at

    def _clocks(
        self, move: Move, tick: int, round: int
    ) -> list[tuple[dict[str, tuple[int, int]], int, int]]:
        both = (
            (self._ticks, tick, move.ability.cooldown),
            (self._rounds, round, move.ability.cooldown_rounds),
        )
        return [clock for clock in both if clock[2]]
