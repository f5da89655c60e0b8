"""`tiltyard inspect`: write a log as a page to step through."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.logs.reader import locate

from ..console import say
from ..options import LogArgument


def inspect(
    log: LogArgument,
    out: Annotated[
        Path, typer.Option("--out", metavar="PAGE.html", help="The page to write; never a log.")
    ],
) -> None:
    """Write one self-contained page on which to step through a log's decisions."""
    from tiltyard.logs.inspector import write_page

    inspection = write_page(log, out)
    if inspection.caveat:
        say((f"{locate(log)} {inspection.caveat}.", "yellow"))
    say(f"Wrote {out}: {len(inspection.steps):,} steps of {inspection.battle}.")
