"""What every command that reads a log must bear."""

import gzip
import io
import random
import re
from copy import deepcopy

import pytest
from kit import GOBLIN, HERO, Fight
from log_kit import FORMAT_1, HOSTILE, records_of, write

from tiltyard import logs
from tiltyard.messages import Hold, Press

COMMANDS = [("why", 5), ("why", "--who", "1"), ("replay",), ("audit",), ("export",)]
GONE = object()
WRONG = (GONE, None, "x", -1, 2**62, 1.5, [], [1], {}, {"x": 1})


@pytest.fixture(params=COMMANDS, ids=lambda command: " ".join(map(str, command)))
def run(request, tiltyard):
    name, *rest = request.param
    return lambda log: tiltyard(name, log, *rest)


def test_a_gzipped_log_works(log, run):
    packed = log.with_name("battle.jsonl.gz")
    packed.write_bytes(gzip.compress(log.read_bytes()))
    assert run(packed).out.replace(".gz", "") == run(log).out != ""


def test_a_cut_log_works_and_the_output_says_so(log, run):
    log.write_bytes(log.read_bytes()[:-20])
    done = run(log)
    assert done.code == ("1 not whole" in done.out)  # which only an audit minds
    assert "was read up to its last whole record" in done.out + done.err


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda data: data.replace(b'{"seq":30,', b"?"), "battle.jsonl:31: is damaged"),
        (lambda data: data.replace(b'"format":3', b'"format":4'), "battle.jsonl:1: has format 4"),
        (lambda data: b"a,b\n1,2\n", "battle.jsonl:1: is not a tiltyard log"),
        (lambda data: data.replace(b'"fighter":{"name"', b'"fighter":{"x"'), "battle.jsonl:3: "),
    ],
)
def test_a_bad_file_is_named_with_its_line(log, run, spoil, error):
    log.write_bytes(spoil(log.read_bytes()))
    done = run(log)
    assert done.code
    assert error in done.out + done.err


def test_a_missing_file_is_named(path, run):
    done = run(path)
    assert done.code == 2
    assert "battle.jsonl: cannot be read: No such file" in done.err


def test_hostile_names_stay_text(tmp_path, tiltyard):
    path = tmp_path / "[red]\x1b[2J.jsonl"
    with Fight(roster=[HERO | {"name": HOSTILE, "meta": HOSTILE}, GOBLIN], log=path) as fight:
        fight.send(Hold(tag="control.stunned", source=HOSTILE))
        fight.send_together(Press(ability="jab"), Press(ability=HOSTILE))
    edited = write(tmp_path / "edited.jsonl", [each | {HOSTILE: HOSTILE} for each in fight.log])
    commands = [("why", path, "--who", HOSTILE), ("audit", path), ("replay", edited)]
    for command in [*commands, *((*each, "--json") for each in commands), ("export", path)]:
        done = tiltyard(*command)
        assert "[bold]" in re.sub(r"\s", "", done.out)
        assert (done.out + done.err).replace("\n", "").isprintable()


def places(value, place=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    for key, each in inner:
        yield (*place, key)
        if isinstance(each, dict | list):
            yield from places(each, (*place, key))


def spoilt(record, place, wrong):
    holder = record = deepcopy(record)
    for key in place[:-1]:
        holder = holder[key]
    if wrong is GONE:
        del holder[place[-1]]
    else:
        holder[place[-1]] = wrong
    return record


@pytest.mark.ordeal
def test_a_misshapen_field_never_ends_in_a_traceback(path, tiltyard):
    dice, records, errors = random.Random(0), records_of(FORMAT_1), 0
    firsts = {(each["event"], each.get("reason")): each["seq"] for each in reversed(records)}
    for seq in firsts.values():
        record = spoilt(records[seq], dice.choice([*places(records[seq])]), dice.choice(WRONG))
        write(path, [*records[:seq], record, *records[seq + 1 : seq + 10]])
        for name, *rest in [("why", min(max(seq, 1), len(records) - 2)), *COMMANDS[1:]]:
            done = tiltyard(name, path, *rest)
            if done.code == 2:
                errors += 1
                assert f"battle.jsonl:{seq + 1}: " in done.err
    assert errors > 20


def test_a_misshapen_record_is_blamed_and_not_the_one_asked_about(path):
    with Fight(log=path) as fight:
        fight.send(Hold(tag="control.stunned", source="trap"))
        refusal = fight.send(Press(ability="jab"))
    entered = fight.log.one("input", do="hold")
    del entered["do"]
    write(path, fight.log)
    with pytest.raises(logs.LogError, match=f":{entered['seq'] + 1}: is damaged: do: is missing"):
        logs.why(path, refusal.seq)
    with pytest.raises(logs.LogError, match=f":{entered['seq'] + 1}: is damaged: do: is missing"):
        logs.export(logs.LogReader(path), io.StringIO())
