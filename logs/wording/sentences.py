"""Records as sentences from the catalogue, and a round's breakdown as lines of them."""

from collections.abc import Mapping
from typing import Any, TypeAlias, assert_never

import attrs

from tiltyard.messages import Command, Plan, Press, Reason, Wait, explain, to_json
from tiltyard.messages import decisions as d
from tiltyard.messages.commands import About
from tiltyard.messages.decisions import Breakdown, Granting, Healing, Hit, Payout, Removal, Turn
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.statuses import StatusClock

from ..entries import Entry
from .arithmetic import brief_terms
from .blockers import blocked_in, blocker_prose
from .names import Names
from .text import compact, counted, printable

_COMBATANTS = frozenset({"who", "by", "target", "issuer"})
RoundLine: TypeAlias = Granting | Payout | Turn | Hit | Healing | Removal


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


def statement(decision: d.Decision, names: Names, context: Mapping[str, object] = {}) -> str:
    """The catalogue's sentence for a decision, filled in.

    `context` has the fields that some sentences need from the record, such as its `round`.
    """
    fields: dict[str, Any] = dict(context)
    for name, value in attrs.asdict(decision, recurse=False).items():
        if name in _COMBATANTS:
            fields[name] = names.name(value)
        elif value is not None:
            fields[name] = list(value) if isinstance(value, tuple) else value
    match decision:
        case d.Holding():
            fields["source"] = names.source(decision.source)
        case d.Judgement(name=None):
            fields["name"] = "finish"
        case d.Granting(stacks=int(stacks), remaining=left):
            fields["stacks"] = counted(stacks, "layers")
            fields["remaining"] = counted(left or 0, decision.clock or StatusClock.SETTLEMENTS)
    if isinstance(decision, d.Triggering):
        fields["on"] = decision.on.replace("before_", "before the ")
    return printable(_template(decision).format_map(fields))


def _template(decision: d.Decision) -> str:
    """The catalogue's template, or a variant for a record with more or fewer fields than usual."""
    event = decision.under if isinstance(decision, d.Refusal) else decision.event
    usual = explain(event, decision.reason).sentence
    match decision:
        case d.Hit(absorbed=int()):
            return f"{usual} Shields absorb {{absorbed}}."
        case d.AttributeChange(health=int()):
            return f"{usual} Its share of that is health {{health}}."
        case d.Granting(Reason.CREATED, remaining=None):
            return "{who} gets {status}, for good."
        case d.Granting(Reason.REFRESHED | Reason.EXTENDED, remaining=None):
            return "{who} gets {status} again, and has {stacks} for good."
        case d.Payout(unit=None):
            return "{who}'s {status} pays out."
        case d.RosterChange(Reason.JOINED, by=int()):
            return "{who} joins the battle, summoned by {by}'s {via}."
        case d.Turn(Reason.LOST, blockers=tuple()):
            return "{who} loses its turn: it does not meet the rules' turn_requires."
        case d.Miss(Reason.CONDITION_UNMET, formula=str()):
            aim = "" if decision.who is None else " on {who}"
            return f"The {{effect}} of {{by}}'s {{via}} is skipped{aim}: {{formula}} does not hold."
        case d.Triggering(Reason.FIRED, cancelled=True):
            return "{who}'s {status} steps in {on}, and cancels it."
        case d.Triggering(Reason.FIRED, was=int()):
            return "{who}'s {status} steps in {on}, and makes {amount} of {was}."
        case d.RosterChange(Reason.LEFT, by=int()):
            return "{who} leaves the battle, sent away by {by}'s {via}."
        case d.Turn(Reason.OPENED, until=int()):
            return "{who}'s turn opens, until tick {until}."
        case d.CooldownChange(Reason.SHORTENED, rounds=int()):
            both = "{amount} ticks and {rounds} rounds" if decision.amount else "{rounds} rounds"
            return usual.replace("{amount} ticks", both)
        case d.Planning(Reason.PLANNED, target=int()):
            return "{who} plans {ability} at {target}."
    return usual


def request(entry: Entry, command: Command, names: Names) -> str:
    """What an input asked for, whatever became of it."""
    match command:
        case Wait():
            return f"Time moves on to tick {entry.tick + command.ticks}."
        case Press() | Plan():
            aim = "" if command.target is None else f" at {names.name(command.target)}"
            given = ", ".join(f"{key} {each}" for key, each in (command.params or {}).items())
            aim += f", with {given}" if given else ""
            does = "presses" if isinstance(command, Press) else "asks to spend its next turn on"
            return printable(f"{names.name(command.who)} {does} {command.ability}{aim}.")
    fields = ", ".join(
        f"{key} {compact(value)}"
        for key, value in to_json(command).items()
        if key not in ("do", "who", "meta") and value not in ("", [])
    )
    about = f" for {names.name(command.who)}" if isinstance(command, About) else ""
    reacts = isinstance(entry.decision, d.Entered) and entry.decision.reaction
    sender = "A listener" if reacts else "The host"
    return printable(f"{sender} sends {command.do}{about}{': ' if fields else ''}{fields}.")


def origin(grant: Granting | Attribution, names: Names) -> str:
    """Where a grant came from: an ability, or a fact's source and cell."""
    round = grant.reported if isinstance(grant, Granting) else grant.round
    if grant.via:
        return f"{names.name(grant.issuer)}'s {grant.via}, round {round}"
    cell = "" if grant.cell is None else f" at {grant.cell}"
    return f"{grant.source}{cell}, round {round}"


def is_told(line: RoundLine) -> bool:
    """Whether a breakdown shows this line. A round attack is left out, as its hit has a line."""
    return line.reason is not Reason.STRUCK


def round_line(line: RoundLine, names: Names) -> str:
    return _noted(statement(line, names), _note(line, names))


def round_lines(round: Breakdown, names: Names) -> list[str]:
    """A round line by line, each status with the cell and round that it came from."""
    # What is cast in a turn comes after the payouts.
    used = {(turn.who, turn.ability) for turn in round.turns}
    casts = [each for each in round.grants if (each.issuer, each.via or "") in used]
    grants = [each for each in round.grants if each not in casts]
    lines: list[RoundLine] = [*grants, *round.payouts, *round.turns, *casts]
    lines += (*round.hits, *round.heals)
    traced: tuple[Granting | Payout, ...] = (*round.grants, *round.payouts)
    origins = {each.instance: _note(each, names) for each in traced}
    return [
        *(round_line(each, names) for each in lines if is_told(each)),
        *(_noted(statement(each, names), origins.get(each.instance)) for each in round.expired),
        *([f"... and {round.omitted} more, which have their own records"] if round.omitted else []),
    ]


def _note(line: RoundLine, names: Names) -> str | None:
    match line:
        case Granting():
            return origin(line, names)
        case Payout():
            cut = [f"{line.earlier_grants} earlier, not listed"] if line.earlier_grants else []
            return "; ".join((*cut, *(origin(each, names) for each in line.grants)))
        case Hit():
            return brief_terms(line)
        case Turn() | Healing() | Removal():
            return None
        case _:
            assert_never(line)


def _noted(told: str, note: str | None) -> str:
    return f"{told} [{printable(note)}]" if note else told
