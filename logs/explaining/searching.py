"""Finding commands in many logs by what a player can tell you: who, which ability and when."""

from collections.abc import Container, Iterable
from datetime import timedelta, tzinfo
from functools import lru_cache
from math import inf
from typing import Any

from attrs import Factory, define, evolve, frozen

from tiltyard.messages import Command, Fighter, Plan, Press, Reason
from tiltyard.messages.commands import About
from tiltyard.messages.decisions import Activation, Buffering, Entered, RosterChange
from tiltyard.messages.problems import unknown

from ..entries import Entry, given, read_entry, read_header
from ..files import LogError, LogPath
from ..journal import Json
from ..players import is_among, labels_in, labels_of, nobody
from ..reader import LogLocation, LogReader, find_logs
from ..wording.names import Names
from ..wording.sentences import request, sentence
from ..wording.text import counted, printable
from .indexing import IndexedLog
from .moments import Moment, Stamp, Timing
from .stories import Story, story_in

MOST_MATCHES = 50
MOST_NEAR = 5
MOST_TOLD = 3


@frozen
class Match:
    """A command that a search found. `seq` is its `input` record.

    `asked` is the command in words, and `verdict` is what finally came of it. `reason` is None if
    the log ends before its answer.
    """

    log: LogPath
    seq: int
    time: Stamp | None
    asked: str
    meta: Any
    reason: str | None = None
    refused: bool = False
    verdict: str = "The log ends before its answer."


@frozen
class Search:
    """The result of a search.

    `total` counts the matches, and `matches` has the latest 50, oldest first. `stories` explain up
    to three of them in full, and prefer refusals.

    If nothing matches, `summary` says which part of the question failed, and `near` has the presses
    that differ only in time or only in ability. `caveats` names the unfinished logs, and `errors`
    those that could not be read to their end.
    """

    summary: str
    total: int
    matches: tuple[Match, ...]
    near: tuple[Match, ...]
    stories: tuple[Story, ...]
    caveats: tuple[str, ...]
    errors: tuple[str, ...]


def search(
    paths: Iterable[LogLocation],
    *,
    command: str | None = None,
    who: str | None = None,
    ability: str | None = None,
    at: str | None = None,
    zone: tzinfo | None = None,
) -> Search:
    """Find presses and plans in logs, and explain what came of them. Every filter must match.

    With `command`, it looks instead for a command of any kind that has this id.

    `who` is a name, a spawn number, `name#number`, or a value or `key=value` from the `meta` of a
    fighter or of a command. `ability` is the button that was pressed, or the ability that it meant
    in a combo.

    `at` is a day, a time of day such as `21:04` or `9:04pm`, or both. Unless it has an offset, it
    is in the time zone `zone`, or else in this machine's. Only a paced battle logs the time of each
    input. In any other, times are estimated from the tick.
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
    all_failed = errors and len(errors) == len(logs) and not finder.total
    matches, stories = _latest(finder.matches), []
    index = lru_cache(maxsize=1)(IndexedLog)
    for match in _likeliest(matches):
        try:
            stories.append(story_in(index(match.log), match.seq, finder.zone))
        except LogError as error:
            errors.append(str(error))
    return Search(
        "No log could be searched." if all_failed else printable(finder.summary(len(logs))),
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
    """The matches to explain in full: the latest for each reason, and refusals if there are any.

    Somebody who asks why has usually been refused.
    """
    originals = [each for each in matches if each.reason != "repeated"] or matches
    refused = [each for each in originals if each.refused] or originals
    latest = {each.reason: each for each in refused}
    return _latest(list(latest.values()))[-MOST_TOLD:]


def _subject(command: Command) -> int:
    return command.who if isinstance(command, About) else 0


@define
class _Asked:
    """A possible match. `gap` is how far off its time is, and `fits` that its ability is right."""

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
        names, lines = Names(), iter(reader)
        players: dict[int, Any] = {}  # those asked about, and their fighters' `meta`
        waiting: dict[int | None, _Asked] = {}  # by `seq`, the inputs with no final verdict yet
        with reader.blaming():
            header = read_header(next(lines))
            timing = Timing.of(header)
            self.abilities.update(header.rules.abilities)
            names.meet(header.state)
            for who, member in header.state.members.items() if header.state else ():
                self._meet(who, member.combatant.fighter, players)
            for line in lines:
                if not self._may_matter(line, waiting):
                    continue
                entry = read_entry(line)
                if (command := entry.input) and self._asks_about(command, players):
                    time, asked = timing.stamp(entry, self.zone), request(entry, command, names)
                    meta = players.get(_subject(command)) or command.meta
                    match = Match(reader.path, entry.seq, time, asked, meta)
                    waiting[match.seq] = _Asked(match, self._gap(time), self._names_it(entry))
                elif isinstance(change := entry.decision, RosterChange):
                    names.note(entry)
                    if change.reason is Reason.JOINED:
                        self._meet(given(change.who), given(change.fighter), players)
                if pending := waiting.get(entry.decides):
                    # In a combo the button that was pressed is not the ability that it meant.
                    pending.fits |= self._names_it(entry)
                    pending.match = evolve(
                        pending.match,
                        reason=entry.reason.value,
                        refused=not entry.accepted,
                        verdict=sentence(entry, names),
                    )
                    if not entry.queues:
                        self._keep(waiting.pop(pending.match.seq))
        for pending in waiting.values():
            self._keep(pending)

    def _may_matter(self, line: Json, waiting: Container[int | None]) -> bool:
        """A quick test on the raw line, which spares parsing most lines into entries."""
        if line["event"] == Entered.event:
            asked = line["do"] in (Press.do, Plan.do) if self.command is None else "id" in line
            return asked or "meta" in line  # That may be where the player's name is.
        decides = line.get("answers", line.get("resolves"))
        return decides in waiting or line["event"] == RosterChange.event

    def _meet(self, who: int, fighter: Fighter, players: dict[int, Any]) -> None:
        if self._is_player(labels_of(who, fighter)):
            players[who] = fighter.meta

    def _is_player(self, labels: Iterable[str]) -> bool:
        found = self.who is None or is_among(self.who, labels)
        self.known |= found
        return found

    def _asks_about(self, command: Command, players: dict[int, Any]) -> bool:
        who = _subject(command)
        # The server files a player's id under its spawn number, as `@WHO:ID`.
        spellings = self.command, f"@{who}:{self.command}"
        if self.command is None:
            wanted = isinstance(command, Press | Plan)
        else:
            wanted = command.id is not None and str(command.id) in spellings
        theirs = who in players or self._is_player(labels_in(command.meta))
        return wanted and theirs

    def _names_it(self, entry: Entry) -> bool:
        about = entry.input or entry.decision
        named = about.ability if isinstance(about, Press | Plan | Activation | Buffering) else ""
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
            # The wrong button at the right time ranks like the right button a minute off.
            gap = timedelta(minutes=1) if asked.gap is None else asked.gap
            self.near.append((gap, asked.match))
            self.near = sorted(self.near, key=lambda each: each[0])[:MOST_NEAR]

    def summary(self, logs: int) -> str:
        where = f"in {counted(logs, 'logs')}"
        if self.who is not None and not self.known:
            return nobody(self.who, where)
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
