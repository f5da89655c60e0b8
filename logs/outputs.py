"""Writing out what is made from logs: reports as JSON, and files that never replace a log."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from typing import TextIO

import attrs

from .database import DatabaseLog
from .files import LogError, owner_only
from .reader import SUFFIXES


@contextmanager
def replacing(path: str | os.PathLike[str], opening: str) -> Iterator[TextIO]:
    """Open a text file that replaces `path` only once it has been written in full.

    An existing file is replaced only if it is empty or starts with `opening`, as an earlier output
    of the same kind does. So a log is never destroyed.
    """
    path = Path(path)
    if path.name.endswith(SUFFIXES):
        raise LogError(f"{path}: is named like a log; choose another name")
    draft = path.parent / f".{token_hex(8)}.part"
    try:
        if path.exists() and not _starts_with(path, opening.encode()):
            raise LogError(f"{path}: already holds something else; choose another name")
        with open(draft, "x", encoding="utf-8", opener=owner_only) as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise LogError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _starts_with(path: Path, opening: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(opening)) in (opening, b"")


def dumps(report: object) -> str:
    """A report as JSON. It is all ASCII, so that users' names cannot steer a terminal."""
    return json.dumps(_plain(report), indent=2)


def _plain(value: object) -> object:
    if attrs.has(kind := type(value)):
        value = {field.name: getattr(value, field.name) for field in attrs.fields(kind)}
    match value:
        case Mapping():
            return {
                ".".join(key) if isinstance(key, tuple) else key: _plain(each)
                for key, each in value.items()
            }
        case list() | tuple():
            return list(map(_plain, value))
        case datetime():
            return value.isoformat(timespec="milliseconds")
        case Path() | DatabaseLog():
            return str(value)
    return value
