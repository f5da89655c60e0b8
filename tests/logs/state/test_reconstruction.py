"""The state that records add up to, against what the engine itself saves."""

import pytest
from kit import ROOT, Fight
from log_kit import brawl, records_of
from seams import Shuffle

from tiltyard.actors import SyncBattle
from tiltyard.actors.engine.replay import Replay
from tiltyard.logs import LogReader
from tiltyard.logs.entries import Entry, read_lines
from tiltyard.logs.state import Aspect, Reconstruction, Subject, last_rest
from tiltyard.messages import Hold, Leave, Press, Release, Wait, to_json

RELEASED = sorted((ROOT / "tests" / "released").glob("*/*.jsonl.gz"))


def plain(state):
    return {key: value for key, value in to_json(state).items() if key != "timer_order"}


def saves(records):
    """What the engine saves at each rest with nothing in flight, as it replays a log."""
    replay = Replay(records)
    engine = replay._engine
    for _ in replay.steps():
        if engine.at_rest and not engine.pending:
            yield engine.save()
    assert replay.result().difference is None


def assert_agrees_at_every_rest(records):
    header, *lines = read_lines(records)
    rebuilt, rests = Reconstruction(header), 0
    for saved in saves(records):
        for entry in lines[rebuilt.state.records - 1 : saved.records - 1]:
            rebuilt.follow(entry)
        assert plain(rebuilt.rest()) == plain(saved)
        rests += 1
    assert rests
    for line in lines[rebuilt.state.records - 1 :]:
        if isinstance(line, Entry):
            rebuilt.follow(line)


@pytest.mark.parametrize("log", RELEASED, ids=lambda log: log.name)
def test_it_agrees_with_the_engine_at_every_rest_of_a_released_log(log):
    assert_agrees_at_every_rest(list(LogReader(log)))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_the_engine_at_every_rest_of_a_brawl(seed, shuffled, path):
    seam = Shuffle(seed) if shuffled else None
    assert_agrees_at_every_rest(records_of(brawl(path, seed, seam=seam)))


@pytest.mark.parametrize("shuffled", [False, True])
def test_wherever_a_log_is_cut_its_last_rest_is_one_that_the_engine_had(shuffled, path):
    records = records_of(brawl(path, 1, steps=25, seam=Shuffle(1) if shuffled else None))
    saved = {state.records: plain(state) for state in saves(records)}
    lines, found = list(read_lines(records)), set()
    for cut in range(1, len(lines), 3):
        rest = last_rest(lines[:cut])
        start = rest.state.records if rest.state else 1
        assert list(rest.later) == lines[start:cut]
        if rest.state:
            assert plain(rest.state) == saved[start]
            found.add(start)
    assert len(found) > 5


def test_a_battle_goes_on_from_the_last_rest_with_the_inputs_that_came_after_it():
    fight = Fight()
    for command in (Press(ability="slash"), Wait(ticks=12), Press(ability="kick"), Wait(ticks=40)):
        fight.send(command)
    rest = last_rest(read_lines(fight.log[:-3]))
    assert [entry.input for entry in rest.later if entry.input] == [Wait(ticks=40)]
    battle = SyncBattle(rest.state)
    battle.advance(40)
    assert plain(battle.save()) == plain(fight.save())


def test_a_quiet_footer_proves_the_last_rest_and_a_leaver_has_gone_by_then(path):
    with Fight(log=path) as fight:
        fight.send(Leave(who=2))
    rest = last_rest(read_lines(LogReader(path)))
    assert (list(rest.state.members), rest.later) == ([1], ())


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
