"""Running an engine with no battle around it, as replay, recovery and what-if do."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tiltyard.logs.journal import Json
from tiltyard.messages import Command, Wait
from tiltyard.messages.scalars import MAX_TICKS

from .intake import Submission
from .waves import Engine


class Driver:
    """Its generators yield after each wave, so that a caller can do other work in between.

    An input from a log may get another `seq` here. The driver remembers which one it had there.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._logged = {seq: seq for seq in engine.intake.open}

    def step(self) -> bool:
        """Deliver a wave, or take up a wait that has paused. False if only an input can follow."""
        engine = self.engine
        if not engine.at_rest:
            engine.run_wave()
        elif engine.waits:
            engine.go_on_waiting()
        else:
            return False
        return True

    def come_to_rest(self) -> Iterator[None]:
        while self.step():
            yield

    def begin(self) -> Iterator[None]:
        self.engine.begin()
        return self.come_to_rest()

    def enter(self, inputs: Sequence[tuple[Submission, int | None]]) -> Iterator[None]:
        """Let these enter together and come to rest. Each has its `seq` in the log, or None."""
        engine = self.engine
        if inputs:
            numbered = enumerate(inputs, start=engine.journal.seq)
            self._logged |= {ours: seq for ours, (_, seq) in numbered if seq is not None}
            engine.enter([submission for submission, _ in inputs])
            yield from self.come_to_rest()
            engine.intake.ready.clear()  # Nobody awaits a verdict here.
            self._logged = {s: self._logged[s] for s in engine.intake.open if s in self._logged}

    def send(self, commands: Iterable[Command]) -> Iterator[None]:
        """Once the engine is at rest these enter together, except that a `Wait` enters alone."""
        yield from self.come_to_rest()
        for waits, run in groupby(commands, lambda each: type(each) is Wait):
            inputs = [(Submission(each), None) for each in run]
            for batch in [[each] for each in inputs] if waits else [inputs]:
                yield from self.enter(batch)

    def wait_until(self, tick: int) -> Iterator[None]:
        if (ticks := tick - self.engine.clock.tick) > 0:
            yield from self.send([Wait(ticks=min(ticks, MAX_TICKS))])

    def logged_input(self, record: Json) -> int | None:
        """The `seq` in the log of the input that one of this engine's records decides."""
        return self._logged.get(record.get("answers") or record.get("resolves") or 0)
