"""The input window's table: what becomes of a press, by phase and by comparison of priorities."""

from enum import StrEnum

from attrs import define

from tiltyard.messages import Phase, Reason
from tiltyard.messages.mail import Window, WindowPress


class Rank(StrEnum):
    HIGHER = "higher"
    EQUAL = "equal"
    LOWER = "lower"


TABLE = {
    Phase.IN_WINDOW: {
        Rank.HIGHER: Reason.HIGHER_CANCELS,
        Rank.EQUAL: Reason.BUFFERED,
        Rank.LOWER: Reason.BUFFERED,
    },
    Phase.POST_WINDOW: {
        Rank.HIGHER: Reason.POST_WINDOW_CANCELS,
        Rank.EQUAL: Reason.POST_WINDOW_CANCELS,
        Rank.LOWER: Reason.POST_WINDOW_CANCELS,
    },
    Phase.AWAITING_RELEASE: {
        Rank.HIGHER: Reason.REPLACED_QUEUED,
        Rank.EQUAL: Reason.REPLACEMENT_REFUSED,
        Rank.LOWER: Reason.REPLACEMENT_REFUSED,
    },
}

CANCELS = frozenset({Reason.HIGHER_CANCELS, Reason.POST_WINDOW_CANCELS})
DISPLACES = CANCELS | {Reason.REPLACED_QUEUED}
QUEUES = DISPLACES | {Reason.BUFFERED}


@define
class WindowState:
    """The instance that a buffer is attached to, its phase, and the one queued press."""

    window: Window
    phase: Phase
    queued: WindowPress | None = None
    ticket: int | None = None

    @property
    def rival(self) -> Window | WindowPress:
        """What a press is compared with: the queued press once a cancel is under way."""
        if self.phase is Phase.AWAITING_RELEASE and self.queued:
            return self.queued
        return self.window


def judge(state: WindowState, priority: int, *, could_start: bool) -> Reason:
    rival = state.rival.priority
    rank = Rank.HIGHER if priority > rival else Rank.EQUAL if priority == rival else Rank.LOWER
    reason = TABLE[state.phase][rank]
    if reason is Reason.BUFFERED and state.queued:
        return Reason.FIRST_INPUT_WINS
    if reason in DISPLACES and not could_start:
        return Reason.CANNOT_START
    return reason
