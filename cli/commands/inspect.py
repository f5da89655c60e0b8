"""`tiltyard inspect`: write a log as a page to step through."""

from pathlib import Path
from typing import Annotated

import typer

from ..console import say


def inspect(
    log: Annotated[Path, typer.Argument(help="A battle's log, plain or gzipped.")],
    out: Annotated[
        Path, typer.Option("--out", metavar="PAGE.html", help="The page to write; never a log.")
    ],
) -> None:
    """Write one self-contained page on which to step through a log's decisions."""
    from tiltyard.logs.inspector import write_page

    inspection = write_page(log, out)
    if inspection.caveat:
        say((f"{log} {inspection.caveat}.", "yellow"))
    say(f"Wrote {out}: {len(inspection.steps):,} steps of {inspection.battle}.")
