"""A battle with no tasks: the same handlers and the same log, for search and synchronous hosts."""

from types import TracebackType
from typing import Self, Unpack

from tiltyard.messages import BattleState, Command, Rules, Wait

from .base import RECORDS_PER_WRITE, BaseBattle, Commit, Watcher
from .engine.answers import Answer, Promise
from .opening import FighterList, Options, prepare


class SyncBattle(BaseBattle):
    """A battle that needs no event loop. Use it in a `with` block, which finishes the log."""

    def __init__(
        self,
        rules: Rules | BattleState,
        roster: FighterList | None = None,
        *,
        watcher: Watcher | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Open it from rules and a roster, or from a saved state alone. `Options` has the keywords.

        The roster joins during this call, so only a `watcher` given here hears what `on_spawn`
        does.
        """
        super().__init__(*prepare(rules, roster, **options))
        self._running = False
        if watcher:
            self.watch(watcher)
        self._wake()

    def send(self, command: Command) -> Answer:
        """Send a command, and return its answer once all that it set off has resolved."""
        return self._answer(self.submit(command))

    def send_together(self, *commands: Command) -> list[Answer]:
        """Send commands that arrive at the same moment, in this order."""
        return [self._answer(promise) for promise in self.submit_together(*commands)]

    def advance(self, ticks: int) -> None:
        """Let time pass."""
        self.send(Wait(ticks=ticks))

    def fork(self, seed: int | None = None) -> "SyncBattle":
        """An independent battle that goes on from here, with no log, watchers or listeners.

        It rolls the dice that this one would, so give a bot's fork another `seed`. It shares this
        battle's hooks, unless those have a `copy`.
        """
        return fork_of(self, seed)

    def close(self) -> None:
        """Finish the log. Leaving the `with` block does this."""
        failed = self.error
        self._close()
        if self.error and not failed:
            raise self.error

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def _written(self, commit: Commit, error: Exception | None) -> None:
        super()._written(commit, error)
        if self._engine.intake.waiting:  # A callback has sent something, outside any run.
            self._wake()

    def _answer(self, promise: Promise) -> Answer:
        if promise.answer:
            return promise.answer
        if promise.done:
            raise self._closed()
        raise RuntimeError(
            "no answer yet: in a listener or a watcher, or under a seam, use `submit`"
        )

    def _wake(self) -> None:
        if self._running or self._telling:
            return
        self._running, engine = True, self._engine
        try:
            while not self.closed and (not engine.at_rest or engine.admit()):
                if (
                    not engine.run_wave()
                    or engine.journal.seq - self._committed > RECORDS_PER_WRITE
                ):
                    self._commit()
        except Exception as error:
            self._fail(error)
        finally:
            self._running = False
        if self.error:
            raise self.error


def fork_of(battle: BaseBattle, seed: int | None) -> SyncBattle:
    return SyncBattle(battle.save(), seed=seed, hooks=battle._engine.hooks.hooks.forked())
