import json
import re

import pytest
import trio
import trio.testing
from kit import DUEL, RULES
from log_kit import brawl, forge, records_of, write
from seams import Shuffle

from tiltyard.actors import open_battle, replay
from tiltyard.logs import LogReader, audit
from tiltyard.messages import Press


@pytest.mark.parametrize("seed", range(8))
def test_hooks_listeners_and_reordering_replay_with_no_host_code(path, tiltyard, seed):
    brawl(path, seed, seam=Shuffle(seed) if seed % 2 else None)
    done = tiltyard("replay", path)
    assert (done.code, done.out) == (0, f"{path}: all {len(records_of(path))} records agree.\n")


def test_a_log_cut_after_any_record_replays_that_far(path):
    records = records_of(brawl(path, seed=3, steps=12, seam=Shuffle(3)))
    for count in range(1, len(records)):
        replayed = replay(records[:count])
        assert (replayed.records, replayed.difference, replayed.finished) == (count, None, False)


def test_a_cut_log_says_so(log, tiltyard):
    log.write_bytes(log.read_bytes()[:-3000])
    done = tiltyard("replay", log)
    assert done.code == 0
    assert "cut short in mid-line" in done.out


async def test_a_paced_battle_replays(path, autojump_clock):
    async with open_battle(RULES, DUEL, paced=True, log=path) as battle:
        for ability in ("slash", "jab", "dodge", "parry"):
            await battle.send(Press(ability=ability))
            await trio.sleep(0.19)
    replayed = replay(LogReader(path))
    assert (replayed.difference, replayed.finished) == (None, True)
    assert all("time" in each for each in records_of(path) if each["event"] == "input")


async def test_a_battle_cancelled_at_any_record_replays_and_audits(tmp_path):
    async def cancelled_at(seq):
        path = tmp_path / f"{seq}.jsonl"
        with trio.CancelScope() as scope:
            taps = [lambda record: record["seq"] == seq and scope.cancel()]
            async with open_battle(RULES, DUEL, log=path, taps=taps) as battle:
                await battle.send_together(Press(ability="slash"), Press(who=2, ability="bash"))
                await battle.advance(30)
        return path

    quiet = set()
    for seq in range(1, 26):
        path = await cancelled_at(seq)
        replayed = replay(LogReader(path))
        assert (replayed.difference, replayed.finished) == (None, True)
        assert audit(path).violations == ()
        quiet.add(records_of(path)[-1]["quiet"])
    assert False in quiet


def test_an_edit_under_a_forged_digest_is_shown_side_by_side(log, tiltyard):
    records = records_of(log)
    hit = next(each for each in records if each["event"] == "damage")
    base, hit["terms"]["base"] = hit["terms"]["base"], 999
    done = tiltyard("replay", forge(log, records))
    assert done.code == 1
    assert f"battle.jsonl:{hit['seq'] + 1}: the replay differs at record {hit['seq']}" in done.out
    assert re.findall(r"^! +(\S+) +(\S+) +(\S+)", done.out, re.M) == [
        ("terms.base", "999", str(base))
    ]
    report = json.loads(tiltyard("replay", log, "--json").out)
    assert report["difference"]["replayed"]["terms"]["base"] == base


def test_no_line_can_be_removed_or_changed_unnoticed(path):
    records = records_of(brawl(path, seed=3, steps=8, seam=Shuffle(3)))
    for at in range(1, len(records) - 1):
        before, after = records[:at], records[at + 1 :]
        assert replay(before + after).difference
        assert replay([*before, records[at] | {"tick": 999}, *after]).records == at


def test_a_differing_version_is_named(log, tiltyard):
    header, *rest = records_of(log)
    done = tiltyard("replay", forge(log, [header | {"version": "0.0.9"}, *rest]))
    assert done.code == 0
    assert f"tiltyard 0.0.9 wrote this log, and {header['version']} replayed it." in done.out


def test_a_broken_header_names_its_line_and_field(log, tiltyard):
    header, *rest = records_of(log)
    header["rules"]["grace"] = "long"
    done = tiltyard("replay", write(log, [header, *rest]))
    assert done.code == 2
    assert "battle.jsonl:1: is damaged: grace: expected a whole number" in done.err


def test_a_huge_difference_is_shown_in_part(log, tiltyard):
    records = records_of(log)
    hit = next(each for each in records if each["event"] == "damage")
    hit |= {"via": "a " * 100_000, "x": {f"k{n}": n for n in range(5000)}}
    done = tiltyard("replay", write(log, records))
    assert (done.code, "--json" in done.out) == (1, True)
    assert len(done.out) < 20_000


@pytest.mark.parametrize("seed", range(6))
def test_another_revision_that_decides_the_same_shows_no_difference(path, seed):
    header, *rest = records_of(brawl(path, seed))
    replayed = replay([header | {"revision": 99}, *rest])
    assert (replayed.difference, replayed.finished, replayed.exact_from) == (None, True, None)


def test_a_whole_log_is_compared_from_its_header_and_nothing_may_follow_its_footer(log):
    records = records_of(log)
    assert replay(records).exact_from == 0
    extra = records[1] | {"seq": len(records)}
    difference = replay([*records, extra]).difference
    assert (difference.seq, difference.logged, difference.replayed) == (len(records), extra, None)
