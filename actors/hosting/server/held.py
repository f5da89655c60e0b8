"""The presses that players have stamped with a later tick."""

from functools import partial

from tiltyard.messages import Command, Press
from tiltyard.messages.scalars import CommandId

from ...battle import Battle
from ...engine.answers import Promise
from .limits import MAX_HELD_PRESSES
from .replies import Code, Refused


class HeldPresses:
    """Presses that wait for their tick. Their limit is per combatant, not per connection."""

    def __init__(self, battle: Battle) -> None:
        self._battle = battle
        self._held: dict[int, dict[Promise, Press]] = {}

    def submit(self, command: Command, id: CommandId | None, at: int) -> Promise:
        """Submit a command, holding a press until `at`. A resent press gets its first promise."""
        if not isinstance(command, Press) or not (at or command.who in self._held):
            return self._battle.submit(command)
        if first := self.find(command):
            return first
        held = self._held.get(command.who, {})
        if at <= self._battle.tick:
            return self._battle.submit(command)
        if len(held) >= MAX_HELD_PRESSES:
            raise Refused(Code.FULL, f"only {MAX_HELD_PRESSES} presses may wait for their `at`", id)
        promise = self._battle.submit_at(at, command)
        self._held.setdefault(command.who, held)[promise] = command
        promise.when_done(partial(self._let_go, command.who, promise))
        return promise

    def find(self, press: Press) -> Promise | None:
        """The promise of an equal press that is held. One without an id equals no other."""
        held = self._held.get(press.who, {}) if press.id is not None else {}
        return next((promise for promise, other in held.items() if other == press), None)

    def _let_go(self, who: int, promise: Promise) -> None:
        del self._held[who][promise]
        if not self._held[who]:
            del self._held[who]
