"""Rules from TOML files, and from the parts and the Godot tables that those name."""

import os
from collections.abc import Mapping
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import attrs
from attrs import evolve, frozen

from tiltyard.messages import BadInput, Problem, Rules
from tiltyard.messages.codec.reading import BROKEN, reader, sound
from tiltyard.messages.problems import MOST_PROBLEMS, Place, quote, unknown
from tiltyard.messages.scalars import MAX_RULES_BYTES, Between, Text

from .checks import examine_rules
from .files import read_toml
from .godot import ROW_FIELDS, GodotRow, read_table
from .walking import entries

BUNDLED = Path(__file__).parents[1] / "content"
RULE_KEYS = (*attrs.fields_dict(Rules), "status_table", "include")
MOST_PARTS = 1024
_MOST_MATCHES = 16 * MOST_PARTS  # Folders match too.
_BY_ENTRY = (
    "abilities",
    "statuses",
    "attributes",
    "fighters",
    "limits",
    "damage",
    "healing",
    "values",
    "tables",
)
_Patterns = Annotated[tuple[Text, ...], Between(0, 256)]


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
        """The rule keys `data` of the file at `path`, with the files that they name."""
        problems = unknown_keys(data, RULE_KEYS)
        keys = {key: value for key, value in data.items() if key in attrs.fields_dict(Rules)}
        files: dict[Place, str] = {(): str(path)}
        if "status_table" in data:
            rows = _rows(data["status_table"], path.parent, problems)
            keys["statuses"] = _joined(rows, data.get("statuses", {}), problems)
            for name, row in rows.items() if sound(rows) else ():
                files |= {("statuses", name, field): at for field, at in row.lines.items()}
        parts = _parts(data.get("include", ()), path, problems)
        whole = cls(keys, files, tuple(evolve(one, file=one.file or str(path)) for one in problems))
        return reduce(cls._with_part, parts, whole)

    def _with_part(self, part: "RuleSource") -> "RuleSource":
        """No file wins over another: what two of them give is a problem."""
        twice: list[Place] = []
        for key, value in part.data.items():
            mine = self.data.get(key)
            if key in _BY_ENTRY and isinstance(value, dict) and isinstance(mine, dict):
                twice += ((key, name) for name in value if name in mine)
            elif key in self.data and sound(mine, value):
                twice.append((key,))
        problems = (
            Problem(place, f"is also given in {self.file_of(place)}", part.file_of(place))
            for place in twice[: MOST_PROBLEMS + 1]
        )
        return self.under(evolve(part, problems=(*part.problems, *problems)))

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


def _parts(patterns: object, path: Path, problems: list[Problem]) -> list[RuleSource]:
    """The files that `include` names, in written order, and each glob's in order of name."""
    folder, size = path.parent, 0
    parts: dict[Path, RuleSource] = {}
    for index, pattern in entries(reader(_Patterns)(patterns, ("include",), problems)):
        place = "include", index
        found = _matching(pattern, path)
        if isinstance(found, str):
            problems.append(Problem(place, f"{quote(pattern)} {found}"))
            continue
        for real, file in found.items():
            if real in parts:
                continue
            size += real.stat().st_size
            if len(parts) >= MOST_PARTS or size > MAX_RULES_BYTES:
                cause = f"{MOST_PARTS} files or {MAX_RULES_BYTES // 2**20} MiB"
                raise BadInput([Problem(place, f"brings in more than {cause}", str(path))])
            data = read_toml(folder / file)
            if data.pop("include", None) is not None:
                cause = "is not allowed in a file that is itself included"
                problems.append(Problem(("include",), cause, str(folder / file)))
            parts[real] = RuleSource.of(data, folder / file)
    return list(parts.values())


def _matching(pattern: str, path: Path) -> dict[Path, Path] | str:
    """The other files that a pattern names, by their real paths; or else what is wrong with it."""
    folder = path.parent.resolve()
    outside = "leads out of this file's folder"
    if Path(pattern).anchor or ".." in Path(pattern).parts:
        return outside
    try:
        names = sorted(
            each.relative_to(folder) for each in islice(folder.glob(pattern), _MOST_MATCHES + 1)
        )
    except (ValueError, LookupError, OSError) as error:
        return f"is no path: {error}"
    if len(names) > _MOST_MATCHES:
        return f"matches more than {MOST_PARTS} files"
    found = {(folder / name).resolve(): name for name in names if (folder / name).is_file()}
    found.pop(path.resolve(), None)
    if not all(each.is_relative_to(folder) for each in found):
        return outside
    return found or "matches no other file"


def _rows(named: object, folder: Path, problems: list[Problem]) -> Mapping[str, GodotRow]:
    rows: Mapping[str, GodotRow] = BROKEN
    if sound(name := reader(Text)(named, ("status_table",), problems)):
        try:
            rows = read_table(folder / name, problems)
        except BadInput as refused:
            problems += refused.problems
    return rows


def _joined(rows: Mapping[str, GodotRow], written: object, problems: list[Problem]) -> object:
    """The table's rows with what `[statuses.ID]` adds to them, and the statuses that have no row.

    An entry may not override its row, or a change made in Godot would silently do nothing.
    """
    if not isinstance(written, dict):
        return written
    if not sound(rows):
        return rows
    statuses: dict[str, object] = {name: row.fields for name, row in rows.items()}
    for name, entry in written.items():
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
