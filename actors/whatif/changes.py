"""Reading what is to be different, and checking it against the log."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from attrs import Factory, frozen

from tiltyard.combat import reload_of
from tiltyard.logs.entries import Entry, read_entry
from tiltyard.logs.players import is_among, labels_of, nobody, senders
from tiltyard.logs.wording.sentences import request
from tiltyard.messages import BadInput, Command, Plan, Press, Rules, Wait
from tiltyard.messages.decisions import Entered
from tiltyard.messages.problems import quote, unknown

from ..engine.intake import checked
from ..engine.setup import Setup
from .original import Original
from .results import Told

_WHEN = re.compile(r"(.*)@(#?)(\d{1,15})", re.DOTALL | re.ASCII)
_SEQ = re.compile(r"#?(\d{1,15})", re.ASCII)
_EVERYTHING = "*"


@frozen
class Added:
    """It enters at `tick`, before the logged inputs whose `seq` is `before` or later."""

    tick: int
    before: int
    command: Command


@frozen
class Changes:
    setup: Setup
    added: tuple[Added, ...] = ()
    dropped: dict[int, Told] = Factory(dict)


def read_changes(
    log: Original,
    at: int | None,
    press: Iterable[str],
    plan: Iterable[str],
    drop: Iterable[str],
    rules: Rules | None,
) -> Changes:
    """Raises `BadInput`."""
    reading, setup, added = _Reading(log, at, rules or log.setup.rules), log.setup, []
    if rules and (at is not None or setup.saved):
        added.append(Added(log.begins if at is None else at, 0, reload_of(rules)))
    elif rules:
        setup = Setup.of(rules, setup.combatants, setup.seed, setup.id, setup.meta)
    added += (reading.added(Press, text) for text in press)
    added += (reading.added(Plan, text) for text in plan)
    added.sort(key=lambda each: (each.tick, each.before))
    dropped = {seq: told for text in drop for seq, told in reading.dropped(text)}
    return Changes(setup, tuple(added), dict(sorted(dropped.items())))


class _Reading:
    def __init__(self, log: Original, at: int | None, rules: Rules) -> None:
        self._log, self._rules = log, rules
        self._at = None if at is None else self._tick("at", at)

    def added(self, kind: type[Press | Plan], text: str) -> Added:
        option, tick, before = kind.do, self._at, 0
        if when := _WHEN.fullmatch(text):
            text, number = when[1], int(when[3])
            if when[2]:
                tick, before = self._input(option, number).tick, number
            else:
                tick = self._tick(option, number)
        who, ability, *target = self._parts(option, text, "WHO:ABILITY[:TARGET][@TICK]", 3)
        if tick is None:
            raise BadInput.at(
                option, f"{quote(text)} needs a tick: give `at`, or end it with @TICK"
            )
        if ability not in self._rules.abilities and not self._log.reloaded_at:
            raise BadInput.at(option, unknown("ability", ability, self._rules.abilities))
        aim = self._who(option, target[0]) if target else None
        command = kind(who=self._who(option, who), ability=ability, target=aim)
        return Added(tick, before, checked(command))

    def dropped(self, text: str) -> Iterator[tuple[int, Told]]:
        seq = _SEQ.fullmatch(text)
        found = [self._input("drop", int(seq[1]))] if seq else [*self._presses(text)]
        if not found:
            since = "" if self._at is None else f" from tick {self._at} on"
            raise BadInput.at("drop", f"no input{since} fits {quote(text)}")
        for entry in found:
            if entry.input is None or isinstance(entry.input, Wait):
                raise BadInput.at(
                    "drop", f"record {entry.seq} is a wait, and time passes in any case"
                )
            asked = request(entry, entry.input, self._log.names)
            yield entry.seq, Told(entry.seq, entry.tick, asked)

    def _presses(self, text: str) -> Iterator[Entry]:
        ticks = range(self._at or 0, self._log.ends + 1)
        if (when := _WHEN.fullmatch(text)) and not when[2]:
            text, ticks = when[1], range(int(when[3]), int(when[3]) + 1)
        name, ability = self._parts("drop", text, "SEQ or WHO:ABILITY[@TICK]", 2)
        who = self._who("drop", name)
        for entry in self._inputs():
            command = entry.input
            if not isinstance(command, Press | Plan) or entry.tick not in ticks:
                continue
            if command.who == who and ability in (command.ability, _EVERYTHING):
                yield entry

    def _inputs(self) -> Iterator[Entry]:
        return (read_entry(each) for each in self._log.records([Entered.event]))

    def _input(self, option: str, seq: int) -> Entry:
        for entry in self._inputs():
            if entry.seq == seq:
                return entry
        raise BadInput.at(
            option, f"record {seq} is no input of this log; `why` names a record's input"
        )

    def _parts(self, option: str, text: str, form: str, most: int) -> list[str]:
        """A player's id may have colons of its own, as `steam:765` does."""
        parts, known = text.split(":"), {*self._rules.abilities, _EVERYTHING}
        if at := next((at for at in range(1, len(parts)) if parts[at] in known), None):
            target = [":".join(parts[at + 1 :])] if parts[at + 1 :] else []
            parts = [":".join(parts[:at]), parts[at], *target]
        if not (2 <= len(parts) <= most and all(parts)):
            raise BadInput.at(option, f"{quote(text)} is not {form}")
        return parts

    def _tick(self, option: str, tick: int) -> int:
        log = self._log
        if not log.begins <= tick <= log.ends:
            cause = f"tick {tick} is not in the log, which runs from {log.begins} to {log.ends}"
            raise BadInput.at(option, cause)
        return tick

    def _who(self, option: str, asked: str) -> int:
        """A spawn number wins over the same number in somebody's `meta`."""
        fighters = self._log.fighters
        labels = {who: labels_of(who, each) for who, each in fighters.items()}
        found = (
            [who for who in fighters if str(who) == asked]
            or [who for who in fighters if is_among(asked, labels[who])]
            or sorted(fighters.keys() & senders(asked, self._log.records()))
        )
        if not found:
            raise BadInput.at(option, nobody(asked, "in this log", chain(*labels.values())))
        if len(found) > 1:
            some = ", ".join(map(self._log.names.name, found[:5]))
            raise BadInput.at(
                option, f"{quote(asked)} fits several; write one of them, as in {some}"
            )
        return found[0]
