from random import Random
from types import SimpleNamespace
from weakref import ref

import pytest

from tiltyard.actors.engine.timers import TimerQueue


class Timer(SimpleNamespace):
    cancelled = False


@pytest.mark.parametrize("seed", range(4))
def test_timers_come_out_by_due_and_then_by_age_however_many_are_cancelled(seed):
    dice, queue, live = Random(seed), TimerQueue(), []
    for number in range(600):
        live.append(timer := Timer(due=dice.randint(0, 50), number=number))
        queue.add(timer.due, timer)
        if dice.random() < 0.7:
            live.pop(dice.randrange(len(live))).cancelled = True
    for now in range(0, 52, 3):
        assert queue.next_due() == min((each.due for each in live), default=None)
        due = sorted((each for each in live if each.due <= now), key=lambda each: each.due)
        assert queue.pop_due(now) == due
        live = [each for each in live if each.due > now]
    assert queue.next_due() is None


def test_cancelled_timers_are_not_kept_until_they_are_due():
    queue, kept = TimerQueue(), []
    for due in range(2000):
        queue.add(due, timer := Timer())
        timer.cancelled = due >= 10
        kept.append(ref(timer))
    assert 10 <= sum(each() is not None for each in kept) <= 100
