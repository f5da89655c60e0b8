"""Finished fights' recaps and inspector pages. The latest are kept, and any other is made again.

Each takes seconds to make. So another process makes it, one at a time, and no fight waits.
"""

import sys

import orjson
import trio

from tiltyard.actors.hosting.server import Page, Server
from tiltyard.logs import Json
from tiltyard.logs.warning import tell

MOST_KEPT = 16
MOST_LOG_BYTES = 32 * 2**20  # A usual fight's has 2 MB.
MOST_SECONDS = 120

_REPORTER = (sys.executable, "-P", "-m", f"{__package__}.reporter")
# The page has a strict policy of its own, which allows only its own script and style.
_INSPECTOR_POLICY = "frame-ancestors 'self'"


class Reports:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._kept: dict[str, Json] = {}
        self._pages: dict[str, Page] = {}
        self._making = trio.Lock()
        server.add_pages("/inspector", self._page)

    async def _page(self, id: str) -> Page | None:
        return self._pages.get(id)

    async def of(self, id: str) -> Json:
        """The `recap` and the `inspector`'s path, or else the `trouble`. The fight must be over."""
        if id not in self._kept:
            async with self._making:
                if id not in self._kept:
                    self._kept[id] = await self._make(id)
                if len(self._kept) > MOST_KEPT:
                    oldest = next(iter(self._kept))
                    del self._kept[oldest]
                    self._pages.pop(oldest, None)
        return self._kept[id]

    async def _make(self, id: str) -> Json:
        log = await self._server.arena.read_log(id, lambda file: file.read(MOST_LOG_BYTES + 1))
        if len(log) > MOST_LOG_BYTES:
            return {"trouble": "Its log is too long to sum up here."}
        with trio.move_on_after(MOST_SECONDS) as waiting:
            done = await trio.run_process(
                [*_REPORTER, id], stdin=log, capture_stdout=True, capture_stderr=True, check=False
            )
        if waiting.cancelled_caught:
            return {"trouble": "Its log took too long to sum up."}
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            tell("warning", "report_failed", battle=id, cause=cause)
            return {"trouble": "Its log could not be summed up."}
        recap, _, page = done.stdout.partition(b"\n")
        self._pages[id] = Page(page, "text/html; charset=utf-8", _INSPECTOR_POLICY)
        return {"recap": orjson.loads(recap), "inspector": _path(id)}


def _path(id: str) -> str:
    return f"/inspector/{id}"
