"""What-ifs, held against battles that were really played that way."""

import gzip
import json
import random

import pytest
from attrs import evolve
from kit import GOBLIN, HERO, ROOT, Fight, Log, rules_with
from log_kit import FORMAT_1, brawl, records_of, write

from tiltyard.actors import SyncBattle, replay
from tiltyard.actors.hosting import open_arena
from tiltyard.actors.whatif import survey, whatif
from tiltyard.combat import Hooks
from tiltyard.logs import LogError, LogReader, audit
from tiltyard.logs.recap import recap
from tiltyard.messages import (
    BadInput,
    Cancel,
    Fighter,
    Plan,
    Press,
    Reload,
    Settle,
    Spawn,
    effects,
)

TOML = """
[abilities]
smite.ticks = 30
smite.markers = [{ name = "m", at = 20, effects = [{ do = "damage", amount = 100 }] }]
poke.markers = [{ name = "m", at = 0, effects = [{ do = "damage", amount = 10 }] }]
guard.markers = [{ name = "m", at = 0, effects = [{ do = "grant", status = "wall", to = "self" }] }]
call.markers = [{ name = "m", at = 0, effects = [{ do = "spawn", fighter = "wolf" }] }]
halve.markers = [{ name = "m", at = 0, effects = [{ do = "custom", hook = "halve" }] }]

[statuses]
wall = { duration_ticks = 10, magnitude = 60, unit = "flat", modifies = "absorb" }

[fighters.wolf]
health = 5
"""
RULES = rules_with(TOML)
WEAKER = rules_with(TOML.replace("amount = 100", "amount = 70"))
HOOKS = Hooks(effects={"halve": lambda asked: [effects.Damage(amount=asked.health // 2)]})
SMITE, POKE = Press(who=2, ability="smite"), Press(ability="poke")
RELEASED = ROOT / "tests" / "released"


def fought(path, *commands, roster=(HERO, GOBLIN), rules=RULES):
    with Fight(rules, roster, log=path, hooks=HOOKS, id="duel") as fight:
        fight.play(*commands)
    return fight.log


def outcomes(records):
    """All but the numbering and the waits."""
    keys = "tick", "event", "reason", "who", "ability", "via", "health"
    return [
        [each.get(key) for key in keys]
        for each in records
        if each["event"] not in ("header", "footer", "input", "clock")
    ]


@pytest.fixture
def other(tmp_path):
    return tmp_path / "other.jsonl"


def test_a_press_in_the_middle_of_a_wait_saves_a_life(path, other):
    log = fought(path, SMITE, 40)
    answer = whatif(path, at=15, press=["hero:guard"], out=other)
    assert [each.sentence for each in answer.added] == ["hero#1 starts guard as action 1."]
    assert (answer.divergence.would_be.tick, answer.outcome_changed) == (15, True)
    assert answer.health.was.seq == log.one("damage")["seq"]
    assert records_of(other)[answer.health.would_be.seq]["health"] == 60
    assert (answer.was.winner, answer.was.tick) == ("enemy", 20)
    assert (answer.would_be.outcome, answer.would_be.combatants["hero#1"].health) == (None, 60)
    real = fought(None, SMITE, 15, Press(ability="guard"), 25)
    assert records_of(other)[1:-1] == real[1:-1]


@pytest.mark.parametrize("drop", ["4", "#4", "goblin:smite", "2:*", "goblin#2:smite@0"])
def test_an_input_is_dropped_by_its_number_or_by_who_pressed_what(drop, path):
    fought(path, SMITE, 5, POKE, 40)
    answer = whatif(path, drop=[drop])
    assert [each.seq for each in answer.dropped] == [4]
    assert [each.health for each in answer.would_be.combatants.values()] == [100, 90]


def test_dropping_begins_at_the_tick_given(path):
    fought(path, POKE, 5, POKE, 5, POKE)
    assert [each.tick for each in whatif(path, at=5, drop=["hero:poke"]).dropped] == [5, 10]


def test_a_press_names_its_target_and_its_own_tick(path):
    fought(path, 10, roster=(HERO, GOBLIN, GOBLIN))
    answer = whatif(path, press=["hero:poke:goblin#3@7"])
    assert (answer.health.was, answer.health.would_be.tick) == (None, 7)
    assert answer.would_be.combatants["goblin#3"].health == 90


def test_where_no_time_passes_a_plan_takes_the_place_of_an_input(path):
    seq = fought(path, Settle(), Plan(ability="guard"), Settle()).one("input", do="plan")["seq"]
    answer = whatif(path, drop=[str(seq)], plan=[f"hero:poke@#{seq}"])
    assert "deals 10 to goblin#2" in answer.health.would_be.sentence
    assert answer.would_be.round == answer.was.round == 2


def test_other_rules_hold_from_the_start_or_from_a_tick(path, other):
    roster = (HERO | {"health": 500}, GOBLIN)
    fought(path, SMITE, 40, SMITE, 40, roster=roster)
    assert whatif(path, rules=WEAKER, out=other).divergence.was.tick == 20
    assert (
        records_of(other)[1:-1]
        == fought(None, SMITE, 40, SMITE, 40, roster=roster, rules=WEAKER)[1:-1]
    )
    assert whatif(path, rules=WEAKER, at=35).would_be.combatants["hero#1"].health == 330
    with pytest.raises(BadInput, match="tick_rate"):
        whatif(path, rules=evolve(WEAKER, tick_rate=30), at=35)


def test_other_rules_hold_for_a_log_that_goes_on_from_a_saved_state(path):
    with Fight(RULES, hooks=HOOKS) as fight:
        fight.advance(50)
        saved = fight.save()
    with SyncBattle(saved, log=path, hooks=HOOKS) as battle:
        battle.send(SMITE)
        battle.advance(40)
    assert whatif(path).divergence is None
    assert whatif(path, rules=WEAKER).would_be.combatants["hero#1"].health == 30


@pytest.mark.parametrize(
    ("slower", "tick"),
    [
        ('{ name = "m", at = 28, effects = [{ do = "damage", amount = 100 }] }', 28),
        ('{ name = "m", at = 20, delay = 50, effects = [{ do = "damage", amount = 100 }] }', 70),
        ('{ name = "m", at = 20, effects = [{ do = "grant", status = "rot" }] }', 120),
    ],
)
def test_what_is_under_way_at_the_logs_end_plays_out(slower, tick, path, other):
    fought(path, SMITE, 20)
    answer = whatif(path, rules=smiting_with(slower), out=other)
    assert (answer.would_be.winner, answer.would_be.tick) == ("enemy", tick)
    assert (answer.was.tick, answer.outcome_changed) == (20, False)
    assert ["is played out" in each for each in answer.caveats] == [True]
    assert (replay(LogReader(other)).difference, audit(other).violations) == (None, ())


def smiting_with(marker):
    rot = (
        'rot = { duration_ticks = 200, period = 50, on_payout = [{ do = "damage", amount = 50 }] }'
    )
    old = '{ name = "m", at = 20, effects = [{ do = "damage", amount = 100 }] }'
    return rules_with(TOML.replace(old, marker).replace("[statuses]", f"[statuses]\n{rot}"))


def test_playing_out_has_a_limit(path):
    fought(path, SMITE, 20)
    slow = '{ name = "m", at = 20, delay = 3601, effects = [{ do = "damage", amount = 100 }] }'
    answer = whatif(path, rules=smiting_with(slow))
    assert (answer.would_be.outcome, "over 60 seconds" in answer.caveats[-1]) == (None, True)


def test_both_histories_play_out_but_only_if_they_differ(path):
    fought(path, SMITE, 10)
    assert whatif(path).was.tick == whatif(path, rules=WEAKER).would_be.tick == 10
    answer = whatif(path, press=["hero:poke@10"])
    assert (answer.was.winner, answer.would_be.winner, len(answer.caveats)) == ("enemy", "enemy", 1)


def test_a_player_may_be_named_by_the_meta_of_its_commands(path):
    fought(path, Press(who=2, ability="poke", meta={"user": "steam:765"}))
    assert len(whatif(path, drop=["user=steam:765:poke"]).dropped) == 1
    answer = whatif(path, press=["hero:poke:steam:765@0"])
    assert answer.would_be.combatants["goblin#2"].health == 90


def test_a_question_that_an_older_revision_never_asked_is_not_blamed_on_a_change():
    answer = whatif(RELEASED / "logs" / "hooks-9.jsonl.gz")
    assert (answer.divergence, "even with no change" in answer.needs_hooks) == (None, True)


def test_a_reload_in_the_log_is_pointed_out(path):
    fought(path, Reload(statuses={"wall": {"magnitude": 5}}))
    assert "reloads its rules" in whatif(path, rules=WEAKER).caveats[0]


def test_a_logged_cancel_follows_its_action_to_another_id_or_is_left_out(path, other):
    log = fought(path, 5, SMITE, 5, Cancel(who=2, action=1), 30)
    assert log.reasons("cancel") == ["accepted"]
    assert whatif(path, press=["goblin:guard@1"], out=other).health is None
    assert Log(records_of(other)).one("cancel", "accepted")["action"] > 1
    assert whatif(path, drop=["goblin:smite"]).unsent == 1


def test_a_logged_press_follows_its_combatant_to_another_number(path):
    ogre = Spawn(fighter=Fighter(name="ogre", side="enemy"))
    fought(path, 5, ogre, Press(ability="poke", target=3))
    standings = whatif(path, press=["goblin:call@1"]).would_be.combatants
    assert (standings["wolf#3"].health, standings["ogre#4"].health) == (5, 90)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_change_is_no_difference_with_hooks_listeners_and_clients(
    seed, path, other, host_failures
):
    records = Log(records_of(brawl(path, seed)))
    assert all(map(records.find, ("hook", "subscription")))
    answer = whatif(path, out=other)
    assert (answer.divergence, answer.needs_hooks, answer.caveats) == (None, None, ())
    assert (answer.was, answer.unsent) == (answer.would_be, 0)
    again = outcomes(records_of(other))
    assert again == outcomes(records)[: len(again)]
    assert answer.was.outcome
    assert (replay(LogReader(other)).difference, audit(other).violations) == (None, ())


@pytest.mark.parametrize("name", ["action_rpg", "free_for_all", "turn_duel"])
def test_with_no_change_an_example_gives_its_own_log_again(name, tiltyard, path, other):
    tiltyard("run", ROOT / "examples" / name / "scenario.toml", "--log", path)
    assert whatif(path, out=other).divergence is None
    again = records_of(other)[1:-1]
    assert again == records_of(path)[1 : len(again) + 1]
    assert len(again) > 50


def test_a_log_that_is_cut_anywhere_has_no_difference(path):
    fought(path, SMITE, 5, POKE, 40)
    records = records_of(path)
    for length in range(1, len(records)):
        answer = whatif(write(path, records[:length]))
        assert (answer.divergence, len(answer.caveats)) == (None, 1)


def test_a_hooks_answer_is_used_again_only_for_the_same_question(path, other):
    fought(path, 5, Press(ability="halve"), 5)
    assert whatif(path, press=["hero:poke@7"]).would_be.combatants["goblin#2"].health == 40
    stopped = whatif(path, press=["hero:poke@2"], out=other)
    assert "at tick 5 the effect hook halve" in stopped.needs_hooks
    assert (stopped.divergence.would_be.tick, stopped.would_be, other.exists()) == (2, None, False)
    answer = whatif(path, press=["hero:poke@2"], hooks=HOOKS)
    assert answer.would_be.combatants["goblin#2"].health == 45
    assert whatif(path, press=["hero:poke@2"], hooks=Hooks()).needs_hooks


def test_each_history_has_its_own_hooks_if_they_keep_state(path):
    def rising(blows=0):
        def blow(_):
            nonlocal blows
            blows += 1
            return [effects.Damage(amount=blows)]

        return Hooks(effects={"halve": blow}, copy=lambda: rising(blows))

    with Fight(RULES, log=path, hooks=rising()) as fight:
        fight.send(Press(ability="halve"))
        fight.advance(5)
    answer = whatif(path, press=["hero:halve@3"], hooks=rising())
    healths = [each.combatants["goblin#2"].health for each in (answer.was, answer.would_be)]
    assert (healths, answer.caveats) == ([100 - 1, 100 - 1 - 2], ())


def test_a_log_of_another_revision_is_played_by_this_one_and_says_so():
    answer = whatif(RELEASED / "logs" / "example-minesweeper.jsonl.gz")
    assert answer.divergence is None
    assert [each[:10] for each in answer.caveats] == ["Revision 1"]
    assert whatif(FORMAT_1).divergence is None


async def test_a_log_that_was_resumed_has_each_input_once(tmp_path, other):
    log = tmp_path / "cut-mid-settlement.jsonl"
    log.write_bytes(gzip.decompress((RELEASED / "arena" / f"{log.name}.gz").read_bytes()))
    async with open_arena(tmp_path) as arena:
        await arena.resume()
    [resumed] = Log(records_of(log)).find("engine")
    assert [each["do"] for each in resumed["again"]] == ["settle"]
    whatif(log, out=other)
    logged, played = (Log(records_of(each)).find("input", do="settle") for each in (log, other))
    assert len(played) == len(logged) - 1 == recap([log]).rounds


def test_a_log_that_the_rules_do_not_give_again_says_from_when(path):
    at = fought(path, 5, POKE).one("damage")["seq"]
    records = records_of(path)
    records[at]["health"] = 95
    assert "From tick 5 on" in whatif(write(path, records)).caveats[0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"press": ["hero:poke"]}, "needs a tick"),
        ({"press": ["hero@3"]}, "is not WHO:ABILITY"),
        ({"press": ["hero:pokke@3"]}, "did you mean 'poke'"),
        ({"press": ["zed:poke@3"]}, "Nobody in this log"),
        ({"press": ["herro:poke@3"]}, "Did you mean 'hero'"),
        ({"press": ["goblin:poke@3"]}, "goblin#2, goblin#3"),
        ({"at": 11}, "runs from 0 to 10"),
        ({"drop": ["2"]}, "record 2 is no input"),
        ({"drop": ["5"]}, "is a wait"),
        ({"drop": ["hero:poke"]}, "no input fits"),
    ],
)
def test_a_change_that_does_not_fit_the_log_is_refused(changes, cause, path, other):
    fought(path, 10, roster=(HERO, GOBLIN, GOBLIN))
    with pytest.raises(BadInput, match=cause):
        whatif(path, out=other, **changes)
    assert not other.exists()


@pytest.mark.parametrize("spoilt", [None, "x", [1], 10**12, -1])
def test_a_spoilt_field_is_an_error_or_harmless(spoilt, path, host_failures):
    fought(path, Press(ability="call"), Press(ability="guard"), 1, Press(ability="halve"))
    records, refused = records_of(path), 0
    fields = [(at, key) for at, record in enumerate(records) for key in record]
    for at, key in random.Random(str(spoilt)).sample(fields, 15):
        write(path, [*records[:at], records[at] | {key: spoilt}, *records[at + 1 :]])
        recap([path])
        refused += len(survey([path], None).errors)
    assert 0 < refused < 15


def test_no_log_is_overwritten(path):
    fought(path, POKE)
    before = path.read_bytes()
    with pytest.raises(LogError, match="never overwrites"):
        whatif(path, out=path)
    assert path.read_bytes() == before


def test_every_log_tool_opens_the_other_history(tiltyard, path, other):
    fought(path, SMITE, 40)
    done = tiltyard("whatif", path, "--at", 15, "--press", "hero:guard", "--log", other)
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert {"! outcome enemy wins undecided", "! hero#1 dead 60 of 100"} <= set(lines)
    assert "do not react" in lines[-1]
    page = "--out", other.with_suffix(".html")
    for tool, *rest in (
        ("why", 9),
        ("inspect", *page),
        *zip(("audit", "export", "recap", "replay")),
    ):
        assert (tool, tiltyard(tool, other, *rest).code) == (tool, 0)


def test_the_command_asks_for_hooks_and_takes_them(tiltyard, path):
    fought(path, 5, Press(ability="halve"))
    asking = "whatif", path, "--press", "hero:poke@2", "--json"
    done = tiltyard(*asking)
    assert (done.code, "--hooks" in done.err) == (2, True)
    done = tiltyard(*asking, "--hooks", f"{__name__}:HOOKS")
    assert json.loads(done.out)["would_be"]["combatants"]["goblin#2"]["health"] == 45


def test_a_patch_differs_if_it_changes_only_a_shield_or_a_summon_that_is_never_hit(path):
    def patched(old, new):
        return whatif(path, rules=rules_with(TOML.replace(old, new))).divergence.fields

    fought(path, Press(ability="guard"), Press(ability="call"), 5)
    assert patched("magnitude = 60", "magnitude = 99") == {"value": (60, 99)}
    assert [each["health"] for each in patched("health = 5", "health = 6")["fighter"]] == [5, 6]


def test_a_folder_tells_which_battles_a_patch_would_have_changed(tiltyard, tmp_path):
    fought(tmp_path / "killed.jsonl", SMITE, 40)
    fought(tmp_path / "hurt.jsonl", SMITE, 40, roster=(HERO | {"health": 500}, GOBLIN))
    fought(tmp_path / "same.jsonl", POKE, 40)
    found = survey([tmp_path], WEAKER).battles
    assert {each.log.stem: (bool(each.divergence), each.outcome_changed) for each in found} == {
        "hurt": (True, False),
        "killed": (True, True),
        "same": (False, False),
    }
    patch = tmp_path / "patch.toml"
    patch.write_text(TOML.replace("amount = 100", "amount = 70"))
    (tmp_path / "broken.jsonl").write_text("nonsense\n")
    done = tiltyard("whatif", tmp_path, "--rules", patch)
    assert "2 of 3 battles would differ, 1 in their outcome." in done.out
    assert (done.code, "broken.jsonl:1" in done.err) == (2, True)
    assert "for one log" in tiltyard("whatif", tmp_path, "--at", 3).err
