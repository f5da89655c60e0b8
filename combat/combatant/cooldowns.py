"""Cooldowns in ticks and in rounds, with charges, by ability or by shared group."""

from collections.abc import Iterator

from tiltyard.messages import Ability
from tiltyard.messages.evidence import CoolingDown
from tiltyard.messages.state import CombatantState, CooldownState

_READY = CooldownState()


class Cooldowns:
    """`length` is what an ability's `cooldown` comes to."""

    __slots__ = ("_rounds", "_ticks")

    def __init__(self, state: CombatantState) -> None:
        self._ticks, self._rounds = state.cooldowns, state.round_cooldowns

    def blocker(self, group: str, tick: int, round: int) -> CoolingDown | None:
        if group not in self._ticks and group not in self._rounds:
            return None
        ready_at = self._ticks.get(group, _READY).ready
        ready_round = self._rounds.get(group, _READY).ready
        if tick >= ready_at and round >= ready_round:
            return None
        return CoolingDown(
            group,
            ready_at if tick < ready_at else None,
            ready_round if round < ready_round else None,
        )

    def charges(self, group: str, ability: Ability, length: int, tick: int, round: int) -> int:
        """How many times it could start now, as far as cooldowns go."""
        if group not in self._ticks and group not in self._rounds:
            return ability.charges
        if self.blocker(group, tick, round):
            return 0
        spent = 0
        for clocks, now, each in self._clocks(ability, length, tick, round):
            spent = max(spent, -((now - clocks.get(group, _READY).full) // each))
        return max(1, ability.charges - spent)

    def shorten(
        self, group: str, ticks: int | None, rounds: int | None, tick: int, round: int
    ) -> Iterator[CooldownState | None]:
        """What it comes to in ticks, and then in rounds. None where nothing is taken off."""
        for clocks, cut, now in (self._ticks, ticks, tick), (self._rounds, rounds, round):
            running = clocks.get(group, _READY)
            if cut is None or running.full <= now:
                yield None
            else:
                clocks[group] = CooldownState(running.ready - cut, running.full - cut)
                yield clocks[group]

    def _clocks(
        self, ability: Ability, length: int, tick: int, round: int
    ) -> list[tuple[dict[str, CooldownState], int, int]]:
        both = (self._ticks, tick, length), (self._rounds, round, ability.cooldown_rounds)
        return [clock for clock in both if clock[2]]
