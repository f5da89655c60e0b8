"""What an ability's own keys come to for one press: its params, values, `if`, cost and pace."""

from collections.abc import Mapping
from functools import lru_cache

from attrs import field, frozen

from tiltyard.messages import Ability, Rules
from tiltyard.messages.abilities import USUAL_PACE
from tiltyard.messages.evidence import BadParam, Blocker, IfUnmet, Incalculable, Reads
from tiltyard.messages.scalars import MAX_INT, MAX_TICKS, clamp

from ..expressions import compiled, ordered
from ..loading.formulas import value_reads, values_of
from ..situation import NoValue, Seen, Situation, as_recorded, exact


@frozen
class Attempt:
    """An ability, and what its own keys come to for this combatant now.

    `blockers` are those that the keys themselves give. `reads` has what each of its `values` read.
    """

    name: str
    ability: Ability
    cost: Mapping[str, int]
    cooldown: int = 0
    pace: int = USUAL_PACE
    blockers: tuple[Blocker, ...] = ()
    values: Reads | None = None
    reads: Mapping[str, Reads] | None = None
    group: str = field(init=False)

    @group.default
    def _group(self) -> str:
        return self.ability.cooldown_group or self.name


@lru_cache(maxsize=64)
def fixed_attempts(rules: Rules) -> Mapping[str, Attempt]:
    """Those of the abilities that have no expression of their own are the same for everybody."""
    fixed = {}
    for name, each in rules.abilities.items():
        values, pace = values_of(each, rules), each.pace or USUAL_PACE
        keys = *each.cost.values(), *values.values(), each.cooldown, pace, each.if_
        if not (each.params or any(isinstance(key, str) for key in keys)):
            cost = {of: int(amount) for of, amount in each.cost.items()}
            fixed[name] = Attempt(
                name, each, cost, int(each.cooldown), int(pace), (), values or None
            )
    return fixed


def bad_param(ability: Ability, params: Mapping[str, int] | None) -> BadParam | None:
    for name, value in (params or {}).items():
        bounds = (ability.params or {}).get(name)
        if not (bounds and bounds[0] <= value <= bounds[1]):
            return BadParam(name, value, bounds)
    return None


def work_out(name: str, params: Mapping[str, int] | None, situation: Situation) -> Attempt:
    """If one of its keys has no value, it cannot start, and all are left at nothing."""
    ability = situation.rules.abilities[name]
    values: Seen = {
        key: clamp((params or {}).get(key, 0), *bounds)
        for key, bounds in (ability.params or {}).items()
    }
    reads: dict[str, Reads] = {}
    situation.values, key = values, "values"
    unmet: tuple[Blocker, ...] = ()
    try:
        for each, formula in _values_in_order(situation.rules, name):
            if isinstance(formula, int):
                values[each] = formula
                continue
            values[each] = as_recorded(exact(formula, situation, seen := Seen()))
            if seen:
                reads[each] = seen
        key = "if"
        if ability.if_ and not situation.holds(ability.if_, seen := Seen()):
            unmet = (IfUnmet(ability.if_, seen),)
        key = "cost"
        cost = {of: situation.number(each, 0, MAX_INT) for of, each in ability.cost.items()}
        key = "cooldown"
        cooldown = situation.number(ability.cooldown, 0, MAX_TICKS)
        key = "pace"
        pace = situation.number(ability.pace or USUAL_PACE, 1, MAX_INT)
    except NoValue as missing:
        return Attempt(name, ability, {}, blockers=(*unmet, Incalculable(key, missing.error)))
    return Attempt(name, ability, cost, cooldown, pace, unmet, values or None, reads or None)


@lru_cache(maxsize=4096)
def _values_in_order(rules: Rules, name: str) -> tuple[tuple[str, int | str], ...]:
    """Each comes after those that it reads."""
    formulas = values_of(rules.abilities[name], rules)
    reads = value_reads({key: compiled(str(each)) for key, each in formulas.items()})
    return tuple((key, formulas[key]) for key in ordered(reads))
