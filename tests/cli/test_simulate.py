import html
import json
import re
import shlex
import signal
import subprocess

import pytest
from duels import ABILITIES, PRACTICE, SUDDEN_DEATH, written
from kit import TILTYARD

POLICIES = """
import os

def jabs(me):
    return "jab"

def breaks(me):
    raise ValueError("no idea")

def dies(me):
    os._exit(1)

def speaks(me):
    os.write(1, b"x")
    return "jab"

nameless = lambda me: None
"""


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    written(tmp_path, SUDDEN_DEATH)
    written(tmp_path, PRACTICE, "practice.toml")
    written(tmp_path, POLICIES, "my_policies.py")


def test_it_prints_the_rates_the_lengths_the_sources_and_what_was_never_used(tiltyard):
    done = tiltyard("simulate", "practice.toml", "--runs", 4)
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert (done.code, done.err) == (0, "")
    assert "hero wins 100.0% 51.0% to 100.0% 0" in lines
    assert "ann: jab 50.0 0.0 0.0 5.0 0.0" in lines
    assert "Never used: mend." in lines
    assert "Length in ticks: median 64" in done.out


def test_the_json_is_the_same_for_any_number_of_jobs(tiltyard):
    line = "simulate", "duel.toml", "--runs", 60, "--vary", "combatants.ann.health=10,20", "--json"
    alone = tiltyard(*line).out
    assert tiltyard(*line, "--jobs", 2).out == alone
    assert json.loads(alone)["comparisons"][0]["wins"]["hero"]["low"] > 0


def test_other_rules_and_values_are_compared_in_every_combination(tiltyard, tmp_path):
    written(tmp_path, ABILITIES.replace("amount = 25", "amount = 100"), "patch.toml")
    line = "--runs", 1, "--rules", "patch.toml", "--vary", "bots.ann.reaction=0,roll(2, 2)"
    variants = json.loads(tiltyard("simulate", "practice.toml", *line, "--json").out)["variants"]
    assert [each["fights"][0]["length"] for each in variants] == [64, 78, 4, 6]
    assert variants[2]["name"] == "patch.toml, bots.ann.reaction=0"


def test_a_run_is_played_again_into_a_log_that_replays_and_audits(tiltyard):
    line = "simulate", "duel.toml", "--vary", "combatants.ann.health=10,30", "--json"
    fights = json.loads(tiltyard(*line, "--runs", 9).out)["variants"][1]["fights"]
    again = tiltyard(*line, "--variant", 2, "--seed", 8, "--log", "again.jsonl")
    assert json.loads(again.out) == fights[8]
    assert tiltyard("replay", "again.jsonl").code == tiltyard("audit", "again.jsonl").code == 0


def test_one_table_has_every_variants_win_rates(tiltyard):
    line = "simulate", "duel.toml", "--runs", 20, "--vary", "combatants.ann.health=10,20,30"
    rows = [each.split() for each in tiltyard(*line).out.partition("Win rates\n")[2].splitlines()]
    variants = json.loads(tiltyard(*line, "--json").out)["variants"]
    assert " ".join(rows[0]) == "Variant hero wins enemy wins draws at the limit"
    assert [row[1:4] for row in rows[1:]] == [
        [each["name"], *(f"{each['wins'][side]['value']:.1%}" for side in ("hero", "enemy"))]
        for each in variants
    ]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--max-ticks 3",
        "--rules 'a patch.toml' --vary 'bots.ann.reaction=0,roll(2, 9)'",
        "--vary bots.ann.reaction=0,9 --variant 2 --policy ann=my_policies:jabs",
    ],
)
def test_the_reports_command_plays_the_very_fight_that_it_names(tiltyard, tmp_path, options):
    written(tmp_path, ABILITIES.replace("amount = 25", "amount = 100"), "a patch.toml")
    line = "simulate", "practice.toml", "--runs", 3, "--seed", 5, *shlex.split(options)
    commands = re.findall(r"^  (tiltyard .*)", tiltyard(*line, "--out", "page.html").out, re.M)
    page = html.unescape((tmp_path / "page.html").read_text("utf-8"))
    assert re.findall("<pre>(.*?)</pre>", page) == commands
    variants = json.loads(tiltyard(*line, "--json").out)["variants"]
    for command, variant in zip(commands, variants, strict=True):
        again = tiltyard(*shlex.split(command)[1:], "--json")
        assert json.loads(again.out) == variant["fights"][0]


def test_a_policy_stands_in(tiltyard):
    done = tiltyard("simulate", "practice.toml", "--runs", 1, "--policy", "ann=my_policies:jabs")
    assert "Never used: smash, mend." in done.out


def test_a_page_replaces_only_another_such_page(tiltyard, tmp_path):
    for runs in (1, 2):
        assert tiltyard("simulate", "duel.toml", "--runs", runs, "--out", "page.html").code == 0
    assert "2 fights" in (tmp_path / "page.html").read_text("utf-8")
    assert tiltyard("simulate", "duel.toml", "--out", "duel.toml").code == 2
    assert (tmp_path / "duel.toml").read_text("utf-8") == SUDDEN_DEATH


def test_a_name_sends_the_terminal_no_escape(tiltyard, tmp_path):
    written(tmp_path, 'title = "\\u001b[2J[red]"\n' + SUDDEN_DEATH)
    done = tiltyard("simulate", "duel.toml", "--runs", 1)
    assert "\x1b" not in done.out
    assert "[red]" in done.out


def test_the_schema_of_a_scenario_has_bots(tiltyard):
    schema = tiltyard("schema", "scenario").out
    assert "bots" in json.loads(schema)["properties"]
    assert "weakest_enemy" in schema


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ("--vary abilities.jab.ticks", "expected PATH=VALUE"),
        ("--vary abilities.jab.ticks=10,,12", "expected PATH=VALUE"),
        pytest.param("--vary tick_rate=" + "[" * 900 + "]" * 900, "nested more than", id="deep"),
        ("--vary abilities.jab.ticks=10,x", "abilities.jab.ticks=x"),
        ("--vary tick_rate=" + ",".join(map(str, range(1, 66))), "more than 64 variants"),
        ("--rules missing.toml", "missing.toml"),
        ("--runs 1000001", "more than 1,000,000"),
        ("--variant 2", "only 1"),
        ("--log a.jsonl --runs 2", "takes one fight"),
        ("--log a.jsonl --vary tick_rate=30,60", "--variant 1 to 2"),
        ("--log duel.toml", "duel.toml"),
        ("--out missing/page.html", "cannot be written"),
        ("--policy my_policies:jabs", "expected WHO=MODULE:NAME"),
        ("--policy ann=my_policies:missing", "my_policies:missing"),
        ("--policy ann=my_policies:nameless --jobs 2", "cannot go to other processes"),
        ("--policy ann=my_policies:breaks --jobs 2", "seed 0 it raised ValueError: no idea"),
        ("--policy ann=my_policies:dies --jobs 2", "a process ended"),
        ("--hooks my_policies:os", "is not a Hooks"),
    ],
)
def test_bad_input_is_refused_plainly(tiltyard, options, error):
    done = tiltyard("simulate", "practice.toml", *options.split())
    assert (done.code, done.out) == (2, "")
    assert error in done.err


@pytest.mark.ordeal
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(ending):
    line = "simulate duel.toml --runs 100000 --jobs 3 --policy ann=my_policies:speaks"
    with subprocess.Popen([TILTYARD, *line.split()], stdout=subprocess.PIPE) as command:
        assert command.stdout.read(1) == b"x"
        command.send_signal(ending)
        command.communicate(timeout=60)  # The pipe ends only when every worker has let go of it.
    assert command.returncode == -ending
