"""The checks of direct activation and of a forced interrupt. Nothing here has a side effect."""

from collections.abc import Mapping

from attrs import define

from tiltyard.messages import Interrupt, MayTarget, Reason, effects
from tiltyard.messages.evidence import BadTarget, Blocker, Crowded, Outranked, Unaffordable
from tiltyard.messages.mail import Lineup

from .conditions import unmet
from .cooldowns import Cooldowns
from .instance import Instance
from .ledger import Ledger
from .moves import Move
from .vitals import Vitals


@define
class Arbiter:
    running: Mapping[int, Instance]
    ledger: Ledger
    vitals: Vitals
    cooldowns: Cooldowns
    lineup: Lineup
    most_running: int

    def blockers(
        self, move: Move, target: int | None, tick: int, round: int, gone: Instance | None = None
    ) -> tuple[Blocker, ...]:
        """Every reason that `move` cannot start, in the order that refusals report them.

        With `gone`, the question is whether it could start if that instance were cancelled.
        """
        found = (
            None if gone else self._outranked(move),
            *unmet(move.ability.requires, self.ledger, self.vitals, gone.source if gone else None),
            self._unaffordable(move) if move.ability.cost else None,
            self.cooldowns.blocker(move, tick, round),
            None if target is None else self._bad_target(move, target),
            self._crowded(move, gone),
        )
        return tuple(filter(None, found))

    def _outranked(self, move: Move) -> Outranked | None:
        for each in self.running.values():
            if each.move.priority > 0 and each.move.priority >= move.priority:
                return Outranked(each.move.name, each.action, each.move.priority, move.priority)
        return None

    def _unaffordable(self, move: Move) -> Unaffordable | None:
        has = self.vitals.resources
        needs = {name: cost for name, cost in move.ability.cost.items() if has.get(name, 0) < cost}
        return Unaffordable(needs, {name: has.get(name, 0) for name in needs}) if needs else None

    def _bad_target(self, move: Move, target: int) -> BadTarget | None:
        side, allowed = self.lineup.sides.get(target), move.ability.may_target
        if side is None:
            return BadTarget(target, "unknown", allowed.value)
        if target in self.lineup.dead:
            return BadTarget(target, "dead", allowed.value)
        relation = MayTarget.ALLY if side is self.vitals.fighter.side else MayTarget.ENEMY
        if allowed not in (relation, MayTarget.ANY):
            return BadTarget(target, "wrong_side", allowed.value)
        return None

    def _crowded(self, move: Move, gone: Instance | None) -> Crowded | None:
        if len(self.running) < self.most_running:
            return None
        staying = (each for each in self.running.values() if each is not gone)
        count = sum(each.move.priority >= move.priority for each in staying)
        return Crowded(self.most_running) if count >= self.most_running else None


def judge_interrupt(priority: int, interrupt: Interrupt | effects.Interrupt) -> Reason:
    """The verdict on one running instance."""
    if interrupt.min is not None and priority < interrupt.min:
        return Reason.OUT_OF_RANGE
    if interrupt.max is not None and priority > interrupt.max:
        return Reason.OUT_OF_RANGE
    if interrupt.strength is not None and priority > interrupt.strength:
        return Reason.TOO_WEAK
    return Reason.INTERRUPTED
