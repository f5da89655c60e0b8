"""Following references from one of a Godot project's files to another, and never out of it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from tiltyard.messages import BadInput
from tiltyard.messages.problems import quote

from ..files import bad_file, read_text
from .constants import Constants, once
from .lineage import Lineage
from .resource import Call, Section, Value, parse_resource
from .script import GodotScript, ScriptReference

MAX_LINEAGE = 32
MAX_PATH = 1024
MAX_ENTRIES = 200_000  # files and folders searched for scripts
# A parent counts once for each script that extends it, as each has its own `_init` to follow.
MAX_SCRIPT_TEXT = 16 * 2**20
_ENGINE_CLASSES = ("Resource", "RefCounted", "Reference", "Object")
_REFERENCES = {"sub_resource": "SubResource", "ext_resource": "ExtResource"}
# Both `class_name` and a uid stand at the top of their file.
_HEAD_LENGTH = 16_384
_CLASS_NAME = re.compile(r"^(?:(?:@|extends\b)[^\n#]*?\b)?class_name[ \t]++(\w++)", re.MULTILINE)
# In `project.godot`, a star marks an autoload that scripts can use by its name.
_AUTOLOAD = re.compile(r'^(\w++)="\*([^"\n]++)"', re.MULTILINE)


@frozen(eq=False)
class GodotResource:
    """A `.tres` file: its `[resource]` section, and the others by how a value refers to them."""

    path: Path
    main: Section
    sections: Mapping[tuple[str, str], Section]

    @classmethod
    def load(cls, path: Path) -> "GodotResource":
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
        self._script_text = 0
        self._load_resource = once(GodotResource.load)
        self._script = once(self._take)
        self._autoloads = once(_read_autoloads)
        self._parent = once(self._find_parent)
        self._constants = Constants(self)
        self._index = once(_index_scripts)
        self._named = once(self._search)
        self._linked = once(self._locate_section)
        self._lineage = once(self._trace)

    def resource(self, link: Section, within: GodotResource) -> GodotResource:
        return self._load_resource(self._linked(link, within, ".tres"))

    def lineage(self, row: Section, within: GodotResource) -> Lineage:
        link = within.section(row.properties.get("script"))
        if link is None or link.kind != "ext_resource":
            raise bad_file(within.path, "names no script file for the row")
        return self._lineage(self._linked(link, within, ".gd"))

    def find(self, link: ScriptReference, script: GodotScript) -> GodotScript:
        """The script that another one names: by a path, a uid, a `class_name` or an autoload."""
        if not link.is_path and (path := self._autoloads(self._root).get(link.name)):
            link = ScriptReference(link.at, path, is_path=True)
        return self._script(self._follow(link, script))

    def ancestry(self, script: GodotScript) -> Iterator[GodotScript]:
        """A script and then its parents, each loaded only when it is asked for."""
        scripts = [script]
        yield script
        while (link := scripts[-1].parent) and (parent := self._parent(scripts[-1])):
            if parent in scripts:
                cycle = [*scripts[scripts.index(parent) :], parent]
                names = " extends ".join(os.path.relpath(each.file, self._root) for each in cycle)
                raise bad_file(link.at, f"the scripts form a cycle: {names}")
            if len(scripts) == MAX_LINEAGE:
                raise bad_file(script.file, f"is more than {MAX_LINEAGE} scripts deep in `extends`")
            scripts.append(parent)
            yield parent

    def _find_parent(self, script: GodotScript) -> GodotScript | None:
        """A name that no script has is taken for one of the engine's classes, such as `Node`."""
        link = script.parent
        if link and link.name not in _ENGINE_CLASSES and (link.is_path or self._named(link.name)):
            return self._script(self._follow(link, script))
        return None

    def _trace(self, path: Path) -> Lineage:
        scripts = list(self.ancestry(self._script(path)))
        # Any other base may have variables and an `_init` that we cannot see.
        if (base := scripts[-1].parent) and base.name not in _ENGINE_CLASSES:
            raise self._missing(base.name, base.at)
        self._count(sum(parent.size for parent in scripts[1:]))
        return Lineage(scripts, self._constants)

    def _take(self, path: Path) -> GodotScript:
        self._count(0)  # Once the limit is passed, no further file is opened.
        script = _load_script(path)
        self._count(script.size)
        return script

    def _count(self, size: int) -> None:
        self._script_text += size
        if self._script_text > MAX_SCRIPT_TEXT:
            most = f"{MAX_SCRIPT_TEXT // 2**20} MiB"
            raise bad_file(self._root, f"the rows' scripts and their parents come to over {most}")

    def _follow(self, link: ScriptReference, script: GodotScript) -> Path:
        if not link.is_path:
            return self._only(link.name, link.at)
        path = self._locate(link.name, Path(script.file), link.at, ".gd")
        if not os.path.isfile(path):  # noqa: PTH113
            raise bad_file(link.at, f"there is no script {quote(link.name)}")
        return path

    def _locate_section(self, link: Section, within: GodotResource, ending: str) -> Path:
        written = str(link.attributes.get("path", ""))
        return self._locate(written, within.path, within.at(link), ending)

    def _locate(self, written: str, beside: Path, at: str, ending: str) -> Path:
        if written.startswith("uid://") and ending == ".gd":
            path = _real(self._only(written, at))
        elif not written.endswith(ending) or not _is_path(written):
            raise bad_file(at, f"{quote(written)} is no {ending} file")
        else:
            start = self._root if written.startswith("res://") else _real(beside).parent
            path = _real(start / written.removeprefix("res://"))
        if not path.is_relative_to(self._root):
            raise bad_file(at, f"{quote(written)} leads out of {self._root}")
        return path

    def _only(self, name: str, at: str) -> Path:
        """The one script with this `class_name` or uid."""
        match self._named(name):
            case [path]:
                return path
            case [first, second, *_]:
                raise bad_file(at, f"{quote(name)} is both {first} and {second}")
        raise self._missing(name, at)

    def _missing(self, name: str, at: str) -> BadInput:
        if "." in name:
            return bad_file(at, f"{quote(name)} is an inner class, which is not read")
        kind = "uid" if name.startswith("uid://") else "class_name"
        return bad_file(at, f"no script in {self._root} has the {kind} {quote(name)}")

    def _search(self, name: str) -> list[Path]:
        paths = sorted(self._index(self._root).get(name, []))
        if name.startswith("uid://"):
            return paths
        return [path for path in paths if self._script(path).class_name == name]


def _is_path(written: str) -> bool:
    return len(written) <= MAX_PATH and not any(
        each == "\0" or "\ud800" <= each <= "\udfff" for each in written
    )


def _load_script(path: Path) -> GodotScript:
    return GodotScript(read_text(path), str(path))


def _read_autoloads(root: Path) -> dict[str, str]:
    """The path or uid of each autoload, by its name."""
    settings = root / "project.godot"
    text = read_text(settings) if os.path.isfile(settings) else ""  # noqa: PTH113
    return dict(_AUTOLOAD.findall(text.partition("[autoload]")[2].partition("\n[")[0]))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `Path.resolve` raises on a loop of links


def _index_scripts(root: Path) -> dict[str, list[Path]]:
    """A project's scripts, by `class_name` and by uid.

    Godot's own index is a cache that projects do not commit, so the folders are searched. A match
    may be false, as `class_name` can also appear inside a long string.
    """
    found: dict[str, list[Path]] = {}
    for path in _files(root):
        if path.endswith(".gd"):
            for name in set(_CLASS_NAME.findall(_head(path))[:8]):
                found.setdefault(name, []).append(Path(path))
        elif path.endswith(".gd.uid") and os.path.isfile(script := path.removesuffix(".uid")):  # noqa: PTH113
            found.setdefault(_head(path).strip()[:64], []).append(Path(script))
    return found


def _files(root: Path) -> Iterator[str]:
    """Like Godot, pass over hidden folders, ignored ones and other projects. Follow no link."""
    folders, count = [str(root)], 0
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                if (count := count + 1) > MAX_ENTRIES:
                    cause = f"has more than {MAX_ENTRIES} files to search; name the script by path"
                    raise bad_file(root, cause)
                if entry.name.startswith("."):
                    continue
                if entry.is_file(follow_symlinks=False):
                    yield entry.path
                elif entry.is_dir(follow_symlinks=False) and not any(
                    os.path.lexists(Path(entry, mark)) for mark in (".gdignore", "project.godot")
                ):
                    folders.append(entry.path)


def _head(path: str) -> str:
    """The start of a file, or nothing if it is unreadable, which must not stop the search."""
    with suppress(OSError), Path(path).open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_HEAD_LENGTH)
    return ""
