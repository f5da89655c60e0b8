import sys
from types import SimpleNamespace

import pytest
from log_kit import brawl

from tiltyard.cli.app import main


@pytest.fixture
def tiltyard(monkeypatch, capsys):
    """Runs the command in this process. An exception that it lets out fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tiltyard", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ended.value.code, out=out, err=err)

    return run


@pytest.fixture
def path(tmp_path):
    return tmp_path / "battle.jsonl"


@pytest.fixture
def log(path):
    return brawl(path, seed=1, steps=20)
