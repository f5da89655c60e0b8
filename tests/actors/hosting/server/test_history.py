"""A player's events come from typed records while it is there, and from the log on its return."""

import io
from random import Random

import orjson
import pytest
from actors.visibility.mirror import plain
from kit import ROOT

from actors.visibility import games
from tiltyard.actors import SyncBattle
from tiltyard.actors.hosting.server import history
from tiltyard.actors.hosting.server.history import EventHistory
from tiltyard.combat import read_rules
from tiltyard.logs import LogReader
from tiltyard.messages import BattleState, Press, to_json

RELEASED_LOGS = sorted((ROOT / "tests" / "released").glob("[a-z]*/*.jsonl.gz"))


class Log(io.BytesIO):
    bytes_read = 0

    def readline(self):
        line = super().readline()
        self.bytes_read += len(line)
        return line


@pytest.fixture
def fought(tmp_path, monkeypatch):
    """Histories that followed a battle with secrets, and its last state, its events and its log."""
    monkeypatch.setattr(history, "_RECORDS_PER_BOOKMARK", 50)
    dice, path, events = Random(3), tmp_path / "b.jsonl", []

    def fight(most_bytes):
        with SyncBattle(games.rules_of(dice, inert=False), games.ROSTER, log=path) as battle:
            followed = EventHistory(battle.save(), most_bytes)
            battle.watch(lambda records: events.extend(followed.events(records, [3])[3]))
            for _ in range(40):
                battle.send(games.secret_command(dice))
                battle.send(games.open_command(dice))
            restarted = EventHistory(battle.save(), most_bytes)
            last = battle.statistics().records - 1
        return (followed, restarted), last, plain(events), Log(path.read_bytes())

    return fight


def test_the_missed_events_are_those_that_were_sent_live_also_after_a_restart(fought):
    histories, last, events, log = fought(2**24)
    for each in histories:
        for seen in range(0, len(events), 7):
            missed, gap, _ = each.missed(3, events[seen]["seq"], last, True, log)
            assert (plain(missed), gap) == (events[seen + 1 :], False)


def test_a_since_that_counts_records_tells_nothing_in_a_battle_with_secrets(fought):
    (followed, _), last, _, log = fought(2**24)
    for since in (1, last, last + 1):
        assert followed.missed(3, since, last, True, log)[:2] == ([], True)


def test_what_is_too_old_is_a_gap_and_is_read_at_most_once(fought):
    histories, last, events, log = fought(10_000)
    for each in histories:
        each.missed(3, 0, last, True, log)
        log.bytes_read = 0
        missed, gap, _ = each.missed(3, 0, last, True, log)
        assert gap
        assert missed
        assert plain(missed) == events[-len(missed) :]
        assert log.bytes_read < len(log.getvalue()) / 2


def test_a_damaged_log_is_a_gap(fought):
    (followed, _), last, _, log = fought(2**24)
    assert followed.missed(3, 0, last, True, Log(log.getvalue()[:-2000]))[:2] == ([], True)


@pytest.mark.parametrize("path", RELEASED_LOGS, ids=lambda path: path.name)
def test_a_log_of_the_first_release_gives_its_events(path):
    *records, _ = LogReader(path)
    state = BattleState(id="b", seed=0, rules=read_rules({}), records=len(records))
    log = Log(b"".join(orjson.dumps(each) + b"\n" for each in records))
    missed, gap, _ = EventHistory(state, 2**26).missed(1, 0, len(records) - 1, False, log)
    assert not gap
    for event in ("tag", "ended", "payout", "death"):
        logged = [each["seq"] for each in records if each["event"] == event]
        assert [each["seq"] for each in missed if each["event"] == event] == logged


def test_a_returning_player_is_not_told_twice_of_what_a_resumption_did_again():
    rules, lines = read_rules({"abilities": {"wave": {}}}), []
    with SyncBattle(rules, [{"name": "a", "side": "hero"}], taps=[lines.append]) as battle:
        before = battle.save()
        battle.send(Press(ability="wave"))
        cut_short = lines[before.records :]
    rest, seq = before.records, cut_short[-1]["seq"] + 1
    before.records = seq + 1
    resumed = {"revision": 2, "version": "0", "rest": rest, "again": [], "state": to_json(before)}
    resumed |= {"seq": seq, "tick": 0, "round": 1, "actor": "host", "cause": None}
    again = [each | {"seq": number} for number, each in enumerate(cut_short, seq + 1)]
    lines = [*lines[:seq], resumed | {"event": "engine", "reason": "resumed"}, *again]
    before.records = lines[-1]["seq"] + 1
    log = Log(b"".join(orjson.dumps(each) + b"\n" for each in lines))
    missed, *_ = EventHistory(before, 2**20).missed(1, rest - 1, lines[-1]["seq"], False, log)
    assert [each["seq"] > seq for each in missed if each["event"] == "activation"] == [True]
