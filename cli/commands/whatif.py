"""`tiltyard whatif`: play a logged battle again, with other presses or under other rules."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column, Table
from rich.text import Text

from tiltyard.actors import whatif as whatifs
from tiltyard.actors.whatif.results import NO_REACTION, Divergence, FinalStandings, Told
from tiltyard.combat import load_rules
from tiltyard.logs import printable
from tiltyard.logs.reader import names_one_log
from tiltyard.logs.wording.text import compact, counted
from tiltyard.messages import BadInput

from ..console import out, print_json, say, say_errors, tracked
from ..host_code import load_hooks
from ..options import HooksOption, JsonOption

_MOST_LISTED = 10
_MOST_BATTLES = 50
_COMMAND = "WHO:ABILITY[:TARGET][@TICK]"


def whatif(
    path: Annotated[str, typer.Argument(metavar="LOG_OR_FOLDER", help="A folder takes --rules.")],
    at: Annotated[int | None, typer.Option(metavar="TICK", help="When the changes begin.")] = None,
    press: Annotated[
        list[str] | None,
        typer.Option(metavar=_COMMAND, help="Add a press. @#SEQ puts it just before that input."),
    ] = None,
    plan: Annotated[
        list[str] | None, typer.Option(metavar=_COMMAND, help="Add a plan for a turn.")
    ] = None,
    drop: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SEQ|WHO:ABILITY[@TICK]", help="Drop an input, or such presses; * is any."
        ),
    ] = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Other rules, from the start or from --at.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the other history to this new file.")
    ] = None,
    hooks: HooksOption = None,
    json: JsonOption = False,
) -> None:
    """Play a log again with changes, and compare. The other players do not react.

    Exits 2 for a log that cannot be read, or that needs --hooks.
    """
    patch, host = None if rules is None else load_rules(rules), load_hooks(hooks)
    if names_one_log(path):
        answer = whatifs.whatif(
            path,
            at=at,
            press=press or (),
            plan=plan or (),
            drop=drop or (),
            rules=patch,
            hooks=host,
            out=log,
        )
        found = whatifs.Survey((answer,), ())
        if json:
            print_json(answer)
        else:
            _tell(answer, log)
    elif press or plan or drop or log or at is not None:
        cause = "--at, --press, --plan, --drop and --log are for one log; a folder takes --rules"
        raise BadInput.at(None, cause)
    else:
        found = whatifs.survey([path], patch, hooks=host, progress=tracked)
        if json:
            print_json(found)
        else:
            _list(found)
    stopped = [
        f"{each.log}: {each.needs_hooks}; give the host's with --hooks MODULE:NAME"
        for each in found.battles
        if each.needs_hooks
    ]
    say_errors((*stopped, *found.errors))
    raise typer.Exit(2 if stopped or found.errors else 0)


def _tell(answer: whatifs.WhatIf, written: Path | None) -> None:
    _tell_changes("Added", answer.added)
    _tell_changes("Dropped", answer.dropped)
    if answer.divergence:
        _tell_divergence("First difference", answer.divergence)
        if answer.health:
            _tell_divergence("First difference in health", answer.health)
    elif not answer.needs_hooks:
        say(("No difference.", "bold green"))
        say()
    if answer.was and answer.would_be:
        out.print(_side_by_side(answer.was, answer.would_be))
        say()
        if written:
            say(f"Wrote the other history to {written}.")
    if answer.unsent:
        left_out = counted(answer.unsent, "logged inputs")
        say(f"Left out: {left_out}, for an action or a combatant that never comes about.")
    for note in (*answer.caveats, answer.note):
        say((note, "yellow"))


def _line(label: str, told: Told | None) -> None:
    place = f"t{told.tick:<5} {told.seq or '':>5}  " if told else ""
    say(f"  {label}", (place, "dim"), told.sentence if told else "nothing more")


def _tell_changes(heading: str, changes: Sequence[Told]) -> None:
    if changes:
        say((heading, "bold"))
        for each in changes[:_MOST_LISTED]:
            _line("", each)
        if rest := changes[_MOST_LISTED:]:
            say((f"  ... and {len(rest):,} more", "dim"))
        say()


def _tell_divergence(heading: str, divergence: Divergence) -> None:
    say((heading, "bold"))
    _line("was       ", divergence.was)
    _line("would be  ", divergence.would_be)
    for key, (was, would_be) in divergence.fields.items():
        say((f"  {key} was {compact(was)}, and would be {compact(would_be)}", "dim"))
    say()


def _outcome(ending: FinalStandings) -> str:
    return f"{ending.winner} wins" if ending.winner else ending.outcome or "undecided"


def _side_by_side(*endings: FinalStandings) -> Table:
    columns = (Column(title, overflow="fold") for title in ("Ending", "was", "would be"))
    table = Table("", *columns, box=None, pad_edge=False)
    rows = [
        ("outcome", *map(_outcome, endings)),
        ("at", *(f"tick {each.tick}, round {each.round}" for each in endings)),
    ]
    for name in {name: None for each in endings for name in each.combatants}:
        rows.append((name, *(_health(each, name) for each in endings)))
    for name, was, would_be in rows:
        cells = (Text(printable(cell)) for cell in ("!" * (was != would_be), name, was, would_be))
        table.add_row(*cells, style="cyan" if was != would_be else "")
    return table


def _health(ending: FinalStandings, name: str) -> str:
    if not (own := ending.combatants.get(name)):
        return "not there"
    return f"{own.health:,} of {own.max_health:,}" if own.health else "dead"


def _list(found: whatifs.Survey) -> None:
    changed = [each for each in found.battles if each.divergence]
    changed.sort(key=lambda each: not each.outcome_changed)
    for each in changed[:_MOST_BATTLES]:
        outcomes = "its ending is not known"
        if each.was and each.would_be:
            outcomes = f"was: {_outcome(each.was)}; would be: {_outcome(each.would_be)}"
        say((str(each.log), "bold"), "  ", (outcomes, "cyan" if each.outcome_changed else ""))
        if first := each.divergence:
            _line("was       ", first.was)
            _line("would be  ", first.would_be)
    if rest := changed[_MOST_BATTLES:]:
        say(f"... and {len(rest):,} more, which --json lists")
    outcomes = f"{sum(each.outcome_changed for each in changed):,} in their outcome"
    total = f"{len(changed):,} of {counted(len(found.battles), 'battles')} would differ, {outcomes}"
    stopped = sum(bool(each.needs_hooks) for each in found.battles)
    say((f"{total}; {stopped:,} stopped for want of hooks." if stopped else f"{total}.", "bold"))
    caveats = Counter(caveat for each in found.battles for caveat in each.caveats)
    for caveat, logs in caveats.most_common(_MOST_LISTED):
        say((f"In {counted(logs, 'logs')}: {caveat}", "yellow"))
    say((NO_REACTION, "yellow"))
