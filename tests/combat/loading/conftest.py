import sys
from typing import NamedTuple

import pytest

from tiltyard.cli.app import main


class Done(NamedTuple):
    status: int
    out: list[str]
    err: list[str]


@pytest.fixture
def tiltyard(tmp_path, monkeypatch, capsys):
    """The command's own entry point, in an empty folder. Where a user would see a traceback, it
    raises. Keywords are TOML files to write first.
    """
    monkeypatch.chdir(tmp_path)

    def command(line, **files):
        for name, text in files.items():
            content = text if isinstance(text, bytes) else text.encode()
            (tmp_path / f"{name}.toml").write_bytes(content)
        monkeypatch.setattr(sys, "argv", ["tiltyard", *line.split()])
        with pytest.raises(SystemExit) as exited:
            main()
        return Done(exited.value.code, *(text.splitlines() for text in capsys.readouterr()))

    return command
