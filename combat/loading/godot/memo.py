"""Thousands of rows may ask one question, so each answer is kept, and each refusal too."""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

from tiltyard.messages import BadInput

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Unstated(Exception):
    """The script does not settle the question. The message says why."""


def once(work: Callable[[*Arguments], T]) -> Callable[[*Arguments], T]:
    """Cache a function's results and its refusals, as thousands of rows may ask the same thing."""
    answers: dict[tuple[*Arguments], T | BadInput | Unstated] = {}

    def answer(*arguments: *Arguments) -> T:
        if arguments not in answers:
            try:
                answers[arguments] = work(*arguments)
            except (BadInput, Unstated) as refused:
                answers[arguments] = refused
        found = answers[arguments]
        if isinstance(found, BadInput | Unstated):
            raise found.with_traceback(None)
        return found

    return answer
