"""Many independent jobs, on one core or on any executor, with the same result."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from typing import TypeVar

from tiltyard.combat import Hooks

Job = TypeVar("Job")
Result = TypeVar("Result")
Progress = Callable[[int], object]
HookSource = Hooks | Callable[[], Hooks | None] | None

JOBS_A_BATCH = 25


def spread(
    work: Callable[[Sequence[Job]], Result], jobs: Sequence[Job], executor: Executor | None
) -> Iterator[Result]:
    """Results come in order, from batches that do not depend on who runs them."""
    batches = [jobs[start : start + JOBS_A_BATCH] for start in range(0, len(jobs), JOBS_A_BATCH)]
    return (executor.map if executor else map)(work, batches)


def fresh_hooks(source: HookSource) -> Hooks:
    """Hooks for one job, so that the state which they keep does not pass to the next."""
    return ((source() if callable(source) else source) or Hooks()).forked()
