"""`tiltyard check`: validate rules, and show them as they were understood."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

import typer
from attrs import evolve
from rich.cells import cell_len, set_cell_size

from tiltyard.actors import load_scenario
from tiltyard.combat.loading.advice import notes
from tiltyard.combat.loading.walking import SHORTHANDS as TRIGGERS
from tiltyard.combat.loading.files import read_toml
from tiltyard.combat.loading.named_hooks import hooks_named
from tiltyard.combat.loading.sources import RuleSource
from tiltyard.logs import printable
from tiltyard.logs.wording.text import compact
from tiltyard.messages import Rules, Status, to_json
from tiltyard.messages.codec.writing import Json

from ..console import say

# The fields that have a column. Any other that is set gets a line under its row.
_ABILITY = ("priority", "ticks", "cooldown", "charges", "may_target", "clip")
_STATUS = ("target_side", "magnitude", "unit", "duration_settlements", "stack_policy", "max_stack")

Entry = tuple[Json, list[str]]


def check(
    rules: Annotated[Path, typer.Argument(help="A rules file, or a scenario with its rules.")],
) -> None:
    """Validate rules and print them with every default filled in. Exits 2 if they are wrong."""
    data = read_toml(rules)
    is_scenario = "combatants" in data
    loaded = load_scenario(rules).rules if is_scenario else RuleSource.of(data, rules).rules()
    _settings(loaded)
    moves = moves_of(loaded).by_name
    _table("Abilities", _ABILITY, {name: _ability(move) for name, move in moves.items()})
    statuses = {name: _status(name, each) for name, each in loaded.statuses.items()}
    _table("Statuses", (*_STATUS, "modifies"), statuses)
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
    for line in _lines(to_json(evolve(rules, abilities={}, statuses={}))):
        say(f"  {line}")
    say()


def _ability(move: Move) -> Entry:
    fields = to_json(evolve(move.ability, clip=move.clip, markers=()))
    timeline = []
    for cue in move.cues[:-1]:
        timeline.append(f"at {cue.at}: {cue.name}")
        timeline += (f"  {_effect(each)}" for each in move.effects.get(cue.name or "", ()))
    fields.pop("window", None)  # which the timeline shows
    if not move.ability.cooldown_rounds:
        del fields["cooldown_rounds"]
    return fields, timeline


def _status(name: str, status: Status) -> Entry:
    shown = evolve(status, display_name=status.row(name).display_name, modifies=status.modified)
    fields = {key: value for key, value in to_json(shown).items() if key not in TRIGGERS}
    return fields, [f"{key}: {_effect(each)}" for key in TRIGGERS for each in getattr(status, key)]


def _effect(effect: object) -> str:
    fields = to_json(effect)
    if "selector" in fields:
        del fields["to"]  # which a selector overrules
    return f"{fields.pop('do')} {_inline(fields)}"


def _table(title: str, columns: tuple[str, ...], entries: Mapping[str, Entry]) -> None:
    if not entries:
        return
    heading = [title, *(column.removesuffix("_settlements") for column in columns)]
    rows = [
        [printable(str(cell)) for cell in (f"  {name}", *(fields[key] for key in columns))]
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
