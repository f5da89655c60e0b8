"""Each scenario file holds the battle to some sentence of the rules."""

import pytest
from kit import ROOT, SCENARIO_FILES

from tiltyard.actors import bundled_scenarios, load_scenario, play, replay
from tiltyard.logs import LogReader

FILES = [
    *SCENARIO_FILES,
    *sorted(ROOT.glob("tests/combat/scenarios/*.toml")),
    *sorted(ROOT.glob("examples/*/scenario.toml")),
]
SCENARIOS = {f"{path.parent.name}/{path.stem}": path for path in FILES} | bundled_scenarios()


@pytest.mark.parametrize("name", SCENARIOS)
async def test_a_scenario_meets_its_expectations_and_replays(name, tmp_path):
    scenario = load_scenario(SCENARIOS[name])
    played = await play(scenario, log=tmp_path / "log.jsonl")
    assert scenario.expect
    assert played.unmet == []
    replayed = replay(LogReader(tmp_path / "log.jsonl"))
    assert (replayed.difference, replayed.finished) == (None, True)
    assert replayed.records == len(played.records)
