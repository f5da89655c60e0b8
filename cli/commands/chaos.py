"""`tiltyard chaos`: hunt for a violation, or repeat a saved one."""

import shlex
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from rich.progress import Progress

from tiltyard.actors import load_scenario
from tiltyard.combat import Hooks, load_rules
from tiltyard.combat.loading.files import bad_file, read_toml
from tiltyard.messages.scalars import MAX_INT

from ..console import err, say
from ..options import HooksOption, load_hooks

if TYPE_CHECKING:
    from tiltyard.actors.chaos import Failure, Report

MOST_RUNS = 10_000_000


def chaos(
    file: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO_OR_RULES",
            help="A scenario, a rules file, or a saved failure (.json) to repeat.",
        ),
    ],
    runs: Annotated[
        int | None,
        typer.Option(min=1, max=MOST_RUNS, help="By default 1,000; with --exhaustive, 20,000."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=MAX_INT, help="Decides every run.")] = 0,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Try every order of a scenario's steps.")
    ] = False,
    jobs: Annotated[int, typer.Option(min=1, max=256, help="How many processes to use.")] = 1,
    hooks: HooksOption = None,
    save_in: Annotated[Path, typer.Option(metavar="FOLDER", help="Where a failure goes.")] = Path(),
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a failure's log to this new file.")
    ] = None,
) -> None:
    """Reorder messages until an invariant breaks. Exits 1 for a violation, 2 for bad input."""
    from tiltyard.actors.chaos import Game, campaign, explore, repeat
    from tiltyard.actors.chaos.campaigns import RUNS
    from tiltyard.actors.chaos.exploring import TRIES

    path, make_hooks = Path(file), partial(_hooks, hooks)
    if path.suffix.lower() == ".json":
        if failure := repeat(path, hooks=make_hooks):
            _tell(failure)
            _fail(failure, log)
        say(("The saved case passes.", "green"))
        return
    if path.is_file() and not read_toml(path).keys() & {"combatants", "steps"}:
        game = Game(load_rules(path), hooks=make_hooks)
    else:
        game = Game.of(load_scenario(file), hooks=make_hooks)
    if exhaustive and game.steps is None:
        raise bad_file(file, "has no steps, and --exhaustive needs a scenario that has")

    search: Callable[..., Report] = explore if exhaustive else campaign
    runs = runs or (TRIES if exhaustive else RUNS)
    with (
        ProcessPoolExecutor(jobs) if jobs > 1 else nullcontext() as pool,
        Progress(
            console=err, transient=True, disable=not err.is_terminal, auto_refresh=False
        ) as bar,
    ):
        task = bar.add_task("Playing", total=runs)
        report = search(
            game,
            runs,
            seed=seed,
            executor=pool,
            progress=lambda done: bar.update(task, advance=done, refresh=True),
        )
    _summarise(report, exhaustive)
    if failure := report.failure:
        _tell(failure)
        again = ["tiltyard", "chaos", str(failure.save(save_in))]
        again += ["--hooks", hooks] if hooks else []
        say((f"Repeat it with: {shlex.join(again)}", "bold"))
        _fail(failure, log)


def _summarise(report: "Report", exhaustive: bool) -> None:
    done = f"{report.runs:,} {'orders' if exhaustive else 'runs'}, {report.inputs:,} inputs"
    if report.failure:
        say((f"{done}: a violation.", "bold red"))
        return
    say((f"{done}: no violation.", "green"))
    if exhaustive:
        say(
            "That is every order." if report.complete else "Not complete: raise --runs to try more."
        )
    missed: dict[str, list[str]] = {}
    for event, reason in report.unreached:
        missed.setdefault(event, []).append(reason)
    say(f"Reasons never reached, and so not tested: {len(report.unreached)}")
    for event, reasons in missed.items():
        say((f"  {event}: {', '.join(reasons)}", "dim"))


def _tell(failure: "Failure") -> None:
    for line in failure.story():
        say(line)


def _fail(failure: "Failure", log: Path | None) -> NoReturn:
    if log:
        failure.write_log(log)
    raise typer.Exit(1)


@cache
def _hooks(name: str | None) -> Hooks | None:
    """Each process imports the hooks for itself, so they need not pickle."""
    return load_hooks(name)
