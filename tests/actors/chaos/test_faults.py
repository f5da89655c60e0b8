from random import Random

import pytest
from kit import DUEL, RULES

from tiltyard.actors.chaos import Game
from tiltyard.actors.chaos.faults import Fault, Prioritised, Shuffled, draw_faults
from tiltyard.actors.chaos.running import run_case, run_steps
from tiltyard.messages import Hold, Wait

TWO_HOLDS = tuple(Hold(tag="marked", source=source, ticks=1) for source in "ab")
GAME = Game(RULES, DUEL, [TWO_HOLDS, Wait(ticks=5)])


def shuffled(*faults):
    return lambda dice: Shuffled(frozenset(faults), dice)


@pytest.mark.parametrize(
    ("make_order", "overtakes", "crosses_ticks"),
    [
        (shuffled(), False, False),
        (shuffled(Fault.OVERTAKE), True, False),
        (shuffled(Fault.DELAY), True, True),
        (shuffled(Fault.STALL), False, True),
        (lambda dice: Prioritised(3, dice), True, True),
    ],
    ids=["no fault", "overtake", "delay", "stall", "pct"],
)
async def test_an_order_does_what_it_says_and_its_delays_repeat_it(
    make_order, overtakes, crosses_ticks
):
    firsts, ticks = set(), set()
    for seed in range(60):
        run = await run_steps(GAME, 0, GAME.script(), make_order(Random(seed)))
        held = [each for each in run.records if each.get("reason") == "held"]
        firsts.add(held[0]["source"])
        ticks.update(each["tick"] for each in held)
        assert (await run_case(GAME, run.case)).records[1:] == run.records[1:]
    assert ("b" in firsts, ticks != {0}) == (overtakes, crosses_ticks)


def test_the_seed_turns_each_fault_on_and_off():
    drawn = [draw_faults(Random(seed)) for seed in range(50)]
    assert frozenset.union(*drawn) == set(Fault)
    assert not frozenset.intersection(*drawn)
