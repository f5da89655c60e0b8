"""A battle's state through time, rebuilt from its records alone.

Everything that is true of a combatant for a while is a span of records. The state after record N
is the spans that contain N, so stepping back costs what stepping forward does. The timeline's bars
are the same spans, and a decision's before and after are those that it closed and opened.
"""

from collections.abc import Hashable
from enum import StrEnum, auto

from attrs import define, evolve, frozen

from tiltyard.messages import Phase
from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN

from ..explaining.grounds import QUEUEING
from ..journal import Json
from ..telling import Teller


class Kind(StrEnum):
    LIFE = auto()
    HEALTH = auto()
    RESOURCE = auto()
    ABILITY = auto()
    PHASE = auto()
    QUEUED = auto()
    HOLD = auto()
    TAG = auto()
    STATUS = auto()


@frozen
class Layers:
    """One status instance in the pool. `magnitude` is from its own copy of the row."""

    instance: int
    stacks: int
    remaining: int
    magnitude: int
    unit: str


@define
class Span:
    """`name` was `value` from the record `start` up to, but not at, the record `end`."""

    who: int
    kind: Kind
    name: str
    value: str | int
    start: int = 0
    end: int | None = None
    source: str | None = None
    until: int | None = None
    priority: int | None = None
    layers: Layers | None = None


@frozen
class Change:
    """One line of a decision's before and after. A side is None if the thing was not there."""

    who: int
    kind: Kind
    name: str
    before: str | int | None = None
    after: str | int | None = None


class History:
    """Show it the records in order."""

    def __init__(self, teller: Teller) -> None:
        self.spans: list[Span] = []
        self._teller = teller
        self._open: dict[tuple[int, Kind], dict[Hashable, Span]] = {}
        self._windows: dict[int, int] = {}  # the action whose window each buffer last followed
        self._seq = 0
        self._changes: list[Change] = []

    def current(self, who: int, kind: Kind) -> dict[Hashable, Span]:
        """The open spans: abilities by action id, holds by tag and source, statuses by instance."""
        return self._open.setdefault((who, kind), {})

    def only(self, who: int, kind: Kind) -> Span | None:
        """The open span of a kind of which a combatant has one at most."""
        return self.current(who, kind).get(None)

    def follow(self, record: Json) -> list[Change]:
        """Take the next record, and say what it changed."""
        self._seq, self._changes = record["seq"], []
        match record["event"], record["reason"]:
            case "roster", "joined":
                self._join(record["who"], record["fighter"])
            case "roster", "left":
                self._put(Span(record["who"], Kind.LIFE, "life", "left"))
            case "death", _:
                self._put(Span(record["who"], Kind.LIFE, "life", "dead"))
            case ("damage", "dealt") | ("heal", "healed"):
                self._put(Span(record["who"], Kind.HEALTH, "health", record["health"]))
            case "resource", "changed":
                self._resources(record["who"], {record["name"]: record["after"]})
            case "activation", "started":
                self._start(record)
            case "ended", _:
                self._end(record["who"], record["action"])
            case "marker", "landed":
                self._marker(record["who"], record["action"], record["name"])
            case "buffer", _:
                self._buffer(record)
            case ("hold", "held") | ("fix", "fixed"):
                self._hold(record["who"], record)
            case ("hold", "released") | ("fix", "unfixed"):
                self._drop(record["who"], Kind.HOLD, (record["tag"], record.get("source")))
            case "tag", "gained":
                self._put(Span(record["who"], Kind.TAG, record["tag"], "effective"), record["tag"])
            case "tag", "lost":
                self._drop(record["who"], Kind.TAG, record["tag"])
            case "grant", "created" | "stacked" | "extended":
                self._grant(record)
            case "decay", _:
                self._decay()
            case "status_removed", _ if "instance" in record:
                self._drop(record["who"], Kind.STATUS, record["instance"])
        return self._changes

    def _put(self, span: Span, key: Hashable = None) -> None:
        current = self.current(span.who, span.kind)
        before = current.get(key)
        if before and before.value == span.value and span.kind is not Kind.QUEUED:
            return
        if before:
            before.end = self._seq
        span.start, current[key] = self._seq, span
        self.spans.append(span)
        was = before.value if before else None
        self._changes.append(Change(span.who, span.kind, span.name, was, span.value))

    def _drop(self, who: int, kind: Kind, key: Hashable = None) -> None:
        if span := self.current(who, kind).pop(key, None):
            span.end = self._seq
            self._changes.append(Change(who, kind, span.name, span.value))

    def _join(self, who: int, fighter: Json) -> None:
        self._put(Span(who, Kind.LIFE, "life", "alive"))
        self._put(Span(who, Kind.HEALTH, "health", fighter["health"]))
        self._enter(who, Phase.IDLE)
        self._resources(who, dict.fromkeys(fighter["max_resources"], 0) | fighter["resources"])
        for tag in fighter["tags"]:
            self._hold(who, {"tag": tag})

    def _resources(self, who: int, amounts: dict[str, int]) -> None:
        for name, amount in amounts.items():
            self._put(Span(who, Kind.RESOURCE, name, amount), name)

    def _start(self, record: Json) -> None:
        who, action = record["who"], record["action"]
        running = f"action {action}"
        self._put(
            Span(who, Kind.ABILITY, record["ability"], running, priority=record["priority"]), action
        )
        self._resources(who, record.get("after", {}))

    def _hold(self, who: int, hold: Json) -> None:
        tag, source, holder = hold["tag"], hold.get("source"), "fixed"
        if source is not None:
            holder = self._teller.source(source)
            if "by" in hold and not source.startswith("@ability:"):  # That names its owner.
                holder += f" by {self._teller.name(hold['by'])}"
        span = Span(who, Kind.HOLD, tag, holder, source=source, until=hold.get("until"))
        self._put(span, (tag, source))

    # ---- The input window

    def _marker(self, who: int, action: int, name: str) -> None:
        if name == WINDOW_OPEN:
            self._windows[who] = action
            self._enter(who, Phase.IN_WINDOW)
        elif name == WINDOW_CLOSE and self.current(who, Kind.PHASE)[None].value == Phase.IN_WINDOW:
            self._enter(who, Phase.POST_WINDOW)

    def _buffer(self, record: Json) -> None:
        who, after = record["who"], Phase(record["phase_after"])
        if after != record["phase"]:
            self._enter(who, after)
        if after is Phase.IDLE:
            self._drop(who, Kind.QUEUED)
        elif record["reason"] in QUEUEING:
            self._put(Span(who, Kind.QUEUED, "press", record["ability"]))

    def _end(self, who: int, action: int) -> None:
        self._drop(who, Kind.ABILITY, action)
        # With a press queued, the buffer's own record of letting it go closes the window.
        if self._windows.get(who) == action and not self.only(who, Kind.QUEUED):
            self._enter(who, Phase.IDLE)

    def _enter(self, who: int, phase: Phase) -> None:
        self._put(Span(who, Kind.PHASE, "phase", phase.value))

    # ---- The status pool

    def _grant(self, record: Json) -> None:
        who, instance = record["who"], record["instance"]
        stacks, remaining = record["stacks"], record["remaining"]
        layers = Layers(instance, stacks, remaining, record["value"] // stacks, record["unit"])
        self._status(who, record["status"], layers)

    def _decay(self) -> None:
        for (who, kind), spans in self._open.items():
            for span in tuple(spans.values()) if kind is Kind.STATUS else ():
                if layers := span.layers:
                    self._status(who, span.name, evolve(layers, remaining=layers.remaining - 1))

    def _status(self, who: int, name: str, layers: Layers) -> None:
        value = f"\N{MULTIPLICATION SIGN}{layers.stacks}, {layers.remaining} to go"
        self._put(Span(who, Kind.STATUS, name, value, layers=layers), layers.instance)
