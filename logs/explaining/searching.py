"""Finding commands in many logs by what a player can tell you: who, which ability and when."""

import os
from collections.abc import Iterable, Iterator
from datetime import timedelta, tzinfo
from math import inf
from pathlib import Path
from typing import Any

import orjson
from attrs import Factory, define, evolve, frozen

from tiltyard.messages import explain
from tiltyard.messages.problems import quote, unknown

from ..files import LogError
from ..journal import Json
from ..reader import LogReader, find_logs
from ..telling import Teller, printable
from .grounds import QUEUEING, decided
from .moments import Moment, Stamp, Timing
from .stories import Story, why

MOST_MATCHES = 50
MOST_NEAR = 5
MOST_TOLD = 3


@frozen
class Match:
    """A command, which entered at `seq`, and its final verdict. `reason` is None if it had none."""

    log: Path
    seq: int
    time: Stamp | None
    asked: str
    meta: Any
    reason: str | None = None
    refused: bool = False
    verdict: str = "The log ends before its answer."


@frozen
class Search:
    """`matches` are the latest of `total`, oldest first. `stories` tell the likeliest in full.

    If there is none, `summary` says which part of the question failed, and `near` has the presses
    that miss only by their time or only by their ability. `caveats` names the unfinished logs, and
    `errors` those that could not be read to their end.
    """

    summary: str
    total: int
    matches: tuple[Match, ...]
    near: tuple[Match, ...]
    stories: tuple[Story, ...]
    caveats: tuple[str, ...]
    errors: tuple[str, ...]


def search(
    paths: Iterable[str | os.PathLike[str]],
    *,
    command: str | None = None,
    who: str | None = None,
    ability: str | None = None,
    at: str | None = None,
    zone: tzinfo | None = None,
) -> Search:
    """The command with an id, or else the presses, that fit all that is given.

    `who` is a name, a spawn number, `name#number`, or a value or `key=value` from the `meta` of a
    fighter or of a command. `at` is on the clocks of `zone`, or else of this machine.
    """
    moment = None if at is None else Moment.read(at, zone)
    finder = _Finder(command, who, ability, moment, moment.zone if moment else zone)
    logs, caveats, errors = find_logs(paths), [], []
    for reader in map(LogReader, logs):
        try:
            finder.read(reader)
        except LogError as error:
            errors.append(str(error))
        else:
            caveats += [f"{reader.path}: {reader.caveat}"] if reader.caveat else []
    matches, stories = _latest(finder.matches), []
    for match in _likeliest(matches):
        try:
            stories.append(why(match.log, match.seq, finder.zone))
        except LogError as error:
            errors.append(str(error))
    return Search(
        printable(finder.summary(len(logs))),
        finder.total,
        tuple(matches),
        () if matches else tuple(_latest([match for _, match in finder.near])),
        tuple(stories),
        tuple(caveats),
        tuple(dict.fromkeys(errors)),
    )


def _latest(matches: list[Match]) -> list[Match]:
    matches.sort(key=lambda each: (each.time.at.timestamp() if each.time else -inf, each.seq))
    return matches[-MOST_MATCHES:]


def _likeliest(matches: list[Match]) -> list[Match]:
    """Whoever asks why has usually been refused: the latest refusal of each kind, if any."""
    originals = [each for each in matches if each.reason != "repeated"] or matches
    refused = [each for each in originals if each.refused] or originals
    latest = {each.reason: each for each in refused}
    return _latest(list(latest.values()))[-MOST_TOLD:]


def _labels(meta: Any, key: str | None = None) -> Iterator[str]:
    """Each value in a `meta`, alone and as `key=value`."""
    if isinstance(meta, dict):
        for inner, value in meta.items():
            yield from _labels(value, inner)
    elif isinstance(meta, list):
        for value in meta:
            yield from _labels(value, key)
    elif meta is not None:
        text = meta if isinstance(meta, str) else orjson.dumps(meta).decode()
        yield from (text,) if key is None else (text, f"{key}={text}")


@define
class _Asked:
    """`gap` is by how much it misses the time asked about; `fits`, that the ability is right."""

    match: Match
    gap: timedelta | None
    fits: bool


@define
class _Finder:
    command: str | None
    who: str | None
    ability: str | None
    moment: Moment | None
    zone: tzinfo | None
    total: int = 0
    matches: list[Match] = Factory(list)
    near: list[tuple[timedelta, Match]] = Factory(list)
    known: bool = False
    abilities: set[str] = Factory(set)

    def read(self, reader: LogReader) -> None:
        teller, records = Teller(), iter(reader)
        players: dict[int, Any] = {}  # those asked about, and their fighters' `meta`
        waiting: dict[object, _Asked] = {}  # by `seq`, the inputs that have no final verdict yet
        with reader.blaming():
            header = next(records)
            timing = Timing.of(header)
            self.abilities.update(header["rules"]["abilities"].keys())
            for record in records:
                if record["event"] == "input" and self._asks_about(record, players):
                    time = timing.stamp(record, self.zone)
                    asked = teller.sentence(record | {"reason": "received"})
                    meta = players.get(record.get("who", 0)) or record.get("meta")
                    match = Match(reader.path, record["seq"], time, asked, meta)
                    waiting[match.seq] = _Asked(match, self._gap(time), self._names_it(record))
                elif record["event"] == "roster" and record["reason"] == "joined":
                    teller.learn(record)
                    who, fighter = record["who"], record["fighter"]
                    names = fighter["name"], str(who), f"#{who}", teller.name(who)
                    if self._is_player(*names, *_labels(fighter.get("meta"))):
                        players[who] = fighter.get("meta")
                if waiting and (pending := waiting.get(decided(record))):
                    # In a combo the button that was pressed is not the ability that it meant.
                    pending.fits |= self._names_it(record)
                    pending.match = evolve(
                        pending.match,
                        reason=record["reason"],
                        refused=explain(record["event"], record["reason"]).refuses,
                        verdict=teller.sentence(record),
                    )
                    if record["reason"] not in QUEUEING:
                        self._keep(waiting.pop(pending.match.seq))
        for pending in waiting.values():
            self._keep(pending)

    def _is_player(self, *labels: str) -> bool:
        found = self.who is None or self.who.casefold() in map(str.casefold, labels)
        self.known |= found
        return found

    def _asks_about(self, entered: Json, players: dict[int, Any]) -> bool:
        if self.command is None:
            wanted = entered["do"] == "press"
        else:  # The server files a player's id under its spawn number, as `@WHO:ID`.
            spellings = self.command, f"@{entered.get('who')}:{self.command}"
            wanted = "id" in entered and str(entered["id"]) in spellings
        theirs = entered.get("who") in players or self._is_player(*_labels(entered.get("meta")))
        return bool(wanted and theirs)

    def _names_it(self, record: Json) -> bool:
        named = record.get("ability") or ""
        return self.ability is None or self.ability.casefold() == named.casefold()

    def _gap(self, time: Stamp | None) -> timedelta | None:
        if self.moment is None:
            return None
        return self.moment.gap(time.at) if time else timedelta.max

    def _keep(self, asked: _Asked) -> None:
        if asked.fits and asked.gap is None:
            self.total += 1
            self.matches.append(asked.match)
            if len(self.matches) > 2 * MOST_MATCHES:
                self.matches = _latest(self.matches)
        elif asked.fits or (self.moment and asked.gap is None):
            # Another button at that very time ranks with the right one a minute off.
            gap = timedelta(minutes=1) if asked.gap is None else asked.gap
            self.near.append((gap, asked.match))
            self.near = sorted(self.near, key=lambda each: each[0])[:MOST_NEAR]

    def summary(self, logs: int) -> str:
        where = f"in {logs} log{'s' * (logs != 1)}"
        if self.who is not None and not self.known:
            return f"Nobody {where} has {quote(self.who)} as a name, a spawn number or in `meta`."
        one = self.total in (0, 1)
        parts = [
            f"{self.total or 'No'} press{'' if one else 'es'}"
            if self.command is None
            else f"{self.total or 'No'} command{'' if one else 's'} with the id {self.command}",
            self.ability and f"of {self.ability}",
            self.who and f"by {self.who}",
            str(self.moment) if self.moment else None,
            where,
        ]
        found = " ".join(filter(None, parts))
        if self.total:
            return f"{found}."
        if self.ability and self.ability.casefold() not in map(str.casefold, self.abilities):
            return f"{found}: {unknown('ability', self.ability, sorted(self.abilities))}"
        return f"{found}. Every input is logged, so none such reached these battles."
