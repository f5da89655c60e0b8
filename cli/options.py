"""Options that several commands share."""

import pkgutil
import sys
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from tiltyard.combat import Hooks
from tiltyard.combat.hooks import describe_error
from tiltyard.messages import BadInput, Problem

LogsArgument: TypeAlias = Annotated[
    list[str],
    typer.Argument(metavar="LOG_OR_FOLDER...", help="Logs, plain or gzipped; or a database's URL."),
]
JsonOption: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]
# A URL is no `Path`, which would fold its slashes.
LogArgument: TypeAlias = Annotated[
    str, typer.Argument(help="A log, plain or gzipped; or URL#ID, for one in a database.")
]
LogOption: TypeAlias = Annotated[
    Path | None, typer.Option("--log", metavar="FILE", help="Write the log to this new file.")
]
HooksOption: TypeAlias = Annotated[
    str | None,
    typer.Option("--hooks", metavar="MODULE:NAME", help="The Hooks object that the rules need."),
]


def imported(option: str, name: str) -> object:
    """What `MODULE:NAME` names, from the current folder too."""
    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except Exception as error:
        raise BadInput([Problem((option,), f"{name}: {describe_error(error)}")]) from None


def load_hooks(name: str | None) -> Hooks | None:
    if name is None:
        return None
    hooks = imported("--hooks", name)
    if not isinstance(hooks, Hooks):
        raise BadInput([Problem(("--hooks",), f"{name} is not a Hooks object; write MODULE:NAME")])
    return hooks
