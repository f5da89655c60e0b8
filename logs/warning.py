"""Telling the operator that some of the host's code has failed, without ever failing the battle.

Failures are of one *kind* if they have the same event, hook, type of error and line that raised it.
The whole process may report only so many of a kind each minute. So that one noisy battle cannot use
those up, a battle reports only its 1st, 10th, 100th... of a kind, or else one a minute.
"""

import sys
from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Lock
from time import monotonic
from traceback import format_exception, walk_tb
from typing import Any, Literal, TextIO, TypeAlias

import structlog
from attrs import Factory, define, field, frozen
from structlog.processors import TimeStamper, add_log_level
from structlog.typing import ExcInfo

from .forwarding import StructLogger
from .wording.text import printable

PERIOD_SECONDS = 60
MOST_PER_PERIOD = 30
MOST_KINDS = 256


@frozen
class HostFailure:
    """Some of your code has raised `error`, or a `hook` has given a bad answer.

    `event` is `hook_failed`, `listener_failed`, `callback_failed` or `logger_failed`. Without
    `on_failure`, it is logged as a warning with that name. The warning goes to the battle's
    `logger`, or else to structlog if you have configured it, or else to standard error. If the same
    failure repeats, most repeats are only counted, in the next warning's `left_out`.
    """

    event: Literal["hook_failed", "listener_failed", "callback_failed", "logger_failed"]
    battle: str
    error: Exception
    hook: str | None = None

    @property
    def kind(self) -> Hashable:
        lines = [
            (frame.f_code.co_filename, line) for frame, line in walk_tb(self.error.__traceback__)
        ]
        return self.event, self.hook, type(self.error).__qualname__, tuple(lines[-1:])


OnFailure: TypeAlias = Callable[[HostFailure], object]


@define
class _BattleCount:
    failures: int = 0
    milestone: int = 1
    quiet_until: float = 0


@define
class _ProcessCount:
    period_ends: float = 0
    told: int = 0
    left_out: int = 0


BattleCounts: TypeAlias = dict[Hashable, _BattleCount]


@define
class Throttle:
    """Decides which failures are reported. Past `MOST_KINDS`, new kinds count as one."""

    clock: Callable[[], float] = monotonic
    _kinds: dict[Hashable, _ProcessCount] = field(factory=dict, init=False)
    _lock: Lock = field(default=Factory(Lock), init=False)  # A `SyncBattle` may be on any thread.

    def admit(self, kind: Hashable, battle: BattleCounts) -> int | None:
        """Count a failure, and return None if it should not be reported.

        Otherwise return how many of its kind were left out since the last report.
        """
        with self._lock:
            now = self.clock()
            if kind not in self._kinds and len(self._kinds) >= MOST_KINDS:
                self._kinds = {k: each for k, each in self._kinds.items() if each.period_ends > now}
            shared = self._kinds.setdefault(_within(self._kinds, kind), _ProcessCount())
            own = battle.setdefault(_within(battle, kind), _BattleCount())
            if now >= shared.period_ends:
                shared.period_ends, shared.told = now + PERIOD_SECONDS, 0
            own.failures += 1
            due = own.failures >= own.milestone or now >= own.quiet_until
            if not due or shared.told >= MOST_PER_PERIOD:
                shared.left_out += 1
                return None
            own.milestone, own.quiet_until = own.failures * 10, now + PERIOD_SECONDS
            left_out, shared.left_out = shared.left_out, 0
            shared.told += 1
            return left_out


def _within(counts: dict[Hashable, Any], kind: Hashable) -> Hashable:
    return kind if kind in counts or len(counts) < MOST_KINDS else None


THROTTLE = Throttle()


def warn(failure: HostFailure, logger: StructLogger | None, counts: BattleCounts) -> None:
    """Report a failure to the battle's `logger`, or else structlog, or else standard error."""
    if (left_out := THROTTLE.admit(failure.kind, counts)) is None:
        return
    fields = {"battle": failure.battle, "hook": failure.hook, "left_out": left_out or None}
    fields = {key: value for key, value in fields.items() if value is not None}
    with suppress(Exception):
        if logger is None and structlog.is_configured():
            logger = structlog.get_logger("tiltyard")
        if logger is not None:
            logger.warning(failure.event, exc_info=failure.error, **fields)
            return
    with suppress(Exception):
        _standard_error().warning(failure.event, exc_info=failure.error, **fields)


def tell(level: Literal["info", "warning"], event: str, **fields: Any) -> None:
    """Log an event of an arena or a server. If structlog is not set up, only warnings are shown."""
    with suppress(Exception):
        if structlog.is_configured():
            getattr(structlog.get_logger("tiltyard"), level)(event, **fields)
        elif level == "warning":
            _standard_error().warning(event, **fields)


def _standard_error() -> Any:
    """A logger to standard error. structlog's default would mix with a command's output."""
    renderer = structlog.dev.ConsoleRenderer(
        colors=False, repr_native_str=True, exception_formatter=_write_traceback
    )
    processors = add_log_level, TimeStamper("iso"), renderer
    return structlog.BoundLogger(structlog.WriteLogger(sys.stderr), processors, {})


def _write_traceback(file: TextIO, exc_info: ExcInfo) -> None:
    """An error may quote a player's text, which must not steer the terminal."""
    text = "".join(format_exception(*exc_info)).rstrip()
    file.write("\n" + "\n".join(map(printable, text.split("\n"))))
