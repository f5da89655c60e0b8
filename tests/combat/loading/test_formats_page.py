"""The reference page against the definitions, by way of their schema."""

import re
from typing import get_args

import pytest
from kit import ROOT

from tiltyard.actors.scenarios.files import ScenarioFile, Step
from tiltyard.combat.loading.sources import RULE_KEYS
from tiltyard.messages import (
    Ability,
    Attribute,
    AttributeModifier,
    Condition,
    Fighter,
    Limits,
    Marker,
    Rules,
    Status,
    Trigger,
)
from tiltyard.messages.codec.schema import definition_name, json_schema
from tiltyard.messages.commands import Input
from tiltyard.messages.effects import Aimed, Effect
from tiltyard.messages.scalars import MAX_INT, MAX_TICKS

PAGE = (ROOT / "docs" / "formats.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^##+ ([^\n]+)\n(.*?)(?=^##|\Z)", PAGE, re.MULTILINE | re.DOTALL))
KEYS = {
    "Rules": Rules,
    "Abilities": Ability,
    "Markers": Marker,
    "Statuses": Status,
    "Attributes": Attribute,
    "Modifiers": AttributeModifier,
    "Triggers": Trigger,
    "Conditions": Condition,
    "Effects": Aimed,
    "Limits": Limits,
    "Scenarios": ScenarioFile,
    "Combatants": Fighter,
    "Steps": Input,
}


def rows(section, first_column):
    """The cells of the table that begins with `first_column`, by their first."""
    [table] = re.findall(rf"^\| {first_column} \|.*\n.*\n((?:\|.*\n)+)", SECTIONS[section], re.M)
    cells = ([cell.strip() for cell in line.split("|")[1:]] for line in table.splitlines())
    return {first.strip("`"): rest for first, *rest in cells}


def definition(kind):
    return json_schema(kind)["$defs"][definition_name(kind)]


def spelt(value):
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, list):
        return ", ".join(map(spelt, value)) or "-"
    return f"{value:,}" if isinstance(value, int) else f"`{value}`" if value else "-"


@pytest.mark.parametrize(("section", "kind"), KEYS.items(), ids=KEYS)
def test_each_key_is_there_with_its_choices_its_bounds_and_its_default(section, kind):
    listed, defined = rows(section, "Key"), definition(kind)
    assert set(listed) == set(RULE_KEYS if kind is Rules else defined["properties"])
    for key, field in defined["properties"].items():
        value, default, *_ = listed[key]
        allowed = field.get("anyOf", [field])[0]
        if "enum" in allowed:
            assert set(re.findall(r"`(\w+)`", value)) == set(allowed["enum"]), key
        if allowed.get("maximum", MAX_INT) < MAX_TICKS:
            bounds = f"{allowed['minimum']:,} to {allowed['maximum']:,}"
            assert value.removesuffix(", expr") == bounds, key
        takes_text = len(field.get("anyOf", ())) > 1 and field["anyOf"][1].get("maxLength") == 1024
        assert value.endswith(", expr") or not takes_text, key
        if "default" in field:
            assert default.partition(";")[0] == spelt(field["default"]), key
        assert (default == "required") == (key in defined["required"]), key


@pytest.mark.parametrize(
    ("section", "union"), [("Effects", Effect), ("Steps", Step)], ids=["Effects", "Steps"]
)
def test_each_effect_and_step_is_there_with_its_keys_and_the_optional_in_brackets(section, union):
    common = definition(KEYS[section])["properties"]
    listed = {
        do: set(re.findall(r"[^, ]+", keys)) for do, (keys, *_) in rows(section, "`do`").items()
    }
    assert listed == {
        kind.do: {
            f"`{key}`" if key in definition(kind)["required"] else f"(`{key}`)"
            for key in definition(kind)["properties"]
            if key not in (*common, "do")
        }
        for kind in get_args(union)
    }
