"""`tiltyard replay`: run a battle again from its log."""

import attrs
import orjson
import typer
from rich.table import Table
from rich.text import Text

from tiltyard.actors.engine.replay import Replay, Replayed
from tiltyard.logs import Json, LogReader, printable
from tiltyard.messages import BadInput

from ..console import out, print_json, say
from ..options import JsonOption, LogArgument

_MOST_ROWS = 60
_WIDEST_CELL = 1000


def replay(
    log: LogArgument,
    json: JsonOption = False,
) -> None:
    """Run a battle again from its log alone. Exits 1 at the first difference.

    What another revision of the engine wrote is compared only by its answers and by health.
    """
    reader = LogReader(log)
    log = str(reader.path)
    with reader.blaming():
        try:
            replaying = Replay(reader)
        except BadInput as refused:
            raise reader.error(reader.line_of(0), f"is damaged: {refused.problems[0]}") from None
    with reader.blaming(replaying.place):
        replayed = replaying.run()
    difference = replayed.difference
    caveat = None if difference else reader.caveat
    if json:
        print_json({"log": log, **attrs.asdict(replayed, recurse=False), "caveat": caveat})
        raise typer.Exit(1 if difference else 0)
    if difference:
        line = reader.line_of(difference.seq)
        say((f"{log}:{line}: the replay differs at record {difference.seq}.", "bold red"))
        out.print(_side_by_side(difference.logged or {}, difference.replayed or {}))
    elif replayed.exact_from == 0:
        say((f"{log}: all {replayed.records} records agree.", "green"))
    else:
        say((f"{log}: the answers and health agree, over {replayed.records} records.", "green"))
    if replayed.exact_from != 0:
        say((_across_revisions(replayed), "yellow"))
    if caveat:
        say((f"{log}: {caveat}", "yellow"))
    if replayed.logged_version != replayed.version:
        versions = f"tiltyard {replayed.logged_version} wrote this log, and {replayed.version}"
        say((f"{versions} replayed it.", "yellow"))
    raise typer.Exit(1 if difference else 0)


def _across_revisions(replayed: Replayed) -> str:
    ours, theirs = replayed.revision, replayed.logged_revision
    if theirs == ours:
        differs = "The revision differs: part of this log was written by another of the engine"
    else:
        differs = f"The revision differs: revision {theirs} of the engine began this log"
    compared = "Only answers and health were compared"
    if replayed.exact_from:
        compared += f" up to record {replayed.exact_from}, and every record from there on"
    return f"{differs}, and this is {ours}. {compared}."


def _side_by_side(logged: Json, replayed: Json) -> Table:
    """A table of the two records, with a mark on each field that differs."""
    table = Table("", "field", box=None, header_style="bold", pad_edge=False)
    for title, record in (("logged", logged), ("replayed", replayed)):
        table.add_column(title if record else f"{title}: nothing", overflow="fold")
    left, right = _flat(logged), _flat(replayed)
    keys = list(left | right)
    if len(keys) > _MOST_ROWS:
        keys = sorted(keys, key=lambda key: left.get(key) == right.get(key))[:_MOST_ROWS]
        table.caption = "--json has every field."
    for key in keys:
        differs = left.get(key) != right.get(key)
        cells = map(_clipped, ("!" * differs, key, left.get(key, ""), right.get(key, "")))
        table.add_row(*(Text(printable(c)) for c in cells), style="red" if differs else "dim")
    return table


def _clipped(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else f"{text[:_WIDEST_CELL]}... (see --json)"


def _flat(record: Json, prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in record.items():
        if isinstance(value, dict) and value and prefix.count(".") < 2:
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = orjson.dumps(value).decode()
    return flat
