import json
import os
import pty
import tracemalloc
from collections import Counter

import pytest
from kit import GOBLIN, Fight, run_installed
from log_kit import brawl, forge, records_of, write
from seams import Shuffle

from tiltyard.actors import SyncBattle
from tiltyard.logs import audit, auditing
from tiltyard.messages import Apply, Fighter, Leave, Press, Side, Spawn, effects


def broken(log):
    return {each.invariant for each in audit(log).violations}


@pytest.mark.parametrize("seed", range(4))
def test_a_real_log_is_clean_and_sealed(path, seed):
    result = audit(brawl(path, seed, seam=Shuffle(seed) if seed % 2 else None))
    assert (result.violations, result.sealed, result.caveat) == ((), True, None)
    assert result.records == len(records_of(path))


def test_decisions_are_counted_by_reason_ability_and_combatant(path):
    with Fight(roster=[GOBLIN, GOBLIN], log=path) as fight:
        for who, ability in (1, "parry"), (1, "parry"), (1, "kick"), (2, "kick"):
            fight.send(Press(who=who, ability=ability))
    counts = audit(path).counts
    started, blocked = ("activation", "started"), ("activation", "priority_blocked")
    assert counts.by_reason == Counter((r["event"], r["reason"]) for r in fight.log[1:-1])
    assert counts.by_ability == {name: {started: 1, blocked: 1} for name in ("parry", "kick")}
    assert [counts.by_combatant[f"goblin#{who}"][blocked] for who in (1, 2)] == [2, 0]


def test_any_line_removed_swapped_or_edited_is_found(path):
    records = records_of(brawl(path, seed=1, steps=5))
    for at in range(1, len(records) - 1):
        before, this, following, after = records[:at], *records[at : at + 2], records[at + 2 :]
        assert {"sequence", "digest"} <= broken(write(path, [*before, following, *after]))
        assert "sequence" in broken(write(path, [*before, following, this, *after]))
        edited = this | {"battle": "another"}
        assert broken(write(path, [*before, edited, following, *after])) == {"digest"}


def test_the_digest_covers_header_and_footer_but_for_the_time(log):
    header, *middle, footer = records_of(log)
    assert broken(write(log, [header | {"seed": 2}, *middle, footer])) == {"digest"}
    assert broken(write(log, [header, *middle, footer | {"quiet": False}])) == {"digest"}
    assert not broken(write(log, [header | {"time": "2001-01-01T00:00:00Z"}, *middle, footer]))
    del footer["digest"]
    assert broken(write(log, [header, *middle, footer])) == {"digest"}


@pytest.mark.parametrize("tail", [lambda data: data, lambda data: data[:50]])
def test_nothing_may_follow_the_footer(log, tail):
    lines = len(records_of(log))
    log.write_bytes(log.read_bytes() + tail(log.read_bytes()))
    [found] = audit(log).violations
    assert (found.line, found.message) == (lines + 1, "this comes after the footer")


def test_a_forged_digest_does_not_hide_a_broken_invariant(log, tiltyard):
    records = records_of(log)
    hit = next(each for each in records if each["event"] == "damage")
    hit["health"] += 1
    assert audit(forge(log, records)).sealed
    done = tiltyard("audit", log)
    assert done.code == 1
    assert f"battle.jsonl:{hit['seq'] + 1}: health_adds_up, record {hit['seq']}" in done.out


def test_a_cut_log_is_audited_as_far_as_it_goes(log, tiltyard):
    log.write_bytes(log.read_bytes()[:-3000])
    done = tiltyard("audit", log, "--live")
    assert done.code == 0
    assert "last whole record; there is no digest to check" in done.out
    assert tiltyard("audit", log).code == 1


def test_a_log_that_has_lost_its_killing_blow_and_footer_fails_unless_it_is_live(path, tiltyard):
    with Fight(log=path) as fight:
        fight.send(Apply(effects=(effects.Damage(amount=999),)))
    assert tiltyard("audit", path).code == 0
    write(path, fight.log[: fight.log.one("damage")["seq"]])
    done = tiltyard("audit", path)
    assert done.code == tiltyard("audit", path, "--json").code == 1
    assert "no violation, 1 not whole." in done.out
    assert "--live" in done.out
    assert tiltyard("audit", path, "--live").code == 0


def test_live_excuses_no_violation(log, tiltyard):
    records = records_of(log)[:-1]
    next(each for each in records if each["event"] == "damage")["health"] += 1
    assert tiltyard("audit", write(log, records), "--live").code == 1


def test_a_log_that_goes_on_from_a_save_is_clean_and_counted_by_name(path):
    with SyncBattle(Fight().save(), log=path) as battle:
        battle.send(Press(ability="kick"))
    result = audit(path)
    assert (result.violations, result.sealed) == ((), True)
    assert list(result.counts.by_combatant) == ["hero#1"]
    header, _, *rest = records_of(path)
    assert "sequence" in broken(write(path, [header, *rest]))


def test_a_folder_is_audited_past_a_damaged_log(tmp_path, tiltyard):
    sizes = [len(records_of(brawl(tmp_path / f"{n}.jsonl", n, steps=5))) for n in (1, 2)]
    assert f"2 logs, {sum(sizes)} records: no violation." in tiltyard("audit", tmp_path).out
    (tmp_path / "0.jsonl").write_text("junk\n")
    done = tiltyard("audit", tmp_path, "--json")
    report = json.loads(done.out)
    assert done.code == 2
    assert [each["records"] for each in report["logs"]] == sizes
    assert report["counts"]["by_reason"]["battle.began"] == 2
    assert "0.jsonl:1" in report["errors"][0]


def test_memory_does_not_grow_with_a_battle_of_ever_new_names(tmp_path, monkeypatch):
    monkeypatch.setattr(auditing, "MOST_NAMES", 20)
    monkeypatch.setattr(auditing, "_BATCH_BYTES", 10_000)

    def peak(waves):
        log = tmp_path / f"{waves}.jsonl"
        with Fight('victory = "host"', log=log, taps=[]) as fight:
            for wave in range(waves):
                who = fight.send(Spawn(fighter=Fighter(name=f"w{wave}", side=Side.ENEMY))).who
                fight.send(Press(who=who, ability=f"x{wave}"))
                fight.send(Leave(who=who))
        tracemalloc.start()
        result = audit(log)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert result.counts.by_ability["(others)"].total() == waves - 20
        return most

    assert peak(600) < 1.2 * peak(60)


def test_progress_is_told_in_bytes_of_the_file(log, monkeypatch):
    monkeypatch.setattr(auditing, "_BATCH_BYTES", 1)
    positions = []
    audit(log, positions.append)
    assert positions == sorted(set(positions))
    assert positions[-1] == log.stat().st_size


def test_a_terminal_gets_a_progress_bar(log):
    ours, theirs = pty.openpty()
    done = run_installed("audit", log, "--json", stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert done.returncode == 0
    assert b"Auditing" in shown
    assert json.loads(done.stdout)["logs"][0]["sealed"]


def test_a_damaged_envelope_is_found_with_no_digest_to_help(log):
    records = records_of(log)[:-1]
    records[5]["tick"] = "soon"
    assert "well_formed" in broken(write(log, records))
