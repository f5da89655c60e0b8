"""Where a project's scripts are, by `class_name` and by uid.

Godot's own index is a cache that projects do not commit, so the folders are searched.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..files import bad_file

MAX_ENTRIES = 200_000
# Both `class_name` and a uid stand at the top of their file.
_HEAD_LENGTH = 16_384
_CLASS_NAME = re.compile(r"^(?:(?:@|extends\b)[^\n#]*?\b)?class_name[ \t]++(\w++)", re.MULTILINE)


def index_scripts(root: Path) -> dict[str, list[Path]]:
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
