"""The rows of a status table, completed from their script.

Godot 4 leaves out each value that equals the script's default, and every Godot saves an enum as a
number. The script is read only to find those defaults and names. If it does not state one, that is
reported as a problem, and never guessed.
"""

from pathlib import Path
from typing import Any

import attrs
from attrs import evolve, frozen

from tiltyard.messages import BadInput, Problem
from tiltyard.messages.codec.reading import BROKEN, reader, sound
from tiltyard.messages.problems import Place, nearest, quote
from tiltyard.messages.scalars import Name
from tiltyard.messages.statuses import StatusRow

from ..files import bad_file
from .constants import Unstated, once
from .lineage import Lineage
from .project import GodotResource, Project
from .resource import Call, Section, Value

MAX_ROWS = 4096
ROW_FIELDS = tuple(name for name in attrs.fields_dict(StatusRow) if name != "effect_id")
_CHOICES = ("target_side", "unit", "stack_policy")


@frozen
class GodotRow:
    """A row's fields, still unchecked, and the `file:line` of each. An unknown one is `BROKEN`."""

    fields: dict[str, Any]
    lines: dict[str, str]


def read_table(path: Path, problems: list[Problem]) -> dict[str, GodotRow]:
    """The rows by `effect_id`. Faults go into `problems`; an unusable file raises `BadInput`."""
    return _Table(path, problems).rows()


class _Table:
    def __init__(self, path: Path, problems: list[Problem]) -> None:
        self._table = GodotResource.load(path)
        self._project = Project(path)
        self._problems = problems
        self._told: set[str] = set()
        # A list may name one row thousands of times.
        self._value = once(self._read_value)
        self._checked_name = once(self._check_name)

    def rows(self) -> dict[str, GodotRow]:
        rows: dict[str, GodotRow] = {}
        key, references = self._listed()
        for index, reference in enumerate(references):
            try:
                section, within = self._follow(reference, key)
            except BadInput as refused:
                self._problems += (evolve(each, place=(key, index)) for each in refused.problems)
                continue
            name = self._name(section, within, (key, index, "effect_id"), rows)
            if sound(name):
                rows[name] = GodotRow(
                    {
                        field: self._field(section, within, field, ("statuses", name, field))
                        for field in ROW_FIELDS
                    },
                    {field: within.at(section, field) for field in ROW_FIELDS},
                )
        return rows

    def _listed(self) -> tuple[str, list[Value]]:
        """The property `rows`, or else the only one that lists resources."""
        table, properties = self._table, self._table.main.properties
        lists = {key: each for key, each in properties.items() if isinstance(each, list) and each}
        keys = [key for key in lists if any(isinstance(each, Call) for each in lists[key])]
        keys = [key for key in lists if key == "rows"] if "rows" in properties else keys
        if len(keys) != 1:
            several = f"has several lists ({', '.join(keys[:12])}); name the statuses' one `rows`"
            raise bad_file(table.at(table.main), several if keys else "has no list of rows")
        [key] = keys
        if len(lists[key]) > MAX_ROWS:
            raise bad_file(table.at(table.main, key), f"has more than {MAX_ROWS} rows")
        return key, lists[key]

    def _follow(self, reference: Value, key: str) -> tuple[Section, GodotResource]:
        """The row that a reference points to: a section of the table, or a file of its own."""
        table = self._table
        section = table.section(reference)
        if section is None:
            cause = "is empty" if reference is None else f"{quote(reference)} refers to no resource"
            raise bad_file(table.at(table.main, key), cause)
        if section.kind == "sub_resource":
            return section, table
        own = self._project.resource(section, table)
        return own.main, own

    def _name(
        self, row: Section, within: GodotResource, place: Place, taken: dict[str, GodotRow]
    ) -> str:
        name: str = self._field(row, within, "effect_id", place)
        if not sound(name):
            return name
        checked, found = self._checked_name(row, within)
        if not found and checked in taken:
            found = [Problem((), f"another row is named {quote(checked)}")]
        at = within.at(row, "effect_id")
        self._problems += (evolve(each, place=place, file=at) for each in found)
        return BROKEN if found else checked

    def _check_name(self, row: Section, within: GodotResource) -> tuple[str, list[Problem]]:
        found: list[Problem] = []
        return reader(Name)(self._value(row, within, "effect_id"), (), found), found

    def _field(self, row: Section, within: GodotResource, field: str, place: Place) -> Any:
        need = "is left out, so it needs the script's default"
        try:
            value = self._value(row, within, field)
            if field in _CHOICES and type(value) is int:
                need = "is a number, so it needs the script's enum"
                value = self._project.lineage(row, within).member(field, value)
        except (BadInput, Unstated) as why:
            # One fault of a script shows in row after row; the first stands for them all.
            if str(why) not in self._told:
                self._told.add(str(why))
                self._problems.append(Problem(place, f"{need}: {why}", within.at(row, field)))
            return BROKEN
        return value.lower() if field in _CHOICES and isinstance(value, str) else value

    def _read_value(self, row: Section, within: GodotResource, field: str) -> Value:
        if field in row.properties:
            value = row.properties[field]
        else:
            value = _default(self._project.lineage(row, within), row, field)
        # Past 2**53 a float no longer says which whole number was written.
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            return int(value)
        return value


def _default(lineage: Lineage, row: Section, field: str) -> Value:
    """The script's default for a field that the row lacks, unless the row seems to misspell it."""
    strays = [name for name in row.properties if not lineage.declares(name)]
    if close := nearest(field, strays, cutoff=0.8):
        raise Unstated(f"but {quote(close)} on line {row.lines[close]} looks like it, misspelt")
    return lineage.default(field)
