"""The battle that bots fight in. For speed, it skips the checks and answers that a host needs."""

from collections.abc import Iterable
from typing import Unpack

from tiltyard.messages import Command, Rules

from ..engine.intake import Submission
from ..engine.recorder import Hear
from ..opening import FighterList, Options
from ..sync import SyncBattle


class BotBattle(SyncBattle):
    """`hear` is called with each decision that is made after the first combatants have joined."""

    def __init__(
        self,
        rules: Rules,
        roster: FighterList,
        hear: Hear,
        **options: Unpack[Options],
    ) -> None:
        self._hear = hear
        super().__init__(rules, roster, **options)

    def play(self, commands: Iterable[Command]) -> None:
        """Send commands as one wave, without checking their form or returning their answers.

        A `Wait` must be sent alone, and must not go past `next_due`.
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

    def is_alive(self, who: int) -> bool:
        member = self._engine.state.members.get(who)
        return member is not None and member.combatant.alive

    def on_side(self, side: str, *, alive: bool = True) -> list[int]:
        everybody = (each.combatant for each in self._engine.state.members.values())
        return [each.who for each in everybody if each.alive is alive and each.fighter.side == side]

    def against(self, side: str) -> list[int]:
        everybody = (each.combatant for each in self._engine.state.members.values())
        return [each.who for each in everybody if each.alive and each.fighter.side != side]

    def is_playing_out(self) -> bool:
        """Whether an ability still runs, or a projectile flies."""
        state = self._engine.state
        running = (m.combatant.running or m.combatant.finishing for m in state.members.values())
        return self.next_due is not None and (bool(state.referee.delayed) or any(running))

    def is_outranked(self, who: int, priority: int) -> bool:
        """Whether the combatant can neither start nor queue an ability of up to this priority."""
        member = self._engine.state.members[who]
        if member.buffer.window is None:
            for each in member.combatant.running.values():
                if each.ability.priority >= priority and each.ability.priority:
                    return True
        return False

    def _wake(self) -> None:
        """Attach `hear`. This first runs as the battle opens, so it hears what `on_spawn` does."""
        self._engine.recorder.hear = self._hear
        super()._wake()
