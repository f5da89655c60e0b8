"""A log as Chrome trace JSON, which Perfetto opens: a track an actor, and an arrow for each cause.

Time on the trace is the battle's, from its ticks. The records of one tick take no time, so each is
drawn as a short slice after the one before, which keeps their order and the arrows visible.
"""

import json
from array import array
from collections.abc import Iterator
from typing import TextIO

from tiltyard.messages import read
from tiltyard.messages.scalars import Positive

from .journal import Json
from .reader import LogReader
from .telling import Teller

OPENING = '{"traceEvents":[\n'
SLICE_MICROSECONDS = 100
_PROCESS = 1


def export(log: LogReader, file: TextIO) -> None:
    """Write the trace of `log`, as it is read."""
    separator = OPENING
    for event in _Trace().events(log):
        file.write(separator + json.dumps({"pid": _PROCESS, **event}, separators=(",", ":")))
        separator = ",\n"
    notes = {"finished": log.finished, "cut": log.cut}
    file.write(f'\n],"displayTimeUnit":"ms","otherData":{json.dumps(notes)}}}\n')


class _Trace:
    def __init__(self) -> None:
        self._teller = Teller()
        self._tracks: dict[str, int] = {}
        # By `seq`, for the arrows: when each record was drawn, and on which track.
        self._starts = array("q", [-SLICE_MICROSECONDS])
        self._placed = array("I", [0])

    def events(self, log: LogReader) -> Iterator[Json]:
        with log.blaming():
            for _, record in log.in_order():
                if record["event"] == "header":
                    rate = read(Positive, record["rules"]["tick_rate"])
                    yield {"ph": "M", "name": "process_name", "args": {"name": record["battle"]}}
                elif record["event"] != "footer":
                    earliest = self._starts[-1] + SLICE_MICROSECONDS
                    yield from self._draw(record, max(record["tick"] * 10**6 // rate, earliest))

    def _draw(self, record: Json, start: int) -> Iterator[Json]:
        actor, seq, event = record["actor"], record["seq"], record["event"]
        if actor not in self._tracks:
            track = self._tracks[actor] = len(self._tracks) + _PROCESS + 1
            yield from self._name(actor, track)
        here = {"tid": self._tracks[actor], "ts": start}
        self._starts.append(start)
        self._placed.append(here["tid"])
        name = record["do"] if record["reason"] == "received" else f"{event} {record['reason']}"
        yield here | {
            "ph": "X",
            "dur": SLICE_MICROSECONDS - 1,
            "cat": event,
            "name": name,
            "args": {"sentence": self._teller.sentence(record), **record},
        }
        if cause := record["cause"]:
            arrow = {"cat": "cause", "name": "cause", "id": seq}
            yield arrow | {"ph": "s", "tid": self._placed[cause], "ts": self._starts[cause]}
            yield arrow | here | {"ph": "f", "bp": "e"}
        if record["reason"] == "started" or event == "ended":
            yield here | {
                "ph": "e" if event == "ended" else "b",
                "cat": "ability",
                "name": f"{self._teller.name(record['who'])} {record['ability']}",
                "id2": {"local": f"{record['who']}.{record['action']}"},
            }

    def _name(self, actor: str, track: int) -> Iterator[Json]:
        """A combatant's three actors stand together, below those that belong to the battle."""
        kind, _, number = actor.partition(":")
        who = int(number) if number else 0
        name = f"{self._teller.name(who)} {kind}" if who else actor
        about = {"ph": "M", "tid": track}
        yield about | {"name": "thread_name", "args": {"name": name}}
        yield about | {"name": "thread_sort_index", "args": {"sort_index": who}}
