"""Rules from TOML files, and from the Godot tables that those name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
from attrs import evolve, frozen

from tiltyard.messages import BadInput, Problem, Rules
from tiltyard.messages.codec.reading import BROKEN, reader, sound
from tiltyard.messages.problems import MOST_PROBLEMS, Place, unknown
from tiltyard.messages.scalars import Text

from .checks import examine_rules
from .files import read_toml
from .godot import ROW_FIELDS, GodotRow, read_table

BUNDLED = Path(__file__).parents[1] / "content"
RULE_KEYS = (*attrs.fields_dict(Rules), "status_table")
_BY_ENTRY = ("abilities", "statuses", "attributes", "damage", "fighters", "limits")


def load_rules(path: str | os.PathLike[str]) -> Rules:
    """The rules in a file, or `BadInput` with every problem, each naming file, entry and field."""
    return RuleSource.load(Path(path)).rules()


def bundled_rules() -> Rules:
    """The rules that ship with the library, on which `tiltyard demo` plays."""
    return load_rules(BUNDLED / "rules.toml")


def unknown_keys(data: Mapping[str, Any], known: tuple[str, ...]) -> list[Problem]:
    strays = [key for key in data if key not in known][: MOST_PROBLEMS + 1]
    return [Problem((key[:60],), unknown("key", key, known)) for key in strays]


@frozen
class RuleSource:
    """Rule keys as they were written, and which file each came from, by the longest prefix.

    `problems` are those met in gathering them, which may have left `BROKEN` in `data`.
    """

    data: dict[str, Any]
    files: Mapping[Place, str]
    problems: tuple[Problem, ...]

    @classmethod
    def load(cls, path: Path) -> "RuleSource":
        return cls.of(read_toml(path), path)

    @classmethod
    def of(cls, data: dict[str, Any], path: Path) -> "RuleSource":
        """The rule keys `data`, which stand in the file at `path`, with their table's rows."""
        problems = unknown_keys(data, RULE_KEYS)
        keys = {key: value for key, value in data.items() if key in attrs.fields_dict(Rules)}
        files: dict[Place, str] = {(): str(path)}
        if "status_table" in data:
            rows = _rows(data["status_table"], path.parent, problems)
            keys["statuses"] = _joined(rows, data.get("statuses", {}), problems)
            for name, row in rows.items() if sound(rows) else ():
                files |= {("statuses", name, field): at for field, at in row.lines.items()}
        return cls(keys, files, tuple(evolve(one, file=one.file or str(path)) for one in problems))

    def under(self, other: "RuleSource") -> "RuleSource":
        """These rules, with `other` winning entry by entry."""
        data = dict(self.data)
        won: list[Place] = []
        for key, value in other.data.items():
            mine = data.get(key, {})
            if key in _BY_ENTRY and isinstance(value, dict) and isinstance(mine, dict):
                data[key] = mine | value
                won += ((key, name) for name in value)
            elif sound(mine):
                data[key] = value
                won.append((key,))
        theirs = {place: other.file_of(place) for place in (*won, *other.files) if place}
        kept = {
            place: file
            for place, file in self.files.items()
            if place[:1] not in theirs and place[:2] not in theirs
        }
        return RuleSource(data, kept | theirs, self.problems + other.problems)

    def file_of(self, place: Place) -> str:
        prefixes = (place[:length] for length in range(len(place), -1, -1))
        return next(self.files[prefix] for prefix in prefixes if prefix in self.files)

    def read(self) -> tuple[Rules, list[Problem]]:
        """As much of the rules as can be read, and every problem with the file that has it."""
        rules, found = examine_rules(self.data)
        fresh = (each for each in found if sound(self._written(each.place)))
        return rules, [
            *self.problems,
            *(evolve(one, file=self.file_of(one.place)) for one in fresh),
        ]

    def rules(self) -> Rules:
        rules, problems = self.read()
        if problems:
            raise BadInput(problems)
        return rules

    def _written(self, place: Place) -> object:
        value: object = self.data
        for step in place:
            value = value.get(step) if isinstance(value, dict) else None
        return value


def _rows(named: object, folder: Path, problems: list[Problem]) -> Mapping[str, GodotRow]:
    rows: Mapping[str, GodotRow] = BROKEN
    if sound(name := reader(Text)(named, ("status_table",), problems)):
        try:
            rows = read_table(folder / name, problems)
        except BadInput as refused:
            problems += refused.problems
    return rows


def _joined(rows: Mapping[str, GodotRow], entries: object, problems: list[Problem]) -> object:
    """The table's rows with what `[statuses.ID]` adds to them, and the statuses that have no row.

    An entry may not override its row, or a change made in Godot would silently do nothing.
    """
    if not isinstance(entries, dict):
        return entries
    if not sound(rows):
        return rows
    statuses: dict[str, object] = {name: row.fields for name, row in rows.items()}
    for name, entry in entries.items():
        statuses[name] = entry
        if not isinstance(entry, dict) or len(problems) > MOST_PROBLEMS:
            continue
        own = [field for field in ROW_FIELDS if field in entry]
        if row := rows.get(name):
            statuses[name] = entry | row.fields
            for field in own:
                cause = f"belongs to the table; change it there, at {row.lines[field]}"
                problems.append(Problem(("statuses", name, field), cause))
        elif not own:
            statuses[name] = BROKEN
            problems.append(Problem(("statuses", name[:60]), unknown("row", name, rows)))
    return statuses
