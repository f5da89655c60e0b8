"""Auditing a log in one pass: its lines against its digest, its records against the invariants."""

from collections import Counter, defaultdict
from collections.abc import Callable
from hashlib import sha256
from typing import TypeAlias

from attrs import Factory, define, frozen

from .files import LogPath
from .invariants import Checker
from .journal import Json, digested_footer, digested_header
from .reader import LogLocation, LogReader, envelope_fault

MOST_VIOLATIONS = 100
MOST_NAMES = 1000
OTHERS = "(others)"
_BATCH_BYTES = 2**16
_ENDS = frozenset({"header", "footer"})

Kind: TypeAlias = tuple[str, str]  # an event and its reason


@define
class Counts:
    """How many records there are of each event and reason: in all, by ability and by combatant.

    A combatant's key is `name#number`. Past 1,000 abilities or combatants, the rest are counted
    together.
    """

    by_reason: Counter[Kind] = Factory(Counter)
    by_ability: dict[str, Counter[Kind]] = Factory(dict)
    by_combatant: dict[str, Counter[Kind]] = Factory(dict)

    def update(self, other: "Counts") -> None:
        self.by_reason.update(other.by_reason)
        for name, counts in other.by_ability.items():
            _row(self.by_ability, name).update(counts)
        for name, counts in other.by_combatant.items():
            _row(self.by_combatant, name).update(counts)


def _row(table: dict[str, Counter[Kind]], name: str) -> Counter[Kind]:
    if name not in table and len(table) >= MOST_NAMES:
        name = OTHERS
    if name not in table:
        table[name] = Counter()
    return table[name]


@frozen
class Finding:
    """The record `seq` broke an invariant. The audit noticed that at `line` of the file.

    Besides the invariants of a battle, there are two about its file: `sequence` and `digest`.
    """

    line: int
    seq: int
    invariant: str
    message: str


@frozen
class Audit:
    """The result of an audit. `violations` has the first 100, and `violation_count` counts all.

    `sealed` is true if the log has a footer whose digest matches its lines. An unfinished log has
    no digest, so records may have been cut off its end without any violation. `caveat` warns of
    that.
    """

    log: LogPath
    records: int
    sealed: bool
    caveat: str | None
    violations: tuple[Finding, ...]
    violation_count: int
    counts: Counts


def audit(log: LogLocation, progress: Callable[[int], object] | None = None) -> Audit:
    """Check a log against the invariants and against its digest, without running the rules.

    `progress` is called now and then with the number of the file's bytes that have been read.
    """
    reader, counter, found = LogReader(log), _Counter(), _Findings()
    feed, digest, kinds = Checker().feed, sha256(), counter.kinds
    records, expected, footer, sealed = 0, 0, None, False
    batch: list[bytes] = []  # lines that the digest has yet to take
    batch_ends = _BATCH_BYTES
    with reader.blaming():
        for number, line, record in reader.lines():
            seq, event = record["seq"], record["event"]
            if footer:
                break
            if seq != expected:
                message = f"record {expected} belongs here, so a line was lost or moved"
                found.add(number, seq, "sequence", message)
            records += 1
            expected = seq + 1
            if violations := feed(record):
                for each in violations:
                    found.add(number, each.seq, each.invariant, each.message)
            if event not in _ENDS:
                if fault := envelope_fault(record):
                    found.add(number, seq, "well_formed", fault)
                batch.append(line)
                kinds[event, record["reason"], record.get("ability"), record.get("who")] += 1
                if event == "roster":
                    counter.learn(record)
            elif event == "header":
                digest.update(_taken(batch) + digested_header(record))
                expected = reader.first
                counter.learn_saved(record.get("state"))
            else:
                digest.update(_taken(batch) + digested_footer(footer := record))
                sealed = footer.get("digest") == f"sha256:{digest.hexdigest()}"
                if not sealed:
                    found.add(number, seq, "digest", _unsealed(footer))
            if reader.size >= batch_ends:
                batch_ends = reader.size + _BATCH_BYTES
                digest.update(_taken(batch))
                if len(kinds) > MOST_NAMES:
                    counter.fold()
                if progress:
                    progress(reader.position)
    counter.fold()
    if footer and (reader.cut or record is not footer):
        found.add(reader.line_of(expected), expected, "sequence", "this comes after the footer")
    caveat = None if footer else reader.caveat
    return Audit(
        reader.path, records, sealed, caveat, tuple(found.kept), found.count, counter.counts
    )


def _taken(batch: list[bytes]) -> bytes:
    """Join the batch's lines and empty it. Hashing many lines at once is quicker."""
    joined = b"\n".join([*batch, b""])
    batch.clear()
    return joined


def _unsealed(footer: Json) -> str:
    if "digest" not in footer:
        return "the footer has no digest, so an edit cannot be ruled out"
    return "the footer's digest does not fit the lines: one was edited, added, removed or moved"


@define
class _Findings:
    kept: list[Finding] = Factory(list)
    count: int = 0

    def add(self, line: int, seq: int, invariant: str, message: str) -> None:
        self.count += 1
        if self.count <= MOST_VIOLATIONS:
            self.kept.append(Finding(line, seq, invariant, message))


@define
class _Counter:
    """Builds `Counts`. For speed, a record adds only to `kinds`, which `fold` later sorts out."""

    counts: Counts = Factory(Counts)
    kinds: defaultdict[tuple[str, str, object, object], int] = Factory(lambda: defaultdict(int))
    names: dict[object, str] = Factory(dict)

    def learn(self, change: Json) -> None:
        if change["reason"] == "joined":
            self._name(change["who"], change["fighter"])

    def learn_saved(self, state: Json | None) -> None:
        for who, member in state["members"].items() if state else ():
            self._name(int(who), member["combatant"]["fighter"])

    def _name(self, who: int, fighter: Json) -> None:
        if len(self.names) < MOST_NAMES:
            self.names[who] = f"{fighter['name']}#{who}"

    def fold(self) -> None:
        counts = self.counts
        for (event, reason, ability, who), count in self.kinds.items():
            counts.by_reason[event, reason] += count
            if event != "input" and ability is not None:
                _row(counts.by_ability, str(ability))[event, reason] += count
            if event != "input" and who is not None:
                _row(counts.by_combatant, self.names.get(who, OTHERS))[event, reason] += count
        self.kinds.clear()
