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
from tiltyard.combat import read_state, reload_of
from tiltyard.logs import LogError, LogReader, audit
from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import Fact, Look, Press, Settle, to_json

HERE = Path(__file__).parent / "0.2.0"


@pytest.mark.parametrize("log", sorted(HERE.glob("*.jsonl.gz")), ids=lambda log: log.name)
def test_a_log_replays_record_for_record_and_passes_its_audit(log):
    replayed, audited = replay(LogReader(log)), audit(log)
    assert (replayed.difference, replayed.exact_from, replayed.finished) == (None, 0, True)
    assert (audited.violations, audited.sealed) == ((), True)
    assert inspect_log(log).steps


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
