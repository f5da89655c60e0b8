"""A log of format 1 is checked in. If a test of it fails, mend the code: never the log."""

import gzip
import io
import json
import re

import pytest
from kit import ROOT
from log_kit import FORMAT_1, records_of

from tiltyard import logs
from tiltyard.actors import replay
from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import decisions


def test_a_log_of_format_1_always_opens_audits_and_replays():
    reader = logs.LogReader(FORMAT_1)
    records = list(reader)
    assert (records[0]["format"], reader.finished) == (1, True)
    result = logs.audit(FORMAT_1)
    assert (result.sealed, result.violations) == (True, ())
    replayed = replay(reader)
    assert (replayed.records, replayed.difference) == (len(records), None)
    logs.export(reader, trace := io.StringIO())
    assert len(json.loads(trace.getvalue())["traceEvents"]) > len(records)
    assert logs.search([FORMAT_1], who="player=p1").stories
    assert len(inspect_log(FORMAT_1).steps) == len(records) - 2


def test_that_log_has_every_event_of_its_format():
    later = "attribute base claim cooldown countdown delay dice engine expression layer plan"
    events = decisions.BY_EVENT.keys() - {"refusal", "redefine", *later.split()}
    assert events <= {each["event"] for each in records_of(FORMAT_1)}


def test_the_manual_has_every_key_of_the_checked_in_log():
    pages = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("log.md", "formats.md"))
    named = set(re.findall(r"`(\w+)`", pages))
    assert {key for record in records_of(FORMAT_1) for key in record} <= named


def test_the_manuals_duckdb_view_reads_gzipped_and_cut_logs(tmp_path, monkeypatch):
    duckdb = pytest.importorskip("duckdb")
    manual = (ROOT / "docs" / "auditing.md").read_text("utf-8")
    data, records = FORMAT_1.read_bytes(), len(records_of(FORMAT_1))
    (tmp_path / "logs" / "old").mkdir(parents=True)
    (tmp_path / "logs" / "old" / "whole.jsonl.gz").write_bytes(gzip.compress(data))
    (tmp_path / "logs" / "cut.jsonl").write_bytes(data[:-20])
    monkeypatch.chdir(tmp_path)
    with duckdb.connect() as db:
        db.sql(re.search(r'(CREATE VIEW.*?)"""', manual, re.DOTALL)[1])
        assert db.sql("SELECT count(event) FROM records").fetchall() == [(2 * records - 1,)]
