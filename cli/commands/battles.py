"""`tiltyard battles`: list what an arena keeps."""

from heapq import nlargest
from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from tiltyard.logs import printable
from tiltyard.logs.database import Database, is_url

from ..console import print_json, say
from ..options import JsonOption


def battles(
    place: Annotated[
        str, typer.Argument(metavar="FOLDER_OR_URL", help="An arena's folder, or its database.")
    ],
    heaviest: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="List only the N largest logs.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """List the battles of an arena or a server, which may be running."""
    from tiltyard.actors.hosting.folder import list_folder
    from tiltyard.actors.hosting.postgres import list_database

    listed = list_database(Database(place)) if is_url(place) else list_folder(Path(place))
    shown = nlargest(heaviest, listed, key=lambda each: each.size) if heaviest else listed
    if json:
        print_json(shown)
        return
    width = max((len(each.id) for each in shown), default=0)
    for each in shown:
        state = "finished" if each.finished else "unfinished"
        written = each.written.astimezone().isoformat(" ", "seconds")
        say(f"{printable(each.id):{width}}  {state:10}  {decimal(each.size):>9}  {written}")
    unfinished = sum(not each.finished for each in listed)
    say((f"{len(listed):,} battle{'s' * (len(listed) != 1)}, {unfinished:,} unfinished.", "bold"))
