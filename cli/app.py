"""The list of commands, and how each kind of failure ends."""

import io
import os
import re
import sys
from contextlib import suppress
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from tiltyard.actors.engine.setup import library_version
from tiltyard.logs import LogError
from tiltyard.messages import BadInput

from .commands.audit import audit
from .commands.backup import backup
from .commands.battles import battles
from .commands.chaos import chaos
from .commands.check import check
from .commands.demo import demo
from .commands.export import export
from .commands.godot_addon import godot_addon
from .commands.inspect import inspect
from .commands.recap import recap
from .commands.replay import replay
from .commands.run import run
from .commands.schema import schema
from .commands.serve import serve
from .commands.simulate import simulate
from .commands.whatif import whatif
from .commands.why import why
from .console import PipeClosed, say, say_errors

BAD_INPUT = 2
PIPE_CLOSED = 141  # what a shell reports for SIGPIPE

# A URL that was given in the wrong place is repeated in the error, and as a path it has one slash.
_PASSWORD = re.compile(r"(postgres(?:ql)?:/+[^\s:@]*):\S*(?=@)|(?<=[?&]password=)[^&\s]*")


def _without_passwords(text: str) -> str:
    return _PASSWORD.sub(r"\1", text)


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := vars(error).get("message"), str):  # Typer will print that.
                vars(error)["message"] = _without_passwords(message)
            raise


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"tiltyard {library_version()}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """The combat core of an async game server."""


for _command in (
    demo,
    run,
    check,
    schema,
    godot_addon,
    chaos,
    simulate,
    why,
    recap,
    whatif,
    replay,
    audit,
    inspect,
    export,
    serve,
    battles,
    backup,
):
    app.command()(_command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except BadInput as refused:
        _fail(*refused.lines())
    except LogError as error:
        _fail(str(error))
    except PipeClosed:
        _abandon_output()
        sys.exit(PIPE_CLOSED)
    except OSError as error:
        _abandon_output()
        _fail(f"{error.filename or 'cannot go on'}: {error.strerror or error}")


def _fail(*lines: str) -> NoReturn:
    with suppress(OSError, PipeClosed):
        say_errors([_without_passwords(line) for line in lines])
    sys.exit(BAD_INPUT)


def _abandon_output() -> None:
    """Discard standard output. Otherwise Python would flush it again at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
