"""`tiltyard run`: play a scenario."""

import sys
from collections.abc import Iterable
from functools import partial
from typing import Annotated

import trio
import typer

from tiltyard.actors import Battle, Unmet, load_scenario, play
from tiltyard.actors.scenarios.expecting import MOST_EXPLAINED, differing
from tiltyard.logs import Json, Teller
from tiltyard.logs.wording.sentences import round_lines, sentence
from tiltyard.logs.wording.text import compact
from tiltyard.messages import Command, Reason, to_json

from ..console import say
from ..host_code import load_hooks
from ..options import HooksOption, LogOption, ScenarioArgument


def run(
    scenario: ScenarioArgument,
    log: LogOption = None,
    step: Annotated[
        bool, typer.Option("--step", help="Stop after each input and show what changed.")
    ] = False,
    hooks: HooksOption = None,
) -> None:
    """Play a scenario. Exits 1 if an expectation fails, 2 for a file that cannot be used."""
    loaded, teller, stepper = load_scenario(scenario), Teller(), _Stepper()
    untold: list[Json] = []

    async def after_step(battle: Battle, commands: tuple[Command, ...]) -> None:
        if not commands:
            say((loaded.title or loaded.id, "bold underline"))
        _tell(teller, untold)
        untold.clear()
        if step:
            stepper.show_changes(battle, teller)
            if commands:
                stepper.pause()

    playing = partial(
        play, loaded, after_step=after_step, log=log, taps=[untold.append], hooks=load_hooks(hooks)
    )
    played = trio.run(playing)
    failures = played.unmet
    if failed := [each for each in played.records if each.get("reason") == "failed"]:
        what = (
            "Hooks" if all(each["event"] == "hook" for each in failed) else "Hooks or expressions"
        )
        say((f"{what} that failed: {len(failed)}. The first is record {failed[0]['seq']}.", "red"))
    for failure in failures[:MOST_EXPLAINED]:
        _report(failure)
    if len(failures) > MOST_EXPLAINED:
        say((f"... and {len(failures) - MOST_EXPLAINED} more fail.", "bold red"))
    if total := len(loaded.expect):
        held = f"{total - len(failures)} of {total} expectations hold."
        say((held, "red" if failures else "green"))
    if failures:
        raise typer.Exit(1)


class _Stepper:
    def __init__(self) -> None:
        self._views: dict[int, Json] = {}
        self._pausing = True

    def show_changes(self, battle: Battle, teller: Teller) -> None:
        for who in battle.combatants:
            view = to_json(battle.view(who))
            before, self._views[who] = self._views.get(who, view), view
            for key, value in view.items():
                if before[key] != value:
                    change = f"{teller.name(who)} {key}: {compact(before[key])} -> {compact(value)}"
                    say(" " * 14, (change, "yellow"))

    def pause(self) -> None:
        if self._pausing:
            say(("-- Enter for the next step --", "dim"))
            self._pausing = bool(sys.stdin.buffer.readline())


def _report(failure: Unmet) -> None:
    say((f"expect[{failure.index + 1}] fails: {failure.cause}", "bold red"))
    say(f"  wanted   {compact(failure.wanted)}")
    if nearest := failure.nearest:
        say(f"  nearest  {compact(nearest)}")
        wanted = {key: value for key, value in failure.wanted.items() if key != "count"}
        for key in differing(wanted, nearest):
            found = compact(nearest[key]) if key in nearest else "nothing"
            say(f"    {key}: wanted {compact(wanted[key])}, found {found}")


def _tell(teller: Teller, records: Iterable[Json]) -> None:
    """One line for each record: its tick, its `seq`, its reason and its sentence."""
    for record in records:
        if record["event"] in ("header", "footer"):
            teller.learn(record)
            continue
        entry = teller.read(record)
        place = f"t{entry.tick:<4} {entry.seq:>4}  ", "dim"
        if entry.input and entry.reason is Reason.RECEIVED:
            say(place, (f"> {teller.step(to_json(entry.input))}", "bold"))
            continue
        style = "red" if entry.refused else "cyan"
        say(place, (f"  {entry.reason:<20}", style), sentence(entry, teller))
        for line in round_lines(entry.breakdown, teller) if entry.breakdown else ():
            say(" " * 36, (line, "dim"))
