import gc
import sys
import weakref

import psutil
import pytest
import trio
from kit import DUEL, RULES

from tiltyard.actors.hosting import manage_collector, open_arena


class Knot:
    def __init__(self, ballast=0):
        self.itself = self
        self.ballast = [object() for _ in range(ballast)]


async def frozen_garbage(share_of_heap):
    knot = Knot(int(sys.getallocatedblocks() * share_of_heap))
    await trio.sleep(0.2)
    return weakref.ref(knot)


def is_visited(thing):
    return any(each is thing for each in gc.get_objects())


async def test_young_garbage_goes_by_the_clock_and_survivors_are_not_visited_again(
    autojump_clock, no_collector
):
    async with manage_collector():
        garbage, survivor = weakref.ref(Knot()), Knot()
        assert is_visited(survivor)
        await trio.sleep(0.2)
        assert garbage() is None
        assert not is_visited(survivor)
    assert is_visited(survivor)


async def test_frozen_garbage_goes_at_once_if_it_is_much(autojump_clock):
    async with manage_collector():
        garbage = await frozen_garbage(0.6)
        await trio.sleep(1)
        assert garbage() is None


async def test_frozen_garbage_goes_at_once_if_it_is_few_objects_but_many_bytes(autojump_clock):
    async with manage_collector():
        knot = Knot()
        knot.ballast = b"x" * psutil.Process().memory_info().rss
        await trio.sleep(0.2)
        knot = weakref.ref(knot)
        await trio.sleep(1)
        assert knot() is None


async def test_frozen_garbage_waits_for_a_rest_if_it_is_little(autojump_clock, monkeypatch):
    seconds = iter(range(10))  # so that each full collection seems to take 10 ms
    monkeypatch.setattr(
        "tiltyard.actors.hosting.collector.perf_counter", lambda: next(seconds) / 100
    )
    async with manage_collector():
        garbage = await frozen_garbage(0.1)
        await trio.sleep(9)
        assert garbage() is not None
        await trio.sleep(3)
        assert garbage() is None


async def test_an_error_comes_out_plain_and_thaws_everything():
    thresholds, survivor = gc.get_threshold(), Knot()
    with pytest.raises(KeyError):
        async with manage_collector():
            raise KeyError
    assert is_visited(survivor)
    assert (gc.isenabled(), gc.get_threshold()) == (True, thresholds)


async def test_an_arena_by_itself_leaves_the_collector_alone(tmp_path):
    before = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    async with open_arena(tmp_path) as arena:
        await arena.open("duel", RULES, DUEL)
        assert (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()) == before
