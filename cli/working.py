"""What the commands that play many battles share: processes, code for them, and a progress bar."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Annotated, Any, TypeAlias

import typer
from rich.progress import Progress

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import describe_error, never_runs
from tiltyard.messages import BadInput, Problem

from .console import err
from .options import imported

JobsOption: TypeAlias = Annotated[
    int, typer.Option("--jobs", min=1, max=256, help="How many processes to use.")
]


@contextmanager
def working(jobs: int) -> Iterator[tuple[Executor | None, Progress]]:
    """The bar has no thread to redraw it, as processes may be forked: update it with `refresh`."""
    with (
        ProcessPoolExecutor(jobs) if jobs > 1 else nullcontext() as pool,
        Progress(
            console=err, transient=True, disable=not err.is_terminal, auto_refresh=False
        ) as bar,
    ):
        try:
            yield pool, bar
        except BrokenExecutor:
            cause = "a process ended before its work was done: it crashed, or ran out of memory"
            raise BadInput([Problem(("--jobs",), cause)]) from None


def load_function(option: str, name: str, jobs: int) -> Callable[..., Any]:
    function = imported(option, name)
    if not callable(function) or never_runs(function):
        raise BadInput([Problem((option,), f"{name} is not a plain function")])
    try:
        pickle.dumps(function if jobs > 1 else None)
    except (pickle.PicklingError, AttributeError, TypeError):
        cause = f"{name} cannot go to other processes: define it with `def`, or leave out --jobs"
        raise BadInput([Problem((option,), cause)]) from None
    return function


def make_hooks(name: str) -> Hooks:
    """Each process imports the hooks for itself, so they need not pickle."""
    found = _imported_once("--hooks", name)
    try:
        hooks = found() if callable(found) else found
    except Exception as error:
        raise BadInput([Problem(("--hooks",), f"{name}: {describe_error(error)}")]) from None
    if not isinstance(hooks, Hooks):
        cause = f"{name} is not a Hooks object, or a function that makes one; write MODULE:NAME"
        raise BadInput([Problem(("--hooks",), cause)])
    return hooks


_imported_once = cache(imported)
