"""Printing to the terminal. Markup is off, and control characters in users' text are escaped."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track
from rich.text import Text

from tiltyard.logs import printable
from tiltyard.logs.outputs import dumps

T = TypeVar("T")

_MOST_CAVEATS = 3


class PipeClosed(Exception):
    """Whoever was reading the output has stopped."""


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise PipeClosed


out = _Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = _Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def say(*parts: str | tuple[str, str], to: Console = out) -> None:
    """Print one line of plain parts and `(text, style)` parts."""
    styled = (part if isinstance(part, tuple) else (part, "") for part in parts)
    to.print(Text.assemble(*((printable(text), style) for text, style in styled)))


def say_errors(errors: Iterable[str]) -> None:
    for error in errors:
        say(("error: ", "bold red"), error, to=err)


def say_unfinished(caveats: Sequence[str]) -> None:
    """Print the caveats of the first few unfinished logs, and count the rest."""
    for caveat in caveats[:_MOST_CAVEATS]:
        say((caveat, "yellow"))
    if rest := caveats[_MOST_CAVEATS:]:
        say((f"... and {len(rest)} more logs are unfinished.", "yellow"))


def print_json(report: object) -> None:
    out.out(dumps(report))


def tracked(logs: Sequence[T]) -> Iterable[T]:
    """Iterate over the logs, with a progress bar if standard error is a terminal."""
    return track(logs, "Reading", console=err, transient=True, disable=not err.is_terminal)
