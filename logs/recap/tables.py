"""A recap in words, as tables that the terminal and the inspector both draw."""

from collections.abc import Iterator, Mapping
from typing import TypeAlias

from attrs import frozen

from ..wording.text import counted
from .figures import (
    ALL,
    CombatantRecap,
    DeathRecap,
    Place,
    Recap,
    SourceRecap,
    StepToDeath,
    Term,
    Uptime,
    Way,
)

_DAMAGE = {
    "health": "lost",
    "absorbed": "absorbed",
    "overkill": "overkill",
    "count": "hits",
    "misses": "misses",
    "kills": "kills",
}
_HEALING = {"health": "gained", "overheal": "overheal", "count": "heals"}


@frozen
class Figure:
    """A piece of a cell. A total of records also has a `place`, and a description, `about`."""

    text: str
    place: Place | None = None
    about: str | None = None


Cell: TypeAlias = list[Figure]


@frozen
class Row:
    """A combatant's own row, or the row of one `part` under it, such as an ability."""

    who: str
    part: str | None
    cells: list[Cell]


@frozen
class Table:
    """`numbers` is how many of the columns, from the left, hold numbers."""

    title: str
    headings: list[str]
    numbers: int
    rows: list[Row]


def tables(recap: Recap, most_others: int = 3) -> list[Table]:
    """The tables that are not empty. A row names at most `most_others` other combatants."""
    everyone = recap.combatants
    found = (
        *(_sums(way, everyone, most_others) for way in Way),
        _statuses(recap),
        _refusals(everyone),
    )
    return [table for table in found if table.rows]


def summary(recap: Recap) -> str:
    deaths = sum(each.deaths for each in recap.combatants.values())
    battles = 0 if recap.battles == 1 else recap.battles
    parts = (battles, "battles"), (recap.ticks, "ticks"), (recap.rounds, "rounds")
    return ", ".join([*(counted(*part) for part in parts if part[0]), counted(deaths, "deaths")])


def headline(death: DeathRecap) -> str:
    killer = death.by if death.via is None else f"{death.by}'s {death.via}"
    when = "in" if death.in_turns else f"at tick {death.tick},"
    return f"{death.who} dies of {killer} {when} round {death.round}"


def before_death(death: DeathRecap, moment: StepToDeath) -> str:
    """When one of a death's moments was: such as `-1.50s`, or `round 8`."""
    return f"round {moment.round}" if death.in_turns else f"{-moment.seconds or 0:.2f}s"


def _sums(way: Way, everyone: Mapping[str, CombatantRecap], most_others: int) -> Table:
    sums = {name: own.sum(way) for name, own in everyone.items() if own.sum(way).sources}
    hurts = way in (Way.DAMAGE_TAKEN, Way.DAMAGE_DEALT)
    columns = {
        field: heading
        for field, heading in (_DAMAGE if hurts else _HEALING).items()
        if field == "health" or any(getattr(each.total, field) for each in sums.values())
    }
    title = way.replace("_", " ").capitalize()
    toward = "from" if way in (Way.DAMAGE_TAKEN, Way.HEALING_TAKEN) else "to"
    has_terms = any(term.nonzero for each in sums.values() for term in each.total.terms.values())

    def line(name: str, via: str, source: SourceRecap) -> Row:
        def figure(text: str, what: str, *place: str) -> Figure:
            about = ", ".join(filter(None, (f"{title} by {name}", via, what)))
            return Figure(text, (name, way, via, *place), about)

        cells = [
            [figure(f"{number:,}", heading, field)] if (number := getattr(source, field)) else []
            for field, heading in columns.items()
        ]
        others = sorted(source.others.items(), key=lambda each: -each[1])
        cells.append(
            [
                figure(f"{other} {health:,}", f"{toward} {other}", "others", other)
                for other, health in others[:most_others]
            ]
        )
        if rest := others[most_others:]:
            cells[-1].append(Figure(f"{len(rest)} more"))
        if has_terms:
            terms = ((term, *_term(term, e)) for term, e in source.terms.items() if e.nonzero)
            cells.append([figure(text, term, "terms", term, of) for term, text, of in terms])
        return Row(name, via or None, cells)

    rows = []
    for name, each in sorted(sums.items(), key=lambda each: -each[1].total.health):
        sources = sorted(each.sources.items(), key=lambda each: -each[1].health)
        rows += [line(name, via, source) for via, source in ((ALL, each.total), *sources)]
    return Table(title, [*columns.values(), toward, *["terms"] * has_terms], len(columns), rows)


def _term(name: str, term: Term) -> tuple[str, str]:
    """A term's mean, and which hits are behind it: all the `hits`, or only the `nonzero` ones.

    A term that is only ever 0 or 1, such as a crit, is counted instead.
    """
    if term.total == term.nonzero:
        return f"{name} {term.nonzero:,}/{term.hits:,}", "nonzero"
    places = 1 if isinstance(term.total, int) else 2  # A multiplier of 0.75 is not one of 0.8.
    return f"mean {name} {term.total / term.hits:,.{places}f}".rstrip("0").removesuffix("."), "hits"


def _statuses(recap: Recap) -> Table:
    units = [unit for unit in ("ticks", "rounds") if getattr(recap, unit)]

    def cells(name: str, status: str, uptime: Uptime) -> Iterator[Cell]:
        place, about = (name, "statuses", status), f"{status} on {name}"
        grants = Figure(f"{uptime.grants:,}", (*place, "grants"), f"{about}, grants")
        yield [grants] if uptime.grants else []
        for unit in units:
            on, of = getattr(uptime, unit), getattr(recap.combatants[name].alive, unit)
            text = f"{on:,} of {of:,} ({on / of:.0%})" if of else "0"
            yield [Figure(text, place, f"{about}, grants and removals")]

    rows = []
    for name, own in recap.combatants.items():
        statuses = sorted(own.statuses.items(), key=lambda each: (-each[1].ticks, -each[1].rounds))
        rows += [Row(name, None, [])] if statuses else []
        rows += [Row(name, status, [*cells(name, status, each)]) for status, each in statuses]
    headings = ["grants", *(f"{unit} of its life" for unit in units)]
    return Table("Status uptime", headings, len(headings), rows)


def _refusals(everyone: Mapping[str, CombatantRecap]) -> Table:
    rows = []
    for name, own in everyone.items():
        rows += [Row(name, None, [])] if own.refusals else []
        for what, reasons in sorted(own.refusals.items(), key=lambda each: -sum(each[1].values())):
            about = f"Refused to {name}, {what}"
            figures = [
                Figure(
                    f"{reason} {count:,}", (name, "refusals", what, reason), f"{about}, {reason}"
                )
                for reason, count in sorted(reasons.items(), key=lambda each: -each[1])
            ]
            rows.append(Row(name, what, [figures]))
    return Table("Refusals", ["reasons"], 0, rows)
