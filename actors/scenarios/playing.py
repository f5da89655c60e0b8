"""Playing a scenario on the real tasks."""

from collections.abc import Awaitable, Callable
from typing import Unpack

import trio
from attrs import frozen

from tiltyard.logs.journal import Json
from tiltyard.messages import BadInput, Command, Problem
from tiltyard.messages.problems import quote

from ..battle import Battle, open_battle
from ..opening import Options
from .expecting import Unmet, unmet
from .files import Scenario

AfterStep = Callable[[Battle, tuple[Command, ...]], Awaitable[object]]

MOST_RECORDS = 500_000  # They are all kept, and one `wait` can ask for millions.


@frozen
class Played:
    """A scenario's `records`, and the expectations that were `unmet`."""

    records: list[Json]
    unmet: list[Unmet]


async def play(
    scenario: Scenario, *, after_step: AfterStep | None = None, **options: Unpack[Options]
) -> Played:
    """Play a scenario and check what it expects.

    `after_step` is called after each step, and once with no commands before the first.

    It raises `BadInput` if the scenario makes more than 500,000 records, or if a summon takes the
    number that a name in its steps stood for.
    """
    records: list[Json] = []
    settings: Options = {"seed": scenario.seed, "id": scenario.id}
    settings |= options
    enough = trio.CancelScope()

    def keep(record: Json) -> None:
        records.append(record)
        if len(records) > MOST_RECORDS:
            enough.cancel()

    settings["taps"] = (*options.get("taps", ()), keep)
    with enough:
        async with open_battle(scenario.rules, scenario.combatants, **settings) as battle:
            for commands in ((), *scenario.steps):
                await battle.send_together(*commands)
                _check_names(scenario, battle)
                if after_step:
                    await after_step(battle, commands)
    if enough.cancel_called:
        cause = f"make more than {MOST_RECORDS:,} records by tick {records[-1]['tick']}"
        raise BadInput([Problem(("steps",), cause, scenario.id)])
    return Played(records, unmet(scenario.expect, records))


def _check_names(scenario: Scenario, battle: Battle) -> None:
    """Names were turned into numbers at load, before any summon could be foreseen."""
    for who in scenario.named.keys() & battle.combatants:
        if (name := battle.view(who).name) != (meant := scenario.named[who]):
            cause = (
                f"the name {quote(meant)} stands for spawn number {who}, but {quote(name)} has"
                " taken that; use spawn numbers for those who join after a summon"
            )
            raise BadInput([Problem(("steps",), cause, scenario.id)])
