"""`tiltyard serve` as an operator meets it."""

import resource
import socket
import subprocess
import sys

import pytest
from actors.hosting.server.harness import (
    DUMMY,
    HERO,
    SECRET,
    TILTYARD,
    Process,
    environment,
    hosting,
    metric,
    opened,
    playing,
)

from tiltyard.logs import LogReader

pytestmark = pytest.mark.ordeal


def refusal(folder, *arguments, secret=SECRET, command=(TILTYARD,)):
    done = subprocess.run(
        [*command, "serve", "--port", "0", *map(str, arguments)],
        cwd=folder,
        env=environment(secret),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert not list(folder.iterdir())
    [line] = done.stderr.splitlines()
    return line


def test_there_is_no_default_secret_and_a_short_one_is_not_shown(tmp_path):
    assert "TILTYARD_SECRET: is not set" in refusal(tmp_path, secret=None)
    assert refusal(tmp_path, secret="hunter2").endswith("at least 32 characters, and has 7")


def test_the_demo_makes_no_secret_that_would_not_outlast_its_fights_in_a_database(tmp_path):
    arguments = "--demo", "--no-browser", "--store", "postgresql://game@127.0.0.1:1/db"
    assert "TILTYARD_SECRET: is not set" in refusal(tmp_path, *arguments, secret=None)


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = refusal(tmp_path, "--port", port)
    assert line == f"error: 127.0.0.1:{port}: cannot listen: Address already in use"


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--limit", "conections=5", "did you mean 'connections'?"),
        ("--origin", "game.example/", "origins[1]: 'game.example/' is no origin"),
    ],
)
def test_a_bad_option_is_named(tmp_path, option, value, cause):
    assert cause in refusal(tmp_path, option, value)


@pytest.mark.parametrize(
    "arguments",
    [
        ("--store", "mysql://game:hunter2@127.0.0.1/db"),
        ("--logs", "postgresql://game:hunter2@127.0.0.1/db"),
        ("--logs", "battles", "--store", "postgresql://game:hunter2@127.0.0.1/db"),
    ],
)
def test_a_url_in_the_wrong_place_is_refused_without_its_password(tmp_path, arguments):
    line = refusal(tmp_path, *arguments)
    assert line.startswith(f"error: {arguments[0]}: ")
    assert "hunter2" not in line


@pytest.mark.parametrize("place", [["serve"], ["serve", "--rules"], ["check"]])
@pytest.mark.parametrize("url", ["game:hunter2@127.0.0.1/db", "127.0.0.1/db?password=hunter2"])
def test_no_error_repeats_the_password_of_a_misplaced_url(tiltyard, monkeypatch, place, url):
    monkeypatch.setenv("TILTYARD_SECRET", "long enough" * 3)
    done = tiltyard(*place, f"postgresql://{url}")
    assert done.code == 2
    assert "127.0.0.1" in done.err
    assert "hunter2" not in done.out + done.err


def test_rules_whose_hooks_are_missing_are_refused_at_the_start(tmp_path):
    (tmp_path / "rules.toml").write_text('damage_formula = "flat"')
    (tmp_path / "cwd").mkdir()
    line = refusal(tmp_path / "cwd", "--rules", tmp_path / "rules.toml")
    assert "unknown formula hook 'flat'; no hooks were given" in line


def test_without_the_extra_it_says_how_to_install_it(tmp_path):
    bare = "import sys; sys.modules['websockets'] = None; from tiltyard.cli.app import main; main()"
    line = refusal(tmp_path, command=(sys.executable, "-c", bare))
    assert "pip install '.[server]'" in line


def test_it_takes_no_more_connections_than_it_has_files_for(tmp_path):
    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 1024))

    with Process(tmp_path, preexec_fn=restrict) as server:
        assert "up to 704 connections" in server.said
        assert resource.prlimit(server.popen.pid, resource.RLIMIT_NOFILE) == (1024, 1024)


async def test_sigterm_answers_what_entered_and_the_next_start_goes_on_with_hooks(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_hooks.py").write_text(
        "from tiltyard.combat import Hooks\nHOOKS = Hooks(formulas={'flat': lambda blow: 7})\n"
    )
    hit = {"name": "hit", "at": 0, "effects": [{"do": "damage", "amount": 1}]}
    rules = {"damage_formula": "flat", "abilities": {"poke": {"markers": [hit]}}}
    with Process("logs", "--hooks", "my_hooks:HOOKS") as server:
        tokens = await opened(
            server.port, "b", [HERO | {"abilities": ["poke"]}, DUMMY], rules=rules
        )
        await opened(server.port, "spoilt")
        async with playing(server.port, tokens[1]) as player:
            for id in range(50):
                await player.send("press", id=id, ability="poke")
            await player.until("answer")
            assert await server.terminate() == (0, "")
            error, closed = await player.farewell()
    assert (error["code"], closed) == ("shutting_down", 1012)
    entered = [r["id"] for r in LogReader("logs/b.jsonl") if r.get("do") == "press"]
    assert entered == [f"@1:{frame['id']}" for frame in player.frames if "record" in frame]

    spoilt = tmp_path / "logs" / "spoilt.jsonl"
    spoilt.write_bytes(damaged := spoilt.read_bytes().replace(b'"who":2', b'"who":9'))
    with Process("logs", "--hooks", "my_hooks:HOOKS") as server:
        assert await metric(server.port, "tiltyard_battles") == 0
        async with playing(server.port, tokens[1]) as player:
            await player.ask("press", ability="poke")
        async with hosting(server.port, "spoilt") as host:
            assert host.welcome["code"] == "battle_failed"
        assert await metric(server.port, "tiltyard_unresumed_logs") == 1
        _, errors = await server.terminate()
    assert [event["amount"] for event in player.events if event["event"] == "damage"] == [7]
    assert f"{spoilt}: no longer replays" in errors
    assert spoilt.read_bytes() == damaged
