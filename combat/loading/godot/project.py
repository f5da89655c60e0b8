"""Following references from one of a Godot project's files to another, and never out of it."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from attrs import frozen

from tiltyard.messages import BadInput
from tiltyard.messages.problems import quote

from ..files import bad_file, read_text
from .resource import Call, Section, Value, parse_resource
from .script import Script

T = TypeVar("T")

_REFERENCES = {"sub_resource": "SubResource", "ext_resource": "ExtResource"}


@frozen
class Resource:
    """A `.tres` file: its `[resource]` section, and the others by how a value refers to them."""

    path: Path
    main: Section
    sections: Mapping[tuple[str, str], Section]

    @classmethod
    def load(cls, path: Path) -> "Resource":
        text = read_text(path)
        if not text.lstrip().startswith("[gd_resource"):
            raise bad_file(path, "is no Godot text resource: it must begin with `[gd_resource`")
        sections: dict[tuple[str, str], Section] = {}
        for each in parse_resource(text, str(path)):
            key = _REFERENCES.get(each.kind, each.kind), str(each.attributes.get("id", ""))
            if sections.setdefault(key, each) is not each:
                raise bad_file(f"{path}:{each.line}", f"repeats line {sections[key].line}")
        if ("resource", "") not in sections:
            raise bad_file(path, "has no `[resource]` section")
        return cls(path, sections["resource", ""], sections)

    def at(self, section: Section, name: str = "") -> str:
        """`file:line` of a property, or of its section if it is not there."""
        return f"{self.path}:{section.lines.get(name, section.line)}"

    def section(self, reference: Value) -> Section | None:
        if isinstance(reference, Call) and len(reference.args) == 1:
            return self.sections.get((reference.name, str(reference.args[0])))
        return None


class Project:
    """`res://` is the nearest folder above the table with a `project.godot`, or else its own."""

    def __init__(self, table: Path) -> None:
        folders = _real(table).parents
        marked = (each for each in folders if os.path.isfile(each / "project.godot"))  # noqa: PTH113
        self._root = next(marked, folders[0])
        self._loaded: dict[tuple[Path, object], Any] = {}

    def resource(self, link: Section, within: Resource) -> Resource:
        return self._once(self._locate(link, within, ".tres"), Resource.load)

    def script(self, row: Section, within: Resource) -> Script:
        link = within.section(row.properties.get("script"))
        if link is None or link.kind != "ext_resource":
            raise bad_file(within.path, "names no script file for the row")
        return self._once(self._locate(link, within, ".gd"), _load_script)

    def _locate(self, link: Section, within: Resource, ending: str) -> Path:
        written = str(link.attributes.get("path", ""))
        if not written.endswith(ending) or "\0" in written:
            raise bad_file(within.at(link), f"{quote(written)} is no {ending} file")
        start = self._root if written.startswith("res://") else _real(within.path).parent
        path = _real(start / written.removeprefix("res://"))
        if not path.is_relative_to(self._root):
            raise bad_file(within.at(link), f"{quote(written)} leads out of {self._root}")
        return path

    def _once(self, path: Path, load: Callable[[Path], T]) -> T:
        """Thousands of rows may name one file, so a failure is remembered too."""
        if (path, load) not in self._loaded:
            try:
                self._loaded[path, load] = load(path)
            except BadInput as refused:
                self._loaded[path, load] = refused
        loaded: T | BadInput = self._loaded[path, load]
        if isinstance(loaded, BadInput):
            raise BadInput(loaded.problems)
        return loaded


def _load_script(path: Path) -> Script:
    return Script(read_text(path), str(path))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links
