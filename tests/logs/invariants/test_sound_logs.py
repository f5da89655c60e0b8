"""No check objects to a battle that the engine played, however its messages were delivered."""

import pytest
from kit import CONFORMANCE
from log_kit import brawl, records_of
from melee_kit import Unruly, melee, violations

from tiltyard.actors import bundled_scenarios, load_scenario, play

SCENARIOS = [*sorted(CONFORMANCE.glob("*/*.toml")), *bundled_scenarios()]


@pytest.mark.parametrize("name", SCENARIOS, ids=lambda name: getattr(name, "stem", name))
async def test_a_scenario_breaks_no_invariant(name):
    for seam in (None, Unruly(0, 0), Unruly(1, 0.3)):
        assert violations((await play(load_scenario(name), seam=seam)).records) == []


@pytest.mark.parametrize("holding_back", [0, 0.05, 0.4])
@pytest.mark.parametrize("seed", range(4))
def test_random_battles_break_none_in_any_order(seed, holding_back, tmp_path):
    log = brawl(tmp_path / "brawl.jsonl", seed, seam=Unruly(seed, holding_back))
    assert violations(records_of(log)) == []
    assert violations(melee(seed, seam=Unruly(seed, holding_back))[0]) == []


@pytest.mark.parametrize("seed", range(6))
def test_a_battle_opened_from_a_save_breaks_none(seed):
    logs = melee(seed, saves=8)
    assert [log[1]["seq"] for log in logs[1:]] == [log[0]["state"]["records"] for log in logs[1:]]
    assert [violations(log) for log in logs] == [[]] * 9
