"""Broken rules and scenarios, as their author meets them: through the command."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from kit import CONFORMANCE, ROOT, run_installed

from tiltyard.actors import load_scenario
from tiltyard.messages import BadInput

HERO = 'combatants = [{ name = "hero", side = "hero" }]\n'
USES_RULES = f'{HERO}rules = "rules.toml"\n'

# What is written under `[abilities.NAME]`, and what is said of it.
FAULTS = {
    "late": (
        'ticks = 10\nmarkers = [{ name = "hit", at = 11 }]',
        "markers[1].at: 11 is past the ability's end at 10",
    ),
    "twice": (
        'markers = [{ name = "hit", at = 0 }, { name = "hit", at = 0 }]',
        "markers[2].name: another marker is named 'hit'",
    ),
    "backward": (
        "priority = 1\nticks = 30\nwindow = [20, 10]",
        "window: runs backward: opens at 20, closes at 10",
    ),
    "negative": ("cost = { stamina = -5 }", "cost.stamina: must be at least 0, found -5"),
    "boolean": ("ticks = true", "ticks: expected a whole number, found true"),
    "segment": (
        'holds = ["action..cast"]',
        "holds[1]: 'action..cast' has an empty segment or a space; "
        "a tag reads like `control.stunned`",
    ),
    "key": ("cooldwn = 5", "cooldwn: unknown key 'cooldwn'; did you mean 'cooldown'?"),
    "effect": (
        'markers = [{ name = "hit", at = 0, effects = [{ do = "damge", amount = 1 }] }]',
        "markers[1].effects[1].do: unknown value 'damge'; did you mean 'damage'?",
    ),
    "dangling": (
        'combo = ["backwrd"]',
        "combo[1]: unknown ability 'backwrd'; did you mean 'backward'?",
    ),
}
BROKEN_RULES = "".join(f"[abilities.{name}]\n{text}\n" for name, (text, _) in FAULTS.items())


def errors(file):
    return {f"error: {file}: abilities.{name}.{said}" for name, (_, said) in FAULTS.items()}


def test_the_installed_command_names_every_fault_of_both_files_and_starts_no_log(tmp_path):
    (tmp_path / "rules.toml").write_text(BROKEN_RULES)
    (tmp_path / "s.toml").write_text(USES_RULES + "sed = 1")
    done = run_installed("run", "s.toml", "--log", "log.jsonl", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert set(done.stderr.splitlines()) == errors("rules.toml") | {
        "error: s.toml: sed: unknown key 'sed'; did you mean 'seed'?"
    }
    assert not (tmp_path / "log.jsonl").exists()


@pytest.mark.parametrize(("command", "start"), [("check", ""), ("check", HERO), ("run", HERO)])
def test_every_fault_is_named_once_with_file_entry_and_field(tiltyard, command, start):
    done = tiltyard(f"{command} f.toml", f=start + BROKEN_RULES)
    assert (done.status, done.out, sorted(done.err)) == (2, [], sorted(errors("f.toml")))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "combatants: is missing"),
        ('combatants = [{ name = "a", side = "heros" }]', "side: unknown side 'heros'; did you"),
        (HERO + 'steps = [{ do = "prss" }]', "steps[1].do: unknown value 'prss'; did you mean"),
        (HERO + 'steps = [{ do = "look", who = "hro" }]', "who: unknown combatant 'hro'; did you"),
        (HERO + 'steps = [{ do = "wait", ticks = 1.5 }]', "ticks: expected a whole number"),
        (HERO + "expect = [{ count = -1 }]", "expect[1].count: must be at least 0"),
        (HERO + 'status_tabel = "t.tres"', "did you mean 'status_table'?"),
        (HERO + "status_table = true", "s.toml: status_table: expected a text, found true"),
        (HERO + 'status_table = "t.tres"', "t.tres: cannot be read: No such file"),
        (HERO + 'expect = [{ event = "damag", count = 0 }]', "did you mean 'damage'?"),
        (HERO + 'expect = [{ reason = "delt", count = 0 }]', "did you mean 'dealt'?"),
        (HERO + 'expect = [{ who = "hero", count = 0 }]', "records have spawn numbers"),
        (HERO + 'rules = "gone.toml"', "gone.toml: cannot be read: No such file"),
        (HERO + 'rules = "."', ".: cannot be read: Is a directory"),
        (HERO + 'rules = "a\\u0000"', "a\\x00: cannot be read"),
        (HERO + "seed = 0x" + "f" * 5000, "seed: must be at most"),
        (HERO + "steps = [{ do = [0x" + "f" * 5000 + "] }]", "steps[1].do: unknown value"),
        (HERO + "seed = " + "9" * 5000, "s.toml: is not valid TOML"),
        (HERO + "seed = ", "s.toml: is not valid TOML"),
        (HERO + "seed = 1\nseed = 2\n", "(at line 3,"),
        (f'{HERO}title = "决斗"'.encode("gbk"), "s.toml: line 2 is not UTF-8; save the file as"),
        (b"\xef\xbb\xbf" + b"#\n" * 9000 + b"\xff", "s.toml: line 9001 is not UTF-8"),
        (HERO.encode("utf-16"), "s.toml: line 1 is not UTF-8"),
    ],
    ids=lambda value: ascii(value[-24:]),
)
def test_one_fault_of_a_scenario_is_one_line_and_no_log(tiltyard, text, said):
    done = tiltyard("run s.toml --log log.jsonl", s=text)
    [line] = done.err
    assert said in line
    assert done.status == 2
    assert not Path("log.jsonl").exists()


def test_a_fault_is_laid_to_the_file_whose_entry_won(tiltyard):
    rules = "grace = 0\nabilities = { a.ticks = -1, b.ticks = -1, c.ticks = -1 }"
    scenario = USES_RULES + "abilities = { b.cooldown = -1, c = {} }"
    done = tiltyard("run s.toml", rules=rules, s=scenario)
    assert [line.split(": ")[1:3] for line in done.err] == [
        ["rules.toml", "grace"],
        ["rules.toml", "abilities.a.ticks"],
        ["s.toml", "abilities.b.cooldown"],
    ]


def test_a_missing_hook_is_named_before_a_log_is_started(tiltyard):
    done = tiltyard("run s.toml --log log.jsonl", s=HERO + 'damage_formula = "crit"')
    assert done.status == 2
    assert "damage_formula: unknown formula hook 'crit'" in done.err[0]
    assert not Path("log.jsonl").exists()


DEEP = "is nested more than 32 deep"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        pytest.param("#" * (4 * 2**20 + 1), "is larger than 4 MiB", id="size"),
        pytest.param(
            "\na = " + "9" * 10**6,
            "line 2 has a number or word of over 100,000 characters",
            id="digits",
        ),
        pytest.param("a = " + "[" * 10**6, DEEP, id="lists"),
        pytest.param("a = " + "{ a = " * 10**5, DEEP, id="tables"),
        pytest.param("a = " + "[" * 32 + "]" * 32, DEEP, id="just too deep"),
        pytest.param("a." * 10**6 + "a = 1", DEEP, id="dotted key"),
        pytest.param("[[" + "'a' . " * 10**5 + "a]]", DEEP, id="dotted heading"),
        pytest.param("a = { b = 1, " + '"a".' * 10**5 + "a = 1 }", DEEP, id="inline key"),
    ],
)
def test_a_file_past_a_limit_is_refused_whole(tiltyard, text, said):
    assert tiltyard("check f.toml", f=text) == (2, [], [f"error: f.toml: {said}"])


@pytest.mark.parametrize(
    "fault",
    [
        "key{} = 1",
        "abilities.a.key{} = 1",
        'abilities.a{}.combo = ["gone"]',
        '[[steps]]\ndo = "prss"',
        '[[steps]]\ndo = "look"\nwho = "nobody"',
        '[[combatants]]\nname = "a"\nside = "hero"\nturn = ["gone"]',
    ],
)
def test_a_flood_of_faults_is_cut_short_and_says_so(tiltyard, fault):
    flood = "\n".join(fault.format(n) for n in range(1000))
    done = tiltyard("run s.toml", s=flood if "combatants" in fault else HERO + flood)
    assert (len(done.err), done.err[-1]) == (201, "error: ... and more")
    with pytest.raises(BadInput) as refused:
        load_scenario("s.toml")
    assert len(refused.value.problems) < 210


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(assignments(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return str(value) if isinstance(value, Written) else json.dumps(value, ensure_ascii=False)


def assignments(table):
    return (f"{toml(key)} = {toml(value)}" for key, value in table.items())


def slots(value):
    """Each table or list inside `value`, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


class Written(str):
    """A value as TOML spells it."""


ODD = ["true", "-1", "0", "1.5", "nan", "2147483648", "1979-05-27", "07:32:00", "[]", "{}", '""']
ODD += ['"hero"', '"a..b"', '"\\u001b"', "[[1]]", "[{}]", '["a", 1]', "{ do = [] }", "[0, 0]"]


def mutated(text, data):
    """A few values replaced, removed, or copied from elsewhere in the file."""
    document = tomllib.loads(text)
    for _ in range(data.draw(st.integers(1, 3))):
        places = st.sampled_from(list(slots(document)))
        (holder, key), (other, other_key) = data.draw(places), data.draw(places)
        copy = Written(toml(other[other_key]))
        change = data.draw(st.sampled_from([None, copy]) | st.sampled_from(ODD).map(Written))
        if change is None:
            del holder[key]
        else:
            holder[key] = change
    return "\n".join(assignments(document))


def ends_cleanly(done):
    refused = done.status == 2 and done.err
    return (refused and "BROKEN" not in str(done.err)) or (done.status in (0, 1) and not done.err)


fuzzed = settings(max_examples=80, suppress_health_check=list(HealthCheck))
RULE_FILES = [ROOT / "combat" / "content" / "rules.toml", *ROOT.glob("examples/*/rules.toml")]
CASES = sorted((CONFORMANCE / "cases").glob("*.toml"))


@fuzzed
@given(st.sampled_from(sorted(RULE_FILES)), st.data())
def test_no_damage_to_rules_gives_a_traceback(tiltyard, path, data):
    done = tiltyard("check rules.toml", rules=mutated(path.read_text("utf-8"), data))
    assert ends_cleanly(done), done.err


@fuzzed
@given(st.sampled_from(CASES), st.data())
def test_no_damage_to_a_scenario_gives_a_traceback(tiltyard, path, data):
    text = path.read_text("utf-8").replace("../rules.toml", "rules.toml")
    rules = (CONFORMANCE / "rules.toml").read_bytes()
    done = tiltyard("run s.toml", s=mutated(text, data), rules=rules)
    assert ends_cleanly(done), done.err
