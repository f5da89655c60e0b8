"""A log as Chrome trace JSON for Perfetto, with a track for each actor and an arrow for each cause.

Time on the trace is the battle's, from its ticks. The records of one tick take no time, so each is
drawn as a short slice after the one before, which keeps their order and the arrows visible.
"""

import json
from array import array
from collections.abc import Iterator
from typing import TextIO

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Activation, AttributeChange, Delay, Ended

from .entries import Entry, read_entry, read_header
from .journal import Json
from .reader import LogReader
from .wording.names import Names
from .wording.sentences import sentence

OPENING = '{"traceEvents":[\n'
SLICE_MICROSECONDS = 100
_PROCESS = 1


def export(log: LogReader, file: TextIO) -> None:
    """Write `log` to `file` as Chrome trace JSON, which Perfetto opens."""
    separator = OPENING
    for event in _Trace().events(log):
        file.write(separator + json.dumps({"pid": _PROCESS, **event}, separators=(",", ":")))
        separator = ",\n"
    notes = {"finished": log.finished, "cut": log.cut}
    file.write(f'\n],"displayTimeUnit":"ms","otherData":{json.dumps(notes)}}}\n')


class _Trace:
    def __init__(self) -> None:
        self._names = Names()
        self._tracks: dict[str, int] = {}
        self._begun: set[str] = set()
        self._first = 1
        # In the log's order, for the arrows: when each record was drawn, and on which track.
        self._starts = array("q", [-SLICE_MICROSECONDS])
        self._placed = array("I", [0])

    def events(self, log: LogReader) -> Iterator[Json]:
        with log.blaming():
            lines = (line for _, line in log.in_order())
            header = read_header(next(lines))
            self._names.meet(header.state)
            self._first = log.first
            yield {"ph": "M", "name": "process_name", "args": {"name": header.battle}}
            for line in lines:
                if line["event"] != "footer":
                    entry = read_entry(line)
                    due = entry.tick * 10**6 // header.rules.tick_rate
                    yield from self._draw(
                        entry, line, max(due, self._starts[-1] + SLICE_MICROSECONDS)
                    )

    def _draw(self, entry: Entry, written: Json, start: int) -> Iterator[Json]:
        actor, seq, event = entry.actor, entry.seq, entry.event
        self._names.note(entry)
        if actor not in self._tracks:
            track = self._tracks[actor] = len(self._tracks) + _PROCESS + 1
            yield from self._name(actor, track)
        here = {"tid": self._tracks[actor], "ts": start}
        self._starts.append(start)
        self._placed.append(here["tid"])
        command = entry.input if entry.reason is Reason.RECEIVED else None
        yield here | {
            "ph": "X",
            "dur": SLICE_MICROSECONDS - 1,
            "cat": event,
            "name": command.do if command else f"{event} {entry.reason}",
            "args": {"sentence": sentence(entry, self._names), **written},
        }
        if (cause := (entry.cause or 0) - self._first + 1) > 0:  # Else it is older than the log.
            arrow = {"cat": "cause", "name": "cause", "id": seq}
            yield arrow | {"ph": "s", "tid": self._placed[cause], "ts": self._starts[cause]}
            yield arrow | here | {"ph": "f", "bp": "e"}
        match entry.decision:
            case Activation(Reason.STARTED) | Ended() as run:
                name, id = f"{self._names.name(run.who)} {run.ability}", f"{run.who}.{run.action}"
                yield from self._lasting("ability", name, id, isinstance(run, Ended), here)
            case Delay(Reason.POSTPONED | Reason.ARRIVED) as delay:
                name = f"{self._names.name(delay.who)} {delay.via}, delayed"
                arrived = delay.reason is Reason.ARRIVED
                id = str(entry.cause if arrived else seq)
                yield from self._lasting("delay", name, id, arrived, here)
            case AttributeChange(who=who, name=name, after=value):
                counter = f"{self._names.name(who)} {name}"
                yield {"ph": "C", "ts": start, "name": counter, "args": {"value": value}}

    def _lasting(self, kind: str, name: str, id: str, ends: bool, here: Json) -> Iterator[Json]:
        """Begin or end a slice that spans records. One that began before the log is not drawn."""
        if ends and id not in self._begun:
            return
        (self._begun.remove if ends else self._begun.add)(id)
        yield here | {"ph": "e" if ends else "b", "cat": kind, "name": name, "id2": {"local": id}}

    def _name(self, actor: str, track: int) -> Iterator[Json]:
        """Name a track, and sort a combatant's three tracks together, below the battle's."""
        kind, _, number = actor.partition(":")
        who = int(number) if number else 0
        name = f"{self._names.name(who)} {kind}" if who else actor
        about = {"ph": "M", "tid": track}
        yield about | {"name": "thread_name", "args": {"name": name}}
        yield about | {"name": "thread_sort_index", "args": {"sort_index": who}}
