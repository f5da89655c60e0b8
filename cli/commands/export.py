"""`tiltyard export`: write a log as a trace for Perfetto."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tiltyard import logs
from tiltyard.logs.outputs import replacing
from tiltyard.logs.tracing import OPENING

from ..console import PipeClosed, err, say
from ..options import LogArgument


def export(
    log: LogArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, the standard output.")
    ] = None,
) -> None:
    """Write a log as Chrome trace JSON, which Perfetto opens."""
    reader = logs.LogReader(log)
    if out is None:
        try:
            logs.export(reader, sys.stdout)
            sys.stdout.flush()
        except BrokenPipeError:
            raise PipeClosed from None
    else:
        with replacing(out, OPENING) as file:
            logs.export(reader, file)
        say(f"Wrote {out}.")
    if reader.caveat:
        say((f"{reader.path}: {reader.caveat}", "yellow"), to=err)
