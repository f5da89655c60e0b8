"""The battle's recap, with the records behind each total."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from attrs import frozen

from ..entries import Line
from ..reader import LogReader
from ..recap.figures import Place, Recap, StepToDeath
from ..recap.reading import add_up
from ..recap.recapper import Recapper
from ..recap.tables import Table, headline, summary, tables

_MOST_OTHERS = 16


@frozen
class PageTotal:
    """The figure at `place` is the sum of these `records`."""

    place: Place
    records: list[int]


@frozen
class PageDeath:
    seq: int
    who: str
    headline: str
    moments: tuple[StepToDeath, ...]
    cut: bool


@frozen
class CitedRecap:
    """The recap, with the records behind each total. `earlier_deaths` counts those not listed."""

    summary: str
    ticks: int
    tables: list[Table]
    totals: list[PageTotal]
    deaths: list[PageDeath]
    earlier_deaths: int


def cited_recap(lines: Iterable[Line], reader: LogReader) -> CitedRecap:
    recap, cited = Recap(), defaultdict[Place, list[int]](list)
    begin = partial(Recapper, recap, cite=lambda place, seq: cited[place].append(seq))
    add_up(lines, begin, reader.blaming)
    deaths = [PageDeath(e.seq, e.who, headline(e), e.moments, e.cut) for e in recap.deaths]
    earlier = sum(each.deaths for each in recap.combatants.values()) - len(deaths)
    totals = [PageTotal(*each) for each in cited.items()]
    return CitedRecap(
        summary(recap), recap.ticks, tables(recap, _MOST_OTHERS), totals, deaths, earlier
    )
