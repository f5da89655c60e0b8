"""The state that is rebuilt from records, against what the battle itself says in its snapshots."""

import pytest
import trio
from kit import CONFORMANCE

from tiltyard.actors import load_scenario, play
from tiltyard.logs.inspector import inspect_log
from tiltyard.messages import Fact, Leave, Press, Settle


def assert_agrees_with_snapshots(inspection, records):
    for snapshot in (record for record in records if record["event"] == "snapshot"):
        seq = snapshot["seq"]
        spans = [
            span
            for span in inspection.spans
            if span.who == snapshot["who"] and span.start <= seq < (span.end or seq + 1)
        ]

        def of(kind, spans=spans):
            return [span for span in spans if span.kind == kind]

        holds = sorted((span.name, span.source) for span in of("hold") if span.source)
        statuses = sorted((span.layers.instance, span.name, span.layers) for span in of("status"))
        assert [span.value for span in of("health")] == [snapshot["health"]]
        assert {span.name: span.value for span in of("resource")} == snapshot["resources"]
        assert [span.name for span in of("ability")] == snapshot["running"]
        assert [span.value for span in of("phase")] == [snapshot["phase"]]
        assert [span.value for span in of("queued")] == snapshot["queued"]
        assert sorted(span.name for span in of("hold") if not span.source) == snapshot["fixed"]
        assert holds == [(hold["tag"], hold["source"]) for hold in snapshot["holds"]]
        assert {span.name for span in of("tag")} == {span.name for span in of("hold")}
        assert [
            (name, each.stacks, each.remaining, each.stacks * each.magnitude)
            for _, name, each in statuses
        ] == [
            (each["status"], each["stacks"], each["remaining"], each["value"])
            for each in snapshot["statuses"]
        ]


@pytest.mark.parametrize("case", sorted(CONFORMANCE.glob("cases/*.toml")), ids=lambda p: p.stem)
def test_the_state_agrees_with_each_snapshot_of_a_conformance_case(case, tmp_path):
    log = tmp_path / "case.jsonl"
    records = trio.run(lambda: play(load_scenario(case), log=log)).records
    inspection = inspect_log(log)
    assert [step.seq for step in inspection.steps] == [each["seq"] for each in records[1:-1]]
    assert_agrees_with_snapshots(inspection, records)


@pytest.mark.parametrize(("seed", "chaos"), [(0, False), (1, False), (2, True), (3, True)])
def test_the_state_agrees_with_each_snapshot_of_a_random_battle(seed, chaos, brawl, tmp_path):
    records = brawl(tmp_path / "brawl.jsonl", seed, 3000, chaos)
    assert len(records.find("snapshot")) > 50
    assert_agrees_with_snapshots(inspect_log(tmp_path / "brawl.jsonl"), records)


def changes(log, record):
    step = inspect_log(log).steps[record["seq"] - 1]
    return [(each.who, each.name, each.before, each.after) for each in step.changes or ()]


def test_a_start_shows_the_instance_and_its_cost(fought):
    log, records = fought(Press(ability="slash"))
    assert changes(log, records.one("activation")) == [
        (1, "slash", None, "action 1"),
        (1, "stamina", 100, 90),
    ]


def test_a_refusal_changes_nothing(fought):
    log, records = fought(Press(ability="slash"), Press(ability="jab"))
    assert changes(log, records.one("activation", "priority_blocked")) == []


def test_a_cancelling_press_moves_the_phase_and_its_release_clears_it(fought):
    log, records = fought(Press(ability="slash"), 12, Press(ability="dodge"))
    assert changes(log, records.one("buffer", "higher_cancels")) == [
        (1, "phase", "in_window", "awaiting_release"),
        (1, "press", None, "dodge"),
    ]
    assert changes(log, records.one("buffer", "released")) == [
        (1, "phase", "awaiting_release", "idle"),
        (1, "press", "dodge", None),
    ]


def test_a_decay_changes_everybodys_statuses(fought):
    log, records = fought(Fact(status="whetted"), Fact(who=2, status="enrage"), Settle())
    decayed = changes(log, records.one("decay"))
    assert [(who, name, before[4:], after[4:]) for who, name, before, after in decayed] == [
        (1, "whetted", "2 to go", "1 to go"),
        (2, "enrage", "3 to go", "2 to go"),
    ]


def test_one_who_leaves_is_no_longer_alive(fought):
    log, records = fought(Leave(who=2))
    assert changes(log, records.one("roster", "left")) == [(2, "life", "alive", "left")]
