"""`tiltyard godot-addon`: copy the add-on into a Godot project."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from tiltyard.messages import BadInput

from ..console import say


def godot_addon(
    project: Annotated[Path, typer.Argument(help="The folder that has `project.godot`.")],
) -> None:
    """Copy the Godot add-on into a project's `addons/tiltyard`, over any earlier version."""
    if not (project / "project.godot").is_file():
        raise BadInput.at(None, f"{project} is no Godot project, as it has no project.godot")
    addon, to = files("tiltyard") / "client/godot/addons/tiltyard", project / "addons" / "tiltyard"
    shutil.copytree(str(addon), to, dirs_exist_ok=True)
    say(f"Copied the add-on to {to}.")
