"""The state that records add up to, against what the engine itself saves."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import ROOT, RULES, SCENARIO_FILES, Fight, Log
from log_kit import brawl, records_of
from seams import Shuffle

from tiltyard.actors import SyncBattle
from tiltyard.actors.chaos import Game
from tiltyard.actors.chaos.strategies import commands
from tiltyard.actors.engine.replay import Replay
from tiltyard.actors.scenarios.files import load_scenario
from tiltyard.combat import bundled_rules
from tiltyard.logs import LogReader
from tiltyard.logs.entries import read_lines
from tiltyard.logs.state import Aspect, Reconstruction, Subject, ending_of
from tiltyard.messages import Hold, Leave, Press, Release, Wait, to_json

SCENARIOS = sorted([*SCENARIO_FILES, *(ROOT / "examples").glob("*/scenario.toml")])


def saves(records):
    """What the engine saves at each rest as it replays a log, and whether a wait has paused."""
    replay = Replay(records)
    for _ in replay.steps():
        engine = replay._engine
        if engine.at_rest and not engine.pending:
            yield engine.save(), engine.waits
    assert replay.result().difference is None


def assert_agrees_at_every_rest(records):
    header, *lines = read_lines(records)
    rebuilt, entries, rests = Reconstruction(header), iter(lines), 0
    for saved, paused in saves(records):
        while rebuilt.state.records < saved.records:
            rebuilt.follow(next(entries))
        assert to_json(rebuilt.rest(paused=paused)) == to_json(saved)
        rests += 1
    assert rests


def played(scenario, seam):
    log = Log()
    with SyncBattle(
        scenario.rules, scenario.combatants, seed=scenario.seed, taps=[log.append], seam=seam
    ) as battle:
        for step in scenario.steps:
            battle.submit_together(*step)
        if seam:
            seam.release(battle)
    return log


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("file", SCENARIOS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_it_agrees_with_the_engine_at_every_rest_of_a_scenario(file, shuffled):
    assert_agrees_at_every_rest(played(load_scenario(file), seam=Shuffle(0) if shuffled else None))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_the_engine_at_every_rest_of_a_brawl(seed, shuffled, path):
    seam = Shuffle(seed) if shuffled else None
    assert_agrees_at_every_rest(records_of(brawl(path, seed, seam=seam)))


@pytest.mark.parametrize("game", [Game(RULES), Game(bundled_rules())], ids=["kit", "bundled"])
@given(data=st.data())
def test_it_agrees_with_a_generated_battle_and_with_one_that_goes_on_from_it(game, data):
    inputs = data.draw(st.lists(commands(game.rules), min_size=20, max_size=40))
    cut, log = data.draw(st.integers(0, len(inputs) - 1)), Log()
    first = Fight(game.rules, game.fighters)
    for command in inputs[:cut]:
        first.send(command)
    with SyncBattle(first.save(), taps=[log.append]) as second:
        for command in inputs[cut:]:
            first.send(command)
            second.send(command)
    first.close()
    assert_agrees_at_every_rest(first.log)
    assert_agrees_at_every_rest(log)


def test_a_wait_that_is_saved_as_it_pauses_is_remembered_with_its_answer():
    fight, paused = Fight(), []
    fight.send(Press(ability="slash"))
    fight.watch(lambda _: paused.append(fight.save()))
    waited = fight.send(Wait(ticks=60, id="w"))
    assert paused[0].tick < 60
    assert SyncBattle(paused[0]).send(Wait(ticks=60, id="w")) == waited


@pytest.mark.parametrize("shuffled", [False, True])
def test_wherever_a_log_is_cut_the_rest_that_it_proves_is_one_that_the_engine_had(shuffled, path):
    records = records_of(brawl(path, 1, steps=25, seam=Shuffle(1) if shuffled else None))
    saved = {(state.records, state.tick): to_json(state) for state, _ in saves(records)}
    lines, found = list(read_lines(records)), set()
    for cut in range(1, len(lines), 3):
        ending = ending_of(lines[:cut])
        state = ending.proven.state
        assert list(ending.later) == lines[state.records if state else 1 : cut]
        # The engine passes straight on from a wait's input, and into a listener's reaction.
        passed = state and (
            records[state.records - 1].get("do") == "wait" or records[state.records].get("reaction")
        )
        if state and not passed:
            assert to_json(state) == saved[state.records, state.tick]
            found.add(state.records)
    assert len(found) > 5


def test_a_battle_goes_on_from_the_last_rest_with_what_is_left_of_its_wait():
    fight = Fight()
    for command in (Press(ability="slash"), Wait(ticks=12), Press(ability="kick"), Wait(ticks=40)):
        fight.send(command)
    rest = ending_of(read_lines(fight.log[:-1])).proven
    assert 12 < rest.state.tick < rest.until == 52
    battle = SyncBattle(rest.state)
    battle.advance(rest.until - rest.state.tick)
    assert [battle.view(who) for who in (1, 2)] == [fight.view(who) for who in (1, 2)]


def test_a_quiet_footer_proves_the_last_rest_and_a_leaver_has_gone_by_then(path):
    with Fight(log=path) as fight:
        fight.send(Leave(who=2))
    ending = ending_of(read_lines(LogReader(path)))
    assert (list(ending.proven.state.members), ending.later) == ([1], ())


def test_it_knows_which_record_placed_a_thing_and_which_took_it_away():
    fight = Fight()
    held = fight.send(Hold(tag="wet", source="rain"))
    released = fight.send(Release(source="rain"))
    header, *entries = read_lines(fight.log)
    rebuilt, hold = Reconstruction(header), Subject(1, Aspect.HOLD, ("wet", "rain"))
    known = rebuilt.provenance
    for entry in entries[: held.seq]:
        rebuilt.follow(entry)
    assert (known.since(hold), known.removed_by(hold)) == (held.seq, None)
    for entry in entries[held.seq :]:
        rebuilt.follow(entry)
    assert known.since(hold) is None
    assert (known.set_by(hold), known.removed_by(hold)) == (held.seq, released.seq)
