"""Driving an engine with no battle around it, a wave at a time, for a caller with other work."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from tiltyard.messages import Command, Wait

from .intake import Submission
from .waves import Engine


def come_to_rest(engine: Engine) -> Iterator[None]:
    """A wait runs to its end, past its pause for a queued press's verdict, which nobody awaits."""
    while not engine.at_rest or engine.waits:
        if engine.at_rest:
            engine.go_on_waiting()
        engine.run_wave()
        yield


def send(engine: Engine, commands: Iterable[Command]) -> Iterator[None]:
    """Once the engine is at rest, these enter together, but for a `Wait`, which enters alone."""
    yield from come_to_rest(engine)
    for waits, run in groupby(map(Submission, commands), lambda each: type(each.command) is Wait):
        for batch in [[each] for each in run] if waits else [list(run)]:
            engine.enter(batch)
            yield from come_to_rest(engine)
