import json

import pytest
import tomli
from jsonschema import Draft202012Validator
from kit import CONFORMANCE, ROOT

FOLDERS = (CONFORMANCE, ROOT / "combat" / "content", ROOT / "examples")
HERO = 'combatants = [{ name = "hero", side = "hero" }]\n'
TABLE = 'status_table = "statuses.tres"\n'
WHOLE = """[statuses.poison]
target_side = "any"
magnitude = 2
unit = "ac"
duration_settlements = 3
stack_policy = "stack"
"""


@pytest.fixture(scope="module")
def printed():
    return {}


@pytest.fixture
def validator(tiltyard, printed):
    def of(kind):
        if kind not in printed:
            printed[kind] = json.loads("\n".join(tiltyard(f"schema {kind}").out))
            Draft202012Validator.check_schema(printed[kind])
        return Draft202012Validator(printed[kind])

    return of


def test_the_schema_is_that_of_rules_unless_another_is_named(validator):
    assert validator("").schema == validator("rules").schema != validator("scenario").schema


def test_every_bundled_and_conformance_file_fits_its_schema(validator):
    paths = [path for folder in FOLDERS for path in folder.rglob("*.toml")]
    assert len(paths) > 50
    for path in paths:
        data = tomli.loads(path.read_text("utf-8"))
        validator("scenario" if "combatants" in data else "rules").validate(data)


@pytest.mark.parametrize(("kind", "start"), [("rules", ""), ("scenario", HERO)])
@pytest.mark.parametrize(
    ("text", "fits"),
    [
        (WHOLE, True),
        (TABLE + WHOLE, True),
        (TABLE + 'statuses.enrage = { modifies = "output", holds = ["angry"] }', True),
        ('statuses.enrage = { modifies = "output" }', False),
        (TABLE + "statuses.enrage = { magnitude = 5 }", False),
        (TABLE + 'statuses.enrage = { modifies = "outpt" }', False),
        (WHOLE + "max_stack = 17", False),
        ("status_table = 3", False),
        ("tick_rte = 30", False),
        ("abilities.a.ticks = true", False),
        ("abilities.a.cost.stamina = -1", False),
        ('abilities.a.holds = ["a..b"]', False),
        ("abilities.a.window = [1]", False),
        ('abilities.a.markers = [{ name = "m", at = 0, effects = [{ do = "heal" }] }]', False),
    ],
)
def test_rule_keys_are_judged_alike_in_both_kinds_of_file(validator, kind, start, text, fits):
    assert validator(kind).is_valid(tomli.loads(start + text)) is fits


@pytest.mark.parametrize(
    ("step", "fits"),
    [
        ('do = "press", who = "hero", ability = "a", target = "hero"', True),
        ('do = "together", steps = [{ do = "leave", who = "hero" }, { do = "look" }]', True),
        ('do = "together", steps = [{ do = "wait", ticks = 1 }]', False),
        ('do = "look", who = true', False),
        ('do = "cancel", action = "hero"', False),
        ('do = "prss", ability = "a"', False),
        ("ticks = 1", False),
    ],
)
def test_the_schema_and_the_command_agree_on_a_step(validator, tiltyard, step, fits):
    text = f"{HERO}steps = [{{ {step} }}]"
    assert validator("scenario").is_valid(tomli.loads(text)) is fits
    assert tiltyard("check s.toml", s=text).status == (0 if fits else 2)


def test_only_a_scenario_has_combatants_and_it_must(validator):
    assert not validator("scenario").is_valid({})
    assert not validator("rules").is_valid(tomli.loads(HERO))


def test_an_editor_is_told_what_a_key_means(validator):
    schema = validator("scenario").schema
    assert schema["properties"]["seed"]["description"] == "The dice derive from it."
    inherited = schema["$defs"]["effects.Heal"]["properties"]["if"]
    assert inherited["description"] == "A target for which it does not hold is passed over."
