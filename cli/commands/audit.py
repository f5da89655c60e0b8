"""`tiltyard audit`: check logs without running the rules."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

import attrs
import typer
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from tiltyard import logs
from tiltyard.logs.auditing import Kind
from tiltyard.logs.files import LogPath
from tiltyard.logs.wording.text import counted
from tiltyard.messages import explain

from ..console import err, out, print_json, say, say_errors
from ..options import JsonOption, LogsArgument

_MOST_SHOWN = 10
_MOST_ROWS = 20


def audit(
    paths: LogsArgument,
    live: Annotated[
        bool, typer.Option("--live", help="Accept a log that has no footer yet.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Check invariants and digests, and count decisions.

    Exits 1 for a violation, a changed line or a log that is not whole, 2 for an unreadable one.
    """
    audits, errors, counts = [], [], logs.Counts()
    for result in _each(logs.find_logs(paths)):
        if isinstance(result, logs.LogError):
            errors.append(str(result))
        else:
            counts.update(result.counts)
            audits.append(attrs.evolve(result, counts=logs.Counts()))
    failed = sum(bool(each.violations) for each in audits)
    cut = 0 if live else sum(bool(each.caveat) for each in audits)
    code = 2 if errors else 1 if failed or cut else 0
    if json:
        listed = [attrs.asdict(each, filter=lambda f, _: f.name != "counts") for each in audits]
        print_json({"logs": listed, "errors": errors, "counts": counts})
    elif audits:
        _count(counts)
        for each in audits:
            _report(each, live)
        records = sum(each.records for each in audits)
        verdict = f"{failed} with violations" if failed else "no violation"
        verdict += f", {cut} not whole" if cut else ""
        unread = f", {len(errors)} not readable" if errors else ""
        checked = f"{counted(len(audits), 'logs')}, {records:,} records"
        say((f"{checked}: {verdict}{unread}.", "bold red" if code else "green"))
    say_errors(errors)
    raise typer.Exit(code)


def _each(paths: list[LogPath]) -> Iterator[logs.Audit | logs.LogError]:
    """Audit each log under a progress bar. A damaged one yields its error, and the rest go on."""
    sizes = [
        path.stat().st_size if isinstance(path, Path) and path.is_file() else 0 for path in paths
    ]
    columns = "Auditing", BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task, done = bar.add_task("", total=sum(sizes)), 0

        def show(position: int) -> None:
            bar.update(task, completed=done + position)

        for path, size in zip(paths, sizes, strict=True):
            try:
                yield logs.audit(path, show)
            except logs.LogError as error:
                yield error
            done += size
            show(0)


def _report(audit: logs.Audit, live: bool) -> None:
    for each in audit.violations[:_MOST_SHOWN]:
        place = f"{audit.log}:{each.line}: {each.invariant}, record {each.seq}: "
        say((place, "red"), each.message)
    if audit.violation_count > _MOST_SHOWN:
        say((f"{audit.log}: ... and {audit.violation_count - _MOST_SHOWN:,} more", "red"))
    if audit.caveat:
        caveat = f"{audit.log}: {audit.caveat}; there is no digest to check"
        say((caveat, "yellow") if live else (f"{caveat}. If it is in use, pass --live", "red"))


def _count(counts: logs.Counts) -> None:
    table = Table("event", "reason", Column("records", justify="right"), box=None, pad_edge=False)
    for kind, count in sorted(counts.by_reason.items()):
        table.add_row(*kind, f"{count:,}", style="red" if explain(*kind).refuses else "")
    out.print(table)
    say()
    _tabulate("ability", counts.by_ability)
    _tabulate("combatant", counts.by_combatant)


def _tabulate(title: str, rows: Mapping[str, Counter[Kind]]) -> None:
    numbers = (Column(name, justify="right") for name in ("decisions", "refused"))
    table = Table(Column(title, overflow="fold"), *numbers, "mostly", box=None, pad_edge=False)
    for name, kinds in sorted(rows.items(), key=lambda row: -row[1].total())[:_MOST_ROWS]:
        refused = Counter({kind: n for kind, n in kinds.items() if explain(*kind).refuses})
        mostly = "".join(reason for (_, reason), _ in refused.most_common(1))
        table.add_row(
            Text(logs.printable(name)), f"{kinds.total():,}", f"{refused.total():,}", mostly
        )
    if rows:
        out.print(table)
        if len(rows) > _MOST_ROWS:
            say(f"... and {len(rows) - _MOST_ROWS} more, which --json lists")
        say()
