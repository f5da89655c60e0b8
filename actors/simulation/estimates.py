"""Estimates, each with its 95% interval."""

from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import NormalDist, fmean, stdev

from attrs import frozen

_Z = NormalDist().inv_cdf(0.975)

# Lengths are skewed, so the mean of fewer is too far from normal for its interval to hold.
FEWEST_FOR_A_MEAN = 30


@frozen
class Estimate:
    """The value that the runs gave, and a 95% confidence interval for the true value."""

    value: float
    low: float
    high: float

    @property
    def differs_from_zero(self) -> bool:
        """Whether zero lies outside the interval."""
        return self.low > 0 or self.high < 0


def rate(count: int, runs: int) -> Estimate:
    """Wilson's score interval, which is valid even when the count is 0 or equals `runs`."""
    centre = (count + _Z**2 / 2) / (runs + _Z**2)
    half = _Z * sqrt(count * (runs - count) / runs + _Z**2 / 4) / (runs + _Z**2)
    low, high = centre - half if count else 0.0, centre + half if count < runs else 1.0
    return Estimate(count / runs, low, high)


def rate_difference(pairs: Sequence[tuple[bool, bool]]) -> Estimate:
    """The second rate minus the first, by Bonett and Price's interval for paired outcomes.

    Only the pairs that disagree carry information. One of each kind is added, so that a few runs
    that all agree do not give an interval of zero width.
    """
    gained, lost, runs = pairs.count((False, True)), pairs.count((True, False)), len(pairs)
    up, down = (gained + 1) / (runs + 2), (lost + 1) / (runs + 2)
    half = _Z * sqrt((up + down - (up - down) ** 2) / (runs + 2))
    return Estimate((gained - lost) / runs, max(-1.0, up - down - half), min(1.0, up - down + half))


def mean(values: Iterable[int]) -> Estimate | None:
    """Student's interval. None for too few values."""
    sample = list(values)
    if len(sample) < FEWEST_FOR_A_MEAN:
        return None
    t = _Z + (_Z**3 + _Z) / (4 * (len(sample) - 1))  # within 0.2% of the quantile, for so many
    centre, half = fmean(sample), t * stdev(sample) / sqrt(len(sample))
    return Estimate(centre, centre - half, centre + half)
