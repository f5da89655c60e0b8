import gzip
import json
from itertools import pairwise

import pytest
from kit import Fight
from log_kit import records_of

from tiltyard.messages import Press


def events_of(done, phase):
    return [each for each in json.loads(done.out)["traceEvents"] if each["ph"] == phase]


def test_each_record_is_a_slice_on_its_actors_track(log, tiltyard):
    done, records = tiltyard("export", log), records_of(log)[1:-1]
    slices = events_of(done, "X")
    names = {
        e["tid"]: e["args"]["name"] for e in events_of(done, "M") if e["name"] == "thread_name"
    }
    tracks = {(each["args"]["actor"], names[each["tid"]]) for each in slices}
    assert [each["args"]["seq"] for each in slices] == [each["seq"] for each in records]
    assert len(tracks) == len(names) == len({each["actor"] for each in records})
    assert ("combatant:1", "勇者#1 combatant") in tracks
    assert all(one["ts"] + one["dur"] < two["ts"] for one, two in pairwise(slices))


def test_each_cause_is_an_arrow_between_two_slices(log, tiltyard):
    done = tiltyard("export", log)
    seqs = {(each["tid"], each["ts"]): each["args"]["seq"] for each in events_of(done, "X")}
    tails, heads = ({e["id"]: seqs[e["tid"], e["ts"]] for e in events_of(done, p)} for p in "sf")
    causes = {each["seq"]: each["cause"] for each in records_of(log) if each.get("cause")}
    assert {heads[id]: tail for id, tail in tails.items()} == causes


def test_an_ability_is_a_bar_as_long_as_its_ticks(path, tiltyard):
    with Fight(log=path) as fight:
        fight.advance(60)
        fight.send(Press(ability="kick"))
        fight.advance(30)
    done = tiltyard("export", path)
    [begin], [end] = events_of(done, "b"), events_of(done, "e")
    assert (begin["name"], begin["id2"]) == (end["name"], end["id2"])
    assert (begin["ts"], end["ts"]) == pytest.approx((1_000_000, 1_500_000), abs=200)


def test_a_cut_log_gives_a_whole_trace_and_says_so(log, tiltyard):
    log.write_bytes(log.read_bytes()[:-3000])
    done = tiltyard("export", log)
    assert json.loads(done.out)["otherData"]["cut"]
    assert "cut short" in done.err


def test_a_trace_replaces_an_earlier_one_only_when_whole(log, tmp_path, tiltyard):
    trace = tmp_path / "trace.json"
    assert [tiltyard("export", log, "--out", trace).code for _ in range(2)] == [0, 0]
    whole = trace.read_text()
    log.write_bytes(log.read_bytes().replace(b'{"seq":30,', b"?"))
    assert tiltyard("export", log, "--out", trace).code == 2
    assert trace.read_text() == whole
    assert sorted(tmp_path.iterdir()) == [log, trace]


def test_a_trace_never_takes_the_place_of_a_log(log, tmp_path, tiltyard):
    data = log.read_bytes()
    others = {"a.json": data, "b.gz": gzip.compress(data), "c.txt": data[9:], "d.jsonl": b""}
    for name, content in {log.name: data, **others}.items():
        (tmp_path / name).write_bytes(content)
        assert tiltyard("export", log, "--out", tmp_path / name).code == 2
        assert (tmp_path / name).read_bytes() == content


def test_a_place_that_cannot_be_written_is_named(log, tmp_path, tiltyard):
    done = tiltyard("export", log, "--out", tmp_path / "nowhere" / "trace.json")
    assert done.code == 2
    assert "trace.json: cannot be written" in done.err
