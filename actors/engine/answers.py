"""What a command gets back, and how a caller waits for it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import iscoroutinefunction, signature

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

    def then(self, callback: "Callable[[], object] | Callable[[Answer | None], object]") -> None:
        """Call this once the promise is done, at once if it already is.

        If it can take an argument it is given the answer, or None if the battle has closed.
        """
        self.when_done(partial(_give_answer, callback, self) if _takes_one(callback) else callback)  # type: ignore[arg-type]

    def when_done(self, callback: Callable[[], object]) -> None:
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


def check_plain(callback: object) -> None:
    if iscoroutinefunction(callback):
        raise TypeError("a callback is never awaited: use a plain function, and `submit` in it")


def _takes_one(callback: Callable[..., object]) -> bool:
    """Whether it can take an argument. Raises `TypeError` if it needs more than one."""
    check_plain(callback)
    try:
        takes = signature(callback)
    except ValueError:  # Some built-in functions do not say.
        return False
    with suppress(TypeError):
        takes.bind(None)
        return True
    takes.bind()
    return False


def _give_answer(callback: Callable[..., object], promise: Promise) -> None:
    callback(promise.answer)


@frozen
class Answer(Record):
    """The `Record` that answers a command. A refusal is an answer too, so test `accepted`."""

    final: Promise | None = field(default=None, eq=False, repr=False)
    """For a queued press, the promise of its verdict. Otherwise None."""

    @property
    def queued(self) -> bool:
        """Whether this is a press that waits for the running ability to end."""
        return self.final is not None

    @classmethod
    def of(cls, record: Record, final: Promise | None = None) -> "Answer":
        at = record.seq, record.tick, record.round, record.actor, record.cause
        return cls(*at, record.decision, final)

    def record(self) -> Record:
        """As plain data, with no promise."""
        return Record(self.seq, self.tick, self.round, self.actor, self.cause, self.decision)
