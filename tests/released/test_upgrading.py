"""Logs that two revisions of the engine have written, and replaying across revisions."""

import gzip
import io
import json
import re
from pathlib import Path

import pytest
from log_kit import forge, records_of

from tiltyard.actors import replay
from tiltyard.actors.hosting import Recovery, open_arena
from tiltyard.logs import LogReader, audit, export, why
from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import Settle

LOGS = Path(__file__).parent / "logs"


def lines_of(name):
    return gzip.decompress((LOGS / f"{name}.jsonl.gz").read_bytes()).splitlines(keepends=True)


async def resumed(log, lines):
    """Resume a log that was cut after these lines, play on, and give all its lines."""
    log.write_bytes(b"".join(lines) + b'{"seq":')
    async with open_arena(log.parent, synced=False) as arena:
        assert await arena.resume() == Recovery((log.stem,), {})
        await arena.get(log.stem).advance(40)
        await arena.get(log.stem).send(Settle())
    return log.read_bytes().splitlines(keepends=True)


def assert_every_tool_takes(log, resumed_at):
    records = records_of(log)
    replayed = replay(records)
    assert (replayed.difference, replayed.records) == (None, len(records))
    assert (replayed.logged_revision, replayed.exact_from) == (1, resumed_at)
    assert audit(log).violations == ()
    assert inspect_log(log).steps[-1].seq == len(records) - 1
    export(LogReader(log), io.StringIO())
    for record in (records[resumed_at - 1], records[resumed_at], records[-1]):
        if record["event"] not in ("header", "input"):
            assert why(log, record["seq"]).decision.record == record


@pytest.mark.parametrize(
    "name", ["scenario-status-two-holders", "scenario-window-replacement-must-be-able-to-start"]
)
async def test_a_log_cut_anywhere_resumes_and_then_survives_a_second_crash(name, tmp_path):
    log, lines = tmp_path / f"{name}.jsonl", lines_of(name)
    for cut in range(1, len(lines) - 1, 4):
        once = await resumed(log, lines[:cut])
        assert once[:cut] == lines[:cut]
        assert_every_tool_takes(log, cut)
        # As the cut moves on, so does the second: from the resumption itself, to its inputs.
        second_cut = cut + 1 + cut // 4 % 5
        twice = await resumed(log, once[:second_cut])
        assert twice[:second_cut] == once[:second_cut]
        assert [each["seq"] for each in records_of(log) if each["event"] == "engine"] == [cut]
        assert_every_tool_takes(log, cut)


async def test_blows_that_a_crash_cut_in_two_land_once_each(tmp_path):
    name = "scenario-battle-mutual-kill"
    log, lines = tmp_path / f"{name}.jsonl", lines_of(name)
    first_blow = next(at for at, line in enumerate(lines) if b'"event":"damage"' in line)
    log.write_bytes(b"".join(lines[: first_blow + 1]))
    async with open_arena(tmp_path, synced=False) as arena:
        await arena.resume()
        await arena.drain()
    resumption, *after = records_of(log)[first_blow + 1 :]
    assert resumption["rest"] < first_blow
    assert sorted(each["who"] for each in after if each["event"] == "damage") == [1, 2]
    assert replay(LogReader(log)).difference is None


@pytest.mark.parametrize(
    ("name", "last", "whole"),
    [
        ("scenario-battle-mutual-kill", 28, False),
        ("scenario-death-refuses-later-effects", 14, True),
        ("scenario-window-resent-press", 19, True),
    ],
    ids=["the victory is missing", "a death decides nothing", "a marker has no effects"],
)
async def test_the_last_records_alone_can_tell_whether_a_log_was_cut_short(
    tmp_path, monkeypatch, name, last, whole
):
    """They are all there is to go by where today's engine would decide something else."""
    monkeypatch.setattr("tiltyard.actors.engine.older.Guess.examine", lambda guess: iter(()))
    log = tmp_path / f"{name}.jsonl"
    log.write_bytes(b"".join(lines_of(name)[: last + 1]))
    async with open_arena(tmp_path, synced=False) as arena:
        await arena.resume()
    assert (records_of(log)[last + 1]["rest"] > last) == whole


@pytest.mark.parametrize(
    ("edit", "offset"),
    [
        (lambda new: new[0]["state"]["members"]["1"]["combatant"].update(health=1), 0),
        (lambda new: new[0].update(revision=1), 0),
        (lambda new: new[1].update(tick=999), 1),
    ],
    ids=["its health", "its revision", "the next record"],
)
async def test_an_edit_at_a_resumption_fails_the_replay(edit, offset, tmp_path):
    name = "scenario-status-two-holders"
    log = tmp_path / f"{name}.jsonl"
    await resumed(log, lines_of(name)[:30])
    records = records_of(log)
    edit(records[30:])
    assert replay(records).difference.seq == 30 + offset


def test_a_replay_that_agrees_across_revisions_exits_0_and_says_what_it_compared(tiltyard):
    done = tiltyard("replay", LOGS / "example-minesweeper.jsonl.gz")
    assert done.code == 0
    assert "the answers and health agree" in done.out
    assert "The revision differs: revision 1 of the engine began this log" in done.out


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("tight-limits-4", r"reason +\"?priority_blocked\"? +\"?started"),
        ("every-mechanism-16", "health +97 +100"),
    ],
)
def test_one_that_does_not_shows_the_first_difference_and_names_the_revision(tiltyard, name, row):
    done = tiltyard("replay", LOGS / f"{name}.jsonl.gz")
    assert done.code == 1
    assert re.search(f"^! +{row}", done.out, re.M)
    assert "The revision differs" in done.out


@pytest.mark.parametrize("name", ["scenario-rare-reasons", "scenario-battle-mutual-kill"])
def test_a_cut_is_no_difference_across_revisions(name):
    records = list(map(json.loads, lines_of(name)))
    assert [cut for cut in range(1, len(records)) if replay(records[:cut]).difference] == []


def test_no_blow_can_be_edited_unnoticed_across_revisions(path):
    lines = lines_of("example-minesweeper")
    records = list(map(json.loads, lines))
    last = next(each for each in reversed(records) if each["event"] == "damage")
    last["health"] += 1
    difference = replay(LogReader(forge(path, records))).difference
    assert difference.logged["health"] == difference.replayed["health"] + 1


def test_a_few_lines_cannot_keep_a_replay_busy_with_rounds_that_they_do_not_have(monkeypatch):
    monkeypatch.setattr("tiltyard.actors.engine.across._MOST_UNTOLD", 100)
    header, *records = map(json.loads, lines_of("scenario-battle-mutual-kill"))
    header["rules"]["round_ticks"] = 1
    wait = next(each for each in records if each.get("do") == "wait")
    wait |= {"seq": 4, "batch": 4, "answers": 4, "ticks": 10_000_000}
    again = wait | {"seq": 5, "batch": 5, "answers": 5, "tick": 10_000_000}
    replayed = replay([header, *records[:3], wait, again])
    assert replayed.difference.logged is None
    assert replayed.difference.replayed["tick"] < 100
