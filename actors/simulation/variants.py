"""Scenarios to compare, and making them by changing one value of another."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from attrs import evolve, field, frozen

from tiltyard.combat import read_rules
from tiltyard.combat.loading.walking import dangling
from tiltyard.logs.wording.text import compact
from tiltyard.messages import BadInput, Fighter, Problem, Rules, read, to_json
from tiltyard.messages.codec.reading import reader, too_deep
from tiltyard.messages.problems import Place, quote, unknown

from ..engine.setup import Fighters, roster_problems
from ..scenarios.bots import Bot, Bots, bot_problems
from ..scenarios.files import Scenario
from .choosing import Policy

AS_WRITTEN = "as written"

_MOST_DEEP = 64
_KEY = r'"[^"]+"|[^.\[\]"]+'
_PATH = re.compile(rf"(?:{_KEY})(?:\.(?:{_KEY})|\[\d+\])*")


@frozen
class Variant:
    """A scenario to simulate.

    `policies` maps a combatant's name to a function that chooses for it, in place of its bot's
    `actions`.
    """

    scenario: Scenario
    name: str = AS_WRITTEN
    policies: Mapping[str, Policy] = field(factory=dict, kw_only=True)


def vary(base: Scenario | Variant, path: str, values: Iterable[object]) -> list[Variant]:
    """Make one variant of `base` for each of `values`, with that value set at `path`.

    A path such as `abilities.stab.markers[1].at` leads into the rules, the `combatants` or the
    `bots`. Choose an entry of a list by its position, from 1, or by its `name`. If several entries
    have that name, all are changed.
    """
    base = base if isinstance(base, Variant) else Variant(base)
    if not _PATH.fullmatch(path):
        raise BadInput.at(None, f"{quote(path)} is no path like abilities.stab.cooldown")
    keys = [key.strip('"') for key in re.findall(_KEY, path)]
    variants = []
    for value in values:
        if too_deep(value, _MOST_DEEP):
            raise BadInput.at(path, f"is given a value that is nested more than {_MOST_DEEP} deep")
        change, data = f"{path}={compact(value)}", _as_data(base.scenario)
        try:
            _put(value, data, keys, ())
            scenario = _from_data(base.scenario, data)
        except BadInput as refused:
            raise BadInput(evolve(each, file=change) for each in refused.problems) from None
        name = change if base.name == AS_WRITTEN else f"{base.name}, {change}"
        variants.append(evolve(base, scenario=scenario, name=name))
    return variants


def checked(variant: Scenario | Variant) -> Variant:
    """Check a variant. One built in Python may have expressions that no loader has checked."""
    variant = variant if isinstance(variant, Variant) else Variant(variant)
    given = variant.scenario
    scenario = _with(given, read_rules(given.rules), given.combatants, given.bots)
    if problems := list(_policy_problems(variant.policies, scenario)):
        raise BadInput(problems)
    return evolve(variant, scenario=scenario)


def _policy_problems(policies: Mapping[str, Policy], scenario: Scenario) -> Iterator[Problem]:
    for name, policy in policies.items():
        yield from dangling("combatant", name, _names(scenario), ("policies", name))
        if not callable(policy):
            yield Problem(("policies", name), f"expected a function, found {quote(policy)}")


def _names(scenario: Scenario) -> list[str]:
    return [*dict.fromkeys(each.name for each in scenario.combatants), *scenario.rules.fighters]


def _as_data(scenario: Scenario) -> dict[str, Any]:
    scenario = checked(scenario).scenario
    bots = {name: to_json(scenario.bots.get(name, Bot())) for name in _names(scenario)}
    combatants = [to_json(each) for each in scenario.combatants]
    return to_json(scenario.rules) | {"combatants": combatants, "bots": bots}


def _from_data(base: Scenario, data: dict[str, Any]) -> Scenario:
    combatants, bots = data.pop("combatants"), read(Bots, data.pop("bots"), ("bots",))
    written = {name: bot for name, bot in bots.items() if bot != Bot()}
    return _with(base, read_rules(data), combatants, written)


def _with(base: Scenario, rules: Rules, combatants: object, bots: object) -> Scenario:
    problems: list[Problem] = []
    fighters: tuple[Fighter, ...] = reader(Fighters)(combatants, ("combatants",), problems)
    read_bots: Bots = reader(Bots)(bots, ("bots",), problems)
    problems += roster_problems(fighters, rules)
    problems += bot_problems(read_bots, fighters, rules)
    if problems:
        raise BadInput(problems)
    return evolve(base, rules=rules, combatants=fighters, bots=read_bots)


def _put(value: object, data: Any, keys: list[str], place: Place) -> None:
    """Set the value at this path. The last key may be new; loading the result checks it."""
    key, *rest = keys
    for step in _steps(data, key, place, may_be_new=not rest):
        if rest:
            _put(value, data[step], rest, (*place, step))
        else:
            data[step] = value


def _steps(data: Any, key: str, place: Place, *, may_be_new: bool) -> list[str] | list[int]:
    if isinstance(data, dict):
        if key in data or may_be_new:
            return [key]
        cause = unknown("key", key, data)
    elif isinstance(data, list):
        names = [each.get("name") if isinstance(each, dict) else None for each in data]
        steps = [at for at, name in enumerate(names) if key == str(at + 1)]
        if steps := steps or [at for at, name in enumerate(names) if key == name]:
            return steps
        cause = f"has no entry {quote(key)}: it has {len(data)}, which count from 1"
        if any(names) and not key.isdecimal():
            cause = unknown("name", key, dict.fromkeys(filter(None, names)))
    else:
        cause = f"is {quote(data)}, which has no {quote(key)} inside it"
    raise BadInput([Problem(place, cause)])
