"""`tiltyard chaos`, in a process of its own."""

from functools import partial

import pytest
from kit import CONFORMANCE, run_installed

from tiltyard.actors import replay
from tiltyard.logs import LogReader

pytestmark = pytest.mark.ordeal

RULES = CONFORMANCE / "rules.toml"
SCENARIO = """
combatants = [{ name = "hero", side = "hero" }]
steps = [{ do = "press", ability = "hum" }, { do = "cancel", action = 1 }]
expect = [{ event = "death" }]
abilities.hum.ticks = 5
"""
FRAGILE_HOOKS = """
from tiltyard.combat import Hooks
HOOKS = Hooks(formulas={"mine": lambda blow: 10 if blow.health == blow.max_health else "ten"})
"""
HOST_CODE = """
from tiltyard.combat import Hooks
from tiltyard.messages import Fix

def make_hooks(): return Hooks()
def host(battle): battle.submit(Fix(tag="opened"))
def frame(battle): battle.submit(Fix(tag="framed"))
def mark(battle, dice): return Fix(tag="marked")
def nobody_has_all_three(records):
    return not {"opened", "framed", "marked"} <= {each.get("tag") for each in records}
"""


@pytest.fixture
def chaos(tmp_path):
    return partial(run_installed, "chaos", cwd=tmp_path)


def test_a_scenario_is_explored_whatever_it_expects(chaos, tmp_path):
    (tmp_path / "hum.toml").write_text(SCENARIO)
    done = chaos("hum.toml", "--exhaustive")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("3 orders, 6 inputs: no violation.\nThat is every order.")
    assert "death: no_health" in done.stdout


def test_a_violation_exits_1_and_repeats_in_another_process(chaos, tmp_path):
    (tmp_path / "rules.toml").write_text('damage_formula = "mine"\n' + RULES.read_text())
    (tmp_path / "game.py").write_text(FRAGILE_HOOKS)
    found = chaos("rules.toml", "--hooks", "game:HOOKS", "--jobs", 2, "--runs", 50)
    [saved] = tmp_path.glob("chaos-*.json")
    again = chaos(saved.name, "--hooks", "game:HOOKS", "--log", "failure.jsonl")
    assert (found.returncode, again.returncode) == (1, 1)
    assert again.stdout.startswith("host_code_works fails")
    assert found.stdout.endswith(
        f"{again.stdout}Repeat it with: tiltyard chaos {saved.name} --hooks game:HOOKS\n"
    )
    assert replay(LogReader(tmp_path / "failure.jsonl")).finished


def test_it_takes_invariants_host_code_and_commands_and_shows_its_shrinking(chaos, tmp_path):
    (tmp_path / "game.py").write_text(HOST_CODE)
    code = ["--hooks", "game:make_hooks", "--host", "game:host", "--frame", "game:frame"]
    code += ["--invariant", "game:nobody_has_all_three"]
    found = chaos(RULES, *code, "--commands", "wait, game:mark", "--jobs", 2, "--runs", 50)
    [saved] = tmp_path.glob("chaos-*.json")
    assert "nobody_has_all_three fails" in found.stdout
    assert found.stdout.endswith(f"tiltyard chaos {saved.name} {' '.join(code)}\n")
    assert found.stderr.startswith("Shrinking: ")
    assert (chaos(saved.name, *code).returncode, chaos(saved.name).returncode) == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["missing.toml"], "missing.toml: cannot be read"),
        ([RULES, "--exhaustive"], "has no steps"),
        ([RULES, "--commands", "pres"], "unknown kind 'pres'"),
        ([RULES, "--invariant", "math:pi"], "--invariant: math:pi is not a plain function"),
        ([RULES, "--frame", "trio:sleep"], "--frame: trio:sleep is not a plain function"),
        ([RULES, "--hooks", "builtins:dict"], "is not a Hooks object"),
    ],
)
def test_bad_input_exits_2(chaos, arguments, complaint):
    done = chaos(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
