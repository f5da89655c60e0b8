"""Measuring how long something held, in ticks and in rounds at once."""

from attrs import define

from .figures import TimeHeld


@define
class Now:
    """The current tick, and how many settlements have `begun` and are `settled` in this log."""

    tick: int = 0
    begun: int = 0
    settled: int = 0


@define
class Stopwatch:
    """Measures ticks and rounds, and adds them to `time` when it stops. No round counts twice."""

    time: TimeHeld
    now: Now
    _since: int | None = None
    _counted: int = 0  # the last round that it has counted, or was not there for

    def run(self, running: bool) -> None:
        now = self.now
        if running and self._since is None:
            self._since, self._counted = now.tick, max(self._counted, now.settled)
        elif not running and self._since is not None:
            self.time.ticks += now.tick - self._since
            self.time.rounds += now.begun - self._counted
            self._since, self._counted = None, now.begun
