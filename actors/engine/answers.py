"""What a command gets back, and how a caller waits for it."""

from collections.abc import Callable

from attrs import field, frozen

from tiltyard.messages import Record


class BattleClosed(Exception):
    """The battle was closed, was cancelled or failed, so there will be no answer."""


class Overloaded(Exception):
    """The battle's log is stalled and its queue is full, so even a refusal cannot be recorded."""


class Promise:
    """An answer to come. It is `done` with an `answer`, or without one if the battle closed."""

    __slots__ = ("_callbacks", "answer", "done")

    def __init__(self) -> None:
        self.done = False
        self.answer: Answer | None = None
        self._callbacks: list[Callable[[], object]] = []

    def then(self, callback: Callable[[], object]) -> None:
        """Call this once the promise is done, at once if it already is."""
        if self.done:
            callback()
        else:
            self._callbacks.append(callback)

    def keep(self, answer: "Answer | None") -> None:
        if not self.done:
            self.done, self.answer = True, answer
        try:
            while self._callbacks:
                self._callbacks.pop(0)()
        finally:
            if self._callbacks:  # One has raised, and the rest must not be left waiting.
                self.keep(answer)


@frozen
class Answer(Record):
    """The record that answers a command. A queued press also has its `final` verdict to come."""

    final: Promise | None = field(default=None, eq=False, repr=False)

    @property
    def queued(self) -> bool:
        return self.final is not None

    @classmethod
    def of(cls, record: Record, final: Promise | None = None) -> "Answer":
        at = record.seq, record.tick, record.round, record.actor, record.cause
        return cls(*at, record.decision, final)

    def record(self) -> Record:
        """As plain data, with no promise."""
        return Record(self.seq, self.tick, self.round, self.actor, self.cause, self.decision)
