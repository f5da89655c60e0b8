"""The battle that bots fight in: for speed, it spares them what only a host needs."""

from collections.abc import Callable, Iterable
from typing import Unpack

from tiltyard.logs.journal import Json
from tiltyard.messages import Command, Rules
from tiltyard.messages.decisions import Decision

from ..engine.intake import Submission
from ..engine.recorder import Recorder
from ..engine.waves import Engine
from ..opening import FighterList, Options
from ..sync import SyncBattle


class _Telling(Recorder):
    """Hands on each bare decision, where a watcher would need a `Record` made of it."""

    __slots__ = ("_hear",)

    def __init__(self, engine: Engine, hear: Callable[[Decision], object]) -> None:
        super().__init__(engine.state.id, engine.clock, engine.journal, engine.intake)
        self._hear = hear

    def put(self, actor: str, cause: int | None, decision: Decision, extra: Json | None) -> None:
        self._hear(decision)
        if self._journal.listened:
            super().put(actor, cause, decision, extra)
        else:
            self._journal.seq += 1


class BotBattle(SyncBattle):
    """`hear` gets each decision as it is made, from when the first combatants have joined."""

    def __init__(
        self,
        rules: Rules,
        roster: FighterList,
        hear: Callable[[Decision], object],
        **options: Unpack[Options],
    ) -> None:
        self._hear = hear
        super().__init__(rules, roster, **options)

    def play(self, commands: Iterable[Command]) -> None:
        """One wave of commands that are known to be well formed, and whose answers nobody awaits.

        A `Wait` goes alone, and no further than `next_due`.
        """
        engine = self._engine
        engine.enter([*map(Submission, commands)])
        while engine.run_wave():
            pass
        engine.intake.ready.clear()
        if self._store:
            self._commit()
            if self.error:
                raise self.error

    def is_outranked(self, who: int, priority: int) -> bool:
        """Whether it can neither start nor queue anything of up to this priority."""
        member = self._engine.state.members[who]
        if member.buffer.window is None:
            for each in member.combatant.running.values():
                if each.ability.priority >= priority and each.ability.priority:
                    return True
        return False

    def _wake(self) -> None:
        """It is first called as the battle opens, before `on_spawn` has done anything."""
        if not isinstance(self._engine.recorder, _Telling):
            self._engine.recorder = _Telling(self._engine, self._hear)
        super()._wake()
