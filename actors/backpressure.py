"""Keeping a battle from running ahead of its log's store, or from writing too fast.

Past `MOST_UNWRITTEN_BYTES`, a battle lets no input in, and an `advance` waits. Once its queue is
full too, `send` and `submit` raise `Overloaded`. Past `HOPELESS_BYTES` a paced battle fails, as if
a write had failed.
"""

from collections.abc import Callable
from typing import TypeAlias

from tiltyard.logs import LogError
from tiltyard.messages import Wait

from .engine.answers import Overloaded
from .engine.intake import Submission
from .engine.waves import Engine
from .pacing import Pace

# While more than this waits for a slow store, inputs wait too. A paced battle's time goes
# on, and makes more records, so past the second bound it fails. Its log stays resumable.
MOST_UNWRITTEN_BYTES = 2**20
HOPELESS_BYTES = 32 * 2**20

# It is told the size of each write to the log, and returns the seconds for which a paced battle
# must now stand still. If it raises `LogError`, the battle fails with that.
Meter: TypeAlias = Callable[[int], float]


class Backpressure:
    """Each method is told how many bytes of the log are still `unwritten`."""

    __slots__ = ("_engine", "_meter", "_pace")

    def __init__(self, engine: Engine, pace: Pace | None, meter: Meter | None) -> None:
        self._engine = engine
        self._pace = pace
        self._meter = meter

    def check_room(self, submissions: list[Submission], unwritten: int) -> None:
        """Raise `Overloaded` if these can neither enter nor wait."""
        state, waiting = self._engine.state, self._engine.intake.waiting
        full = (
            unwritten > MOST_UNWRITTEN_BYTES and len(waiting) >= state.rules.limits.waiting_inputs
        )
        if full and not all(each.cleans_up for each in submissions):
            raise Overloaded(f"battle {state.id!r} is waiting for its log, and its queue is full")

    def failure(self, unwritten: int) -> LogError | None:
        """Why the battle cannot go on, if its store is too far behind."""
        if not self._pace or unwritten <= HOPELESS_BYTES:
            return None
        behind = f"its log is more than {HOPELESS_BYTES // 2**20} MiB behind"
        return LogError(f"battle {self._engine.state.id!r} cannot go on: {behind}")

    def lets_inputs_in(self, unwritten: int) -> bool:
        """False if none waits. Time moves only once the watchers have heard all before it."""
        engine, waiting = self._engine, self._engine.intake.waiting
        if not waiting or unwritten > MOST_UNWRITTEN_BYTES:
            return False
        return not (unwritten and engine.pauses and type(waiting[0].command) is Wait)

    def count(self, size: int) -> None:
        """Count a write against the battle's limits. Raises `LogError` past them."""
        if self._meter and (seconds := self._meter(size)) and self._pace:
            self._pace.stand_still(seconds)

    def holds_time_up(self, unwritten: int) -> bool:
        """Whether a long wait must pause."""
        return self._pace.stands_still if self._pace else unwritten > MOST_UNWRITTEN_BYTES
