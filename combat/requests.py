"""What the referee may ask of delivery itself."""

from typing import TypeAlias

from attrs import frozen

from tiltyard.messages import Fighter
from tiltyard.messages.mail import Lineup


@frozen
class StartActors:
    """Start a combatant's three actors."""

    who: int
    fighter: Fighter
    lineup: Lineup


@frozen
class StopActors:
    who: int


@frozen
class AwaitQuiet:
    """Send `Quiet` once no message is in flight."""


Request: TypeAlias = StartActors | StopActors | AwaitQuiet
