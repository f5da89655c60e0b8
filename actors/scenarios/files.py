"""Scenario files: a roster, the steps to take, and the records to expect."""

import os
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeAlias

import attrs
from attrs import evolve, field, frozen

from tiltyard.combat.loading.checks import applied_problems, command_problems
from tiltyard.combat.loading.files import read_toml
from tiltyard.combat.loading.sources import BUNDLED, RULE_KEYS, RuleSource, unknown_keys
from tiltyard.combat.loading.walking import entries
from tiltyard.messages import (
    CATALOGUE,
    BadInput,
    Command,
    Fighter,
    Problem,
    Reason,
    Rules,
    commands,
)
from tiltyard.messages.codec.reading import reader, sound
from tiltyard.messages.problems import MOST_PROBLEMS, Place, quote, unknown
from tiltyard.messages.scalars import Amount, Between, Name, Opaque, Seed, Text

from ..engine.setup import Fighters, roster_problems
from .bots import Bot, Bots, bot_problems


@frozen(kw_only=True)
class Together:
    """Inputs that enter in one wave, in this order."""

    do: ClassVar[str] = "together"
    steps: Annotated[tuple[commands.Order, ...], Between(1, 4096)]


Step: TypeAlias = commands.Order | commands.Wait | Together
Expectation: TypeAlias = Mapping[Name, Annotated[Any, Opaque(65536)]]


@frozen(kw_only=True)
class ScenarioFile:
    """A scenario's own keys. Any key of the rules may stand beside them."""

    title: Text = ""
    """What it shows."""
    seed: Seed = 0
    """The dice derive from it."""
    rules: Text | None = None
    """A rules file, relative to this file."""
    combatants: Fighters
    """Spawn numbers count from 1 in this order."""
    bots: Bots = field(factory=dict)
    """How the combatants of each name fight in `tiltyard simulate`. `run` does not use them."""
    steps: tuple[Step, ...] = ()
    """Each runs until the battle is quiet."""
    expect: tuple[Expectation, ...] = ()
    """Records that the log must have."""


@frozen(kw_only=True)
class Scenario:
    """A loaded scenario. Each of its `steps` is a group of commands that enter together.

    `named` has the spawn numbers that were put in place of names in those steps.
    """

    id: str
    title: str = ""
    seed: int = 0
    rules: Rules
    combatants: tuple[Fighter, ...]
    bots: Mapping[str, Bot] = field(factory=dict)
    steps: tuple[tuple[Command, ...], ...] = ()
    expect: tuple[Mapping[str, Any], ...] = ()
    named: Mapping[int, str] = field(factory=dict)


_EVENTS = ("header", "footer", commands.Wait.event, *dict.fromkeys(event for event, _ in CATALOGUE))
_REASONS = tuple(map(str, Reason))
_OWN_KEYS = tuple(attrs.fields_dict(ScenarioFile))


def bundled_scenarios() -> dict[str, Path]:
    """The scenarios that ship with the library, which `load_scenario` takes by name."""
    return {path.stem: path for path in sorted((BUNDLED / "scenarios").glob("*.toml"))}


def load_scenario(
    name_or_path: str | os.PathLike[str], *, rules_file: str | os.PathLike[str] | None = None
) -> Scenario:
    """A scenario from a file, or a bundled one by name. `BadInput` has every problem at once.

    `rules_file` replaces the rules file that the scenario names. If the scenario names none, it
    replaces the rules that are written in the scenario.
    """
    path, bundled = Path(name_or_path), bundled_scenarios()
    if not os.path.isfile(path) and str(path) == path.stem:  # noqa: PTH113
        if path.stem not in bundled:
            cause = f"is no file, and is an {unknown('scenario', path.stem, bundled)}"
            raise BadInput([Problem((), cause, str(path))])
        path = bundled[path.stem]
    data = read_toml(path)
    problems = unknown_keys(data, _OWN_KEYS + RULE_KEYS)
    own = {key: value for key, value in data.items() if key in _OWN_KEYS}
    named = _number_combatants(own, problems)
    file: ScenarioFile = reader(ScenarioFile)(own, (), problems)
    try:
        rules = _read_rules(data, file.rules, path, rules_file, problems)
    except BadInput as refused:
        problems += refused.problems
    else:
        problems += roster_problems(file.combatants, rules)
        problems += bot_problems(file.bots, file.combatants, rules)
        problems += _applied_problems(file.steps, rules)
    for place, command in _commands(file.steps):
        problems += command_problems(command, place)
    for index, expectation in entries(file.expect):
        _check_expectation(expectation, ("expect", index), problems)
    if problems:
        raise BadInput(evolve(each, file=each.file or str(path)) for each in problems)
    return Scenario(
        id=path.stem,
        title=file.title,
        seed=file.seed,
        rules=rules,
        combatants=file.combatants,
        bots=file.bots,
        steps=tuple(step.steps if isinstance(step, Together) else (step,) for step in file.steps),
        expect=file.expect,
        named=named,
    )


def _read_rules(
    data: dict[str, Any],
    named: str | None,
    path: Path,
    instead: str | os.PathLike[str] | None,
    problems: list[Problem],
) -> Rules:
    source = RuleSource.of({key: data[key] for key in RULE_KEYS if key in data}, path)
    if instead is not None:
        other = RuleSource.load(Path(instead))
        source = other if named is None else other.under(source)
    elif named is not None and sound(named):
        source = RuleSource.load(path.parent / named).under(source)
    rules, found = source.read()
    problems += found
    return rules


def _check_expectation(wanted: Mapping[str, Any], place: Place, problems: list[Problem]) -> None:
    """A misspelt event or reason would make `count = 0` hold whatever happened."""
    if sound(times := wanted.get("count", 0)):
        reader(Amount)(times, (*place, "count"), problems)
    if isinstance(who := wanted.get("who"), str):
        problems.append(Problem((*place, "who"), f"records have spawn numbers, not {quote(who)}"))
    for key, known in (("event", _EVENTS), ("reason", _REASONS)):
        name = wanted.get(key)
        if isinstance(name, str) and name not in known and len(problems) <= MOST_PROBLEMS:
            problems.append(Problem((*place, key), unknown(key, name, known)))


def _commands(
    steps: tuple[Step, ...], place: Place = ("steps",)
) -> Iterator[tuple[Place, Command]]:
    for index, step in entries(steps):
        if isinstance(step, Together):
            yield from _commands(step.steps, (*place, index, "steps"))
        else:
            yield (*place, index), step


def _applied_problems(steps: tuple[Step, ...], rules: Rules) -> Iterator[Problem]:
    """Check each `apply` up to the first `reload`. The battle itself checks those after it."""
    for place, command in _commands(steps):
        if isinstance(command, commands.Reload):
            return
        if isinstance(command, commands.Apply):
            yield from applied_problems(command.effects, rules, (*place, "effects"))


def _number_combatants(data: Mapping[str, Any], problems: list[Problem]) -> dict[int, str]:
    """Put spawn numbers in place of the names that steps use for `who` and `target`."""
    named: dict[int, str] = {}
    numbers: dict[str, list[int]] = {}
    spawned = count(1)

    def seat(fighter: object) -> None:
        number = next(spawned)
        if isinstance(fighter, dict) and isinstance(name := fighter.get("name"), str):
            numbers.setdefault(name, []).append(number)

    for fighter in _listed(data.get("combatants")):
        seat(fighter)
    for place, step in _written_steps(data, ()):
        if step.get("do") == "spawn":
            seat(step.get("fighter"))
        for key in ("who", "target"):
            if isinstance(name := step.get(key), str):
                found = numbers.get(name, [])
                step[key] = found[0] if found else 0
                named[step[key]] = name
                if len(found) != 1 and len(problems) <= MOST_PROBLEMS:
                    cause = f"{quote(name)} names several combatants; use a spawn number"
                    cause = cause if found else unknown("combatant", name, numbers)
                    problems.append(Problem((*place, key), cause))
    return named


def _written_steps(data: Mapping[str, Any], place: Place) -> Iterator[tuple[Place, dict[str, Any]]]:
    for index, step in enumerate(_listed(data.get("steps"))):
        if isinstance(step, dict):
            yield (*place, "steps", index), step
            if not place:
                yield from _written_steps(step, ("steps", index))


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
