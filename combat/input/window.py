"""The input window's table: what becomes of a press, by phase and by comparison of priorities."""

from enum import StrEnum

from tiltyard.messages import Phase, Reason
from tiltyard.messages.state import Queued, Window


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


def rival(window: Window, queued: Queued | None) -> Window | Queued:
    """What a press is compared with: the queued press once a cancel is under way."""
    return queued if queued and window.phase is Phase.AWAITING_RELEASE else window


def judge(window: Window, queued: Queued | None, priority: int, *, could_start: bool) -> Reason:
    theirs = rival(window, queued).priority
    rank = Rank.HIGHER if priority > theirs else Rank.EQUAL if priority == theirs else Rank.LOWER
    reason = TABLE[window.phase][rank]
    if reason is Reason.BUFFERED and queued:
        return Reason.FIRST_INPUT_WINS
    if reason in DISPLACES and not could_start:
        return Reason.CANNOT_START
    return reason
