"""Serves one duel on this machine, plays its ogre, and opens the Godot project for you."""

import os
import secrets
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from random import uniform
from tempfile import TemporaryDirectory

import trio

from tiltyard.actors import Battle, BattleClosed
from tiltyard.actors.hosting.server import Server, open_server
from tiltyard.combat import load_rules
from tiltyard.messages import Animation, Fighter, Press

HERE = Path(__file__).parent
KNIGHT, OGRE = 1, 2
ROSTER = (
    Fighter(name="Knight", side="hero", abilities=("slash", "dodge"), animation=Animation.CLIENT),
    Fighter(name="Ogre", side="enemy", abilities=("smash",), health=200),
)


async def play_the_ogre(server: Server, battle: Battle) -> None:
    with suppress(BattleClosed):
        while not battle.outcome:
            await trio.sleep(uniform(1.5, 2.5))
            if KNIGHT in server.connected(battle):
                await battle.send(Press(who=OGRE, ability="smash"))


async def duel(godot: list[str], logs: str) -> int:
    """Run the engine until its window is closed, and return its exit code."""
    async with open_server(logs, secrets.token_hex()) as server, trio.open_nursery() as nursery:
        battle = await server.open("duel", ROSTER, load_rules(HERE / "rules.toml"))
        seat = {
            "TILTYARD_URL": f"ws://127.0.0.1:{server.port}/battles/duel",
            "TILTYARD_TOKEN": server.token(battle, KNIGHT),
        }
        nursery.start_soon(play_the_ogre, server, battle)
        engine = await trio.run_process(godot, env=os.environ | seat, check=False)
        nursery.cancel_scope.cancel()
    return engine.returncode


def main() -> None:
    parser = ArgumentParser(description=__doc__, epilog="Any other option is passed on to Godot.")
    parser.add_argument("--keep", type=Path, help="keep the project in this folder, to edit it")
    given, options = parser.parse_known_args()
    if not (godot := shutil.which(os.environ.get("GODOT", "godot"))):
        parser.error("Godot 4 was not found: put `godot` on the PATH, or its path in GODOT")
    with TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        project = given.keep or Path(scratch, "project")
        try:
            if not (project / "project.godot").exists():
                shutil.copytree(HERE / "project", project)
                shutil.copytree(str(files("tiltyard") / "client/godot/addons"), project / "addons")
        except OSError as error:
            parser.error(f"cannot make the project in {project}: {error.strerror}")
        engine = [godot, "--path", str(project)]
        # This is how Godot comes to know the add-on's classes.
        subprocess.run([*engine, "--headless", "--import"], stdout=subprocess.DEVNULL, check=False)
        sys.exit(trio.run(duel, [*engine, *options], f"{scratch}/logs"))


if __name__ == "__main__":
    main()
