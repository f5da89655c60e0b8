import gzip
from codecs import BOM_UTF8

import pytest
from log_kit import records_of, write

from tiltyard.logs import LogError, LogReader, audit, find_logs
from tiltyard.logs import reader as reading
from tiltyard.logs.entries import read_lines
from tiltyard.messages import BadInput


@pytest.mark.parametrize(
    ("name", "resave"),
    [
        ("crlf.jsonl", lambda data: data.replace(b"\n", b"\r\n")),
        ("bom.jsonl", lambda data: BOM_UTF8 + data),
        ("spaced.jsonl", lambda data: b"\n" + data.replace(b"\n", b"\n\n")),
        ("no-last-newline.jsonl", bytes.rstrip),
        ("战斗.jsonl.gz", gzip.compress),
    ],
)
def test_a_copy_as_people_save_it_reads_and_audits_the_same(log, name, resave):
    copy = log.with_name(name)
    copy.write_bytes(resave(log.read_bytes()))
    reader = LogReader(copy)
    assert list(reader) == records_of(log)
    assert reader.caveat is None
    assert (audit(copy).sealed, audit(copy).violations) == (True, ())


def test_a_log_cut_anywhere_is_read_to_its_last_whole_record(log):
    data, records = log.read_bytes(), records_of(log)
    for end in range(data.index(b"\n") + 1, len(data) - 1, 331):
        log.write_bytes(data[:end])
        reader = LogReader(log)
        assert list(reader) == records[: data[: end + 1].count(b"\n")]
        assert reader.cut == (b"\n" not in data[end - 1 : end + 1])
        assert ("mid-line" if reader.cut else "no footer") in reader.caveat


def test_a_cut_gzip_gives_what_it_has(log):
    packed, cut = gzip.compress(log.read_bytes()), log.with_name("cut.jsonl.gz")
    cut.write_bytes(packed[: len(packed) * 3 // 4])
    reader = LogReader(cut)
    read = list(reader)
    assert len(read) > 20
    assert read == records_of(log)[: len(read)]
    assert reader.cut


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"seq":5,', "is damaged"),
        (b"\xff\xfe", "is damaged"),
        (b"[5]", "needs `event`"),
        (b"null", "needs `event`"),
        (b'{"event":"tag","reason":"gained","seq":"5"}', "a whole number for `seq`"),
        (b'{"event":"tag","reason":"won","seq":5}', "the event 'tag' and the reason 'won'"),
        (b'{"event":"tag","seq":5}', "the event 'tag' and no reason"),
        (b'{"event":[],"reason":"won","seq":5}', "no record has the event"),
    ],
)
def test_a_damaged_line_is_named(log, line, cause):
    lines = log.read_bytes().splitlines()
    log.write_bytes(b"\n".join([*lines[:5], line, *lines[6:]]))
    with pytest.raises(LogError, match=rf"battle\.jsonl:6: .*{cause}"):
        list(LogReader(log))


@pytest.mark.parametrize("data", [b"", b"name,side\n", b'{"event":"login"}\n', b"\x89PNG\r\n"])
def test_a_foreign_file_is_named(path, data):
    path.write_bytes(data)
    with pytest.raises(LogError, match=r"battle\.jsonl:1: is not a tiltyard log"):
        list(LogReader(path))


def test_a_newer_format_asks_for_an_upgrade(log):
    header, *rest = records_of(log)
    write(log, [header | {"format": 4}, *rest])
    with pytest.raises(LogError, match=r"battle\.jsonl:1: has format 4.*upgrade"):
        list(LogReader(log))


def test_an_endless_line_is_refused(log, monkeypatch):
    monkeypatch.setattr(reading, "MAX_LINE_BYTES", 100)
    with pytest.raises(LogError, match=r"battle\.jsonl:1: is longer than"):
        list(LogReader(log))


def test_blame_counts_blank_lines(log):
    log.write_bytes(log.read_bytes().replace(b"\n", b"\n\n"))
    reader = LogReader(log)
    records = list(reader)
    with pytest.raises(LogError, match=r":7: is damaged: 'x' is missing"), reader.blaming(3):
        records[3]["x"]


def test_a_folder_gives_its_logs_and_nothing_else(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "folder.jsonl").mkdir()
    for name in ("b.jsonl", "old/a.jsonl.gz", "notes.txt", "b.jsonl.lock", "._b.jsonl"):
        (tmp_path / name).write_text("x")
    (tmp_path / "just-opened.jsonl").touch()
    found = find_logs([tmp_path, tmp_path / "b.jsonl"])
    assert found == [tmp_path / "b.jsonl", tmp_path / "old/a.jsonl.gz"]
    with pytest.raises(LogError, match="holds no log"):
        find_logs([tmp_path / "folder.jsonl"])


def test_a_small_gzip_of_blank_lines_is_refused_near_its_start(log):
    header, rest = log.read_bytes().split(b"\n", 1)
    packed = log.with_name("blank.jsonl.gz")
    packed.write_bytes(gzip.compress(header + b"\n" * 10_000_000 + rest))
    with pytest.raises(LogError, match=r":1005: is damaged: it has far more blank lines"):
        list(LogReader(packed))


def with_field(log, event, key, value):
    """Give the first record of this event a field, from its JSON. Returns that line's number."""
    lines = log.read_bytes().splitlines()
    at = next(at for at, line in enumerate(lines) if f'"event":"{event}"'.encode() in line)
    lines[at] = b'%s,"%s":%s}' % (lines[at][:-1], key.encode(), value)
    log.write_bytes(b"\n".join(lines))
    return at + 1


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (lambda: b"[" + b"{}," * 1_500_000 + b"0]", "has more than 3,000,000 values"),
        (lambda: b"[" * 1000 + b"]" * 1000, "is damaged: it is nested more than 128 deep"),
    ],
    ids=["crowded", "deep"],
)
def test_a_line_that_would_fill_the_memory_or_the_stack_is_refused(log, value, cause):
    line = with_field(log, "damage", "x", value())
    with pytest.raises(LogError, match=f":{line}: {cause}"):
        list(LogReader(log))


def test_commas_and_brackets_inside_a_text_are_no_values(log):
    count = len(records_of(log))
    with_field(log, "damage", "x", b'"' + rb",[{\"" * 1_100_000 + b'"')
    assert len(list(LogReader(log))) == count


@pytest.mark.parametrize(
    ("key", "value", "place"),
    [
        ("shields", b"[" + b'"x",' * 5000 + b"0]", r"shields\[0\]"),
        ("terms", b'{"dealt":1' + b"".join(b',"t%d":[]' % n for n in range(5000)) + b"}", "terms"),
        ("via", b'"' + b"a" * 70_000 + b'"', "via: is longer than"),
    ],
    ids=["list", "table", "text"],
)
def test_a_huge_bad_field_is_refused_at_its_first_bad_entry(log, key, value, place):
    with_field(log, "damage", key, value)
    with pytest.raises(BadInput, match=place) as refused:
        list(read_lines(LogReader(log)))
    assert len(refused.value.problems) < 10
    assert "499" not in str(refused.value)
