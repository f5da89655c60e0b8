"""What an arena knows of an id, from before its log is touched until after."""

import trio
from attrs import define, field

from ..battle import Battle
from .checkpoints import CheckpointedLog
from .limits import LogMeter
from .writer import QueuedLog


@define(eq=False)
class Place:
    """It is `settled` once it has a battle, or is known to get none."""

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
        """Whether its battle is not leaving, and its log still takes writes."""
        if self.log and self._running:
            checked = trio.Event()
            self.log.append(b"", lambda _: checked.set())
            await checked.wait()
            if self.log.error:
                self.touch_log()
        return self._running

    def touch_log(self) -> None:
        """Have the battle commit, though it has no record: it then hears of its log's error."""
        if self.battle and not self.battle.closed:
            self.battle.observe(lambda: None, lambda _: None)

    @property
    def _running(self) -> bool:
        sound = self.battle and self.log and not (self.battle.closed or self.log.error)
        return bool(sound) and not self.stay.cancel_called
