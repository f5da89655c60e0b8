"""How the proposals of an instance's animation are judged. None of them changes an outcome."""

from tiltyard.messages import Reason
from tiltyard.messages.state import Instance


def judge_proposal(
    instance: Instance | None, clip: str, name: str | None, now: int
) -> tuple[Reason, int]:
    """The verdict on a marker, or on the finish if `name` is None; and its place among the cues."""
    if instance is None:
        return Reason.STALE_ACTION, 0
    if clip != instance.clip:
        return Reason.WRONG_CLIP, 0
    for place, cue in enumerate(instance.cues):
        if cue.name != name:
            continue
        if place < instance.landed or place in instance.early:
            return Reason.DUPLICATE, place
        return Reason.HELD_EARLY if now < instance.started + cue.at else Reason.ACCEPTED, place
    return Reason.UNKNOWN_MARKER, 0
