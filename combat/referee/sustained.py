"""Whom each running ability holds tags on, so that its end can release them."""

from tiltyard.messages import effects, mail
from tiltyard.messages.landings import Origin
from tiltyard.messages.state import BattleState

from ..combatant.holds import ability_source
from ..outbox import Outbox
from .roster import Roster


class Sustained:
    __slots__ = ("_ended", "_held")

    def __init__(self, battle: BattleState) -> None:
        self._held: dict[str, set[int]] = {}  # by source, while its instance runs
        self._ended: list[tuple[str, Outbox]] = []
        combatants = [each.combatant for each in battle.members.values()]
        for state in combatants:
            for each in state.running.values():
                if each.ability.sustains:
                    self._held[ability_source(state.who, each.action, each.name)] = set()
        for state in combatants if self._held else ():
            for hold in state.holds:
                if hold.source in self._held:
                    self._held[hold.source].add(state.who)

    def expect(self, landing: mail.Landing) -> None:
        """A landing has come in. News of its instance's end waits until the battle is quiet."""
        if any(map(effects.is_sustained, landing.effects)):
            self._held.setdefault(_source(landing.origin), set())

    def note_end(self, ended: mail.SustainerEnded, out: Outbox) -> None:
        self._ended.append((ended.source, out))

    def add(self, origin: Origin, target: int) -> bool:
        """False if the instance has ended, and can sustain nothing."""
        held = self._held.get(_source(origin))
        if held is not None:
            held.add(target)
        return held is not None

    def release(self, roster: Roster) -> bool:
        """Pass on the ends that have come in. False if there was nobody to tell."""
        told = False
        for source, out in self._ended:
            for who in sorted(self._held.pop(source, set()) & roster.seats.keys()):
                out.send(roster.seats[who].address, mail.SourceEnded(source))
                told = True
        self._ended.clear()
        return told


def _source(origin: Origin) -> str:
    return ability_source(origin.by, origin.action or 0, origin.via)
