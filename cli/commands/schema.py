"""`tiltyard schema`: JSON Schema of rules and scenario files, for editors."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import orjson
import typer

from tiltyard.actors.scenarios.files import ScenarioFile
from tiltyard.combat.loading.godot import ROW_FIELDS
from tiltyard.messages import Rules
from tiltyard.messages.codec.meanings import classes_in, meanings
from tiltyard.messages.codec.schema import definition_name, json_schema
from tiltyard.messages.codec.writing import Json
from tiltyard.messages.statuses import MOST_LAYERS_OF_A_ROW, MOST_SETTLEMENTS

from ..console import say


class SchemaKind(StrEnum):
    RULES = "rules"
    SCENARIO = "scenario"


def schema(
    kind: Annotated[SchemaKind, typer.Argument(help="The kind of file.")] = SchemaKind.RULES,
) -> None:
    """Print the JSON Schema of a rules file or a scenario file, for an editor to check it by."""
    printed = _rules_schema() if kind is SchemaKind.RULES else _scenario_schema()
    for line in orjson.dumps(printed, option=orjson.OPT_INDENT_2).decode().splitlines():
        say(line)


def _rules_schema() -> Json:
    """`Rules`, and what only a file has: `include`, and a `status_table` of rows to complete."""
    rules = _unwrapped(Rules)
    rules["properties"]["status_table"] = {
        "description": "A Godot `.tres` file of status rows, relative to this file.",
        "type": "string",
    }
    rules["properties"]["include"] = {
        "description": "Paths or globs, relative to this file, of files with parts of the rules.",
        "type": "array",
        "items": {"type": "string"},
    }
    clocks = ("duration_settlements", "duration_ticks", "duration_turns", "permanent")
    complete = {
        "anyOf": [{"required": [clock]} for clock in clocks],
        "dependentRequired": {"magnitude": ["unit"], "unit": ["magnitude"], "modifies": ["unit"]},
        "if": {"required": ["magnitude", "duration_settlements"]},
        "then": {
            "required": ["target_side", "stack_policy"],
            "properties": {
                "duration_settlements": {"maximum": MOST_SETTLEMENTS},
                "max_stack": {"maximum": MOST_LAYERS_OF_A_ROW},
            },
        },
    }
    added_to_a_row = {"properties": dict.fromkeys(ROW_FIELDS, False)}
    return rules | {
        "description": "A game's rules.",
        "if": {"required": ["status_table"]},
        "then": _each_status({"anyOf": [added_to_a_row, complete]}),
        "else": _each_status(complete),
    }


def _scenario_schema() -> Json:
    """A scenario's own keys beside those of the rules, with names allowed for combatants."""
    own, rules = _unwrapped(ScenarioFile), _rules_schema()
    for number in _spawn_numbers(own["$defs"]):
        number["type"] = ["integer", "string"]
    return rules | own | {key: own[key] | rules[key] for key in ("properties", "$defs")}


def _unwrapped(kind: type) -> Json:
    """A class's schema, with every key described and its own definition at the top level."""
    whole = json_schema(kind)
    for each in classes_in(kind):
        for key, meaning in meanings(each).items():
            whole["$defs"][definition_name(each)]["properties"][key]["description"] = meaning
    top: Json = whole["$defs"].pop(definition_name(kind))
    return {"$schema": whole["$schema"], **top, "$defs": whole["$defs"]}


def _each_status(demand: Json) -> Json:
    return {"properties": {"statuses": {"additionalProperties": demand}}}


def _spawn_numbers(definitions: Json) -> Iterator[Json]:
    for definition in definitions.values():
        for key in definition["properties"].keys() & {"who", "target"}:
            field = definition["properties"][key]
            yield field.get("anyOf", [field])[0]
