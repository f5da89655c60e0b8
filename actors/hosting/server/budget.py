"""How much of the server's time and disk one player may use."""

from ..limits import Allowance
from .limits import JOIN_COST, ServerLimits
from .replies import Code, Refused

_CATCH_UP_SECONDS = 20
_WASTE_SECONDS = 1000
_HELLO_RECORDS = 100  # A new connection takes about as long as reading so many records does.


class Budget:
    """One combatant's rate limits. Neither reconnecting nor the battle's sleep resets them.

    Each `spend_` method raises `Refused` if the player is past that rate.
    """

    def __init__(self, limits: ServerLimits) -> None:
        self._frames = Allowance(limits.frames_per_second)
        self._records = Allowance(limits.catch_up_records_per_second, _CATCH_UP_SECONDS)
        self._waste = Allowance(limits.wasted_commands_per_second, _WASTE_SECONDS)

    @property
    def waste_left(self) -> float:
        """The share of its burst of wasted commands that the player has not used."""
        return self._waste.share_left

    def spend_frames(self, count: int) -> None:
        _spend(self._frames, count, "send {} frames")

    def spend_hello(self) -> None:
        if self._records.share_left <= 0:
            raise _too_fast(self._records, "be caught up on {} records")
        self.spend_frames(JOIN_COST)
        self._records.spend(_HELLO_RECORDS)

    def return_hello(self) -> None:
        """Refund a refused hello, so that it does not use up the frames of the connected player."""
        self._frames.spend(-JOIN_COST)

    def owe_records(self, count: int) -> None:
        """Charge for the records that a hello read. Hellos are refused while that is overdrawn."""
        self._records.spend(count)

    def spend_command(self) -> None:
        """Count a command as wasted. If it starts an ability, `earn_commands` refunds it."""
        _spend(self._waste, 1, "send {} commands that start no ability")

    def earn_commands(self, count: int) -> None:
        self._waste.spend(-count)


def _spend(allowance: Allowance, amount: int, what: str) -> None:
    if allowance.spend(amount):
        allowance.spend(-amount)  # Trying again too soon does not lengthen the wait.
        raise _too_fast(allowance, what)


def _too_fast(allowance: Allowance, what: str) -> Refused:
    return Refused(Code.TOO_FAST, f"a player may {what.format(allowance.rate)} a second")
