"""What version 0.2.0 wrote. If a test fails, mend the code: never a file."""

import gzip
import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from kit import RULES

from tiltyard.actors import SyncBattle, replay
from tiltyard.actors.hosting import open_arena
from tiltyard.actors.whatif import whatif
from tiltyard.combat import read_state, reload_of
from tiltyard.logs import LogError, LogReader, audit, why
from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import Fact, Look, Press, Settle, to_json

HERE = Path(__file__).parent / "0.2.0"


def unzipped(name):
    return gzip.decompress((HERE / name).read_bytes())


@pytest.mark.parametrize("log", sorted(HERE.rglob("*.jsonl.gz")), ids=lambda log: log.name)
def test_a_log_opens_whole_and_passes_its_audit(log):
    records, audited = list(LogReader(log)), audit(log)
    assert len(records) == len(unzipped(log).splitlines())
    assert (audited.violations, audited.sealed) == ((), log.parent.name != "arena")
    assert inspect_log(log).steps
    assert why(log, max(each["seq"] for each in records if "reason" in each))


def test_a_replay_differs_only_where_an_outcome_has_changed():
    logs = sorted(HERE.rglob("*.jsonl.gz"))
    differing = {each.name.partition(".")[0] for each in logs if replay(LogReader(each)).difference}
    assert differing == {
        *["a-bad-plan-is-refused-at-once", "a-recast-loses-no-turn", "a-refresh-renews-uses"],
        *["a-reload-reaches-passives", "a-won-round-stops", "an-arrow-keeps-its-target"],
        *["taunting-back", "two-extra-lives"],
        "in-order-action_rpg",  # A taunt comes while a fireball is in the air.
        "in-order-free_for_all",  # A delayed landing rolls for its target sooner.
        # Another revision cannot follow a log's order of messages.
        *(f"reordered-{each}" for each in ("action_rpg", "free_for_all", "turn_duel")),
    }


def test_a_what_if_keeps_the_rounding_of_the_stored_terms():
    assert whatif(HERE / "logs" / "terms-are-exact.jsonl.gz").divergence is None


def test_a_saved_state_keeps_the_rounding_of_its_terms_through_being_saved_again():
    first = read_state(json.loads(unzipped("arena/unfinished.state.json.gz")))
    for state in first, read_state(to_json(first)):
        battle = SyncBattle(state)
        battle.advance(40)
        assert battle.send(Look(who=2)).decision.health == 67


async def test_an_unfinished_battle_resumes_with_the_rounding_of_its_terms(tmp_path):
    (log := tmp_path / "unfinished.jsonl").write_bytes(unzipped("arena/unfinished.jsonl.gz"))
    for ticks in 1, 39:
        async with open_arena(tmp_path) as arena:
            assert (await arena.resume()).resumed == ("unfinished",)
            await arena.get("unfinished").advance(ticks)
            health = (await arena.get("unfinished").send(Look(who=2))).decision.health
    assert health == 67
    assert (replay(LogReader(log)).difference, audit(log).violations) == (None, ())


def test_a_saved_state_keeps_its_ids_through_being_saved_again():
    first = read_state(json.loads(gzip.decompress((HERE / "state.json.gz").read_bytes())))
    battle = SyncBattle(read_state(to_json(first)))
    assert battle.send(Settle(id="round")).breakdown.round == 1
    queued = battle.send(Press(ability="jab", id="queued"))
    battle.advance(20)
    assert (queued.reason, queued.final.answer.reason) == ("buffered", "started")
    facts = [battle.send(Fact(status="whetted", id=id)).reason for id in ("fact", 7, "7")]
    assert facts == ["duplicate", "duplicate", "queued"]


@pytest.fixture
def folder(tmp_path):
    """The 30 answers of its battle `duel` are only in its SQLite file."""
    with tarfile.open(HERE / "after-a-power-cut.tar.xz") as packed:
        packed.extractall(tmp_path, filter="data")
    return tmp_path / "battles"


def test_the_tools_read_a_folder_whole(folder, tiltyard):
    assert "3 logs" in tiltyard("audit", folder, "--live").out
    assert sum(each["event"] == "snapshot" for each in LogReader(folder / "duel.jsonl")) == 30


async def test_a_folder_opens_whole_and_remembers_more_ids_than_it_did(folder):
    async with open_arena(folder) as arena:
        assert (await arena.resume()).resumed == ("drained", "duel", "long")
        for id, command in ("duel", Look(id=29)), ("long", Press(ability="meteor", id=0)):
            records = arena.get(id).statistics().records
            assert (await arena.get(id).send(command)).seq < records
        assert (await arena.get("long").send(reload_of(RULES))).accepted
    assert list(folder.glob(".*")) == []


async def test_a_folder_is_not_taken_from_that_version_while_it_runs(folder):
    with closing(sqlite3.connect(folder / ".arena.sqlite")) as running:
        running.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
        with pytest.raises(LogError, match="another arena"):
            await open_arena(folder).__aenter__()
