"""Keeping a step on its instance, when deleting other presses gives that another action id."""

from attrs import evolve

from tiltyard.messages import Cancel, ProposeFinish, ProposeMarker, Reason

from ..engine.answers import Promise
from .cases import Listen, Step, Unlisten

_ABOUT_AN_INSTANCE = (Cancel, ProposeMarker, ProposeFinish, Listen, Unlisten)


def aimed(step: Step, presses: dict[int, Promise]) -> Step:
    """Point a step at the instance that it is `of`, or else note which that is.

    `presses` has the earlier ones, by their steps' numbers.
    """
    input = step.input
    if not isinstance(input, _ABOUT_AN_INSTANCE):
        return step
    for number, promise in presses.items():
        answer = promise.answer
        if answer and answer.final:
            answer = answer.final.answer
        if not (answer and answer.reason is Reason.STARTED and answer.who == input.who):
            continue
        if number == step.of and answer.action:
            return evolve(step, input=evolve(input, action=answer.action))
        if step.of is None and answer.action == input.action:
            return evolve(step, of=number)
    return step
