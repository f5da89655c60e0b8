"""A recap's figures, against battles that are small enough to add up on paper."""

import json
import tracemalloc
from collections import Counter

import pytest
from kit import GOBLIN, HERO, ROOT, Fight
from log_kit import HOSTILE, brawl, records_of, write

from tiltyard.actors import SyncBattle
from tiltyard.logs import LogReader, find_logs
from tiltyard.logs.recap import figures, recap, recap_of
from tiltyard.logs.recap.deaths import MOST_MOMENTS
from tiltyard.logs.recap.figures import Term, TimeHeld, Uptime
from tiltyard.messages import Apply, EndTurn, Leave, Press, Settle, To, effects

RULES = """
victory = "host"
attributes = { crit = {}, evasion = {} }

[damage]
miss = "chance(target.evasion)"
critical = "chance(caster.crit)"
dealt = "amount * (2 if critical else 1)"

[abilities]
poke.markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = 10 }] }]
crush.markers = [{ name = "hit", at = 0, effects = [{ do = "damage", amount = 500 }] }]
rest.cooldown = 999
rest.markers = [{ name = "m", at = 0, effects = [{ do = "heal", amount = 25 }] }]

[statuses]
keen = { duration_ticks = 10, modifiers = [{ attribute = "crit", set = 100 }] }
blur = { duration_ticks = 10, modifiers = [{ attribute = "evasion", set = 100 }] }
mark = { duration_ticks = 10, stack_policy = "independent" }
dazed = { duration_settlements = 2 }
ring = { permanent = true }
venom = { duration_ticks = 30, period = 10, on_payout = [{ do = "damage", amount = 3 }] }
ward = { duration_ticks = 99, magnitude = 14, unit = "flat", modifies = "absorb" }
"""
POKE, CRUSH = Press(who=2, ability="poke"), Press(who=2, ability="crush")


def grant(status, who=1):
    return Apply(who=who, effects=(effects.Grant(status=status, to=To.SELF),))


def fought(*commands, roster=(HERO, GOBLIN), **options):
    with Fight(RULES, roster, **options) as fight:
        fight.play(*commands)
    return fight.log


def test_what_hurt_most_is_what_took_most_health_and_not_the_largest_number():
    found = recap_of(fought(grant("ward"), *[POKE] * 8, CRUSH))
    taken = found.combatants["hero#1"].damage_taken
    poke, crush = taken.sources["poke"], taken.sources["crush"]
    assert (poke.count, poke.amount, poke.health, poke.absorbed, poke.overkill) == (
        8,
        80,
        66,
        14,
        0,
    )
    assert (crush.amount, crush.health, crush.overkill, crush.kills) == (500, 34, 466, 1)
    assert (taken.total.health, taken.total.others) == (100, {"goblin#2": 100})
    assert found.combatants["goblin#2"].damage_dealt.total.others == {"hero#1": 100}


def test_crits_misses_healing_and_refusals_are_counted():
    rest = Press(ability="rest")
    found = recap_of(fought(grant("keen", 2), POKE, 10, POKE, grant("blur"), POKE, *[rest] * 3))
    hero = found.combatants["hero#1"]
    poke = hero.damage_taken.sources["poke"]
    assert (poke.count, poke.misses, poke.terms) == (2, 1, {"critical": Term(2, 1, 1)})
    assert hero.healing_taken.total.health == hero.healing_dealt.sources["rest"].health == 25
    assert hero.refusals == {"rest": {"on_cooldown": 2}}


def test_overheal_is_apart_from_what_was_gained():
    rest = recap_of(fought(POKE, Press(ability="rest"))).combatants["hero#1"].healing_dealt.total
    assert (rest.amount, rest.health, rest.overheal, rest.overkill) == (25, 10, 15, 0)


def test_a_player_who_is_named_only_by_a_late_command_has_all_its_figures(tiltyard, path):
    log = fought(POKE, Press(ability="poke", meta={"user": "Alice"}), log=path)
    for found in (recap([path], who="user=alice"), recap_of(iter(log), who="alice")):
        taken = {name: each.damage_taken.total.health for name, each in found.combatants.items()}
        assert taken == {"hero#1": 10}
    done = tiltyard("recap", path, "--who", "gobiln")
    assert (done.code, "Did you mean 'goblin'?" in done.out) == (1, True)


def test_instances_that_overlap_count_once_and_the_dead_have_no_uptime():
    revive = Apply(who=2, target=1, effects=(effects.Revive(health=5),))
    log = fought(grant("ring"), grant("mark"), 4, grant("mark"), 20, CRUSH, 7, revive, 6)
    hero = recap_of(log).combatants["hero#1"]
    assert hero.statuses == {"ring": Uptime(30, 0, 1), "mark": Uptime(14, 0, 2)}
    assert (hero.alive, hero.deaths) == (TimeHeld(30, 0), 1)


def test_without_ticks_uptime_is_in_rounds():
    hero = recap_of(fought(Settle(), grant("dazed"), *[Settle()] * 4)).combatants["hero#1"]
    assert (hero.statuses["dazed"].rounds, hero.alive.rounds) == (2, 5)


def test_a_poison_is_its_casters_though_that_one_has_left():
    venom = Apply(who=2, target=1, effects=(effects.Grant(status="venom"),))
    goblin = recap_of(fought(venom, 5, Leave(who=2), 40)).combatants["goblin#2"]
    assert (goblin.damage_dealt.sources["venom"].health, goblin.alive.ticks) == (9, 5)


def test_a_death_has_its_last_five_seconds_with_each_records_number():
    log = fought(POKE, 1, POKE, 240, Press(ability="nothing"), 60, CRUSH)
    [death] = recap_of(log).deaths
    assert (death.who, death.by, death.via, death.cut) == ("hero#1", "goblin#2", "crush", False)
    _, poke, crush = log.find("damage")
    assert [(each.seq, each.seconds, each.refused) for each in death.moments] == [
        (poke["seq"], 5, False),
        (log.one("activation", "unknown_ability")["seq"], 1, True),
        (crush["seq"], 0, False),
    ]
    assert death.seq == log.one("death")["seq"]


def test_a_death_in_turns_has_its_last_three_rounds(tiltyard, path):
    fought(*[Settle()] * 10, roster=(HERO, GOBLIN | {"turn": ["poke"]}), log=path)
    headline, *lines = tiltyard("recap", path).out.split("\n\n")[-1].splitlines()
    assert headline.startswith("hero#1 dies of goblin#2's poke in round 10 ")
    assert [line.split()[:2] for line in lines] == [["round", n] for n in ("8", "9", "10")]


def test_a_round_with_an_open_turn_counts_once(path):
    roster = HERO | {"open_turn": True}, GOBLIN
    a_round = Settle(), EndTurn(who=1)
    with Fight(RULES, roster) as fight:
        fight.play(*a_round, *a_round, Settle(), grant("ring"))
        saved = fight.save()
        fight.play(EndTurn(who=1), *a_round)
    hero = recap_of(fight.log).combatants["hero#1"]
    assert (hero.statuses["ring"].rounds, hero.alive.rounds) == (2, 4)
    with SyncBattle(saved, log=path) as battle:
        for command in (EndTurn(who=1), *a_round):
            battle.send(command)
    assert recap([path]).combatants["hero#1"].statuses["ring"].rounds == 2


def test_a_busy_death_says_that_it_is_cut():
    [death] = recap_of(fought(*[POKE] * 40, roster=(HERO | {"health": 400}, GOBLIN))).deaths
    assert (len(death.moments), death.cut) == (MOST_MOMENTS, True)


def test_a_log_that_goes_on_from_a_saved_state_counts_from_there(path):
    with Fight(RULES) as fight:
        fight.send(grant("ward"))
        fight.advance(50)
        saved = fight.save()
    with SyncBattle(saved, log=path) as battle:
        battle.advance(60)
    found = recap([path])
    assert (found.ticks, found.combatants["hero#1"].statuses) == (60, {"ward": Uptime(49, 0, 0)})


def test_what_a_resumption_sets_aside_is_counted_once():
    *log, _ = fought(POKE, POKE)
    del log[-1]["at_rest"]  # as if a crash had cut it short
    cut = log[[each["event"] for each in log].index("damage") + 1 :]
    first = next(each for each in cut if each["event"] == "input")
    resumed = {**log[-1], "event": "engine", "reason": "resumed", "seq": len(log), "cause": None}
    resumed |= {"revision": 2, "version": "0", "rest": first["seq"], "again": []}
    assert recap_of([*log, resumed]).combatants["hero#1"].damage_taken.total.count == 1


def test_a_folder_is_summed_by_name_and_a_player_is_found_by_meta(tmp_path):
    alice, bob = (HERO | {"meta": {"player": name}} for name in ("Alice", "bob"))
    fought(POKE, roster=(alice, GOBLIN), log=tmp_path / "a.jsonl")
    fought(Press(ability="poke"), roster=(GOBLIN, alice), log=tmp_path / "b.jsonl")
    fought(POKE, roster=(bob, GOBLIN), log=tmp_path / "c.jsonl")
    for who, battles in ((None, 3), ("player=alice", 2)):
        hero = recap([tmp_path], who=who).combatants["hero"]
        assert (hero.battles, hero.damage_taken.total.others) == (battles, {"goblin": 10 * battles})
    assert list(recap([tmp_path], who="bob").combatants) == ["hero"]


def test_past_its_bound_a_table_shares_one_row_and_loses_nothing(monkeypatch):
    monkeypatch.setattr(figures, "MOST_NAMES", 2)
    found = recap_of(fought(*(Press(ability=f"typo{n}") for n in range(5))))
    refusals = found.combatants["hero#1"].refusals
    assert (len(refusals), refusals["(others)"]) == (3, {"unknown_ability": 3})


def test_memory_does_not_grow_with_the_log():
    def peak(presses):
        log = fought(*[POKE] * presses, roster=(HERO | {"health": 10**6}, GOBLIN))
        tracemalloc.start()
        recap_of(log)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(400) < 2 * peak(50)


def test_the_logs_of_the_release_and_a_brawl_add_up_to_their_own_records(path):
    for log in (brawl(path, seed=3), *find_logs([ROOT / "tests" / "released" / "logs"])[::3]):
        lost, deaths = Counter(), 0
        for record in LogReader(log):
            deaths += record["event"] == "death"
            if record["event"] == "damage":
                lost[record["who"]] += record["before"] - record["health"]
        found = recap([log])
        assert (found.errors, len(found.deaths)) == ([], deaths)
        for name, own in found.combatants.items():
            assert own.damage_taken.total.health == lost[int(name.rpartition("#")[2])]
            assert all(each.ticks <= own.alive.ticks for each in own.statuses.values())


def test_the_command_prints_tables_and_deaths_or_json(tiltyard, path):
    log = fought(POKE, CRUSH, log=path)
    done = tiltyard("recap", path, "--who", "hero")
    lines = [" ".join(line.split()) for line in done.out.splitlines()]
    assert (done.code, lines[0]) == (0, "1 death.")
    assert "crush 90 410 1 1 goblin#2 90" in lines
    assert lines[-1].startswith(f"0.00s {log.find('damage')[-1]['seq']} goblin#2's crush deals 500")
    listed = json.loads(tiltyard("recap", path, "--json").out)
    assert listed["combatants"]["goblin#2"]["damage_dealt"]["total"]["overkill"] == 410


def test_the_command_names_a_stranger_and_a_damaged_log_and_sums_the_rest(tiltyard, path):
    log = fought(POKE, log=path)
    done = tiltyard("recap", path, "--who", "zed")
    assert (done.code, "'zed'" in done.out) == (1, True)
    records, at = records_of(path), log.one("damage")["seq"]
    records[at]["health"] = "much"
    write(path.with_name("damaged.jsonl"), records)
    done = tiltyard("recap", path.parent)
    assert (done.code, "poke" in done.out) == (2, True)
    assert f"damaged.jsonl:{at + 1}: is damaged" in done.err


@pytest.mark.parametrize("name", ["张三\u3000李四", "\U0001f468\u200d\U0001f469\u200d\U0001f467"])
def test_a_wide_space_and_joined_emoji_are_printed_and_found_as_they_are(name, tiltyard, path):
    fought(Press(ability="poke"), CRUSH, roster=(HERO | {"name": name}, GOBLIN), log=path)
    for command in ("recap", "why"):
        assert f"{name}#1" in tiltyard(command, path, "--who", name).out
    assert f"{name}#1" in tiltyard("audit", path).out


def test_names_stay_text(tiltyard, path):
    fought(CRUSH, roster=(HERO | {"name": HOSTILE}, GOBLIN), log=path)
    out = tiltyard("recap", path).out
    assert "[bold]" in out
    assert not {"\x1b", "\x9b", "\u202e"} & set(out)
