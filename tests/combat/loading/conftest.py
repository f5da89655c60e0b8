from typing import NamedTuple

import pytest


class Done(NamedTuple):
    status: int
    out: list[str]
    err: list[str]


@pytest.fixture
def tiltyard(tiltyard, tmp_path, monkeypatch):
    """Takes a whole line, and runs in an empty folder. Keywords are TOML files to write first."""
    monkeypatch.chdir(tmp_path)

    def command(line, **files):
        for name, text in files.items():
            content = text if isinstance(text, bytes) else text.encode()
            (tmp_path / f"{name}.toml").write_bytes(content)
        done = tiltyard(*line.split())
        return Done(done.code, done.out.splitlines(), done.err.splitlines())

    return command
