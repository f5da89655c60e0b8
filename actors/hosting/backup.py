"""Copying an arena's folder, whether or not an arena is running there.

A log only ever grows, so a copy of its whole lines is the battle as it was at some moment. The copy
needs nothing else. Checkpoints are only a cache, and anything that a power cut took from a log is
restored from the write-ahead store while copying.

The logs keep their ages. After a restore, a player who has seen later events gets `bad_since`, and
our clients then start from a fresh snapshot.
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp

from tiltyard.logs import LogError
from tiltyard.logs.database import is_url
from tiltyard.logs.files import cause_of, owner_only, sync_folder
from tiltyard.logs.write_ahead import LogEnd, open_whole, unsynced_ends

from .ends import pieces, whole_lines_size
from .folder import log_files


def back_up(folder: str | os.PathLike[str], to: str | os.PathLike[str]) -> int:
    """Copy the logs of `folder` to the new folder `to`, and return the number of logs.

    An arena may be running in `folder`. The copy has every command that was answered before the
    call, and an arena can open it as it is. The folder `to` appears only once the copy is complete
    and on disk. This call blocks.
    """
    if is_url(folder) or is_url(to):
        raise LogError("this backs up a folder to a folder; for a database, use pg_dump")
    folder, to = Path(folder), Path(to)
    if to.exists():
        raise LogError(f"{to}: already exists, and a backup never overwrites; choose a new name")
    logs, ends = log_files(folder), unsynced_ends(folder)
    try:
        to.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(mkdtemp(".part", f"{to.name}.", to.parent))
        try:
            count = sum(_copy(log, ends, draft / log.name) for log in logs)
            sync_folder(draft)
            draft.rename(to)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        sync_folder(to.parent)
    except OSError as error:
        raise LogError(f"{error.filename or to}: cannot back up: {cause_of(error)}") from None
    return count


def _copy(path: Path, ends: Mapping[str, LogEnd], to: Path) -> bool:
    """Copy one log. Return False if it has no header yet, or has just been removed."""
    with ExitStack() as stack:
        try:
            written, log = path.stat().st_mtime, stack.enter_context(open_whole(path, ends))
        except FileNotFoundError:
            return False
        if size := whole_lines_size(log):
            log.seek(0)
            with open(to, "xb", opener=owner_only) as copy:
                copy.writelines(pieces(log, size))
                copy.flush()
                os.utime(to, (written, written))  # Retention goes by this time.
                os.fsync(copy.fileno())
        return bool(size)
