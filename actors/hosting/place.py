"""An arena's entry for one battle id. It exists for as long as the arena may touch that log."""

import trio
from attrs import define, field

from ..battle import Battle
from .checkpoints import CheckpointedLog
from .limits import LogMeter
from .writer import QueuedLog


@define(eq=False)
class Place:
    """`settled` is set once the battle is running or has failed to start.

    `left` is set once the id is free again. Cancelling `recovering` abandons a wake, and cancelling
    `stay` puts a running battle to sleep.
    """

    id: str
    new: bool = False
    battle: Battle | None = None
    log: QueuedLog | None = None
    store: CheckpointedLog | None = None
    meter: LogMeter | None = None
    error: Exception | None = None
    recovering: trio.CancelScope = field(factory=trio.CancelScope)
    stay: trio.CancelScope = field(factory=trio.CancelScope)
    settled: trio.Event = field(factory=trio.Event)
    left: trio.Event = field(factory=trio.Event)

    async def stays(self) -> bool:
        """Whether the battle is running and not about to leave. This tests its log with a write."""
        if self.log and self._running:
            checked = trio.Event()
            self.log.append(b"", lambda _: checked.set())
            await checked.wait()
            if self.log.error:
                self.touch_log()
        return self._running

    def touch_log(self) -> None:
        """Make the battle commit even with no new record, so that it learns of its log's error."""
        if self.battle and not self.battle.closed:
            self.battle.observe(lambda: None, lambda _: None)

    @property
    def _running(self) -> bool:
        sound = self.battle and self.log and not (self.battle.closed or self.log.error)
        return bool(sound) and not self.stay.cancel_called
