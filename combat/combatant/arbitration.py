"""The checks of direct activation and of a forced interrupt. Nothing here has a side effect."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from attrs import define, field, frozen

from tiltyard.messages import Ability, Fighter, Interrupt, MayTarget, Reason, Rules, effects
from tiltyard.messages.abilities import USUAL_PACE
from tiltyard.messages.evidence import (
    BadTarget,
    Blocker,
    Crowded,
    Incalculable,
    Outranked,
    Unaffordable,
)
from tiltyard.messages.landings import NOBODY
from tiltyard.messages.mail import Lineup
from tiltyard.messages.scalars import MAX_INT, MAX_TICKS
from tiltyard.messages.state import Instance, StatusInstance

from ..situation import NoValue
from .conditions import unmet
from .cooldowns import Cooldowns
from .holds import ability_source
from .vitals import Vitals


@frozen
class Attempt:
    """An ability, and what its own keys come to for this combatant now.

    If one of them is `incalculable`, it cannot start, and all are left at nothing.
    """

    name: str
    ability: Ability
    cost: Mapping[str, int]
    cooldown: int = 0
    pace: int = USUAL_PACE
    incalculable: Incalculable | None = None
    group: str = field(init=False)

    @group.default
    def _group(self) -> str:
        return self.ability.cooldown_group or self.name


@lru_cache(maxsize=64)
def _fixed_attempts(rules: Rules) -> Mapping[str, Attempt]:
    """Those of the abilities that have no expression of their own are the same for everybody."""
    fixed = {}
    for name, each in rules.abilities.items():
        cost = {of: amount for of, amount in each.cost.items() if isinstance(amount, int)}
        cooldown, pace = each.cooldown, each.pace or USUAL_PACE
        if cost == each.cost and isinstance(cooldown, int) and isinstance(pace, int):
            fixed[name] = Attempt(name, each, cost, cooldown, pace)
    return fixed


@define
class Arbiter:
    vitals: Vitals
    cooldowns: Cooldowns
    lineup: Lineup

    def attempt(self, name: str) -> Attempt:
        if fixed := _fixed_attempts(self.vitals.rules).get(name):
            return fixed
        ability = self.vitals.rules.abilities[name]
        situation, key = self.vitals.as_caster(), "cost"
        try:
            cost = {of: situation.number(each, 0, MAX_INT) for of, each in ability.cost.items()}
            key = "cooldown"
            cooldown = situation.number(ability.cooldown, 0, MAX_TICKS)
            key = "pace"
            pace = situation.number(ability.pace or USUAL_PACE, 1, MAX_INT)
        except NoValue as missing:
            return Attempt(name, ability, {}, incalculable=Incalculable(key, missing.error))
        return Attempt(name, ability, cost, cooldown, pace)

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
        found = (
            self._outranked(ability.priority) if running and not gone else None,
            *unmet(ability.requires, self.vitals, without),
            attempt.incalculable,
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
