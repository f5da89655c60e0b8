"""What may go wrong in a run, and what the world outside does to inputs on their way in."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from random import Random

from attrs import evolve

from tiltyard.messages import Wait

from .cases import Step

_CHANCE = 0.06
_MOST_STEPS_LATE = 6


class Fault(Enum):
    # Between actors
    OVERTAKE = auto()
    DELAY = auto()
    STALL = auto()
    # From outside
    DROP = auto()
    DOUBLE = auto()
    LATE = auto()
    EARLY = auto()
    # The battle as a whole
    CANCEL = auto()


def draw_faults(dice: Random) -> frozenset[Fault]:
    """Some faults hide others, so each run has only some. A cancel costs a second playing."""
    return frozenset(
        fault for fault in Fault if dice.random() < (0.1 if fault is Fault.CANCEL else 0.6)
    )


def garbled(steps: Iterable[Step], faults: frozenset[Fault], dice: Random) -> Iterator[Step]:
    """The steps as they arrive, numbered afresh. Time itself is never lost or doubled."""
    for number, step in enumerate(_arrivals(iter(steps), faults, dice), start=1):
        yield evolve(step, number=number) if step.number != number else step


def _arrivals(steps: Iterator[Step], faults: frozenset[Fault], dice: Random) -> Iterator[Step]:
    def strikes(fault: Fault) -> bool:
        return dice.random() < _CHANCE and fault in faults

    def put_off(step: Step, place: int) -> None:
        late.setdefault(place, []).append(step)

    late: dict[int, list[Step]] = {}
    for place, step in enumerate(steps):
        if strikes(Fault.EARLY) and (hasty := next(steps, None)):
            yield hasty
        if isinstance(step.input, Wait):
            yield step
        elif strikes(Fault.LATE):
            put_off(step, place + dice.randint(1, _MOST_STEPS_LATE))
        elif not strikes(Fault.DROP):
            yield step
            if strikes(Fault.DOUBLE):
                put_off(step, place + dice.randint(0, _MOST_STEPS_LATE))
        yield from late.pop(place, ())
    for place in sorted(late):
        yield from late[place]
