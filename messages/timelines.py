"""An ability's timeline, for the rules that play it and the readers of logs that follow it."""

from .definitions import WINDOW_CLOSE, WINDOW_OPEN, Ability
from .state import Cue


def cues_of(ability: Ability) -> tuple[Cue, ...]:
    """Its markers and the two ends of its window, in the order that they land; then the finish."""
    marks = [Cue(marker.name, marker.at) for marker in ability.markers]
    if ability.window:
        marks += (Cue(WINDOW_OPEN, ability.window[0]), Cue(WINDOW_CLOSE, ability.window[1]))
    return (*sorted(marks, key=lambda cue: cue.at), Cue(None, ability.ticks))
