"""No check objects to a battle that the engine played, however its messages were delivered."""

import gzip

import pytest
from kit import ROOT, SCENARIO_FILES, Log
from log_kit import brawl, records_of
from melee_kit import melee, violations
from seams import Unruly

from tiltyard.actors import SyncBattle, bundled_scenarios, load_scenario
from tiltyard.actors.hosting import open_arena
from tiltyard.logs import audit
from tiltyard.messages import Settle

FILES = *SCENARIO_FILES, *ROOT.glob("examples/*/scenario.toml")
SCENARIOS = [*sorted(FILES), *bundled_scenarios()]
RELEASED = sorted(ROOT.glob("tests/released/*/*.jsonl.gz"))
UNFINISHED = [log for log in RELEASED if log.parent.name == "arena"]


@pytest.mark.parametrize("name", SCENARIOS, ids=lambda name: getattr(name, "stem", name))
def test_a_scenario_breaks_no_invariant(name):
    scenario = load_scenario(name)
    for seam in (None, Unruly(0, 0), Unruly(1, 0.3)):
        log = []
        options = {"seed": scenario.seed, "seam": seam, "taps": [log.append]}
        with SyncBattle(scenario.rules, scenario.combatants, **options) as battle:
            for commands in scenario.steps:
                battle.submit_together(*commands)
        assert violations(log) == []


@pytest.mark.parametrize("log", RELEASED, ids=lambda log: log.name)
def test_a_log_of_format_1_breaks_none(log):
    assert audit(log).violations == ()


@pytest.mark.parametrize("old", UNFINISHED, ids=lambda log: log.name)
async def test_a_log_that_this_engine_took_up_breaks_none_unless_its_state_is_false(old, tmp_path):
    log = tmp_path / old.stem
    log.write_bytes(gzip.decompress(old.read_bytes()))
    async with open_arena(tmp_path) as arena:
        await arena.resume()
        await arena.get(log.stem).send(Settle())
        await arena.close(log.stem)
    assert (audit(log).violations, audit(log).sealed) == ((), True)

    records = Log(records_of(log))
    resumed = records.one("engine")
    resumed["state"]["members"]["1"]["combatant"]["health"] += 1
    resumed["rest"] = resumed["seq"]
    assert ("snapshot_agrees", resumed["seq"]) in {
        (each.invariant, each.seq) for each in violations(records)
    }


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
