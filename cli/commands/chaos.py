"""`tiltyard chaos`: hunt for a violation, or repeat a saved one."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer
from attrs import define
from rich.progress import Progress, TaskID

from tiltyard.actors import load_scenario
from tiltyard.combat import load_rules
from tiltyard.combat.loading.files import bad_file, read_toml
from tiltyard.messages.scalars import MAX_INT

from ..console import err, say
from ..host_code import load_function, make_hooks
from ..options import MakeHooksOption
from ..working import JobsOption, working

if TYPE_CHECKING:
    from tiltyard.actors.chaos import Case, Failure, Report
    from tiltyard.actors.chaos.games import HostCode
    from tiltyard.actors.chaos.inputs import Kind

MOST_RUNS = 10_000_000
_TRIES_A_LINE = 100


def _code(help: str) -> Any:
    return typer.Option(metavar="MODULE:NAME", help=help)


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
    jobs: JobsOption = 1,
    properties: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="SHARE", help="Runs that check one. By default 0.25."),
    ] = None,
    commands: Annotated[
        str,
        typer.Option(
            metavar="KIND,...",
            help="What to generate: kinds of input, usual, everything, or your own MODULE:NAME.",
        ),
    ] = "usual",
    hooks: MakeHooksOption = None,
    host: Annotated[str | None, _code("A function that is given each battle as it opens.")] = None,
    frame: Annotated[str | None, _code("A function that is given the battle at each tick.")] = None,
    invariant: Annotated[
        list[str] | None, _code("A function that judges a run's records. Give any number.")
    ] = None,
    save_in: Annotated[Path, typer.Option(metavar="FOLDER", help="Where a failure goes.")] = Path(),
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a failure's log to this new file.")
    ] = None,
) -> None:
    """Reorder messages until an invariant breaks. Exits 1 for a violation, 2 for bad input."""
    from tiltyard.actors.chaos import Game, campaign, explore, repeat
    from tiltyard.actors.chaos.campaigns import PROPERTY_SHARE, RUNS
    from tiltyard.actors.chaos.exploring import TRIES

    path = Path(file)
    code: HostCode = {
        "hooks": partial(make_hooks, hooks) if hooks else None,
        "host": load_function("--host", host, jobs) if host else None,
        "frame": load_function("--frame", frame, jobs) if frame else None,
        "invariants": [load_function("--invariant", each, jobs) for each in invariant or ()],
        "commands": [kind for each in commands.split(",") for kind in _kinds(each.strip(), jobs)],
    }
    if path.suffix.lower() == ".json":
        if failure := repeat(path, **code):
            _tell(failure)
            _fail(failure, log)
        say(("The saved case passes.", "green"))
        return
    if path.is_file() and not read_toml(path).keys() & {"combatants", "steps"}:
        game = Game(load_rules(path), **code)
    else:
        game = Game.of(load_scenario(file), **code)
    if exhaustive and game.steps is None:
        raise bad_file(file, "has no steps, and --exhaustive needs a scenario that has")

    share = PROPERTY_SHARE if properties is None else properties
    search: Callable[..., Report] = explore if exhaustive else partial(campaign, properties=share)
    runs = runs or (TRIES if exhaustive else RUNS)
    with working(jobs) as (pool, bar):
        task = bar.add_task("Playing", total=runs)
        report = search(
            game,
            runs,
            seed=seed,
            executor=pool,
            progress=lambda done: bar.update(task, advance=done, refresh=True),
            shrinking=_Shrinking(bar, task),
        )
    _summarise(report, exhaustive)
    if failure := report.failure:
        _tell(failure)
        again = ["tiltyard", "chaos", str(failure.save(save_in))]
        given = [("--hooks", hooks), ("--host", host), ("--frame", frame)]
        given += (("--invariant", each) for each in invariant or ())
        again += (word for option, name in given if name for word in (option, name))
        say((f"Repeat it with: {shlex.join(again)}", "bold"))
        _fail(failure, log)


@define
class _Shrinking:
    """Shows how far shrinking has got: on the bar, or without a terminal in a line now and then."""

    bar: Progress
    task: TaskID
    tries: int = 0

    def __call__(self, case: "Case") -> None:
        from tiltyard.actors.chaos.shrinking import MOST_TRIES

        self.tries += 1
        text = f"Shrinking: {len(case.steps)} inputs and {len(case.delays)} delays"
        self.bar.update(
            self.task, description=text, completed=self.tries, total=MOST_TRIES, refresh=True
        )
        if self.bar.disable and self.tries % _TRIES_A_LINE == 1:
            err.print(f"{text}, at try {self.tries} of at most {MOST_TRIES}")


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
    elif report.checked:
        say(f"Checks of the properties: {report.checked.total():,}")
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


def _kinds(word: str, jobs: int) -> "Sequence[Kind]":
    from tiltyard.actors.chaos import EVERYTHING, USUAL

    if ":" in word:
        return [load_function("--commands", word, jobs)]
    return {"usual": USUAL, "everything": EVERYTHING}.get(word, [word])
