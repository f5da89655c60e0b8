"""One run of an ability, and how the proposals of its animation are judged."""

from attrs import define

from tiltyard.messages import Reason

from ..outbox import Envelope, Outbox
from .moves import Move


@define(eq=False)
class Instance:
    """`landed` counts the cues that have landed; `early` lists those proposed before their tick."""

    action: int
    move: Move
    button: str
    target: int | None
    started: int
    source: str
    cause: Outbox
    settling: bool
    holding: bool
    landed: int = 0
    early: tuple[int, ...] = ()
    deadline: Envelope | None = None

    def tick_of(self, index: int) -> int:
        return self.started + self.move.cues[index].at

    def takes_effect(self, index: int, grace: int) -> int:
        """When a cue lands if nothing more is heard: on time if proposed, else after the grace."""
        return self.tick_of(index) + (0 if index in self.early else grace)

    def next_deadline(self, grace: int) -> int:
        soonest = self.takes_effect(self.landed, grace)
        for index in self.early:
            if index >= self.landed:
                soonest = min(soonest, self.tick_of(index))
        return min(soonest, self.tick_of(-1)) if self.holding else soonest


def judge_proposal(instance: Instance | None, clip: str, name: str | None, now: int) -> Reason:
    """The verdict on a marker, or on the finish if `name` is None."""
    if instance is None:
        return Reason.STALE_ACTION
    if clip != instance.move.clip:
        return Reason.WRONG_CLIP
    index = instance.move.index.get(name)
    if index is None:
        return Reason.UNKNOWN_MARKER
    if index < instance.landed or index in instance.early:
        return Reason.DUPLICATE
    if now < instance.tick_of(index):
        return Reason.HELD_EARLY
    return Reason.ACCEPTED
