"""Reading lines into the classes that they were written from."""

from typing import get_args

import pytest
from kit import ROOT, Fight
from log_kit import FORMAT_1, brawl, records_of
from seams import Shuffle

from tiltyard.actors.scenarios.expecting import differing
from tiltyard.logs import LogReader
from tiltyard.logs.entries import Footer, read_entry, read_lines
from tiltyard.messages import BadInput, Press, decisions, to_json

RELEASED = sorted((ROOT / "tests" / "released" / "logs").glob("*.jsonl.gz"))
RECORDS = records_of(FORMAT_1)


def test_every_released_record_is_read_without_loss():
    """Fields that are newer than the release are written too, with their defaults."""
    for log in RELEASED:
        lines = list(LogReader(log))
        header, *entries, footer = read_lines(lines)
        assert differing(lines[0]["rules"], to_json(header.rules)) == []
        assert footer == Footer(*(lines[-1][key] for key in ("seq", "tick", "quiet", "digest")))
        for line, entry in zip(lines[1:-1], entries, strict=True):
            ties = {key: getattr(entry, key) for key in ("answers", "resolves", "command", "time")}
            written = to_json(entry.record()) | (to_json(entry.input) if entry.input else {})
            written |= {key: value for key, value in ties.items() if value is not None}
            assert differing(line, written | {"battle": header.battle}) == []


def test_an_entry_has_the_decision_that_the_host_was_given():
    fight, press = Fight(), Press(ability="slash", id="a")
    fight.send(Press(ability="slash"))
    refusal = fight.send(press)
    entry = read_entry(fight.log[refusal.seq])
    assert (entry.record(), entry.command) == (refusal.record(), "a")
    assert read_entry(fight.log[entry.answers]).input == press


def test_the_union_has_every_decision():
    kinds = {kind for kind in vars(decisions).values() if type(getattr(kind, "event", 0)) is str}
    assert kinds == set(get_args(decisions.AnyDecision))


@pytest.mark.parametrize(
    ("event", "change", "cause"),
    [
        ("activation", {"who": "1"}, "who: expected int, found '1'"),
        ("activation", {"answers": True}, "answers: expected int, found true"),
        ("activation", {"blockers": "none"}, "blockers: expected list"),
        ("activation", {"reason": "paid"}, "no record has the event 'activation'"),
        ("damage", {"reason": "battle_over"}, "no record has the event 'damage'"),
        ("input", {"do": "dance"}, "do: unknown"),
    ],
)
def test_a_damaged_field_is_named(event, change, cause):
    record = next(each for each in RECORDS if each["event"] == event)
    with pytest.raises(BadInput, match=cause):
        read_entry(record | change)


def test_an_older_log_is_given_the_rests_that_the_engine_would_have_marked(path):
    for seed in range(4):
        path.unlink(missing_ok=True)
        header, *records = records_of(brawl(path, seed, seam=Shuffle(seed) if seed % 2 else None))
        unmarked = [{k: v for k, v in each.items() if k != "at_rest"} for each in records]
        assert unmarked != records
        _, *upgraded = read_lines([header | {"format": 2}, *unmarked])
        assert upgraded == list(read_lines([header, *records]))[1:]
