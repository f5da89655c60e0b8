"""An arena's folder: one log for each battle, named by its id, and one owner at a time."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tiltyard.logs import LogError
from tiltyard.messages import BadInput, Problem
from tiltyard.messages.problems import quote

SUFFIX = ".jsonl"

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def check_id(id: object) -> None:
    """Raise `BadInput` unless this is safe as a file's name and as part of a URL."""
    if not (isinstance(id, str) and _ID.fullmatch(id)):
        rule = "1 to 64 ASCII letters, digits, `-` and `_`, starting with a letter or a digit"
        raise BadInput([Problem(("id",), f"{quote(id)} is no battle id: use {rule}")])


def log_path(folder: Path, id: str) -> Path:
    check_id(id)
    return folder / f"{id}{SUFFIX}"


@contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Create the folder if need be, and keep other arenas out. The lock dies with its process."""
    import fcntl  # Windows has none, and can still use the rest of this package.

    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LogError(f"{folder}: another arena is using it; give each its own") from None
        except OSError as error:
            raise LogError(f"{folder}: cannot keep logs there: {error.strerror}") from None
        yield folder.absolute()  # Logs are reopened by name, and the host may change directory.
