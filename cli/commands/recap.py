"""`tiltyard recap`: who dealt and took what, and how each death came about."""

import typer
from rich.table import Column, Table
from rich.text import Text

from tiltyard.logs import printable
from tiltyard.logs import recap as recaps
from tiltyard.logs.players import nobody
from tiltyard.logs.recap import tables
from tiltyard.logs.recap.figures import DeathRecap

from ..console import out, print_json, say, say_errors, say_unfinished, tracked
from ..options import JsonOption, LogsArgument, WhoOption

_MOST_DEATHS = 20
_LEAST_WIDTH = 16


def recap(
    paths: LogsArgument,
    who: WhoOption = None,
    json: JsonOption = False,
) -> None:
    """Sum damage, healing, statuses and refusals, and tell each death.

    Exits 1 if nobody fits --who, 2 for a log that cannot be read.
    """
    found = recaps.recap(paths, who=who, progress=tracked)
    unknown = who is not None and not found.combatants
    if json:
        print_json(found)
    elif found.battles and who is not None and unknown:
        say(nobody(who, "there", filter(None, [found.nearest])))
    elif found.battles:
        _tell(found)
    say_errors(found.errors)
    raise typer.Exit(2 if found.errors else 1 if unknown else 0)


def _tell(found: recaps.Recap) -> None:
    say((f"{tables.summary(found)}.", "bold"))
    for table in tables.tables(found):
        say()
        out.print(_drawn(table))
    shown = found.deaths[-_MOST_DEATHS:]
    if (deaths := sum(each.deaths for each in found.combatants.values())) > len(shown):
        say()
        say(f"The last {len(shown)} of {deaths:,} deaths. Choose with --who, or use --json.")
    for death in shown:
        say()
        _tell_death(death)
    say_unfinished(found.caveats)
    if found.errors:
        say(("A damaged log counts only as far as it could be read.", "yellow"))


def _drawn(table: tables.Table) -> Table:
    columns = (
        Column(heading, justify="right", no_wrap=True)
        if place < table.numbers
        else Column(heading, overflow="fold")
        for place, heading in enumerate(table.headings)
    )
    drawn = Table(
        Column(table.title, overflow="fold", min_width=_LEAST_WIDTH),
        *columns,
        box=None,
        pad_edge=False,
    )
    for row in table.rows:
        name = row.who if row.part is None else f"  {row.part}"
        cells = (", ".join(figure.text for figure in cell) for cell in row.cells)
        texts = (Text(printable(text)) for text in (name, *cells))
        drawn.add_row(*texts, style="cyan" if row.part is None else "")
    return drawn


def _tell_death(death: DeathRecap) -> None:
    say((tables.headline(death), "bold"), (f"  {death.log} {death.seq}", "dim"))
    if death.cut:
        say(("  ... and more before these", "dim"))
    times = [tables.before_death(death, each) for each in death.moments]
    width = max(map(len, times), default=0)
    for each, when in zip(death.moments, times, strict=True):
        place = f"  {when:>{width}} {each.seq:>6}  "
        say((place, "dim"), (each.sentence, "red" if each.refused else ""))
