import json
from collections.abc import Mapping
from typing import Any

import pytest
from jsonschema import Draft202012Validator

from tiltyard.messages import BadInput, Command, Rules, read
from tiltyard.messages.codec.schema import json_schema

COMMANDS = Draft202012Validator(json_schema(Command))


@pytest.mark.parametrize("shape", [Command, Rules], ids=["Command", "Rules"])
def test_a_schema_is_plain_json_and_a_valid_schema(shape):
    schema = json_schema(shape)
    Draft202012Validator.check_schema(schema)
    assert json.loads(json.dumps(schema)) == schema


def test_a_class_brings_its_docstring_and_its_defaults():
    definitions = json_schema(Rules)["$defs"]
    assert definitions["effects.Heal"]["description"] == "Give health back, up to `max_health`."
    assert definitions["effects.Heal"]["properties"]["to"]["default"] == "self"
    assert definitions["effects.Damage"]["properties"]["to"]["default"] == "single"


@pytest.mark.parametrize(
    "command",
    [
        {"do": "settle"},
        {"do": "press", "ability": "slash", "id": 7, "target": None, "meta": {"any": [1.5]}},
        {"do": "hold", "tag": "a.b", "source": "trap", "id": "seven"},
        {"do": "apply", "effects": [{"do": "hold", "tag": "a", "ticks": 1}]},
        {"do": "reload", "statuses": {"enrage": {"magnitude": 5}}, "whole": True},
    ],
)
def test_the_schema_accepts_what_the_reader_accepts(command):
    assert read(Command, command).do == command["do"]
    COMMANDS.validate(command)


@pytest.mark.parametrize(
    "command",
    [
        "settle",
        {},
        {"do": "sttle"},
        {"do": "press"},
        {"do": "press", "ability": ""},
        {"do": "press", "ability": "x" * 129},
        {"do": "press", "ability": "slash", "who": True},
        {"do": "press", "ability": "slash", "whom": 1},
        {"do": "wait", "ticks": -1},
        {"do": "wait", "ticks": 10_000_001},
        {"do": "fix", "tag": "a..b"},
        {"do": "hold", "tag": "a", "ticks": 1},
        {"do": "end", "winner": 3},
        {"do": "look", "ask": ["a"] * 65},
        {"do": "reload", "statuses": {"": {}}},
        {"do": "reload", "whole": 1},
        {"do": "apply", "effects": [{"amount": 1}]},
    ],
)
def test_the_schema_refuses_what_the_reader_refuses(command):
    with pytest.raises(BadInput):
        read(Command, command)
    assert not COMMANDS.is_valid(command)


def test_the_unbounded_types_of_decisions_have_a_schema_too():
    validator = Draft202012Validator(json_schema(Mapping[str, tuple[Any, ...]]))
    assert validator.is_valid({"": [None, 1.5, {}]})
    assert not validator.is_valid({"": 1})
