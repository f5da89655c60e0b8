"""What the tests of hosting share."""

import threading

import trio

from tiltyard.actors import replay
from tiltyard.logs import LogReader, audit
from tiltyard.messages import Press

SLASH = Press(who=1, ability="slash")


def events_of(path):
    return [record["event"] for record in LogReader(path)]


def assert_sound(path, *, finished=True):
    replayed = replay(LogReader(path))
    assert (replayed.difference, replayed.finished) == (None, finished)
    audited = audit(path)
    assert (audited.violations, audited.sealed) == ((), finished)


def explode(_):
    raise ZeroDivisionError("the host's bug")


async def until(condition):
    """For what a thread or another process brings about, whatever trio's clock is."""
    for _ in range(10_000):
        if condition():
            return
        await trio.to_thread.run_sync(threading.Event().wait, 0.003)
    raise AssertionError("it never came to that")
