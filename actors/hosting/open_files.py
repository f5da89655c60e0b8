"""Keeping the most recently written logs of a folder open. The rest are reopened when needed."""

import errno
import os
from collections import OrderedDict
from contextlib import suppress
from io import FileIO
from pathlib import Path

from .storage import LogClaim

MOST_OPEN_FILES = 128


class OpenFiles:
    def __init__(self) -> None:
        self._open: OrderedDict[LogClaim, FileIO] = OrderedDict()

    def __len__(self) -> int:
        return len(self._open)

    def append(self, claim: LogClaim, path: Path, data: bytes) -> None:
        """Write at the claim's `size`, over whatever a write that failed has left there."""
        try:
            if claim not in self._open:
                self._reopen(claim, path)
            self._open.move_to_end(claim)
            while data:
                data = data[os.write(self._open[claim].fileno(), data) :]
        except OSError:
            self.close(claim)
            raise

    def close(self, claim: LogClaim) -> None:
        if claim in self._open:
            with suppress(OSError):  # The descriptor is gone all the same.
                self._open.pop(claim).close()

    def close_all(self) -> None:
        for claim in list(self._open):
            self.close(claim)

    def _reopen(self, claim: LogClaim, path: Path) -> None:
        if len(self._open) == MOST_OPEN_FILES:
            self.close(next(iter(self._open)))
        while claim not in self._open:
            try:
                self._open[claim] = FileIO(path, "r+")  # "r+" does not recreate a deleted log.
            except OSError as error:
                # The host's sockets may have taken every spare descriptor.
                if error.errno != errno.EMFILE or not self._open:
                    raise
                self.close(next(iter(self._open)))
        self._open[claim].seek(claim.size)
