"""Rules from TOML files."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from tiltyard.messages import BadInput, Problem, Rules
from tiltyard.messages.problems import Place

from .checks import examine_rules

MAX_FILE_BYTES = 4 * 2**20
BUNDLED = Path(__file__).with_name("content")
_BY_ENTRY = ("abilities", "statuses", "limits")


def load_rules(path: str | os.PathLike[str]) -> Rules:
    """The rules in a file, or `BadInput` with every problem, each naming file, entry and field."""
    rules, problems = RuleSource.load(Path(path)).read()
    if problems:
        raise BadInput(problems)
    return rules


def bundled_rules() -> Rules:
    """The rules that ship with the library, on which `tiltyard demo` plays."""
    return load_rules(BUNDLED / "rules.toml")


def bad_file(path: Path, cause: str, place: Place = ()) -> BadInput:
    return BadInput([Problem(place, cause, str(path))])


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise bad_file(path, f"is larger than {MAX_FILE_BYTES // 2**20} MiB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise bad_file(path, f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise bad_file(path, f"line {line} is not UTF-8; save the file as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise bad_file(path, f"is not valid TOML: {error}") from None
    except RecursionError:
        raise bad_file(path, "is nested too deeply") from None


@frozen
class RuleSource:
    """Rule keys as they were written, and which file each came from, by the longest prefix."""

    data: dict[str, Any]
    files: Mapping[Place, Path]

    @classmethod
    def load(cls, path: Path) -> "RuleSource":
        return cls.of(read_toml(path), path)

    @classmethod
    def of(cls, data: dict[str, Any], path: Path) -> "RuleSource":
        """The rule keys `data`, which stand in the file at `path`."""
        return cls(data, {(): path})

    def under(self, other: "RuleSource") -> "RuleSource":
        """These rules, with `other` winning entry by entry."""
        data, files = dict(self.data), dict(self.files)
        for key, value in other.data.items():
            mine = data.get(key, {})
            merges = key in _BY_ENTRY and isinstance(value, dict) and isinstance(mine, dict)
            data[key] = mine | value if merges else value
            for won in [(key, name) for name in value] if merges else [(key,)]:
                files = {at: file for at, file in files.items() if at[: len(won)] != won}
                files[won] = other.file_of(won)
        return RuleSource(data, files | {at: file for at, file in other.files.items() if at})

    def file_of(self, place: Place) -> Path:
        prefixes = (place[:length] for length in range(len(place), -1, -1))
        return next(self.files[prefix] for prefix in prefixes if prefix in self.files)

    def read(self) -> tuple[Rules, list[Problem]]:
        """As much of the rules as can be read, and every problem with the file that has it."""
        rules, problems = examine_rules(self.data)
        return rules, [evolve(each, file=str(self.file_of(each.place))) for each in problems]
