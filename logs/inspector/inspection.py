"""Everything that the page shows of one log."""

import os

from attrs import frozen

from tiltyard.messages import explain

from ..explaining.weighing import RULES
from ..journal import Json
from ..reader import LogReader
from ..telling import Teller
from .history import Change, History, Kind, Span
from .rounds import Round, Rounds
from .sides import Comparison, Sides


@frozen
class Rule:
    """The catalogue's entry for one event and reason. A rule of arbitration has a `wording`."""

    event: str
    reason: str
    decided_by: str
    next: str
    refuses: bool
    wording: str | None = None


@frozen
class Step:
    """One record. `rule` is a place in `Inspection.rules`, and `raw` the line as it was written."""

    seq: int
    rule: int
    sentence: str
    actor: str
    raw: str
    tick: int
    round: int
    cause: int | None = None
    who: int | None = None
    command: str | None = None
    phase: str | None = None
    sides: list[Comparison] | None = None
    terms: str | None = None
    changes: list[Change] | None = None


@frozen
class Combatant:
    who: int
    name: str
    side: str
    max_health: int


@frozen
class Grant:
    """Where one accepted grant came from. `input` is the `seq` at which its fact entered."""

    seq: int
    instance: int
    origin: str
    issuer: str
    fact: str | int | None = None
    input: int | None = None


@frozen
class Inspection:
    """`steps` are the records between header and footer. `caveat` is the reader's."""

    battle: str
    file: str
    version: str
    seed: int
    caveat: str | None
    rules: list[Rule]
    steps: list[Step]
    combatants: list[Combatant]
    spans: list[Span]
    grants: list[Grant]
    rounds: list[Round]


def inspect_log(log: str | os.PathLike[str]) -> Inspection:
    """Read a log up to its last whole record. Raises `LogError` if it is damaged or foreign."""
    reader = LogReader(log)
    lines = reader.in_order()
    with reader.blaming():
        _, header = next(lines)
        gathering = _Gathering(header)
        for line, record in lines:
            if record["event"] != "footer":
                gathering.take(record, line.decode())
    return gathering.finish(reader)


class _Gathering:
    def __init__(self, header: Json) -> None:
        self._about = header["battle"], header["version"], header["seed"]
        self._teller = Teller()
        self._history = History(self._teller)
        self._sides = Sides(header, self._teller, self._history)
        self._rounds = Rounds(self._teller)
        self._rules: dict[tuple[str, str], int] = {}
        self._steps: list[Step] = []
        self._combatants: list[Combatant] = []
        self._grants: list[Grant] = []

    def take(self, record: Json, raw: str) -> None:
        seq, who, cause = record["seq"], record.get("who"), record["cause"]
        kind = record["event"], record["reason"]
        sentence = self._teller.sentence(record)
        sides = list(self._sides.of(record))
        window = self._history.only(who, Kind.PHASE) if who else None
        phase = record.get("phase", window.value if window else None)
        self._steps.append(
            Step(
                seq,
                self._rules.setdefault(kind, len(self._rules)),
                sentence,
                record["actor"],
                raw,
                record["tick"],
                record["round"],
                cause,
                who,
                record.get("do"),
                phase,
                sides or None,
                self._teller.terms(record) if record.get("terms") else None,
                self._history.follow(record) or None,
            )
        )
        self._rounds.follow(record)
        match kind:
            case "roster", "joined":
                self._join(record["who"], record["fighter"])
            case "grant", "created" | "stacked" | "extended":
                self._grant(record)

    def _join(self, who: int, fighter: Json) -> None:
        most = fighter.get("max_health") or fighter["health"]
        self._combatants.append(Combatant(who, self._teller.name(who), fighter["side"], most))

    def _grant(self, record: Json) -> None:
        origin = self._teller.origin(record)
        issuer = self._teller.name(record["issuer"])
        self._grants.append(
            Grant(
                record["seq"], record["instance"], origin, issuer, record["fact"], record["input"]
            )
        )

    def finish(self, reader: LogReader) -> Inspection:
        battle, version, seed = self._about
        return Inspection(
            battle,
            reader.path.name,
            version,
            seed,
            reader.caveat,
            [_rule(event, reason) for event, reason in self._rules],
            self._steps,
            self._combatants,
            self._history.spans,
            self._grants,
            self._rounds.settled,
        )


def _rule(event: str, reason: str) -> Rule:
    entry = explain(event, reason)
    code, wording = f"tiltyard.{entry.decided_by}", RULES.get((event, reason))
    return Rule(event, reason, code, entry.next, entry.refuses, wording)
