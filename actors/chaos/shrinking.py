"""Making a failing case smaller for as long as the same invariant fails."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, combinations, pairwise
from typing import TypeAlias, TypeVar

from attrs import evolve

from tiltyard.messages import Wait, commands
from tiltyard.messages.scalars import MAX_TICKS

from .cases import Case, Listen, Run, Step
from .games import Game
from .running import run_case

T = TypeVar("T")

Shrinking: TypeAlias = Callable[[Case], object]

# Shrinking stops at either limit. They count work, not time, so that the result is repeatable.
MOST_TRIES = 2000
MOST_TURNS = 150_000
_FEW = 16
_LONG = 100


async def shrink(game: Game, run: Run, shrinking: Shrinking | None = None) -> Run:
    """Try the smaller cases of each pass in order, and start again whenever one still fails."""
    invariant, turns = run.violations[0].invariant, 0
    tried: set[str] = set()

    async def smaller_than(case: Case) -> Run | None:
        nonlocal turns
        for smaller in chain.from_iterable(propose(case) for propose in _PASSES):
            if len(tried) >= MOST_TRIES or turns >= MOST_TURNS:
                break
            if (key := repr(smaller)) not in tried:
                tried.add(key)
                again = await run_case(game, smaller)
                turns += again.turns
                same = [each for each in again.violations if each.invariant == invariant]
                if shrinking:
                    shrinking(again.case if same else case)
                if same:
                    return evolve(again, violations=same)
        return None

    while better := await smaller_than(run.case):
        run = better
    return run


def _without_chunks(items: Sequence[T]) -> Iterator[tuple[T, ...]]:
    """Yield the items with a chunk removed: all, each half, each quarter and so on, last first."""
    size = len(items)
    while size:
        for end in range(len(items), 0, -size):
            yield (*items[: max(0, end - size)], *items[end:])
        size //= 2


def _uncancelled(case: Case) -> Iterator[Case]:
    if case.cancel_at:
        for turn in (None, case.cancel_at // 2, case.cancel_at - 1):
            yield evolve(case, cancel_at=turn or None)


def _undisturbed(case: Case) -> Iterator[Case]:
    if case.delays:
        yield evolve(case, delays={})


def _fewer_steps(case: Case) -> Iterator[Case]:
    return (evolve(case, steps=steps) for steps in _without_chunks(case.steps))


def _fewer_delays(case: Case) -> Iterator[Case]:
    return (evolve(case, delays=dict(kept)) for kept in _without_chunks(list(case.delays.items())))


def _one_long_delay(case: Case) -> Iterator[Case]:
    """Several short delays along a chain often come to the same as one long one."""
    if 1 < len(case.delays) <= _FEW:
        for name in case.delays:
            yield evolve(case, delays={name: _LONG + sum(case.delays.values())})


def _joined_waits(case: Case) -> Iterator[Case]:
    """Deleting a wait moves all that follows. Giving its ticks to a neighbour does not."""
    waits = [(step, step.input.ticks) for step in case.steps if isinstance(step.input, Wait)]
    for (first, ticks), (second, more) in pairwise(waits):
        for kept, lost in ((first, second), (second, first)):
            longer = evolve(kept, input=Wait(ticks=min(ticks + more, MAX_TICKS)))
            steps = (longer if step is kept else step for step in case.steps if step is not lost)
            yield evolve(case, steps=tuple(steps))


def _fewer_pairs(case: Case) -> Iterator[Case]:
    """Some steps only make sense together, as a hold and its release do."""
    if len(case.steps) <= _FEW:
        for pair in combinations(case.steps, 2):
            yield evolve(case, steps=tuple(step for step in case.steps if step not in pair))


def _plainer_steps(case: Case) -> Iterator[Case]:
    for place, step in enumerate(case.steps):
        for plainer in _plainer(step):
            if plainer != step:
                yield evolve(case, steps=(*case.steps[:place], plainer, *case.steps[place + 1 :]))


def _plainer(step: Step) -> Iterator[Step]:
    yield evolve(step, with_next=False)
    input = step.input
    if isinstance(input, commands.Input):
        yield evolve(step, input=evolve(input, id=None))
    if isinstance(input, commands.Press):
        yield evolve(step, input=evolve(input, target=None))
    elif isinstance(input, commands.Apply):
        for fired in _without_chunks(input.effects):
            yield evolve(step, input=evolve(input, effects=fired))
    elif isinstance(input, Listen):
        yield evolve(step, input=evolve(input, again=False, raises=False))
        for then in _without_chunks(input.then):
            yield evolve(step, input=evolve(input, then=then))


def _shorter_delays(case: Case) -> Iterator[Case]:
    for name, turns in case.delays.items():
        for fewer in (1, turns // 2, turns - 1):
            if 0 < fewer < turns:
                yield evolve(case, delays={**case.delays, name: fewer})


_PASSES = (
    _uncancelled,
    _undisturbed,
    _fewer_steps,
    _fewer_delays,
    _joined_waits,
    _one_long_delay,
    _fewer_pairs,
    _plainer_steps,
    _shorter_delays,
)
