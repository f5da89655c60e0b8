"""`tiltyard inspect`, and what it makes of bad input."""

import gzip

import pytest
from kit import run_installed
from log_kit import records_of, write

from tiltyard.logs import FORMAT, LogError
from tiltyard.logs.inspector import inspect_log, render_page, write_page
from tiltyard.messages import Fact, Press, Settle


def inspect(log, out):
    return run_installed("inspect", log, "--out", out)


@pytest.fixture
def log(fought):
    commands = Press(ability="slash"), Press(ability="dodge"), Fact(status="whetted"), Settle()
    return fought(*commands, id="[bold]\x1b[2J")[0]


def edit(log, event, change):
    """Change the first record of an event. Returns its line's number."""
    records = records_of(log)
    record = next(each for each in records if each["event"] == event)
    number = record["seq"] + 1
    change(record)
    write(log, records)
    return number


def test_the_command_writes_the_page_and_says_that_the_log_is_cut(log, tmp_path):
    log.write_bytes(log.read_bytes()[:-20])
    done = inspect(log, tmp_path / "page.html")
    assert (done.returncode, done.stderr) == (0, "")
    assert "cut short" in done.stdout
    assert r"[bold]\x1b[2J" in done.stdout
    assert (tmp_path / "page.html").read_text("utf-8") == render_page(inspect_log(log))


def test_a_foreign_file_exits_2_and_leaves_the_old_page(log, tmp_path):
    page, foreign = tmp_path / "page.html", tmp_path / "notes.txt"
    write_page(log, page)
    before = page.read_bytes()
    foreign.write_text("a shopping list\n")
    done = inspect(foreign, page)
    assert (done.returncode, page.read_bytes()) == (2, before)
    assert done.stderr.startswith(f"error: {foreign}:1: is not a tiltyard log")
    assert set(tmp_path.iterdir()) == {log, page, foreign}


def test_a_page_replaces_an_earlier_page(log, fought, tmp_path):
    other, _ = fought()
    write_page(other, tmp_path / "page.html")
    written = write_page(log, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text("utf-8") == render_page(written)


@pytest.mark.parametrize("name", ["itself", "copy.html", "zipped.html", "link.html"])
def test_a_page_never_replaces_a_log(name, log, tmp_path):
    (tmp_path / "copy.html").write_bytes(log.read_bytes())
    (tmp_path / "zipped.html").write_bytes(gzip.compress(log.read_bytes()))
    (tmp_path / "link.html").symlink_to(log)
    out = log if name == "itself" else tmp_path / name
    before = out.read_bytes()
    with pytest.raises(LogError, match="choose another name"):
        write_page(log, out)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("battle.jsonl.gz", gzip.compress),
        ("windows.jsonl", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(name, save, log, tmp_path):
    (tmp_path / name).write_bytes(save(log.read_bytes()))
    saved = inspect_log(tmp_path / name)
    assert (saved.steps, saved.caveat) == (inspect_log(log).steps, None)


@pytest.mark.parametrize(
    ("event", "change"),
    [
        ("header", lambda record: record.update(format=FORMAT + 1)),
        ("header", lambda record: record.pop("rules")),
        ("activation", lambda record: record.pop("action")),
        ("activation", lambda record: record.update(tick="soon")),
        ("activation", lambda record: record.update(reason="whim")),
        ("activation", lambda record: record.update(cause=record["seq"])),
        ("activation", lambda record: record.update(seq=99)),
        ("ended", lambda record: record.update(successor=7)),
        ("grant", lambda record: record.pop("value")),
    ],
)
def test_a_damaged_or_newer_record_is_refused_by_file_and_line(event, change, log):
    number = edit(log, event, change)
    with pytest.raises(LogError) as refused:
        inspect_log(log)
    assert str(refused.value).startswith(f"{log}:{number}: ")
