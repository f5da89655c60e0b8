"""Who is in the battle, as the referee knows it. Spawn numbers start at 1 and never repeat."""

from collections.abc import Iterable

from attrs import define

from tiltyard.messages import Fighter, Side, To
from tiltyard.messages.mail import Lineup

from ..addresses import address


@define
class Seat:
    fighter: Fighter
    address: str
    alive: bool = True


class Roster:
    __slots__ = ("_living", "_version", "seats", "spawned")

    def __init__(self) -> None:
        self.seats: dict[int, Seat] = {}
        self.spawned = 0
        self._version = 0
        self._living: dict[Side, dict[int, None]] = {side: {} for side in Side}

    def add(self, fighter: Fighter) -> int:
        self.spawned += 1
        self.seats[self.spawned] = Seat(fighter, address("combatant", self.spawned))
        self._living[fighter.side][self.spawned] = None
        return self.spawned

    def fall(self, who: int) -> None:
        seat = self.seats[who]
        seat.alive = False
        self._living[seat.fighter.side].pop(who, None)

    def remove(self, who: int) -> Seat:
        self.fall(who)
        return self.seats.pop(who)

    def is_alive(self, who: int) -> bool:
        return who in self.seats and self.seats[who].alive

    def living(self, side: Side) -> Iterable[int]:
        """In spawn order."""
        return self._living[side].keys()

    def standing(self) -> list[Side]:
        return [side for side in Side if self._living[side]]

    def targets(self, to: To, by: int, side: Side, named: int | None) -> tuple[int, ...]:
        """Whom `to` means from `by`. One who is named may be dead, and will say so itself."""
        if to is To.SELF or (to is To.SINGLE and named is not None):
            who = by if to is To.SELF or named is None else named
            return (who,) if who in self.seats else ()
        if to is To.ALL_ALLIES:
            return tuple(self._living[side])
        if to is To.ALL_ENEMIES:
            return tuple(self._living[side.opponent])
        frontmost = next(iter(self._living[side.opponent]), None)
        return () if frontmost is None else (frontmost,)

    def lineup(self) -> Lineup:
        self._version += 1
        return Lineup(
            self._version,
            {who: seat.fighter.side for who, seat in self.seats.items()},
            frozenset(who for who, seat in self.seats.items() if not seat.alive),
            self.spawned,
        )
