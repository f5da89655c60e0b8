"""Playing a scenario on the real tasks, and judging its log against what it expects."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Unpack

from attrs import frozen

from tiltyard.logs.journal import Json
from tiltyard.messages import Command

from ..battle import Battle, open_battle
from ..opening import Options
from .files import Scenario

AfterStep = Callable[[Battle, tuple[Command, ...]], Awaitable[object]]


@frozen
class Unmet:
    """The expectation at `index` failed. `nearest` is the record most like what it wanted."""

    index: int
    wanted: Mapping[str, Any]
    cause: str
    nearest: Json | None


@frozen
class Played:
    records: list[Json]
    unmet: list[Unmet]


async def play(
    scenario: Scenario, *, after_step: AfterStep | None = None, **options: Unpack[Options]
) -> Played:
    """`after_step` is also called once with no commands, before the first step."""
    records: list[Json] = []
    settings: Options = {"seed": scenario.seed, "id": scenario.id}
    settings |= options
    settings["taps"] = (*options.get("taps", ()), records.append)
    async with open_battle(scenario.rules, scenario.combatants, **settings) as battle:
        for commands in ((), *scenario.steps):
            await battle.send_together(*commands)
            if after_step:
                await after_step(battle, commands)
    return Played(records, unmet(scenario.expect, records))


def matches(wanted: object, found: object) -> bool:
    """Tables match in part, lists in full length and order."""
    if isinstance(wanted, Mapping):
        return isinstance(found, dict) and not differing(wanted, found)
    if isinstance(wanted, list):
        same_length = isinstance(found, list) and len(wanted) == len(found)
        return same_length and all(map(matches, wanted, found))  # type: ignore[call-overload]
    return type(wanted) is type(found) and wanted == found


def differing(wanted: Mapping[str, Any], record: Json) -> list[str]:
    """The wanted fields that a record lacks or has otherwise."""
    return [key for key in wanted if key not in record or not matches(wanted[key], record[key])]


def unmet(expectations: Sequence[Mapping[str, Any]], records: list[Json]) -> list[Unmet]:
    failures, position = [], 0
    for index, expectation in enumerate(expectations):
        wanted = {key: value for key, value in expectation.items() if key != "count"}
        found = [record for record in records if not differing(wanted, record)]
        if "count" in expectation:
            if len(found) == expectation["count"]:
                continue
            cause = f"{len(found)} records match, not {expectation['count']}"
        elif later := [record for record in found if record["seq"] >= position]:
            position = later[0]["seq"] + 1
            continue
        else:
            cause = "it matches only before the last expectation" if found else "no record matches"
        failures.append(Unmet(index, expectation, cause, _nearest(wanted, records, position)))
    return failures


def _nearest(wanted: Mapping[str, Any], records: list[Json], position: int) -> Json | None:
    def distance(record: Json) -> tuple[bool, int, bool]:
        wrong = differing(wanted, record)
        return "event" in wrong, len(wrong), record["seq"] < position

    return min(records[1:-1], key=distance, default=None)
