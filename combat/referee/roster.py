"""Who is in the battle, as the referee knows it. Spawn numbers start at 1 and never repeat."""

from collections.abc import Iterable, Iterator

from attrs import define

from tiltyard.messages import Fighter
from tiltyard.messages.landings import Cause
from tiltyard.messages.mail import Lineup
from tiltyard.messages.state import CombatantState

from ..addresses import address


@define
class Seat:
    fighter: Fighter
    address: str
    alive: bool
    summoner: int | None
    revived: Cause | None


class Roster:
    """Everything here is in spawn order."""

    __slots__ = ("seats",)

    def __init__(self, combatants: Iterable[CombatantState]) -> None:
        self.seats: dict[int, Seat] = {}
        for each in combatants:
            self.add(each)

    def add(self, state: CombatantState) -> None:
        at = address("combatant", state.who)
        self.seats[state.who] = Seat(state.fighter, at, state.alive, state.summoner, state.revived)

    def is_alive(self, who: int) -> bool:
        return who in self.seats and self.seats[who].alive

    def revived_since(self, who: int, record: Cause) -> bool:
        seat = self.seats.get(who)
        return bool(seat and seat.revived and seat.revived.seq > record.seq)

    def life_of(self, who: int) -> tuple[Cause | None] | None:
        """It compares equal for as long as that combatant stays alive. None if it is not."""
        return (self.seats[who].revived,) if self.is_alive(who) else None

    def summons(self, who: int, *, alive: bool = True) -> Iterator[int]:
        return (n for n, seat in self.seats.items() if seat.summoner == who and seat.alive is alive)

    def side_of(self, who: int) -> str:
        return self.seats[who].fighter.side

    def living(self) -> list[int]:
        return [who for who, seat in self.seats.items() if seat.alive]

    def enemies(self, side: str) -> Iterator[int]:
        """The living of every other side."""
        return (who for who, seat in self.seats.items() if seat.alive and seat.fighter.side != side)

    def frontmost(self, side: str) -> int | None:
        """The living opponent with the lowest number."""
        for who, seat in self.seats.items():
            if seat.alive and seat.fighter.side != side:
                return who
        return None

    def allies(self, side: str, *, alive: bool = True) -> Iterator[int]:
        seats = self.seats.items()
        return (who for who, seat in seats if seat.alive is alive and seat.fighter.side == side)

    def standing(self) -> list[str]:
        return list(dict.fromkeys(seat.fighter.side for seat in self.seats.values() if seat.alive))

    def lineup(self) -> Lineup:
        return Lineup(
            {who: seat.fighter.side for who, seat in self.seats.items()},
            frozenset(who for who, seat in self.seats.items() if not seat.alive),
        )
