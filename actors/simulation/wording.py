"""A simulation's figures in words, as both the terminal and the page give them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tiltyard.logs.wording.text import counted

from .estimates import Estimate
from .fights import Fight, Result
from .summaries import Comparison, Simulation, Source, Summary

SOURCE_COLUMNS = {
    "Damage": ("Health lost", "Absorbed", "Overkill", "Hits", "Misses"),
    "Healing": ("Health gained", "Overhealed", "Heals"),
}

# Given a variant's number, from 1, and a seed: the command that plays that fight again.
Replay: TypeAlias = Callable[[int, int], str]


class OutcomeLine(NamedTuple):
    """`seed` is that of the first fight with this outcome."""

    label: str
    rate: Estimate
    seed: int | None = None


def scope(simulation: Simulation) -> str:
    first, runs = simulation.seed, simulation.runs
    seeds = f"seed {first}" if runs == 1 else f"seeds {first} to {first + runs - 1}"
    limit = f"{simulation.max_ticks:,} ticks"
    if any(each.unit == "rounds" for each in simulation.variants):
        limit = f"{simulation.max_rounds:,} rounds or {limit}"
    each = " of each variant" if simulation.comparisons else ""
    return f"{counted(runs, 'fights')}{each}, at {seeds}. The limit is {limit}. Intervals are 95%."


def outcomes(figures: Summary | Comparison) -> list[OutcomeLine]:
    fights = figures.fights if isinstance(figures, Summary) else ()

    def first(result: Result, winner: str | None = None) -> int | None:
        return next(
            (one.seed for one in fights if (one.result, one.winner) == (result, winner)), None
        )

    return [
        *(
            OutcomeLine(f"{side} wins", of, first(Result.WON, side))
            for side, of in figures.wins.items()
        ),
        OutcomeLine("draws", figures.draws, first(Result.DRAWN)),
        OutcomeLine("at the limit", figures.at_limit, first(Result.AT_LIMIT)),
    ]


def side_by_side(simulation: Simulation) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows of one table: a row for each variant, with each outcome's rate."""
    sides = list(dict.fromkeys(side for each in simulation.variants for side in each.wins))
    rows = []
    for number, each in enumerate(simulation.variants, 1):
        rates = *map(each.wins.get, sides), each.draws, each.at_limit
        rows.append([f"{number}. {each.name}", *(percent(e)[0] if e else "" for e in rates)])
    return ["Variant", *(f"{side} wins" for side in sides), "draws", "at the limit"], rows


def replaying(summary: Summary, number: int, replay: Replay) -> tuple[str, str]:
    """A sentence, and the command that plays the first seed in the variant's table of outcomes."""
    seed = next(each.seed for each in outcomes(summary) if each.seed is not None)
    return f"To play seed {seed} again into a log, or any other in its place:", replay(number, seed)


def percent(rate: Estimate) -> tuple[str, str]:
    return f"{rate.value:.1%}", f"{rate.low:.1%} to {rate.high:.1%}"


def change(of: Estimate, unit: str = "points") -> tuple[str, str]:
    """Word a difference and its interval. Rates are given in percentage points."""
    scale = 100 if unit == "points" else 1
    return f"{of.value * scale:+,.1f} {unit}", f"{of.low * scale:+,.1f} to {of.high * scale:+,.1f}"


def ending(fight: Fight, unit: str) -> str:
    how = {Result.DRAWN: "a draw", Result.AT_LIMIT: "at the limit"}
    return f"{how.get(fight.result, f'{fight.winner} wins')} after {counted(fight.length, unit)}"


def lengths(summary: Summary) -> str:
    if not (spread := summary.lengths):
        return "No fight ended within the limit."
    ended = [each for each in summary.fights if each.result is not Result.AT_LIMIT]
    seeds = {each.length: each.seed for each in reversed(ended)}
    return (
        f"Length in {summary.unit}: median {spread.median:,}, mean {spread.mean:,.1f},"
        f" 90% from {spread.p5:,} to {spread.p95:,}."
        f" Shortest {spread.shortest:,} (seed {seeds[spread.shortest]}),"
        f" longest {spread.longest:,} (seed {seeds[spread.longest]})."
    )


def sources(summary: Summary) -> Iterator[tuple[str, Sequence[Source], list[list[str]]]]:
    """Damage and healing, where there was any: a title, the sources, and the cells of each."""
    for title, listed in (("Damage", summary.damage), ("Healing", summary.healing)):
        rows = []
        for each in listed:
            totals = [each.health, each.excess, each.count]
            if title == "Damage":
                totals = [each.health, each.absorbed, each.excess, each.count, each.misses]
            means = (f"{total / len(summary.fights):,.1f}" for total in totals)
            rows.append([f"{_who(summary, each.side, each.name)}: {each.via}", *means])
        if rows:
            yield title, listed, rows


def notes(summary: Summary) -> Iterator[str]:
    """Which abilities were never used, and whether anything failed."""
    idle: dict[str, list[str]] = {}
    for each in summary.uses:
        if not each.starts and each.ability not in summary.unused:
            idle.setdefault(_who(summary, each.side, each.name), []).append(each.ability)
    if summary.unused:
        yield f"Never used: {', '.join(summary.unused)}."
    for who, abilities in idle.items():
        yield f"Never used by {who}: {', '.join(abilities)}."
    if not (summary.unused or idle):
        yield "Every ability was used."
    if summary.failures:
        yield f"Hooks and expressions that failed: {summary.failures:,}."


def _who(summary: Summary, side: str, name: str) -> str:
    """A name alone, unless another side has it too."""
    shared = any(each.name == name and each.side != side for each in summary.uses)
    return f"{name} ({side})" if shared else name
