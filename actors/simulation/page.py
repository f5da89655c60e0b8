"""A simulation as one self-contained HTML page, with no script."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from html import escape
from importlib.resources import files
from string import Template

from tiltyard.logs import printable

from . import wording
from .estimates import Estimate
from .fights import MAX_ROUNDS, MAX_TICKS
from .summaries import Comparison, Simulation, Summary, ended_lengths

OPENING = '<!doctype html>\n<html lang="en" class="simulation">'

_MOST_BARS = 40


class _Markup(str):
    """HTML that `_tag` has made, and so does not escape again."""


def render_report(simulation: Simulation, replay: wording.Replay | None = None) -> str:
    """A simulation's results as a self-contained HTML page.

    For each variant, the page says how to play one of its fights again. By default it shows a call
    of `play_fight`. To show a command instead, pass `replay(number, seed)`, which returns its text.
    Variants are numbered from 1.
    """
    replay = replay or partial(_call, simulation)
    parts = [_tag("h1", simulation.title), _tag("p", wording.scope(simulation), class_="dim")]
    if simulation.comparisons:
        rates = _table(*wording.side_by_side(simulation))
        parts.append(_tag("section", _tag("h2", "Win rates"), rates, class_="rates"))
        parts += _differences(simulation)
    for number, summary in enumerate(simulation.variants, 1):
        name = f"{number}. {summary.name}" if simulation.comparisons else "Results"
        figures = _variant(summary, *wording.replaying(summary, number, replay))
        parts.append(_tag("section", _tag("h2", name), *figures))
    page = Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return page.substitute(title=_tag("title", simulation.title), body="\n".join(parts))


def _call(simulation: Simulation, number: int, seed: int) -> str:
    limits = (
        ("ticks", simulation.max_ticks, MAX_TICKS),
        ("rounds", simulation.max_rounds, MAX_ROUNDS),
    )
    unusual = "".join(f", max_{unit}={limit}" for unit, limit, usual in limits if limit != usual)
    variant = f"variants[{number - 1}]" if simulation.comparisons else "scenario"
    return f'play_fight({variant}, seed={seed}, log="fight.jsonl"{unusual})'


def _differences(simulation: Simulation) -> Iterator[_Markup]:
    first = simulation.variants[0]
    rates = [one.rate for each in simulation.comparisons for one in wording.outcomes(each)]
    reach = max(max(-each.low, each.high) for each in rates)
    parts = [_tag("p", "Seed by seed. A difference in bold is clear of zero.", class_="dim")]
    for number, each in enumerate(simulation.comparisons, 2):
        rows = _difference_rows(each, first.unit, reach)
        parts += _tag("h3", f"{number}. {each.name}"), _table(("", "Change", "Interval", ""), rows)
    yield _tag("section", _tag("h2", f"Against 1. {first.name}"), *parts)


def _difference_rows(comparison: Comparison, unit: str, reach: float) -> Iterator[Sequence[str]]:
    def figures(of: Estimate, unit: str = "points") -> tuple[str, str]:
        value, interval = wording.change(of, unit)
        return _tag("strong", value) if of.differs_from_zero else value, interval

    for label, rate, _ in wording.outcomes(comparison):
        yield label, *figures(rate), _interval(rate, -reach, reach)
    if comparison.length:
        yield "length", *figures(comparison.length, unit), ""


def _variant(summary: Summary, to_replay: str, command: str) -> Iterator[_Markup]:
    yield _table(
        ("Outcome", "Share", "Interval", "First seed", "0 to 100%"),
        (
            (
                label,
                *wording.percent(rate),
                "" if seed is None else str(seed),
                _interval(rate, 0, 1),
            )
            for label, rate, seed in wording.outcomes(summary)
        ),
    )
    yield _tag("p", to_replay, class_="dim")
    yield _tag("pre", command)
    yield _tag("h3", "Length of the fights that ended")
    yield _tag("p", wording.lengths(summary))
    if lengths := ended_lengths(summary.fights):
        yield _histogram(lengths, summary.unit)
    for title, sources, rows in wording.sources(summary):
        most = sources[0].health or 1
        bars = (_chart(_box("bar", 0, each.health / most)) for each in sources)
        yield _tag("h3", f"{title} in a fight, on average")
        columns = ("Source", *wording.SOURCE_COLUMNS[title], "")
        yield _table(columns, ((*row, bar) for row, bar in zip(rows, bars, strict=True)))
    yield _tag("h3", "Abilities")
    yield from (_tag("p", note) for note in wording.notes(summary))


def _histogram(lengths: list[int], unit: str) -> _Markup:
    shortest, longest = lengths[0], lengths[-1]
    width = (longest - shortest) // _MOST_BARS + 1
    counts = Counter((length - shortest) // width for length in lengths)
    tallest, bars = max(counts.values()), []
    for place in range(max(counts) + 1):
        start, count = shortest + place * width, counts[place]
        span = f"{start:,}" if width == 1 else f"{start:,} to {start + width - 1:,}"
        height, hint = f"height:{count / tallest:.1%}", f"{span} {unit}: {count:,}"
        bars.append(_tag("span", style=height, title=hint))
    ends = (_tag("span", f"{each:,} {unit}") for each in dict.fromkeys((shortest, longest)))
    drawn = _tag("div", *bars, class_="histogram", role="img", aria_label="Fights by length")
    return _tag("figure", drawn, _tag("figcaption", *ends), style=f"max-width:{len(bars) * 6}rem")


def _interval(estimate: Estimate, start: float, end: float) -> _Markup:
    """Draw an estimate on an axis from `start` to `end`, with a mark at the middle."""
    low, value, high = (
        (each - start) / (end - start) for each in (estimate.low, estimate.value, estimate.high)
    )
    return _chart(_box("middle", 0.5, 0.5), _box("range", low, high), _box("point", value, value))


def _chart(*boxes: _Markup) -> _Markup:
    return _tag("div", *boxes, class_="chart", aria_hidden="true")


def _box(kind: str, start: float, end: float) -> _Markup:
    return _tag("span", class_=kind, style=f"left:{start:.2%};width:{end - start:.2%}")


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> _Markup:
    head = _tag("tr", *(_tag("th", each, scope="col") for each in columns))
    body = (
        _tag("tr", _tag("th", label, scope="row"), *(_tag("td", cell) for cell in cells))
        for label, *cells in rows
    )
    return _tag("div", _tag("table", _tag("thead", head), _tag("tbody", *body)), class_="scroll")


def _tag(name: str, *children: str, **attributes: str) -> _Markup:
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
    )
    inner = (each if isinstance(each, _Markup) else escape(printable(each)) for each in children)
    return _Markup(f"<{name}{written}>{''.join(inner)}</{name}>")
