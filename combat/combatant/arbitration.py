"""The checks of direct activation and of a forced interrupt. Only `veto` has a side effect."""

from collections.abc import Mapping, Sequence

from attrs import define, evolve

from tiltyard.messages import Ability, Fighter, Interrupt, MayTarget, Reason, Rules, effects
from tiltyard.messages.evidence import (
    BadTarget,
    Blocker,
    Crowded,
    Incalculable,
    Outranked,
    Unable,
    Unaffordable,
    Vetoed,
)
from tiltyard.messages.landings import NOBODY
from tiltyard.messages.mail import Lineup
from tiltyard.messages.state import Instance, StatusInstance

from ..hooks import HookCaller
from ..outbox import Outbox
from .attempts import Attempt, bad_param, fixed_attempts, work_out
from .conditions import unmet
from .cooldowns import Cooldowns
from .holds import ability_source
from .vitals import Vitals

_NOT_ITS_TURN = Unable(Reason.NOT_YOUR_TURN)


@define
class Arbiter:
    """`out_of_turn` is true for a combatant with open turns, but for while one is open."""

    vitals: Vitals
    cooldowns: Cooldowns
    lineup: Lineup
    hooks: HookCaller
    out_of_turn: bool

    def attempt(
        self, name: str, params: Mapping[str, int] | None = None, gone: Instance | None = None
    ) -> Attempt:
        """With `gone`, it is worked out as if that instance held no tags."""
        vitals = self.vitals
        if params and (bad := bad_param(ability := vitals.rules.abilities[name], params)):
            return Attempt(name, ability, {}, blockers=(bad,))
        if fixed := fixed_attempts(vitals.rules).get(name):
            return fixed
        situation = vitals.as_caster()
        if gone:
            tags = vitals.ledger.tags(ability_source(vitals.who, gone.action, gone.name))
            situation.caster = evolve(situation.caster, tags=tags)
        return work_out(name, params, situation)

    def veto(self, attempt: Attempt, target: int | None, out: Outbox) -> tuple[Blocker, ...]:
        """Ask the host's check, for a real press that has passed every other."""
        if not (hook := attempt.ability.check):
            return ()
        vitals = self.vitals
        why = self.hooks.check(
            hook, vitals.who, vitals.sheet(), attempt.name, target, attempt.values, out
        )
        if why is None:
            return (Incalculable("check", "has a hook that fails"),)
        return (Vetoed(hook, why),) if why else ()

    def blockers(
        self,
        attempt: Attempt,
        target: int | None,
        tick: int,
        round: int,
        gone: Instance | None = None,
    ) -> tuple[Blocker, ...]:
        """Every reason that it cannot start, in the order that refusals report them.

        With `gone`, the question is whether it could start if that instance were cancelled.
        """
        ability, running = attempt.ability, self.vitals.state.running
        without = ability_source(self.vitals.who, gone.action, gone.name) if gone else None
        if attempt.blockers and attempt.blockers[0].reason is Reason.BAD_PARAMS:
            return (_NOT_ITS_TURN,) * self.out_of_turn + attempt.blockers
        found = (
            _NOT_ITS_TURN if self.out_of_turn else None,
            self._outranked(ability.priority) if running and not gone else None,
            *unmet(ability.requires, self.vitals, without),
            *attempt.blockers,
            self._unaffordable(attempt.cost) if attempt.cost else None,
            self.cooldowns.blocker(attempt.group, tick, round),
            self._nobody_to_revive(ability) if target is None and ability.revives else None,
            None if target is None else self._bad_target(ability, target),
            self._crowded(ability.priority, gone) if running else None,
        )
        return tuple(filter(None, found))

    def _outranked(self, priority: int) -> Outranked | None:
        for each in self.vitals.state.running.values():
            if each.ability.priority > 0 and each.ability.priority >= priority:
                return Outranked(each.name, each.action, each.ability.priority, priority)
        return None

    def _unaffordable(self, cost: Mapping[str, int]) -> Unaffordable | None:
        has = self.vitals.state.resources
        needs = {name: amount for name, amount in cost.items() if has.get(name, 0) < amount}
        return Unaffordable(needs, {name: has.get(name, 0) for name in needs}) if needs else None

    def _nobody_to_revive(self, ability: Ability) -> BadTarget | None:
        lineup, side = self.lineup, self.vitals.state.fighter.side
        if any(lineup.sides[who] == side for who in lineup.dead):
            return None
        return BadTarget(NOBODY, "nobody_dead", ability.targets.value)

    def _bad_target(self, ability: Ability, target: int) -> BadTarget | None:
        side, own = self.lineup.sides.get(target), self.vitals.state.fighter.side
        if side is not None and (target in self.lineup.dead) != ability.revives:
            return BadTarget(target, "alive" if ability.revives else "dead", ability.targets.value)
        return unfit_target(ability, target, side, own)

    def _crowded(self, priority: int, gone: Instance | None) -> Crowded | None:
        running, most = self.vitals.state.running, self.vitals.rules.limits.running
        if len(running) < most:
            return None
        staying = (each for each in running.values() if each is not gone)
        count = sum(each.ability.priority >= priority for each in staying)
        return Crowded(most) if count >= most else None


def buttons_of(fighter: Fighter, active: Sequence[StatusInstance], rules: Rules) -> tuple[str, ...]:
    """A combatant's own buttons, and those that its statuses lend it."""
    own = rules.buttons if fighter.abilities is None else fighter.abilities
    if not active:
        return own
    lent = (name for each in active for name in each.definition.abilities)
    return *own, *(name for name in lent if name in rules.abilities)


def unfit_target(ability: Ability, target: int, side: str | None, own: str) -> BadTarget | None:
    """Why one of the side `own` may never name this target. Its `side` is None if it is unknown."""
    if side is None:
        return BadTarget(target, "unknown", ability.targets.value)
    if ability.targets not in (MayTarget.ALLY if side == own else MayTarget.ENEMY, MayTarget.ANY):
        return BadTarget(target, "wrong_side", ability.targets.value)
    return None


def judge_interrupt(priority: int, interrupt: Interrupt | effects.Interrupt) -> Reason:
    """The verdict on one running instance."""
    if interrupt.min is not None and priority < interrupt.min:
        return Reason.OUT_OF_RANGE
    if interrupt.max is not None and priority > interrupt.max:
        return Reason.OUT_OF_RANGE
    if interrupt.strength is not None and priority > interrupt.strength:
        return Reason.TOO_WEAK
    return Reason.INTERRUPTED
