"""The command as a user meets it: in a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from kit import TILTYARD, run_installed

from tiltyard.actors import replay
from tiltyard.logs import LogReader

pytestmark = pytest.mark.ordeal

ROSTER = 'combatants = [{ name = "hero", side = "hero" }, { name = "goblin", side = "enemy" }]\n'
needs_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


def test_the_demo_tells_a_whole_battle_and_its_log_replays(tmp_path):
    done = run_installed("demo", "--seed", 5, "--log", tmp_path / "demo.jsonl")
    assert (done.returncode, done.stderr) == (0, "")
    for moment in ("combo", "takeover", "interrupt", "late finish", "wasted grant"):
        assert f"<- {moment}" in done.stdout
    assert "Round 1" in done.stdout
    assert "side wins" in done.stdout
    assert replay(LogReader(tmp_path / "demo.jsonl")).finished


def test_a_failed_expectation_shows_the_nearest_record(tmp_path):
    (tmp_path / "s.toml").write_text(
        ROSTER
        + 'steps = [{ do = "press", ability = "nope" }]\n'
        + 'expect = [{ event = "activation", reason = "started" }]\n'
    )
    done = run_installed("run", tmp_path / "s.toml")
    assert done.returncode == 1
    assert "reason: wanted started, found unknown_ability" in done.stdout


def test_step_stops_after_each_input_and_shows_what_changed():
    done = run_installed("run", "high-priority-takeover", "--step", stdin=None, input="\n\n\n")
    assert done.returncode == 0
    assert done.stdout.count("Enter for the next step") == 3
    assert 'hero#1 running: ["low"] -> ["high"]' in done.stdout


def test_a_misspelt_scenario_gets_a_suggestion():
    done = run_installed("run", "source-leger")
    assert done.returncode == 2
    assert "did you mean 'source-ledger'" in done.stderr


def test_an_existing_log_is_never_overwritten(tmp_path):
    log = tmp_path / "old.jsonl"
    log.write_text("precious")
    done = run_installed("run", "source-ledger", "--log", log)
    assert done.returncode == 2
    assert "already exists" in done.stderr
    assert log.read_text() == "precious"


def test_names_stay_text_in_the_terminal(tmp_path):
    (tmp_path / "s.toml").write_text(ROSTER.replace("goblin", r"[bold]\u001b[2J:fire:"))
    done = run_installed("run", tmp_path / "s.toml")
    assert r"[bold]\x1b[2J:fire:#2 joins" in done.stdout


@needs_dev_full
def test_a_full_disk_under_the_log_is_a_clear_error():
    done = run_installed("demo", "--log", "/dev/full")
    assert done.returncode == 2
    assert done.stderr == "error: /dev/full: cannot write the log: No space left on device\n"


@needs_dev_full
def test_a_full_disk_under_the_output_is_a_clear_error():
    with Path("/dev/full").open("w") as full:
        done = run_installed("run", "source-ledger", stdout=full)
    assert done.returncode == 2
    assert done.stderr == "error: cannot go on: No space left on device\n"


@pytest.mark.parametrize("command", [("demo",), ("run", "source-ledger")])
def test_a_closed_pipe_ends_quietly_with_a_whole_log(command, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = run_installed(*command, "--log", tmp_path / "log.jsonl", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")
    assert replay(LogReader(tmp_path / "log.jsonl")).finished


def test_ctrl_c_ends_quietly_with_a_whole_log(tmp_path):
    with subprocess.Popen(
        [TILTYARD, "run", "source-ledger", "--step", "--log", tmp_path / "log.jsonl"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell that runs the tests in the background has them ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stdout if "Enter for the next step" in line)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, "")
    assert replay(LogReader(tmp_path / "log.jsonl")).finished


def test_ctrl_c_while_the_library_is_still_loading_ends_quietly():
    program = """
import sys
class Interrupts:
    def find_spec(self, name, *_):
        if name == "trio":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupts())
from tiltyard.cli.entry import main
main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")
