import pytest

from tiltyard.actors import load_scenario, play
from tiltyard.actors.scenarios import expecting, playing
from tiltyard.actors.scenarios.expecting import unmet
from tiltyard.messages import BadInput

RECORD = {"event": "hit", "amount": 1, "terms": {"base": 2, "die": None}, "by": [{"a": 1}, 2]}


@pytest.mark.parametrize(
    ("wanted", "matches"),
    [
        ({}, True),
        ({"terms": {}}, True),
        ({"terms": {"base": 2}, "by": [{}, 2]}, True),
        ({"amount": True}, False),
        ({"amount": 1.0}, False),
        ({"amount": {}}, False),
        ({"terms": {"amount": 1}}, False),
        ({"by": [{"a": 1}]}, False),
        ({"by": [2, {"a": 1}]}, False),
    ],
)
def test_a_table_matches_in_part_and_a_list_in_full(wanted, matches):
    assert (unmet([wanted], [RECORD]) == []) == matches
    assert (expecting.differing(wanted, RECORD) == []) == matches


def test_expectations_keep_their_order_and_counts_stand_outside_it():
    records = [{"n": 1}, {"n": 2}, {"n": 1}]
    wanted = [{"n": 2}, {"n": 1, "count": 2}, {"n": 1}, {"n": 1}, {"n": 2, "count": 0}, {"n": 3}]
    assert [(each.index, each.cause) for each in unmet(wanted, records)] == [
        (3, "it matches only before the last expectation"),
        (4, "1 records match, not 0"),
        (5, "no record matches"),
    ]


@pytest.mark.parametrize("offset", [0, 10**6], ids=["met", "unmet"])
def test_the_work_grows_with_the_records_plus_the_expectations(offset, monkeypatch):
    calls, traits = [], expecting._traits
    monkeypatch.setattr(expecting, "_traits", lambda *each: calls.append(1) or traits(*each))
    records = [{"event": "hit", "terms": {"base": n}} for n in range(500)]
    failures = unmet([{"terms": {"base": n + offset}} for n in range(500)], records)
    assert len(failures) == (500 if offset else 0)
    assert len(calls) < 100 * len(records)


async def test_a_scenario_that_would_fill_the_memory_with_records_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(playing, "MOST_RECORDS", 100)
    (file := tmp_path / "long.toml").write_text("""
        round_ticks = 1
        combatants = [{ name = "a", side = "hero" }, { name = "b", side = "enemy" }]
        steps = [{ do = "wait", ticks = 10000000 }]
    """)
    with pytest.raises(BadInput, match=r"steps: make more than 100 records by tick \d\d$"):
        await play(load_scenario(file))


def test_a_flood_of_failures_is_counted_and_not_listed(tmp_path, tiltyard):
    (file := tmp_path / "many.toml").write_text(
        'combatants = [{ name = "a", side = "hero" }]\n' + "[[expect]]\ntick = 5\n" * 50
    )
    done = tiltyard("run", file)
    assert (done.code, done.out.count("] fails")) == (1, 20)
    assert "... and 30 more fail." in done.out
