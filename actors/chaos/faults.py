"""The faults that chaos causes: lost, doubled or late inputs, and messages out of order.

Between actors, a message may be overtaken or delayed, or an actor may stall. From outside, a
command may be dropped, doubled, late or early. A run may also be cancelled at any turn. At its end
everything is delivered, abilities and delays run out, and each combatant is looked at.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, StrEnum, auto
from random import Random

from attrs import evolve

from tiltyard.combat.outbox import Envelope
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
    """Choose one run's faults. It gets only some of them, because one fault can hide another.

    `CANCEL` is rare, because it needs the run to be played twice.
    """
    return frozenset(
        fault for fault in Fault if dice.random() < (0.1 if fault is Fault.CANCEL else 0.6)
    )


def garbled(steps: Iterable[Step], faults: frozenset[Fault], dice: Random) -> Iterator[Step]:
    """Drop, double and reorder the steps, and renumber them. No wait is dropped or doubled."""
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


class Strategy(StrEnum):
    """How a run reorders messages. By default one run in five uses `PCT`.

    Under `RANDOM`, each message draws a delay, and actors stall. Under `PCT`, each chain of causes
    draws a priority, and the highest goes next. A chain's priority sinks at up to three points.
    """

    RANDOM = "random"
    PCT = "pct"


class Recorded:
    """Holds each message back for as many turns as a case says."""

    def __init__(self, delays: Mapping[str, int]) -> None:
        self._left = dict(delays)

    def pick(self, pending: Sequence[Envelope], names: list[str]) -> Sequence[int]:
        picks = []
        for place, name in enumerate(names):
            if self._left.get(name):
                self._left[name] -= 1
            else:
                picks.append(place)
        return picks


class Shuffled:
    """Each message may be overtaken for a few turns or delayed for many; an actor may stall."""

    def __init__(self, faults: frozenset[Fault], dice: Random) -> None:
        self._dice = dice
        self._overtake = dice.choice((0.05, 0.15, 0.4)) if Fault.OVERTAKE in faults else 0
        self._delay = dice.choice((0.01, 0.04, 0.12)) if Fault.DELAY in faults else 0
        self._stall = 0.02 if Fault.STALL in faults else 0
        self._turn = 0
        self._due: dict[Envelope, int] = {}
        self._stalled: dict[str, int] = {}

    def pick(self, pending: Sequence[Envelope], names: list[str]) -> Sequence[int]:
        dice, due, stalled = self._dice, self._due, self._stalled
        turn = self._turn = self._turn + 1
        if dice.random() < self._stall:
            stalled[dice.choice(pending).to] = turn + dice.randint(2, 30)
        picks = []
        for place, envelope in enumerate(pending):
            if envelope not in due:
                due[envelope] = turn + self._draw_delay()
            if due[envelope] <= turn and stalled.get(envelope.to, 0) <= turn:
                picks.append(place)
        if picks or self._delay or self._stall:
            return picks
        return [len(pending) - 1]  # Overtaking alone never lets a tick or an input in.

    def _draw_delay(self) -> int:
        roll = self._dice.random()
        if roll < self._delay:
            return self._dice.randint(4, 40)
        return self._dice.randint(1, 3) if roll > 1 - self._overtake else 0


class Prioritised:
    """Probabilistic concurrency testing (PCT): deliver the message of highest priority next.

    At a few random turns, that message's priority is lowered instead. A chain of causes plays the
    part of a thread: a message passes its priority to the first message that it causes, and the
    others draw their own. Ticks and inputs compete too, with a low priority.
    """

    _CHANGE_POINTS = 3
    _HOST_BELOW = 0.25
    _TURNS_A_STEP = 8

    def __init__(self, steps: int, dice: Random) -> None:
        self._dice = dice
        self._turn = 0
        self._changes = {
            dice.randint(1, steps * self._TURNS_A_STEP)
            for _ in range(dice.randint(0, self._CHANGE_POINTS))
        }
        self._priorities: dict[str, float] = {}
        self._bequests: dict[str, float] = {}
        self._host = dice.random() * self._HOST_BELOW

    def pick(self, pending: Sequence[Envelope], names: list[str]) -> Sequence[int]:
        priorities = self._priorities
        self._turn += 1
        for name in names:
            if name not in priorities:
                inherited = self._bequests.pop(name.rpartition("/")[0], None)
                priorities[name] = inherited or self._dice.random()
        first = max(names, key=priorities.__getitem__)
        if self._turn in self._changes:
            priorities[first] *= self._HOST_BELOW / 10
            first = max(names, key=priorities.__getitem__)
        if priorities[first] < self._host:
            self._host = self._dice.random() * self._HOST_BELOW
            return []
        self._bequests[first] = priorities.pop(first)
        return [names.index(first)]
