"""Whose an effect is, and what the rules do when they do not say."""

import pytest
from combat.bouts import (
    GOBLIN,
    HERO,
    THIRD,
    damage,
    goblin,
    heal,
    hero,
)

RULES = """
gate = { none = ["safe"] }
[statuses.poison]
duration_settlements = 2
on_payout = [{ do = "damage", amount = 10 }]
[statuses.capped]
duration_settlements = 2
magnitude = 1
unit = "flat"
modifies = "nothing"
target_side = "any"
stack_policy = "stack"
on_payout = [{ do = "damage", amount = 10 }]
[statuses.bomb]
duration_ticks = 5
on_expiry = [{ do = "damage", amount = 10, to = "all_allies" }]
[statuses.thorns]
permanent = true
on_damaged = [{ do = "damage", amount = 3 }]
[statuses.mighty]
permanent = true
magnitude = 100
unit = "percent"
modifies = "output"
[statuses.tough]
permanent = true
magnitude = -50
unit = "percent"
modifies = "defence"
[statuses.shield]
duration_ticks = 9
magnitude = 25
unit = "flat"
modifies = "absorb"
"""


@pytest.mark.parametrize(("status", "caster"), [("poison", THIRD), ("capped", HERO)])
def test_the_caster_is_whoever_issued_the_latest_accepted_grant(bout, status, caster):
    fight = bout(RULES, hero(), goblin(), hero())
    fight.give(status, to=GOBLIN, by=HERO)
    fight.give(status, to=GOBLIN, by=THIRD)
    fight.settle()
    assert fight.told("damage", "by") == [caster]


def test_a_departed_casters_poison_is_still_its_own_and_meets_the_gate(bout):
    fight = bout(RULES, hero(), goblin(), hero())
    fight.give("poison", to=GOBLIN, by=HERO)
    fight.do("leave")
    fight.settle()
    fight.do("fix", who=GOBLIN, tag="safe")
    fight.settle()
    assert fight.told("damage", "by", "health") == [(HERO, 90)]


def test_an_expiry_is_the_casters_but_its_targets_are_the_owners(bout):
    fight = bout(RULES, hero(), goblin(), goblin())
    fight.give("bomb", to=GOBLIN, by=HERO)
    fight.wait(5)
    assert fight.told("damage", "by", "who") == [(HERO, GOBLIN), (HERO, THIRD)]


def test_poison_meets_defence_but_gains_no_output_and_draws_no_thorns(bout):
    fight = bout(RULES, hero("mighty"), goblin("thorns", "tough", "mighty"))
    fight.give("poison", to=GOBLIN, by=HERO)
    fight.settle()
    assert fight.healths() == [100, 95]


def test_a_fact_stops_at_an_opponents_gate_but_not_at_its_issuers_own(bout):
    fight = bout(RULES, hero(tags=["safe"]), goblin(tags=["safe"]))
    fight.do("fact", status="thorns", to="frontmost")
    fight.do("fact", status="thorns")
    fight.settle()
    [grants] = [each["grants"] for each in fight.told("settlement", "breakdown", reason="settled")]
    assert [(each["who"], each["reason"]) for each in grants] == [(2, "gated"), (1, "created")]


def test_a_fact_is_the_issuers_poison(bout):
    fight = bout(RULES)
    fight.do("fact", status="poison", to="frontmost")
    fight.settle()
    assert fight.told("damage", "by", "who") == [(HERO, GOBLIN)]


def test_a_refreshed_shield_is_full_again(bout):
    fight = bout(RULES, hero(), goblin("shield"))
    fight.apply(damage(20))
    fight.give("shield", to=GOBLIN)
    fight.apply(damage(30))
    assert fight.health(GOBLIN) == 95


@pytest.mark.parametrize(
    ("effects", "allowed"),
    [
        ('{ do = "damage", amount = 1 }, { do = "heal", amount = 1, to = "single" }', [GOBLIN]),
        ('{ do = "heal", amount = 1, to = "single" }, { do = "interrupt" }', [HERO, THIRD]),
        ('{ do = "interrupt" }', [GOBLIN]),
        ('{ do = "hold", tag = "held", ticks = 1 }', [GOBLIN]),
        ('{ do = "heal", amount = 1 }', [HERO, GOBLIN, THIRD]),
        ('{ do = "damage", amount = 1, to = "all_enemies" }', [HERO, GOBLIN, THIRD]),
        ('{ do = "grant", status = "poison" }', [HERO, GOBLIN, THIRD]),
    ],
)
def test_whom_a_press_may_name_follows_from_the_effects(bout, effects, allowed):
    ability = f'[abilities.it]\nmarkers = [{{ name = "now", at = 0, effects = [{effects}] }}]'
    fight = bout(RULES + ability, hero(), goblin(), hero())
    assert [who for who in (1, 2, 3) if fight.press("it", target=who) == "started"] == allowed


def test_an_untargeted_heal_beside_damage_goes_to_the_caster(bout):
    fight = bout("", hero(health=50, max_health=100), goblin())
    fight.apply(damage(10), heal(10, to="single"))
    assert fight.healths() == [60, 90]


def test_an_id_belongs_to_its_combatant_whatever_the_command_or_else_to_the_battle(bout):
    fight = bout("[abilities.hum]")
    assert fight.press("hum", id=1) == "started"
    assert fight.do("fix", tag="lit", id=1) == "id_conflict"
    assert fight.press("hum", id=1, target=GOBLIN) == "id_conflict"
    assert fight.do("settle", id=1) == "settled"
    assert fight.do("end", id=1) == "id_conflict"


def test_a_fact_id_is_the_whole_battles_and_conflicts_with_no_command(bout):
    fight = bout(RULES + "[abilities.hum]")
    fight.press("hum", id=1)
    assert fight.do("fact", status="poison", id=1) == "queued"
    assert fight.do("fact", status="thorns", who=GOBLIN, id=1) == "duplicate"


def test_a_side_wins_only_once_another_has_been_in_the_battle(bout):
    fight = bout('victory = "last_side"', hero())
    fight.wait(3)
    fight.settle()
    fight.do("spawn", fighter=goblin())
    assert fight.outcome is None
    fight.do("leave", who=GOBLIN)
    assert fight.outcome.winner == "hero"
