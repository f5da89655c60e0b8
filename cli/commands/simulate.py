"""`tiltyard simulate`: let bots fight a scenario many times, and compare variants of it."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import orjson
import typer
from rich.cells import cell_len

from tiltyard.actors import load_scenario, simulation
from tiltyard.actors.simulation import Simulation, Summary, Variant, wording
from tiltyard.actors.simulation.fights import MAX_ROUNDS, MAX_TICKS, in_turns
from tiltyard.actors.simulation.page import OPENING
from tiltyard.actors.simulation.running import RUNS
from tiltyard.logs import printable
from tiltyard.logs.outputs import replacing
from tiltyard.messages import BadInput, scalars
from tiltyard.messages.problems import quote

from ..console import print_json, say
from ..host_code import load_function, make_hooks
from ..options import JsonOption, MakeHooksOption, ScenarioArgument
from ..working import JobsOption, working

MOST_FIGHTS = 1_000_000
MOST_VARIANTS = 64
_MOST_SOURCES = 20


def simulate(
    scenario: ScenarioArgument,
    runs: Annotated[
        int | None, typer.Option(min=1, help="Fights of each variant. By default 1,000.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Of the first fight. By default the scenario's.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH=A,B", help="Compare values of the rules, combatants or bots."),
    ] = None,
    rules: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Compare with these other rules.")
    ] = None,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="WHO=MODULE:NAME", help="A function that chooses for a combatant."),
    ] = None,
    hooks: MakeHooksOption = None,
    max_ticks: Annotated[
        int, typer.Option(min=1, max=scalars.MAX_TICKS, help="The limit on a fight.")
    ] = MAX_TICKS,
    max_rounds: Annotated[
        int, typer.Option(min=1, max=scalars.MAX_TICKS, help="The limit on a fight in turns.")
    ] = MAX_ROUNDS,
    jobs: JobsOption = 1,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the report on this HTML page.")
    ] = None,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Play only the fight of --seed, into this new log."),
    ] = None,
    variant: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Play only this one of the variants.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Let bots fight a scenario's roster many times. Exits 2 for bad input."""
    variants = _variants(scenario, rules or (), vary or (), _policies(policy or (), jobs))
    several = len(variants) > 1
    if variant is not None:
        if variant > len(variants):
            raise BadInput.at("--variant", f"is {variant}, and there are only {len(variants)}")
        variants = [variants[variant - 1]]
    seed = variants[0].scenario.seed if seed is None else seed
    fresh_hooks = partial(make_hooks, hooks) if hooks else None
    if log:
        if out or (runs or 1) > 1:
            raise BadInput.at("--log", "takes one fight, so it cannot go with --runs or --out")
        if len(variants) > 1:
            raise BadInput.at("--log", f"takes one fight: choose --variant 1 to {len(variants)}")
        fight = simulation.play_fight(
            variants[0],
            seed,
            log=log,
            max_ticks=max_ticks,
            max_rounds=max_rounds,
            hooks=fresh_hooks,
        )
        if json:
            print_json(fight)
        else:
            unit = "rounds" if in_turns(variants[0].scenario) else "ticks"
            say(f"Seed {seed}: {wording.ending(fight, unit)}. The log is {log}.")
        return

    def replay(number: int, seed: int) -> str:
        options: dict[str, Sequence[object]] = {
            "--rules": rules or (),
            "--vary": vary or (),
            "--policy": policy or (),
            "--hooks": [hooks] if hooks else (),
            "--max-ticks": [max_ticks] if max_ticks != MAX_TICKS else (),
            "--max-rounds": [max_rounds] if max_rounds != MAX_ROUNDS else (),
            "--variant": [variant or number] if several else (),
            "--seed": [seed],
            "--log": [f"fight-{variant or number}.jsonl" if several else "fight.jsonl"],
        }
        words = (word for name, given in options.items() for e in given for word in (name, str(e)))
        return shlex.join(("tiltyard", "simulate", scenario, *words))

    runs = runs or RUNS
    if runs * len(variants) > MOST_FIGHTS:
        raise BadInput.at(
            "--runs", f"comes to more than {MOST_FIGHTS:,} fights, over all the variants"
        )
    with replacing(out, OPENING) if out else nullcontext() as page, working(jobs) as (pool, bar):
        task = bar.add_task("Fighting", total=runs)
        result = simulation.simulate(
            variants,
            runs,
            seed=seed,
            max_ticks=max_ticks,
            max_rounds=max_rounds,
            hooks=fresh_hooks,
            executor=pool,
            progress=lambda done: bar.update(task, advance=done, refresh=True),
        )
        if page:
            page.write(simulation.render_report(result, replay))
    if json:
        print_json(result)
    else:
        _print(result, replay)


def _policies(given: Sequence[str], jobs: int) -> dict[str, simulation.Policy]:
    policies = {}
    for each in given:
        who, _, function = each.rpartition("=")
        if not who:
            raise BadInput.at("--policy", f"expected WHO=MODULE:NAME, found {quote(each)}")
        policies[who] = load_function("--policy", function, jobs)
    return policies


def _variants(
    scenario: str,
    rules: Sequence[Path],
    vary: Sequence[str],
    policies: dict[str, simulation.Policy],
) -> list[Variant]:
    """Every combination of the rules and the values."""
    variants = [Variant(load_scenario(scenario), policies=policies)]
    for file in rules:
        other = load_scenario(scenario, rules_file=file)
        variants.append(Variant(other, str(file), policies=policies))
    for each in vary:
        path, _, listed = each.partition("=")
        texts = [text.strip() for text in _split(listed)]
        if not all(texts):
            raise BadInput.at("--vary", f"expected PATH=VALUE,VALUE,..., found {quote(each)}")
        if len(variants) * len(texts) > MOST_VARIANTS:
            raise BadInput.at("--vary", f"makes more than {MOST_VARIANTS} variants")
        values = [_value(text) for text in texts]
        variants = [one for base in variants for one in simulation.vary(base, path.strip(), values)]
    return variants


def _split(listed: str) -> Iterator[str]:
    """Split at the commas outside brackets, as `roll(1, 6)` is one value."""
    start = depth = 0
    for at, letter in enumerate(listed):
        depth += (letter in "([{") - (letter in ")]}")
        if letter == "," and not depth:
            yield listed[start:at]
            start = at + 1
    yield listed[start:]


def _value(text: str) -> object:
    """The text parsed as JSON, or the text itself if it is not JSON."""
    try:
        return int(text) if re.fullmatch(r"[+-]?\d{1,18}", text) else orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def _print(result: Simulation, replay: wording.Replay) -> None:
    say((result.title, "bold underline"))
    say((wording.scope(result), "dim"))
    for number, summary in enumerate(result.variants, 1):
        say()
        if result.comparisons:
            say((f"{number}. {summary.name}", "bold"))
        _print_variant(summary)
        to_replay, command = wording.replaying(summary, number, replay)
        say((to_replay, "dim"))
        say(f"  {command}")
    first = result.variants[0]
    for number, each in enumerate(result.comparisons, 2):
        say()
        say((f"{number}. {each.name}, against 1. {first.name}", "bold"))
        changes = [(label, rate, "points") for label, rate, _ in wording.outcomes(each)]
        changes += [("length", each.length, first.unit)] if each.length else []
        _table(
            ("Seed by seed", "Change", "Interval", ""),
            [
                (label, *wording.change(of, unit), "clear of zero" * of.differs_from_zero)
                for label, of, unit in changes
            ],
        )
    if result.comparisons:  # It comes last, so that it stays on the screen.
        say()
        say(("Win rates", "bold"))
        _table(*wording.side_by_side(result))


def _print_variant(summary: Summary) -> None:
    _table(
        ("Outcome", "Share", "Interval", "First seed"),
        [
            (label, *wording.percent(rate), "" if seed is None else str(seed))
            for label, rate, seed in wording.outcomes(summary)
        ],
    )
    say(wording.lengths(summary))
    for title, _, rows in wording.sources(summary):
        say()
        _table((f"{title} in a fight", *wording.SOURCE_COLUMNS[title]), rows[:_MOST_SOURCES])
        if len(rows) > _MOST_SOURCES:
            say(f"... and {len(rows) - _MOST_SOURCES} more, which --json and --out list")
    for note in wording.notes(summary):
        say(note)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table. No cell is ever cut or folded, however narrow the terminal."""
    lines = [[printable(cell) for cell in row] for row in (columns, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        text = line[0] + next(gaps) + "".join(f"  {next(gaps)}{cell}" for cell in line[1:])
        say((text.rstrip(), "" if number else "dim"))
