"""The round in which a battle was last fought.

A settlement moves the battle on to the next round before victory is judged. So the record of a win
in round 15 says round 16, and so do the records that tidy up after it. People are shown 15.
"""

from attrs import define

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Entered, Outcome, Picked, Resumption, Snapshot

from .journal import Json

_NOT_FIGHTING = frozenset(each.event for each in (Entered, Outcome, Picked, Resumption, Snapshot))
_GOES_ON = (Reason.BEGAN, Reason.INVALID)


@define
class LastRound:
    """Call `follow` with each record between a log's header and its footer.

    `number` is the latest round in which time passed or anything was done, as of the `tick`.
    `over` says whether the battle has ended, after which `number` stays as it is.
    """

    number: int = 0
    tick: int | None = None
    over: bool = False

    def follow(self, record: Json) -> None:
        event = record["event"]
        if event == Resumption.event:  # It may have set the ending aside.
            self.over = False
        if self.over:
            return
        if record["tick"] != self.tick or event not in _NOT_FIGHTING:
            self.number, self.tick = record["round"], record["tick"]
        self.over = event == Outcome.event and record["reason"] not in _GOES_ON

    def shown(self, round: int) -> int:
        """The round to show for a record that says `round`."""
        return min(round, self.number) if self.over else round
