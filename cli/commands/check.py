"""`tiltyard check`: validate rules, and show them as they were understood."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import typer
from attrs import evolve
from rich.cells import cell_len, set_cell_size

from tiltyard.actors import load_scenario
from tiltyard.combat.loading.advice import notes
from tiltyard.combat.loading.files import read_toml
from tiltyard.combat.loading.named_hooks import hooks_named
from tiltyard.combat.loading.sources import RuleSource
from tiltyard.combat.loading.walking import SHORTHANDS
from tiltyard.logs import printable
from tiltyard.logs.wording.text import compact
from tiltyard.messages import Ability, Attribute, Rules, Status, Summon, to_json
from tiltyard.messages.codec.writing import Json

from ..console import say

# The fields that have a column. Any other that is set gets a line under its row.
_ATTRIBUTE = ("base", "min", "max")
_ABILITY = ("priority", "ticks", "cooldown", "charges", "may_target", "clip")
_STATUS = ("target_side", "magnitude", "unit", "duration", "stack_policy", "max_stack", "modifies")
_FIGHTER = ("health", "armour", "round_attack", "animation")
_TABLES = ("attributes", "damage", "abilities", "statuses", "fighters")

_USUAL = (("per_caster", False), ("taunts", False), ("expires", "whole"))

T = TypeVar("T")
Entry = tuple[Json, list[str]]


def check(
    rules: Annotated[Path, typer.Argument(help="A rules file, or a scenario with its rules.")],
) -> None:
    """Validate rules and print them with every default filled in. Exits 2 if they are wrong."""
    data = read_toml(rules)
    is_scenario = "combatants" in data
    loaded = load_scenario(rules).rules if is_scenario else RuleSource.of(data, rules).rules()
    _settings(loaded)
    _table("Attributes", _ATTRIBUTE, loaded.attributes, _attribute)
    _table("Damage", ("formula",), loaded.damage, lambda _, term: ({"formula": term}, []))
    _table("Abilities", _ABILITY, loaded.abilities, _ability)
    _table("Statuses", _STATUS, loaded.statuses, _status)
    _table("Fighters", _FIGHTER, loaded.fighters, _summon)
    if hooks := sorted({(kind, name) for kind, name, _ in hooks_named(loaded)}):
        say(("Hooks that the host must give", "bold"))
        for kind, name in hooks:
            say(f"  {kind} {name}")
        say()
    for note in notes(loaded):
        say(("note: ", "yellow"), str(note))
    say((f"{rules} is valid.", "green"))


def _settings(rules: Rules) -> None:
    say(("Settings", "bold"))
    for line in _lines({key: each for key, each in to_json(rules).items() if key not in _TABLES}):
        say(f"  {line}")
    say()


def _attribute(_: str, attribute: Attribute) -> Entry:
    base = attribute.formula or attribute.default
    return {"base": base, "min": attribute.min, "max": attribute.max}, []


def _ability(name: str, ability: Ability) -> Entry:
    shown = evolve(ability, clip=ability.clip or name, may_target=ability.targets, markers=())
    fields, timeline = to_json(shown), []
    markers = {marker.name: marker for marker in ability.markers}
    for cue in ability.timeline()[:-1]:
        marker = markers.get(cue.name or "")
        delay = f", delay {marker.delay}" if marker and marker.delay else ""
        timeline.append(f"at {cue.at}: {cue.name}{delay}")
        timeline += (f"  {_effect(each)}" for each in (marker.effects if marker else ()))
    fields.pop("window", None)  # which the timeline shows
    if not ability.cooldown_rounds:
        del fields["cooldown_rounds"]
    return fields, timeline


def _status(name: str, status: Status) -> Entry:
    fields = to_json(status) | to_json(status.row(name)) | {"modifies": status.modified}
    fields["duration"] = f"{status.duration} {status.clock}" if status.duration else status.clock
    lines = [f"modifier: {_inline(each)}" for each in fields["modifiers"]]
    for trigger in status.triggers:
        keys = {key: each for key, each in to_json(evolve(trigger, effects=())).items() if each}
        lines += (f"trigger: {_inline(keys)}", *(f"  {_effect(each)}" for each in trigger.effects))
    lines += (f"{key}: {_effect(each)}" for key in SHORTHANDS for each in getattr(status, key))
    told = ("effect_id", "permanent", "modifiers", "triggers", *SHORTHANDS)
    return {
        key: each
        for key, each in fields.items()
        if key not in told and not key.startswith("duration_") and (key, each) not in _USUAL
    }, lines


def _summon(_: str, summon: Summon) -> Entry:
    lines = [f"on_spawn: {_effect(each)}" for each in summon.on_spawn]
    return to_json(evolve(summon, on_spawn=())), lines


def _effect(effect: object) -> str:
    fields = to_json(effect)
    if "selector" in fields:
        del fields["to"]  # which a selector overrules
    return f"{fields.pop('do')} {_inline(fields)}"


def _table(
    title: str, columns: tuple[str, ...], table: Mapping[str, T], entry: Callable[[str, T], Entry]
) -> None:
    if not table:
        return
    entries = {name: entry(name, each) for name, each in table.items()}
    heading = [title, *columns]
    rows = [
        [_cell(f"  {name}"), *(_cell(fields.get(key)) for key in columns)]
        for name, (fields, _) in entries.items()
    ]
    widths = [max(map(cell_len, column)) for column in zip(heading, *rows, strict=True)]
    aligned = ("  ".join(map(set_cell_size, row, widths)).rstrip() for row in (heading, *rows))
    say((next(aligned), "bold"))
    for row, (fields, last_lines) in zip(aligned, entries.values(), strict=True):
        say(row)
        rest = {key: value for key, value in fields.items() if key not in columns}
        for line in (*_lines(rest), *last_lines):
            say((f"      {line}", "dim"))
    say()


def _cell(value: object) -> str:
    return "-" if value is None else printable(str(value))


def _lines(fields: Json) -> Iterator[str]:
    return (f"{key}: {shown}" for key, value in fields.items() if (shown := _inline(value)))


def _inline(value: object) -> str:
    """A value on one line, without its empty lists."""
    if isinstance(value, dict):
        pairs = ((key, each) for key, each in value.items() if each != [])
        return " ".join(
            f"{key}=({_inline(each)})" if isinstance(each, dict) else f"{key}={compact(each)}"
            for key, each in pairs
        )
    return ", ".join(value) if isinstance(value, list) else str(value)
