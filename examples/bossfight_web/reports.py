"""Finished fights' recaps and inspector pages. The latest are kept, and any other is made again.

Each takes seconds to make. So another process makes it, one at a time, and no fight waits.
A request that cannot wait for it is told to ask again.
"""

import sys

import orjson
import trio
from attrs import frozen

from tiltyard.actors.hosting import ArenaClosed, StorageDown
from tiltyard.actors.hosting.server import Page, Server
from tiltyard.logs import Json, LogError
from tiltyard.logs.warning import tell

from .names import name_of

MOST_KEPT = 16
MOST_LOG_BYTES = 32 * 2**20  # A usual fight's has 2 MB.
MOST_SECONDS = 120

_REPORTER = (sys.executable, "-P", "-m", f"{__package__}.reporter")
_HTML = "text/html; charset=utf-8"
# The page has a strict policy of its own, which allows only its own script and style.
_INSPECTOR_POLICY = "frame-ancestors 'self'"


@frozen
class Report:
    recap: Page
    inspector: Page


def _json(data: Json) -> Page:
    return Page(orjson.dumps(data), "application/json")


def _trouble(words: str) -> Report:
    return Report(_json({"trouble": words}), Page(words.encode(), "text/plain; charset=utf-8"))


_NOT_YET = Report(
    _json({"again": True}),
    Page(b'<!doctype html><meta http-equiv="refresh" content="1">Reading the log...', _HTML),
)


class Reports:
    def __init__(self, server: Server, nursery: trio.Nursery) -> None:
        self._server = server
        self._nursery = nursery
        self._kept: dict[str, Report] = {}
        self._making: trio.Event | None = None

    async def recap(self, id: str) -> Page | None:
        """JSON that has the `recap`, or else the `trouble`, or else says to ask `again`."""
        return report.recap if (report := await self._report(id)) else None

    async def inspector(self, id: str) -> Page | None:
        return report.inspector if (report := await self._report(id)) else None

    async def _report(self, id: str) -> Report | None:
        """Only if the fight is over: its log has the seed, and what each player kept secret."""
        try:
            if not (id in self._kept or (name_of(id) and await self._server.arena.outcome(id))):
                return None
        except (StorageDown, ArenaClosed):
            return _NOT_YET
        except LogError:
            return None
        with trio.move_on_after(self._server.limits.hello_seconds / 2):
            while id not in self._kept:
                if self._making is None:
                    self._making = trio.Event()
                    self._nursery.start_soon(self._keep, id, self._making)
                await self._making.wait()
        return self._kept.get(id, _NOT_YET)

    async def _keep(self, id: str, made: trio.Event) -> None:
        try:
            self._kept[id] = await self._make(id)
        except (LogError, ArenaClosed):  # The next request finds out what is wrong.
            await trio.sleep(1)
        if len(self._kept) > MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        self._making = None
        made.set()

    async def _make(self, id: str) -> Report:
        log = await self._server.arena.read_log(id, lambda file: file.read(MOST_LOG_BYTES + 1))
        if len(log) > MOST_LOG_BYTES:
            return _trouble("Its log is too long to sum up here.")
        with trio.move_on_after(MOST_SECONDS) as waiting:
            done = await trio.run_process(
                [*_REPORTER, id], stdin=log, capture_stdout=True, capture_stderr=True, check=False
            )
        if waiting.cancelled_caught:
            return _trouble("Its log took too long to sum up.")
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            tell("warning", "report_failed", battle=id, cause=cause)
            return _trouble("Its log could not be summed up.")
        recap, _, page = done.stdout.partition(b"\n")
        return Report(_json({"recap": orjson.loads(recap)}), Page(page, _HTML, _INSPECTOR_POLICY))
