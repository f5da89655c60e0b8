import pytest
from kit import Log

from tiltyard.actors import open_battle
from tiltyard.combat import bundled_rules
from tiltyard.examples.skirmish import ROSTER, fight


@pytest.mark.parametrize("seed", range(6))
async def test_every_seed_shows_all_five_moments_and_ends(seed):
    log = Log()
    async with open_battle(bundled_rules(), ROSTER, seed=seed, taps=[log.append]) as battle:
        await fight(battle, seed)
    assert log.find("activation", "started", button="slash")
    assert log.find("ended", "preempted")
    assert log.find("interrupt", "interrupted")
    assert any("name" not in stale for stale in log.find("animation", "stale_action"))
    assert log.find("grant", "at_max_stack")
    assert log.find("battle", "won")


def test_the_bundled_statuses_are_the_ten_of_the_article():
    rows = {
        name: (each.target_side, each.unit, each.stack_policy, each.duration_settlements)
        for name, each in bundled_rules().statuses.items()
    }
    assert rows == {
        "attack_up": ("hero", "percent", "accumulate", 1),
        "ac_up": ("hero", "ac", "accumulate", 1),
        "alert": ("enemy", "ac", "stack", 1),
        "weaken": ("enemy", "percent", "accumulate", 2),
        "enrage": ("enemy", "percent", "stack", 2),
        "off_guard": ("hero", "ac", "stack", 2),
        "sapped": ("hero", "percent", "stack", 2),
        "empower": ("enemy", "percent", "accumulate", 2),
        "fortify": ("enemy", "percent", "accumulate", 2),
        "defensive_stance": ("enemy", "percent", "accumulate", 2),
    }
