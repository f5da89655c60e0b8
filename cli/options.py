"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

LogsArgument: TypeAlias = Annotated[
    list[str],
    typer.Argument(metavar="LOG_OR_FOLDER...", help="Logs, plain or gzipped; or a database's URL."),
]
ScenarioArgument: TypeAlias = Annotated[
    str, typer.Argument(help="A TOML file, or a bundled scenario's name.")
]
JsonOption: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]
# A URL is no `Path`, which would fold its slashes.
LogArgument: TypeAlias = Annotated[
    str, typer.Argument(help="A log, plain or gzipped; or URL#ID, for one in a database.")
]
LogOption: TypeAlias = Annotated[
    Path | None, typer.Option("--log", metavar="FILE", help="Write the log to this new file.")
]
WhoOption: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="PLAYER", help="A name, a spawn number, or VALUE or KEY=VALUE in meta."),
]
MakeHooksOption: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="MODULE:NAME", help="The Hooks, or a function that makes them anew."),
]
HooksOption: TypeAlias = Annotated[
    str | None,
    typer.Option("--hooks", metavar="MODULE:NAME", help="The Hooks object that the rules need."),
]
