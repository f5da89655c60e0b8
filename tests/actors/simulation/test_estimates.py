"""An interval is held to its promise by adding up the chances of every result that it covers."""

from math import comb, sqrt

import pytest

from tiltyard.actors.simulation.estimates import mean, rate, rate_difference


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def chance_of(count, runs, each):
    return comb(runs, count) * each**count * (1 - each) ** (runs - count)


@pytest.mark.parametrize("truth", [0.03, 0.2, 0.5, 0.9])
def test_a_rate_s_interval_covers_the_truth_nineteen_times_in_twenty(truth):
    covering = [wins for wins in range(301) if covers(rate(wins, 300), truth)]
    assert sum(chance_of(wins, 300, truth) for wins in covering) == pytest.approx(0.95, abs=0.015)


def test_no_wins_and_no_losses_leave_room_for_doubt():
    none, every = rate(0, 10), rate(10, 10)
    assert (none.low, none.high) == (0, pytest.approx(1.96**2 / (10 + 1.96**2), abs=1e-4))
    assert (every.low, every.high) == (pytest.approx(1 - none.high), 1)


@pytest.mark.parametrize(("gain", "loss"), [(0.2, 0.2), (0.3, 0.1), (0.15, 0.0)])
def test_a_difference_s_interval_covers_the_truth_nineteen_times_in_twenty(gain, loss):
    runs, covered = 100, 0
    for gained in range(runs + 1):
        for lost in range(runs + 1 - gained):
            pairs = [(False, True)] * gained + [(True, False)] * lost
            pairs += [(True, True)] * (runs - len(pairs))
            if covers(rate_difference(pairs), gain - loss):
                covered += chance_of(gained, runs, gain) * chance_of(
                    lost, runs - gained, loss / (1 - gain)
                )
    assert covered == pytest.approx(0.95, abs=0.02)


def test_a_few_pairs_that_agree_prove_nothing():
    assert not rate_difference([(False, True)] * 3).differs_from_zero
    assert rate_difference([(True, True)] * 5).high > 0.3


def test_a_mean_has_student_s_interval_and_needs_enough_values():
    estimate = mean([4, 6] * 15)
    assert estimate.value == 5
    assert estimate.high - 5 == 5 - estimate.low == pytest.approx(2.045 / sqrt(29), rel=0.002)
    assert mean(range(29)) is None
