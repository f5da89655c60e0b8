"""What the commands that play many battles share: processes, and a progress bar."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from multiprocessing import parent_process
from threading import Thread
from typing import Annotated, TypeAlias

import typer
from rich.progress import Progress

from tiltyard.messages import BadInput

from .console import err

JobsOption: TypeAlias = Annotated[
    int, typer.Option("--jobs", min=1, max=256, help="How many processes to use.")
]


@contextmanager
def working(jobs: int) -> Iterator[tuple[Executor | None, Progress]]:
    """A pool of processes, or None for one job, and a progress bar.

    Update the bar with `refresh=True`. It has no thread to redraw it, as processes may be forked.
    """
    workers = ProcessPoolExecutor(jobs, initializer=_end_with_parent) if jobs > 1 else None
    with (
        workers or nullcontext() as pool,
        Progress(
            console=err, transient=True, disable=not err.is_terminal, auto_refresh=False
        ) as bar,
    ):
        try:
            yield pool, bar
        except BrokenExecutor:
            cause = "a process ended before its work was done: it crashed, or ran out of memory"
            raise BadInput.at("--jobs", cause) from None


def _end_with_parent() -> None:
    """Make this worker exit when the command does, even if the command is killed."""

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=wait, daemon=True).start()
