import pytest
from kit import CONFORMANCE

from tiltyard.actors import bundled_scenarios, load_scenario, play
from tiltyard.logs.invariants import Checker

SCENARIOS = [*sorted((CONFORMANCE / "cases").glob("*.toml")), *bundled_scenarios()]


@pytest.mark.parametrize("name", SCENARIOS, ids=lambda name: getattr(name, "stem", name))
async def test_a_scenario_breaks_no_invariant(name):
    checker, played = Checker(), await play(load_scenario(name))
    assert [found for record in played.records for found in checker.feed(record)] == []
