"""Faults that no single field shows: markers past an end, dangling names, units that do not fit.

These run on whatever could be read, so they step around the values that are already `BROKEN`.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any, TypeAlias

import orjson

from tiltyard.messages import (
    Ability,
    Apply,
    BadInput,
    Command,
    Fighter,
    Interrupt,
    Problem,
    Reload,
    Rules,
    StackPolicy,
    TargetSide,
    To,
    effects,
    to_json,
)
from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.codec.reading import reader, sound
from tiltyard.messages.commands import Subscribe, Unsubscribe
from tiltyard.messages.definitions import FighterTraits
from tiltyard.messages.problems import MOST_PROBLEMS, Place, quote
from tiltyard.messages.scalars import MAX_RULES_BYTES, Means
from tiltyard.messages.state import BUFFER
from tiltyard.messages.statuses import ARMOUR, MAX_HEALTH, MOST_SETTLEMENTS

from .formulas import attribute_names, formula_problems, table_problems
from .status_checks import status_problems
from .walking import (
    Sees,
    all_formulas,
    dangling,
    effect_lists,
    entries,
    formulas_of_effects,
    named,
    search,
)

Problems: TypeAlias = Iterator[Problem]
Fired: TypeAlias = tuple[effects.Effect, ...]


def read_rules(data: Mapping[str, Any] | Rules) -> Rules:
    """Rules from plain data or from objects, or `BadInput` with all that is wrong."""
    rules, problems = examine_rules(data)
    if problems:
        raise BadInput(problems)
    return rules


def examine_rules(data: Mapping[str, Any] | Rules) -> tuple[Rules, list[Problem]]:
    """As much of the rules as can be read, and all that is wrong with them."""
    problems: list[Problem] = []
    rules: Rules = reader(Rules)(data, (), problems)
    problems += islice(_rules_problems(rules), MOST_PROBLEMS + 1)
    return rules, problems or list(too_large(rules))


def _rules_problems(rules: Rules) -> Problems:
    if not sound(rules):
        return
    for index, side in entries(rules.sides):
        if side == TargetSide.ANY or side in rules.sides[:index]:
            cause = "is reserved" if side == TargetSide.ANY else "is declared twice"
            yield Problem(("sides", index), f"{quote(str(side))} {cause}")
    yield from table_problems(rules)
    for name, ability in named(rules.abilities):
        yield from _ability_problems(name, ability, rules, ("abilities", name))
    for name, status in named(rules.statuses):
        yield from status_problems(status, rules, ("statuses", name))
    for name, summon in named(rules.fighters):
        yield from _traits_problems(summon, rules, ("fighters", name))
    for place, fired, _ in effect_lists(rules):
        yield from effect_problems(fired, place, running=place[0] == "abilities")
        yield from _status_names(fired, rules, place)
        yield from _other_names(fired, rules, place)
    yield from formula_problems(all_formulas(rules), rules)


def too_large(value: Rules | Reload) -> Problems:
    """Whatever goes into one line of a log must fit in one."""
    if len(orjson.dumps(to_json(value))) > MAX_RULES_BYTES:
        yield Problem((), f"is larger than {MAX_RULES_BYTES // 2**20} MiB as JSON")


def _ability_problems(name: str, ability: Ability, rules: Rules, place: Place) -> Problems:
    seen = set()
    for index, marker in entries(ability.markers):
        here = (*place, "markers", index)
        if sound(marker.at, ability.ticks) and marker.at > ability.ticks:
            yield Problem(
                (*here, "at"), f"{marker.at} is past the ability's end at {ability.ticks}"
            )
        if marker.name in (WINDOW_OPEN, WINDOW_CLOSE):
            yield Problem((*here, "name"), f"{quote(marker.name)} is reserved: use `window`")
        elif sound(marker.name) and marker.name in seen:
            yield Problem((*here, "name"), f"another marker is named {quote(marker.name)}")
        seen.add(marker.name)
    if ability.window and sound(ability.window) and sound(*ability.window):
        opens, closes = ability.window
        if opens > closes:
            yield Problem(
                (*place, "window"), f"runs backward: opens at {opens}, closes at {closes}"
            )
        if sound(ability.ticks) and max(opens, closes) > ability.ticks:
            yield Problem((*place, "window"), f"reaches past the ability's end at {ability.ticks}")
        if ability.priority == 0:
            yield Problem((*place, "window"), "needs a priority above 0")
    cools = ability.cooldown or ability.cooldown_rounds
    if sound(ability.charges) and ability.charges > 1 and not cools:
        yield Problem((*place, "charges"), "needs a cooldown, which is how long one takes")
    for index, follow_up in entries(ability.combo):
        yield from dangling("ability", follow_up, rules.abilities, (*place, "combo", index))
        if follow_up in (name, *ability.combo[:index]):
            yield Problem((*place, "combo", index), f"{quote(follow_up)} is in the combo twice")


def effect_problems(fired: Fired, place: Place, *, running: bool = False) -> Problems:
    """What makes effects senseless under any rules. `running` says that an instance fires them."""
    for index, effect in entries(fired):
        here = (*place, index)
        if effects.is_sustained(effect) and not running:
            yield Problem(here, "needs `ticks` or a `source`: no ability runs here to end the hold")
        elif isinstance(effect, effects.Interrupt):
            yield from _range_problems(effect, here)
        elif isinstance(effect, effects.Remove) and (effect.status is None) == (
            effect.kind is None
        ):
            yield Problem(here, "needs exactly one of `status` and `kind`")
        elif isinstance(effect, effects.Cooldown) and effect.amount is effect.rounds is None:
            yield Problem(here, "needs an `amount` of ticks, or `rounds`")
        elif isinstance(effect, effects.Spawn):
            for key in ("to", "selector", "when", "best", "limit"):
                if getattr(effect, key) not in (To.SELF, None):
                    yield Problem((*here, key), "is no use: `spawn` has no target")


def applied_problems(fired: Fired, rules: Rules, place: Place) -> Problems:
    """Of effects from outside the rules. An unknown status is left for the pool to refuse."""
    yield from _other_names(fired, rules, place)
    yield from formula_problems(formulas_of_effects(fired, place, Sees.EFFECT), rules)


def _status_names(fired: Fired, rules: Rules, place: Place) -> Problems:
    for index, effect in entries(fired):
        for found in search(effect, (*place, index)):
            if found.means is Means.STATUS:
                yield from dangling(found.means, found.value, rules.statuses, found.place)
        if isinstance(effect, effects.Grant) and sound(rules.statuses):
            yield from _grant_problems(effect, rules, (*place, index))


def _grant_problems(grant: effects.Grant, rules: Rules, place: Place) -> Problems:
    status, duration = rules.statuses.get(grant.status), grant.duration
    if not (status and sound(status)):
        return
    if duration and sound(duration) and status.permanent is True:
        yield Problem((*place, "duration"), f"is no use: {quote(grant.status)} is permanent")
    elif isinstance(duration, int) and status.is_table_row and duration > MOST_SETTLEMENTS:
        yield Problem((*place, "duration"), f"must be at most {MOST_SETTLEMENTS}, found {duration}")
    if grant.layers is not None and status.policy in (
        StackPolicy.INDEPENDENT,
        StackPolicy.ACCUMULATE,
    ):
        yield Problem((*place, "layers"), f"is no use: `{status.policy}` statuses have no layers")


def _other_names(fired: Fired, rules: Rules, place: Place) -> Problems:
    for index, effect in entries(fired):
        for found in search(effect, (*place, index)):
            if found.means and (known := _declared(found.means, rules)) is not None:
                yield from dangling(found.means, found.value, known, found.place)
        if isinstance(effect, effects.Spawn) and sound(rules.attributes):
            for name, _ in named(effect.attributes or {}):
                here = *place, index, "attributes", name
                yield from dangling("attribute", name, attribute_names(rules), here)


def _declared(means: Means, rules: Rules) -> Collection[str] | None:
    """The names of this kind that the rules have. None for a kind that is checked elsewhere."""
    match means:
        case Means.ATTRIBUTE:
            return attribute_names(rules) if sound(rules.attributes) else None
        case Means.FIGHTER:
            return rules.fighters
        case Means.COOLDOWN_GROUP:
            return _groups(rules) if sound(rules.abilities) else None
        case Means.RESOURCE:  # A combatant may have any.
            return None
        case Means.STATUS | Means.EXPRESSION | Means.SELECTOR_HOOK | Means.EFFECT_HOOK:
            return None
        case Means.CHECK_HOOK:
            return None


@lru_cache(maxsize=64)
def _groups(rules: Rules) -> Mapping[str, None]:
    shared = {name: each.cooldown_group for name, each in named(rules.abilities)}
    return dict.fromkeys(shared.get(name) or name for name in rules.abilities)


def _range_problems(interrupt: Interrupt | effects.Interrupt, place: Place) -> Problems:
    low, high = interrupt.min, interrupt.max
    if low is not None and high is not None and sound(low, high) and low > high:
        yield Problem((*place, "min"), f"{low} is above `max`, {high}")


def fighter_problems(fighter: Fighter, rules: Rules, place: Place) -> Problems:
    """What keeps a combatant from joining under these rules."""
    yield from dangling("side", fighter.side, rules.sides, (*place, "side"))
    yield from _traits_problems(fighter, rules, place)
    here = *place, "on_spawn"
    yield from effect_problems(fighter.on_spawn, here)
    yield from _status_names(fighter.on_spawn, rules, here)
    yield from applied_problems(fighter.on_spawn, rules, here)


def lacking(fighter: FighterTraits, rules: Rules, place: Place) -> Problems:
    """What a combatant needs of the rules for as long as it is in the battle, and they lack."""
    for key in ("abilities", "turn"):
        for index, name in entries(getattr(fighter, key)):
            yield from dangling("ability", name, rules.abilities, (*place, key, index))
    for name, _ in named(fighter.attributes):
        if name in (MAX_HEALTH, ARMOUR):
            yield Problem((*place, "attributes", name), "belongs beside `health`, one table up")
        else:
            yield from dangling("attribute", name, rules.attributes, (*place, "attributes", name))


def _traits_problems(fighter: FighterTraits, rules: Rules, place: Place) -> Problems:
    yield from lacking(fighter, rules, place)
    most = fighter.max_health
    if most and sound(most, fighter.health) and fighter.health > most:
        yield Problem((*place, "health"), f"{fighter.health} is above `max_health`, {most}")
    starting = dict(named(fighter.resources))
    for name, most in named(fighter.max_resources):
        if starting.get(name, 0) > most:
            yield Problem((*place, "resources", name), f"is above its maximum, {most}")
    if fighter.turn and fighter.round_attack:
        yield Problem((*place, "round_attack"), "cannot go with `turn`: put an attack last in that")
    for key in ("turn", "round_attack") if fighter.open_turn else ():
        if getattr(fighter, key):
            yield Problem((*place, key), "cannot go with `open_turn`, in which it acts by pressing")


def command_problems(command: Command, place: Place) -> Problems:
    """What makes a command senseless in any battle. What this one lacks, it refuses on record."""
    if isinstance(command, Apply):
        yield from effect_problems(command.effects, (*place, "effects"))
    elif isinstance(command, Interrupt):
        yield from _range_problems(command, place)
    elif isinstance(command, (Subscribe, Unsubscribe)) and command.listener == BUFFER:
        yield Problem((*place, "listener"), f"{quote(BUFFER)} is the input buffer's own name")
