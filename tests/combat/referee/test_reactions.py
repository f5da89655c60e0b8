"""Which triggers fire, in what order, as whose, and on what."""

import pytest
from combat.bouts import (
    GOBLIN,
    HERO,
    THIRD,
    damage,
    effect,
    goblin,
    grant,
    heal,
    hero,
    remove,
)

PRICK = "{ do = 'damage', amount = 1 }"
SHIELD = """
[statuses.shield]
duration_ticks = 9
magnitude = 25
unit = "flat"
modifies = "absorb"
"""
POISON = (
    "[statuses.poison]\nduration_settlements = 9\non_payout = [{ do = 'damage', amount = 5 }]\n"
)
NOTES = "[attributes]\nnoted = {}\n"


def on(event, effects=PRICK, keys="", name=None, row="permanent = true"):
    """A status with one trigger, named after its event unless it has a `name`."""
    trigger = f"{{ on = '{event}', effects = [{effects}]{keys and ', '}{keys} }}"
    return f"[statuses.{name or event}]\n{row}\ntriggers = [{trigger}]\n"


def note(amount=1):
    return f'{{ do = "attribute", name = "noted", amount = "{amount}", to = "self" }}'


def fired(fight):
    return [
        status
        for status, event in fight.told("trigger", "status", "on", reason="fired")
        if event != "spawn"
    ]


def test_one_blow_fires_hurt_hit_death_and_kill_each_oldest_first(bout):
    rules = "".join(on(each, note()) for each in ("kill", "death", "hit", "hurt"))
    rules += on("hurt", note(), name="older", row="duration_ticks = 9")
    fight = bout(NOTES + rules, hero("kill", "hit"), goblin("death", "older", "hurt"))
    fight.apply(damage(100))
    assert fired(fight) == ["older", "hurt", "hit", "death", "kill"]


def test_the_victims_passing_statuses_answer_the_killing_blow(bout):
    row = "duration_ticks = 9\nmax_stack = 2"
    rules = on("hurt", row=row) + on("death", row=row) + on("removed", row=row)
    fight = bout(rules, hero(), goblin("hurt", "death", "death", "removed"))
    fight.apply(damage(100))
    assert fight.told("damage", "via", "amount", who=HERO) == [("hurt", 1), ("death", 2)]


def test_an_attacker_that_thorns_kill_fires_neither_hit_nor_kill(bout):
    rules = on("hurt", "{ do = 'damage', amount = 100 }") + on("hit", note()) + on("kill", note())
    fight = bout(NOTES + rules, hero("hit", "kill"), goblin("hurt"))
    fight.apply(damage(100))
    assert fired(fight) == ["hurt"]


def test_a_dead_casters_poison_fires_none_of_its_gear(bout):
    fight = bout(POISON + on("hit"), hero("hit"), goblin())
    fight.apply(grant("poison"))
    fight.apply(damage(100), by=GOBLIN)
    fight.settle()
    assert fight.health(GOBLIN) == 95


def test_an_absorbed_blow_hurts_with_nothing_lost_and_a_shield_answers_its_last(bout):
    spiked = SHIELD + "triggers = [{ on = 'hurt', effects = [%s] }]\non_damaged = [%s]\n"
    rules = spiked % (note("event.amount * 100 + event.lost"), PRICK)
    fight = bout(NOTES + rules, hero(), goblin("shield"))
    fight.apply(damage(20))
    assert (fight.attribute("noted", GOBLIN), fight.health(HERO)) == (2000, 100)
    fight.apply(damage(8))
    assert fight.attribute("noted", GOBLIN) == 2803


def test_a_miss_fires_nothing_and_a_hit_tells_its_terms_types_and_way(bout):
    table = "[damage]\nmiss = 'amount == 1'\ncritical = 'amount > 5'\ndealt = 'amount + critical'\n"
    only = """if = "event.critical and event.typed('fire') and event.via == 'burn'" """
    burn = """
    [abilities.burn]
    markers = [{ name = "hit", at = 0, effects = [
      { do = "damage", amount = 9, types = ["fire.blue"] },
      { do = "damage", amount = 9 },
      { do = "damage", amount = 2, types = ["fire"] },
      { do = "damage", amount = 1, types = ["fire"] },
    ] }]
    """
    rules = NOTES + table + burn + on("hit", note("event.dealt"), only) + on("hurt", note())
    fight = bout(rules, hero("hit"), goblin("hurt"))
    fight.press("burn")
    assert [fight.attribute("noted", who) for who in (HERO, GOBLIN)] == [10, 3]


def test_a_trigger_may_read_a_term_that_the_damage_did_not_need(bout):
    table = "[damage]\nheavy = 'amount > 5'\ndealt = 'amount'\n"
    fight = bout(NOTES + table + on("hit", note(), "if = 'event.heavy'"), hero("hit"), goblin())
    fight.apply(damage(9))
    assert fight.attribute("noted") == 1


def test_the_if_reads_the_other_one_after_the_blow_and_the_owner_as_it_fires(bout):
    finish = on("hit", "{ do = 'damage', amount = 'caster.health' }", "if = 'target.health < 50'")
    fight = bout(finish + on("hurt"), hero("hit", health=10), goblin("hurt"))
    fight.apply(damage(50), damage(1))
    assert fight.told("damage", "amount", via="hit") == [8]


def test_hurting_oneself_fires_neither_hit_nor_kill_and_has_no_other_one(bout):
    rules = "".join(map(on, ("hurt", "hit", "death", "kill")))
    fight = bout(rules, hero("hurt", "hit", "death", "kill"), goblin())
    fight.apply(damage(100, to="self"))
    assert (fired(fight), fight.health(GOBLIN)) == (["hurt", "death"], 100)


def test_poison_is_its_casters_hit_and_kill_and_the_caster_is_the_other_one(bout):
    rules = NOTES + POISON + on("hit", note("event.periodic")) + on("kill", note(10)) + on("hurt")
    fight = bout(rules, hero("hit", "kill"), goblin("hurt", health=5))
    fight.apply(grant("poison"))
    fight.settle()
    assert (fight.attribute("noted"), fight.health(HERO)) == (11, 99)


def test_healed_fires_only_for_health_gained_and_names_the_healer(bout):
    fight = bout(on("healed"), hero("healed", health=95, max_health=100), goblin(), hero())
    fight.apply(heal(9, to="single"), heal(9, to="single"), by=THIRD, target=HERO)
    assert fight.healths() == [100, 100, 99]


def test_started_names_the_presss_target_and_goes_before_the_abilitys_first_marker(bout):
    zap = f"[abilities.zap]\nmarkers = [{{ name = 'a', at = 0, effects = [{PRICK}] }}]\n"
    only = """if = "event.via == 'zap'" """
    fight = bout(zap + on("started", keys=only), hero("started"), goblin(), goblin())
    fight.press("zap", target=THIRD)
    fight.press("zap")
    hits = [("started", THIRD), ("zap", THIRD), ("started", GOBLIN), ("zap", GOBLIN)]
    assert fight.told("damage", "via", "who") == hits


@pytest.mark.parametrize("event", ["turn_start", "turn_end", "removed"])
def test_some_triggers_are_the_casters_as_a_payout_is(bout, event):
    burn = on(event, "{ do = 'damage', amount = 'caster.health / 10' }", row="duration_turns = 1")
    thorns = f"[statuses.thorns]\npermanent = true\non_damaged = [{PRICK}]\n"
    fight = bout(burn + thorns, hero(health=70), goblin("thorns"))
    fight.apply(grant(event), damage(20, to="self"))
    fight.settle()
    assert fight.told("damage", "by", "amount", "periodic", who=GOBLIN) == [(HERO, 7, True)]
    assert fight.health(HERO) == 50


def test_a_triggers_damage_gains_no_output_and_may_go_to_the_statuss_caster(bout):
    mighty = (
        "[statuses.mighty]\npermanent = true\nmagnitude = 5\nunit = 'flat'\nmodifies = 'output'\n"
    )
    bond = on("hurt", "{ do = 'damage', amount = 2, to = 'caster' }")
    fight = bout(mighty + bond, hero(), goblin("mighty"), hero())
    fight.give("hurt", to=GOBLIN, by=THIRD)
    fight.apply(damage(1))
    assert fight.told("damage", "by", "who", "amount") == [(1, 2, 1), (2, 3, 2)]


@pytest.mark.parametrize("reason", ["expired", "dispelled", "depleted"])
def test_removed_fires_for_each_reason(bout, reason):
    last = f"""{{ on = 'removed', if = "event.reason == '{reason}'", effects = [{note()}] }}"""
    fight = bout(NOTES + SHIELD + f"triggers = [{last}]", hero(), goblin())
    for ending in (damage(25), remove("shield"), damage(1)):
        fight.apply(grant("shield"), ending)
    fight.wait(9)
    assert fight.attribute("noted", GOBLIN) == 1


def test_removed_fires_for_leaving_but_not_for_the_battles_end(bout):
    blast = on("removed", "{ do = 'damage', amount = 1, to = 'all_enemies' }")
    fight = bout(blast, hero("removed"), goblin("removed"), goblin())
    fight.do("leave", who=GOBLIN)
    fight.do("end")
    assert fight.told("damage", "by", "who") == [(GOBLIN, HERO)]


def test_a_false_if_spends_neither_a_use_nor_the_cooldown(bout):
    keys = "if = 'event.amount > 1', uses = 1, cooldown = 9"
    fight = bout(on("hurt", keys=keys), hero(), goblin("hurt"))
    fight.apply(damage(1), damage(2), damage(2))
    assert (fight.health(HERO), fight.statuses(GOBLIN)) == (99, [])


@pytest.mark.parametrize("keys", ["uses = 1", "cooldown = 5"])
def test_one_sweep_fires_a_limited_trigger_once(bout, keys):
    fight = bout(on("hit", keys=keys), hero("hit"), goblin(), goblin())
    fight.apply(damage(10, to="all_enemies"))
    assert fight.healths() == [100, 89, 90]


def test_each_instance_has_its_own_trigger(bout):
    row = "permanent = true\nstack_policy = 'independent'"
    fight = bout(on("hit", row=row), hero("hit", "hit"), goblin())
    fight.apply(damage(10))
    assert fight.health(GOBLIN) == 86  # Each answers the blow, and the other's answer to it.


def test_two_thorns_answer_each_other_once_unless_they_chain(bout):
    fight = bout(on("hurt"), hero("hurt"), goblin("hurt"))
    fight.apply(damage(10))
    assert fight.healths() == [99, 89]
    fight = bout(on("hurt", keys="chains = true"), hero("hurt"), goblin("hurt"))
    fight.apply(damage(10))
    assert fight.healths() == [96, 86]


def test_a_poison_that_a_trigger_granted_does_not_set_it_off_again(bout):
    fight = bout(POISON + on("hit", "{ do = 'grant', status = 'poison' }"), hero("hit"), goblin())
    fight.apply(damage(1))
    fight.settle(2)
    assert fired(fight) == ["hit"]
    fight.apply(grant("poison"))
    fight.settle(2)
    assert fired(fight) == ["hit", "hit"]


def test_a_delayed_echo_does_not_set_itself_off(bout):
    fight = bout(on("hit", keys="delay = 'event.amount'"), hero("hit"), goblin())
    fight.apply(damage(3))
    fight.wait(20)
    assert fight.told("damage", "tick") == [0, 3]


def test_a_trigger_that_an_earlier_one_removed_from_the_attacker_does_not_fire(bout):
    fight = bout(
        on("hurt", "{ do = 'remove', status = 'hit' }") + on("hit"), hero("hit"), goblin("hurt")
    )
    fight.apply(damage(10))
    assert fight.health(GOBLIN) == 90


def test_a_status_that_the_blow_earned_does_not_answer_that_blow(bout):
    gift = on("hurt", "{ do = 'grant', status = 'gift', to = 'self' }") + on("hurt", name="gift")
    fight = bout(gift, hero(), goblin("hurt"))
    fight.apply(damage(10))
    assert fight.health(HERO) == 100


def test_a_second_life_comes_once_before_victory_and_the_landing_goes_on(bout):
    again = on("death", "{ do = 'revive', health = 30, to = 'self' }", "uses = 1")
    fight = bout('victory = "last_side"\n' + again, hero(), goblin("death"))
    fight.apply(damage(100), damage(10))
    assert (fight.health(GOBLIN), fight.statuses(GOBLIN), fight.outcome) == (20, [], None)
    fight.apply(damage(100))
    assert fight.outcome.winner == "hero"


def test_a_respawn_works_in_every_life(bout):
    again = on("death", "{ do = 'revive', health = 30, to = 'self' }", "delay = 2")
    fight = bout(again, hero(), goblin("death"))
    for _ in range(12):
        fight.apply(damage(100))
        fight.wait(2)
    assert len(fight.log.find("roster", "revived")) == 12


def test_a_poison_that_a_trigger_keeps_granting_never_runs_into_the_chain_limit(bout):
    rules = NOTES + POISON + on("hit", "{ do = 'grant', status = 'poison' }") + on("hurt", note())
    fight = bout(rules, hero("hit"), goblin("hurt", health=1000))
    for _ in range(12):
        fight.apply(damage(1))
        fight.settle()
    assert fight.attribute("noted", GOBLIN) == 24


def test_a_triggers_if_may_query_the_other_one(bout):
    keys = """if = "target.has('wet') and target.layers('shield')" """
    fight = bout(
        SHIELD + on("hit", note(), keys) + NOTES, hero("hit"), goblin("shield", tags=["wet"])
    )
    fight.apply(damage(1))
    assert fight.attribute("noted") == 1


def test_a_row_of_barrels_goes_off_one_by_one_to_the_chains_depth(bout):
    blast = on("death", "{ do = 'damage', amount = 10, to = 'all_allies' }")
    barrels = [goblin("death", health=10 * max(1, place)) for place in range(10)]
    fight = bout(blast, hero(), *barrels)
    fight.apply(damage(10))
    assert len(fired(fight)) == 8


def test_a_summon_that_has_made_room_still_fires_its_triggers_but_reads_as_blank(bout):
    rules = """
    limits = { combatants = 3 }
    [attributes]
    power = {}
    [fighters.egg]
    attributes = { power = 7 }
    on_spawn = [{ do = "grant", status = "hatch" }, { do = "grant", status = "death" }]
    [fighters.chick]
    """
    rules += on("death", "{ do = 'spawn', fighter = 'chick' }", name="hatch")
    fight = bout(rules + on("death", "{ do = 'damage', amount = 'caster.power + 1' }"))
    fight.apply(effect("spawn", fighter="egg"))
    fight.apply(damage(100), by=GOBLIN, target=THIRD)
    assert fight.health(GOBLIN) == 99


def test_everybody_whom_one_proc_kills_respawns(bout):
    burst = "{ do = 'damage', amount = 100, to = 'all_enemies' }"
    daze = "{ do = 'hold', tag = 'dazed', ticks = 1, to = 'all_enemies' }"
    respawn = on("death", "{ do = 'revive', health = 1, to = 'self' }", "delay = 5")
    rules = NOTES + on("hit", f"{daze}, {burst}") + on("hurt", note()) + respawn
    fight = bout(rules, hero("hit"), *[goblin("hurt", "death")] * 70)
    fight.apply(damage(1))
    fight.wait(5)
    assert fight.healths() == [100] + [1] * 70
