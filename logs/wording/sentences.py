"""A record as a sentence, from the catalogue."""

from collections.abc import Mapping
from typing import Any

import attrs

from tiltyard.messages import Command, Press, Reason, Wait, explain, to_json
from tiltyard.messages.commands import About
from tiltyard.messages.decisions import Decision, Entered, Hit, Holding, Judgement, Refusal

from ..entries import Entry
from .blockers import blocked_in, blocker_prose
from .names import Names
from .text import compact, printable

_COMBATANTS = frozenset({"who", "by", "target", "issuer"})


def sentence(entry: Entry, names: Names) -> str:
    """What was decided, and for a refusal each check that failed."""
    context: dict[str, object] = {"round": entry.round, "command": entry.command}
    if command := entry.input:
        if entry.reason is Reason.RECEIVED:
            return request(entry, command, names)
        context |= {"do": command.do, "id": command.id}
    told = statement(entry.decision, names, context)
    failed = (blocker_prose(each, names) for each in blocked_in(entry)) if entry.blockers else ()
    compared = "; ".join(filter(None, failed))
    return f"{told} ({printable(compared)})" if compared else told


def statement(decision: Decision, names: Names, context: Mapping[str, object] = {}) -> str:
    """The catalogue's sentence. `context` has what a few of them take from beside the decision."""
    fields: dict[str, Any] = dict(context)
    for name, value in attrs.asdict(decision, recurse=False).items():
        if name in _COMBATANTS:
            fields[name] = names.name(value)
        elif value is not None:
            fields[name] = list(value) if isinstance(value, tuple) else value
    event, more = decision.event, ""
    match decision:
        case Refusal():
            event = decision.under
        case Holding():
            fields["source"] = names.source(decision.source)
        case Judgement(name=None):
            fields["name"] = "finish"
        case Hit() if decision.absorbed:
            more = f" Shields absorb {decision.absorbed}."
    return printable(explain(event, decision.reason).sentence.format_map(fields) + more)


def request(entry: Entry, command: Command, names: Names) -> str:
    """What an input asked for, whatever became of it."""
    match command:
        case Wait():
            return f"Time moves on to tick {entry.tick + command.ticks}."
        case Press():
            aim = "" if command.target is None else f" at {names.name(command.target)}"
            return printable(f"{names.name(command.who)} presses {command.ability}{aim}.")
    fields = ", ".join(
        f"{key} {compact(value)}"
        for key, value in to_json(command).items()
        if key not in ("do", "who", "meta") and value not in ("", [])
    )
    about = f" for {names.name(command.who)}" if isinstance(command, About) else ""
    reacts = isinstance(entry.decision, Entered) and entry.decision.reaction
    sender = "A listener" if reacts else "The host"
    return printable(f"{sender} sends {command.do}{about}{': ' if fields else ''}{fields}.")
