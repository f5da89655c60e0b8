"""What the referee may ask of delivery itself."""

from typing import TypeAlias

from attrs import frozen

from tiltyard.messages.mail import Lineup
from tiltyard.messages.state import Member


@frozen
class StartActors:
    """Start a combatant's three actors."""

    member: Member
    lineup: Lineup


@frozen
class StopActors:
    who: int


@frozen
class AwaitQuiet:
    """Send `Quiet` once no message is in flight, as delivery does after any other mail."""


Request: TypeAlias = StartActors | StopActors | AwaitQuiet
