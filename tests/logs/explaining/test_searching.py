import gzip
import json
import shutil
import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import trio
import trio.testing
from kit import GOBLIN, HERO, RULES, Fight

from tiltyard.actors import open_battle
from tiltyard.logs import search
from tiltyard.logs.explaining.moments import Moment
from tiltyard.logs.explaining.searching import MOST_MATCHES
from tiltyard.messages import BadInput, Press

SHANGHAI = ZoneInfo("Asia/Shanghai")
ALICE = HERO | {"meta": {"account": {"player": "alice", "id": 7001}}}


def paced(log, began, hero, *steps):
    """Log a battle in real time that begins at `began`, UTC. A number is a pause in seconds."""

    def wall_clock():
        now = datetime.fromisoformat(began).replace(tzinfo=UTC)
        return (now + timedelta(seconds=trio.current_time())).isoformat(timespec="milliseconds")

    async def play():
        async with open_battle(RULES, [hero, GOBLIN], paced=True, log=log) as battle:
            for step in steps:
                if isinstance(step, Press):
                    await battle.send(step)
                else:
                    await trio.sleep(step)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tiltyard.actors.battle.wall_clock", wall_clock)
        patch.setattr("tiltyard.actors.opening.wall_clock", wall_clock)
        trio.run(play, clock=trio.testing.MockClock(autojump_threshold=0))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    dodge, parry, slash = (Press(ability=name) for name in ("dodge", "parry", "slash"))
    refused = Press(ability="dodge", id="@1:d2")
    paced(folder / "a.jsonl", "2026-03-01T13:03:00", ALICE, dodge, 70, parry, refused, 5, dodge)
    jab = Press(ability="jab", id=9, meta={"user": "bob"})
    paced(folder / "b.jsonl", "2026-03-02T13:04:10", HERO, slash, 0.2, jab, dodge, 1)
    (folder / "b.jsonl.gz").write_bytes(gzip.compress((folder / "b.jsonl").read_bytes()))
    (folder / "b.jsonl").unlink()
    (folder / "server.pid").write_text("1")
    return folder


def reasons(found):
    return [match.reason for match in found.matches]


def test_why_did_my_dodge_not_come_out(folder, tiltyard):
    question = "--who", "alice", "--ability", "dodge", "--at", "21:04", "--zone", "Asia/Shanghai"
    done = tiltyard("why", folder, *question)
    assert (done.code, done.err) == (0, "")
    assert done.out.startswith("2 presses of dodge by alice at 21:04 on any day (Asia/Shanghai)")
    assert "2026-03-01 21:04:10.000+08:00" in done.out
    assert "In the way was hero#1's parry" in done.out
    found = json.loads(tiltyard("why", folder, *question, "--json").out)
    assert [each["reason"] for each in found["matches"]] == ["priority_blocked", "started"]
    assert [each["decision"]["record"]["command"] for each in found["stories"]] == ["@1:d2"]


@pytest.mark.parametrize(
    ("who", "total"),
    [("Alice", 4), ("player=alice", 4), ("7001", 4), ("bob", 1), ("user=bob", 1), ("user=alice", 0)]
    + [(name, 7) for name in ("hero", "1", "#1", "hero#1")],
)
def test_a_player_is_known_by_meta_name_or_number(folder, who, total):
    assert search([folder], who=who).total == total


@pytest.mark.parametrize(
    ("at", "total"),
    [
        ("21:04", 3),
        ("9:04 pm", 3),
        ("13:04Z", 3),
        ("08:04-05:00", 3),
        ("21:04:15", 1),
        ("2026-03-01 21:04", 2),
        ("2026-03-02T13:04:10.2+00:00", 1),
        ("2026-03-01", 3),
        ("13:04", 0),
    ],
)
def test_a_time_is_as_wide_as_it_is_written(folder, at, total):
    assert search([folder], ability="dodge", at=at, zone=SHANGHAI).total == total


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs tzset")
def test_the_zone_is_this_machines_unless_named(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        found = search([folder], ability="dodge", at="8:04")
    time.tzset()
    assert found.total == 3
    assert "this machine's time" in found.summary


def test_an_hour_that_comes_twice_matches_twice_and_midnight_is_no_gap():
    repeated = Moment.read("1:30", ZoneInfo("America/New_York"))
    assert [repeated.gap(datetime(2026, 11, 1, h, 30, tzinfo=UTC)) for h in (5, 6)] == [None, None]
    before_midnight = datetime(2026, 1, 1, 23, 59, tzinfo=UTC)
    assert Moment.read("00:01Z").gap(before_midnight) == timedelta(minutes=2)


@pytest.mark.parametrize("at", ["", "soon", "25:00", "13:04 pm", "2026-02-30", "01/02/2026 21:04"])
def test_a_time_that_cannot_be_read_is_refused(folder, at):
    with pytest.raises(BadInput, match="is no time like 21:04"):
        search([folder], at=at)


def test_an_unknown_zone_is_refused(folder, tiltyard):
    done = tiltyard("why", folder, "--at", "21:04", "--zone", "Shanghai")
    assert done.code == 2
    assert "unknown time zone 'Shanghai'" in done.err


def test_a_command_is_found_by_its_id_with_its_final_verdict(folder):
    found = search([folder], command="9")
    assert reasons(found) == ["dropped"]
    assert "hero#1 presses dodge." in [step.sentence for step in found.stories[0].chain]
    assert reasons(search([folder], command="d2")) == ["priority_blocked"]


def test_no_such_press_shows_the_nearest(folder, tiltyard):
    done = tiltyard("why", folder, "--who", "alice", "--ability", "parry", "--at", "13:05Z")
    assert done.code == 1
    assert "No press of parry by alice at 13:05 on any day (UTC) in 2 logs" in done.out
    assert "13:04:10.000+00:00" in done.out


def test_no_such_press_shows_what_was_pressed_instead(folder):
    found = search([folder], who="alice", ability="slash", at="13:03Z")
    assert [match.asked for match in found.near] == ["hero#1 presses dodge."]


def test_no_such_press_says_which_part_of_the_question_failed(folder):
    assert search([folder], who="carol").summary.startswith("Nobody in 2 logs has 'carol'")
    assert "did you mean 'dodge'" in search([folder], ability="doge").summary


def test_a_combo_is_found_by_its_button_or_by_what_that_meant(path):
    with Fight('abilities.tap = { ticks = 9, combo = ["kick"] }', log=path) as fight:
        fight.send_together(Press(ability="tap"), Press(ability="tap"))
    assert (search([path], ability="tap").total, search([path], ability="kick").total) == (2, 1)


def test_an_unpaced_battles_times_are_estimates(path):
    with Fight(log=path) as fight:
        fight.advance(60 * 3600)
        fight.send(Press(ability="jab"))
    then = datetime.fromisoformat(fight.log[0]["time"]) + timedelta(hours=1)
    [match] = search([path], at=then.isoformat()).matches
    assert (str(match.time).startswith("about"), match.time.at) == (True, then)


def test_a_press_that_is_still_queued_in_an_open_log_says_so(path):
    with Fight(log=path) as fight:
        fight.send(Press(ability="slash"))
        fight.advance(10)
        fight.send(Press(ability="jab"))
        found = search([path], ability="jab")
    assert reasons(found) == ["buffered"]
    assert "still being written" in found.stories[0].caveat


def test_many_matches_are_counted_and_the_latest_kept(path):
    with Fight(log=path) as fight:
        *_, last = fight.send_together(*[Press(ability="meteor")] * 300)
    found = search([path], ability="meteor")
    assert (found.total, len(found.matches)) == (300, MOST_MATCHES)
    assert [story.decision.record["seq"] for story in found.stories] == [last.seq]


def test_a_damaged_log_does_not_hide_the_answer_in_another(folder, tmp_path, tiltyard):
    shutil.copy(folder / "a.jsonl", tmp_path)
    (tmp_path / "0.jsonl").write_text("junk\n")
    done = tiltyard("why", tmp_path, "--command", "d2")
    assert done.code == 2
    assert "0.jsonl:1: is not a tiltyard log" in done.err
    assert "In the way was hero#1's parry" in done.out
