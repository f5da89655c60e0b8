"""What many fights came to, and how one variant differs from another."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import ceil
from statistics import fmean

from attrs import frozen

from tiltyard.logs.recap.totals import Total

from ..scenarios.files import Scenario
from .estimates import Estimate, mean, rate, rate_difference
from .fights import Fight, Result, in_turns
from .scoreboard import Doing, FightTotals
from .variants import Variant


@frozen
class Lengths:
    """The lengths of the fights that ended. Each percentile is the length of a real fight."""

    mean: float
    shortest: int
    p5: int
    median: int
    p95: int
    longest: int


@frozen
class Source:
    """The damage or healing of one ability or status (`via`), summed over all the fights.

    Combatants with the same `side` and `name` count together. Of the `amount`, `health` was really
    lost or gained, and `excess` was overkill or overhealing.
    """

    side: str
    name: str
    via: str
    count: int
    misses: int
    amount: int
    health: int
    absorbed: int
    excess: int


@frozen
class Use:
    """How often the combatants of one `name` started an ability, over all the fights."""

    side: str
    name: str
    ability: str
    starts: int


@frozen
class Summary:
    """One variant's results.

    `wins` by side, `draws` and `at_limit` are shares of all its fights, so they add up to 1. `unit`
    is "ticks" or "rounds". `unused` are the rules' abilities that nobody ever started. `failures`
    counts the hooks and expressions that failed.
    """

    name: str
    wins: Mapping[str, Estimate]
    draws: Estimate
    at_limit: Estimate
    unit: str
    lengths: Lengths | None
    damage: tuple[Source, ...]
    healing: tuple[Source, ...]
    uses: tuple[Use, ...]
    unused: tuple[str, ...]
    failures: int
    fights: tuple[Fight, ...]


@frozen
class Comparison:
    """One variant's results minus the first variant's, compared seed by seed.

    `changed` counts the seeds that ended differently. `length` uses only the seeds at which both
    fights ended, and is None if there are too few of those.
    """

    name: str
    wins: Mapping[str, Estimate]
    draws: Estimate
    at_limit: Estimate
    length: Estimate | None
    changed: int


@frozen
class Simulation:
    """What `simulate` found: a `Summary` of each variant, and `comparisons` with the first.

    Each variant was fought `runs` times, at seeds that count up from `seed`.
    """

    title: str
    seed: int
    runs: int
    max_ticks: int
    max_rounds: int
    variants: tuple[Summary, ...]
    comparisons: tuple[Comparison, ...]


def summarise(variant: Variant, fights: Sequence[Fight], tally: FightTotals) -> Summary:
    scenario, runs = variant.scenario, len(fights)
    winners = Counter(each.winner for each in fights)
    results = Counter(each.result for each in fights)
    started = {ability for _, _, ability in tally.starts}
    starts = dict.fromkeys(_own_abilities(scenario), 0) | dict(sorted(tally.starts.items()))
    return Summary(
        name=variant.name,
        wins={side: rate(winners[side], runs) for side in _sides(scenario)},
        draws=rate(results[Result.DRAWN], runs),
        at_limit=rate(results[Result.AT_LIMIT], runs),
        unit="rounds" if in_turns(scenario) else "ticks",
        lengths=_lengths(ended_lengths(fights)),
        damage=_sources(tally.damage),
        healing=_sources(tally.healing),
        uses=tuple(Use(*doing, count) for doing, count in starts.items()),
        unused=tuple(name for name in scenario.rules.abilities if name not in started),
        failures=tally.failures,
        fights=tuple(fights),
    )


def compare(first: Summary, other: Summary) -> Comparison:
    pairs = list(zip(first.fights, other.fights, strict=True))

    def difference(counts: Callable[[Fight], bool]) -> Estimate:
        return rate_difference([(counts(before), counts(after)) for before, after in pairs])

    def wins_of(side: str) -> Estimate:
        return difference(lambda fight: fight.winner == side)

    ended = (pair for pair in pairs if all(each.result is not Result.AT_LIMIT for each in pair))
    longer = mean(after.length - before.length for before, after in ended)
    return Comparison(
        name=other.name,
        wins={side: wins_of(side) for side in {**first.wins, **other.wins}},
        draws=difference(lambda fight: fight.result is Result.DRAWN),
        at_limit=difference(lambda fight: fight.result is Result.AT_LIMIT),
        length=longer if first.unit == other.unit else None,
        changed=sum((a.result, a.winner) != (b.result, b.winner) for a, b in pairs),
    )


def ended_lengths(fights: Sequence[Fight]) -> list[int]:
    return sorted(each.length for each in fights if each.result is not Result.AT_LIMIT)


def _sides(scenario: Scenario) -> list[str]:
    present = {each.side for each in scenario.combatants}
    return [str(side) for side in scenario.rules.sides if side in present]


def _own_abilities(scenario: Scenario) -> Iterator[Doing]:
    rules = scenario.rules
    for each in scenario.combatants:
        for name in (*(rules.buttons if each.abilities is None else each.abilities), *each.turn):
            for ability in (name, *rules.abilities[name].combo):
                yield str(each.side), each.name, ability


def _lengths(lengths: list[int]) -> Lengths | None:
    if not lengths:
        return None
    percentiles = (lengths[ceil(len(lengths) * percent / 100) - 1] for percent in (5, 50, 95, 100))
    return Lengths(fmean(lengths), lengths[0], *percentiles)


def _sources(totals: Mapping[Doing, Total]) -> tuple[Source, ...]:
    ranked = sorted(totals.items(), key=lambda each: (-each[1].health, each[0]))
    return tuple(
        Source(*doing, its.count, its.misses, its.amount, its.health, its.absorbed, its.excess)
        for doing, its in ranked
    )
