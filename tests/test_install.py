"""Installing as a user would, beside a game's own `combat.py` and `messages.py`."""

import shutil
import subprocess
import tomllib
import zipfile

import pytest
from kit import ROOT

UV = shutil.which("uv")
pytestmark = [
    pytest.mark.ordeal,
    pytest.mark.skipif(UV is None or not (ROOT / ".git").exists(), reason="needs uv and git"),
]


def run(*command, cwd=None):
    done = subprocess.run(
        [*map(str, command)], cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    run(UV, "build", "--out-dir", folder, folder / "clone")
    [built] = folder.glob("*.whl")
    packaged = set(zipfile.ZipFile(built).namelist())
    folders = "messages", "combat", "logs", "actors", "client", "cli"
    tracked = run("git", "ls-files", *folders, cwd=folder / "clone")
    assert {f"tiltyard/{name}" for name in tracked.split()} <= packaged
    return built


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_from_a_fresh_environment(source, tmp_path):
    run(UV, "venv", tmp_path / "env")
    run(UV, "pip", "install", "--python", tmp_path / "env", source(tmp_path))
    game = tmp_path / "game"
    game.mkdir()
    for name in ("combat.py", "messages.py"):
        (game / name).write_text("raise SystemExit('this is the game, not the library')")
    assert "side wins" in run(tmp_path / "env/bin/tiltyard", "demo", cwd=game)
    assert "expectations hold" in run(
        tmp_path / "env/bin/tiltyard", "run", "animation-probe", cwd=game
    )


def test_the_lowest_versions_that_are_allowed_work_and_a_missing_extra_is_named(tmp_path):
    python, tiltyard = tmp_path / "env/bin/python", tmp_path / "env/bin/tiltyard"
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]

    def install(requirements):
        lowest = [each.replace(">=", "==") for each in requirements]
        run(UV, "pip", "install", "--python", python, git_url(None), *lowest)

    run(UV, "venv", tmp_path / "env")
    install(project["dependencies"])
    assert "side wins" in run(tiltyard, "demo")
    assert "--keep-days" in run(tiltyard, "serve", "--help")
    for extra, module in ("client", "client"), ("server", "actors.hosting.server"):
        done = subprocess.run([python, "-c", f"import tiltyard.{module}"], capture_output=True)
        assert f"pip install '.[{extra}]'" in done.stderr.decode().splitlines()[-1]
    install([each for extra in project["optional-dependencies"].values() for each in extra])
    run(python, "-c", "import psycopg, tiltyard.client, tiltyard.actors.hosting.server")
