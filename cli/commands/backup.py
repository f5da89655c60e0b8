"""`tiltyard backup`: copy an arena's folder."""

from typing import Annotated

import typer

from tiltyard.logs.wording.text import counted

from ..console import say


def backup(
    folder: Annotated[str, typer.Argument(help="An arena's folder, which may be in use.")],
    to: Annotated[str, typer.Argument(help="A new folder.")],
) -> None:
    """Copy an arena's logs, whole. To restore a backup, copy it back the same way."""
    from tiltyard.actors.hosting import back_up

    say(f"Copied {counted(back_up(folder, to), 'logs')} to {to}.")
