"""The Godot example by its documented command, and the command that copies the add-on."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from client.puppets import godot_environment
from godot import GODOT, needs_godot
from kit import ROOT

COMMAND = [sys.executable, "-m", "tiltyard.examples.godot_duel"]


@needs_godot
@pytest.mark.ordeal
def test_the_duel_is_played_to_its_end_with_the_keys(tmp_path):
    player = Path(__file__).with_name("godot_duel_player.gd")
    command = [*COMMAND, "--headless", "--no-header", "--script", player]
    done = subprocess.run(command, env=godot_environment(tmp_path), capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    ending, entered = done.stdout.splitlines()
    assert ending in ("You win!", "The ogre wins.")
    assert {"Knight:slash", "Knight:backslash", "Ogre:smash"} <= set(entered.split())


def test_without_the_engine_it_says_what_to_do():
    environment = os.environ | {"GODOT": "no-such-program"}
    done = subprocess.run(COMMAND, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert "put `godot` on the PATH" in done.stderr


def test_the_addon_is_copied_only_into_a_godot_project(tiltyard, tmp_path):
    refused = tiltyard("godot-addon", tmp_path)
    assert (refused.code, list(tmp_path.iterdir())) == (2, [])
    assert "no project.godot" in refused.err
    (tmp_path / "project.godot").touch()
    for _ in range(2):
        assert not tiltyard("godot-addon", tmp_path).code
    ours = ROOT / "client/godot/addons/tiltyard"
    assert sorted(os.listdir(tmp_path / "addons/tiltyard")) == sorted(os.listdir(ours))  # noqa: PTH208


@needs_godot
@pytest.mark.ordeal
def test_the_manuals_scripts_compile(tiltyard, tmp_path):
    (tmp_path / "project.godot").touch()
    tiltyard("godot-addon", tmp_path)
    engine = [GODOT, "--headless", "--no-header", "--path", tmp_path]
    options = {"env": godot_environment(tmp_path), "capture_output": True, "text": True}
    subprocess.run([*engine, "--import"], **options)
    [script] = re.findall(r"```gdscript\n(.*?)```", (ROOT / "docs/godot.md").read_text(), re.DOTALL)
    (tmp_path / "manual.gd").write_text(script)
    done = subprocess.run([*engine, "--check-only", "--script", "manual.gd"], **options)
    assert (done.returncode, done.stderr) == (0, "")
