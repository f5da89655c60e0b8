"""Faults that no single field shows: markers past an end, dangling names, units that do not fit.

These run on whatever could be read, so they step around the values that are already `BROKEN`.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any, TypeAlias, TypeVar

from tiltyard.messages import (
    Ability,
    Apply,
    BadInput,
    Command,
    Fighter,
    Interrupt,
    Modifies,
    Problem,
    Rules,
    Status,
    Unit,
    effects,
)
from tiltyard.messages.codec.reading import reader, sound
from tiltyard.messages.definitions import WINDOW_CLOSE, WINDOW_OPEN
from tiltyard.messages.problems import MOST_PROBLEMS, Place, quote, unknown

Problems: TypeAlias = Iterator[Problem]
T = TypeVar("T")

TRIGGERS = ("on_payout", "on_damaged", "on_expiry")
_MAGNITUDES = {Unit.PERCENT: (-100, 100), Unit.FLAT: (1, 1_000_000), Unit.AC: (-20, 20)}
_UNITS = {
    Modifies.OUTPUT: (Unit.PERCENT, Unit.FLAT),
    Modifies.DEFENCE: (Unit.PERCENT,),
    Modifies.ARMOUR: (Unit.AC,),
    Modifies.ABSORB: (Unit.FLAT,),
    Modifies.NOTHING: tuple(Unit),
}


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
    return rules, [*problems, *islice(_rules_problems(rules), MOST_PROBLEMS + 1)]


def entries(listed: tuple[T, ...] | None) -> Iterator[tuple[int, T]]:
    """The sound entries of a list, with their indices."""
    if listed and sound(listed):
        yield from ((index, each) for index, each in enumerate(listed) if sound(each))


def _named(table: Mapping[str, T]) -> Iterator[tuple[str, T]]:
    if sound(table):
        yield from ((name, each) for name, each in table.items() if sound(each))


def _dangling(kind: str, name: str, known: Collection[str] | None, place: Place) -> Problems:
    if known is not None and sound(name, known) and name not in known:
        yield Problem(place, unknown(kind, name, known))


def _rules_problems(rules: Rules) -> Problems:
    if not sound(rules):
        return
    for name, ability in _named(rules.abilities):
        yield from _ability_problems(name, ability, rules, ("abilities", name))
    for name, status in _named(rules.statuses):
        yield from _status_problems(status, rules, ("statuses", name))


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
        yield from effect_problems(marker.effects, (*here, "effects"), rules.statuses, running=True)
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
        yield from _dangling("ability", follow_up, rules.abilities, (*place, "combo", index))
        if follow_up in (name, *ability.combo[:index]):
            yield Problem((*place, "combo", index), f"{quote(follow_up)} is in the combo twice")


def _status_problems(status: Status, rules: Rules, place: Place) -> Problems:
    if sound(status.unit, status.magnitude):
        low, high = _MAGNITUDES[status.unit]
        if not low <= status.magnitude <= high or status.magnitude == 0:
            allowed = f"{low} to {high}" + (", and not 0" if low < 0 else "")
            cause = f"in {status.unit} it must be {allowed}; found {status.magnitude}"
            yield Problem((*place, "magnitude"), cause)
    if sound(status.unit, status.modifies):
        fitting = ", ".join(kind for kind, units in _UNITS.items() if status.unit in units)
        if status.modifies is None and status.unit is not Unit.AC:
            yield Problem((*place, "modifies"), f"is missing; expected one of {fitting}")
        elif status.modifies and status.unit not in _UNITS[status.modifies]:
            cause = f"{status.modifies} cannot be in {status.unit}; expected one of {fitting}"
            yield Problem((*place, "modifies"), cause)
    for trigger in TRIGGERS:
        yield from effect_problems(getattr(status, trigger), (*place, trigger), rules.statuses)


def effect_problems(
    fired: tuple[effects.Effect, ...],
    place: Place,
    statuses: Collection[str] | None = None,
    *,
    running: bool = False,
) -> Problems:
    """`running` says that an ability instance fires them. Without `statuses`, any name will do."""
    for index, effect in entries(fired):
        here = (*place, index)
        if isinstance(effect, effects.Grant | effects.Remove):
            yield from _dangling("status", effect.status, statuses, (*here, "status"))
        elif effects.channels(effect) and not running:
            yield Problem(here, "needs `ticks` or a `source`: no ability runs here to end the hold")
        elif isinstance(effect, effects.Interrupt):
            yield from _range_problems(effect, here)


def _range_problems(interrupt: Interrupt | effects.Interrupt, place: Place) -> Problems:
    low, high = interrupt.min, interrupt.max
    if low is not None and high is not None and sound(low, high) and low > high:
        yield Problem((*place, "min"), f"{low} is above `max`, {high}")


def fighter_problems(fighter: Fighter, rules: Rules, place: Place) -> Problems:
    for key in ("abilities", "turn"):
        for index, name in entries(getattr(fighter, key)):
            yield from _dangling("ability", name, rules.abilities, (*place, key, index))
    most = fighter.max_health
    if most and sound(most, fighter.health) and fighter.health > most:
        yield Problem((*place, "health"), f"{fighter.health} is above `max_health`, {most}")
    starting = dict(_named(fighter.resources))
    for name, most in _named(fighter.max_resources):
        if starting.get(name, 0) > most:
            yield Problem((*place, "resources", name), f"is above its maximum, {most}")
    if fighter.turn and fighter.round_attack:
        yield Problem((*place, "round_attack"), "cannot go with `turn`: put an attack last in that")
    yield from effect_problems(fighter.on_spawn, (*place, "on_spawn"), rules.statuses)


def command_problems(command: Command, place: Place) -> Problems:
    """What makes a command senseless in any battle. What this one lacks, it refuses on record."""
    if isinstance(command, Apply):
        yield from effect_problems(command.effects, (*place, "effects"))
    elif isinstance(command, Interrupt):
        yield from _range_problems(command, place)


def all_effects(rules: Rules) -> Iterator[tuple[Place, effects.Effect]]:
    """Every effect in sound rules, with its place."""
    for name, ability in rules.abilities.items():
        for at, marker in enumerate(ability.markers):
            for index, effect in enumerate(marker.effects):
                yield ("abilities", name, "markers", at, "effects", index), effect
    for name, status in rules.statuses.items():
        for trigger in TRIGGERS:
            for index, effect in enumerate(getattr(status, trigger)):
                yield ("statuses", name, trigger, index), effect
