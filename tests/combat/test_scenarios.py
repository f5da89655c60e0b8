"""Each file in `scenarios/` holds the battle to one sentence of the rules."""

from pathlib import Path

import pytest

from tiltyard.actors import load_scenario, play, replay

SCENARIOS = sorted(Path(__file__).with_name("scenarios").glob("*.toml"))


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
async def test_a_rule_holds_on_real_tasks_and_in_replay(path):
    scenario = load_scenario(path)
    played = await play(scenario)
    assert scenario.expect
    assert played.unmet == []
    replayed = replay(played.records)
    assert (replayed.difference, replayed.records) == (None, len(played.records))
