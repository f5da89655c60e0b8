"""Values, triggers that come before, repeats, summons and open turns, at their edges.

The `bout` fixture plays every test again with a save and a restore before each step.
"""

from fractions import Fraction

import pytest
from combat.bouts import (
    GOBLIN,
    HERO,
    THIRD,
    apply,
    command,
    damage,
    effect,
    goblin,
    grant,
    hero,
    press,
)
from kit import Fight, rules_with

from tiltyard.actors import replay
from tiltyard.combat import Hooks
from tiltyard.messages import Plan, Press, Settle


def hits(amount, at=0, keys=""):
    effect = f'{{ do = "damage", amount = {amount!r}{keys} }}'
    return f'markers = [{{ name = "m", at = {at}, effects = [{effect}] }}]'


def passive(name, *triggers):
    return f"[statuses.{name}]\npermanent = true\ntriggers = [{', '.join(triggers)}]\n"


# ---- Values, params and checks

AIMED = f"""
[values]
half = "ability.x / 2"
[abilities.shot]
priority = 1
ticks = 10
window = [2, 8]
params = {{ x = [3, 9] }}
{hits("ability.half * 4")}
"""


def test_a_value_is_exact_and_a_param_left_out_is_nearest_0(bout):
    fight = bout(AIMED)
    fight.press("shot")
    assert fight.told("activation", "values") == [{"x": 3, "half": "3/2"}]
    assert fight.health(GOBLIN) == 94


def test_bad_params_are_refused_at_once_in_a_window_and_in_a_plan(bout):
    fight = bout(AIMED)
    fight.press("shot")
    fight.wait(3)
    assert fight.press("shot", params={"x": 10}) == "bad_params"
    assert fight.do("plan", ability="shot", params={"y": 3}) == "bad_params"
    fight.do("plan", ability="shot", params={"x": 9})
    fight.wait(10)
    fight.settle()
    assert fight.told("damage", "amount") == [6, 18]


def test_an_if_does_not_mind_the_tags_of_what_the_press_would_cancel(bout):
    rules = """
    abilities.cut = { priority = 1, ticks = 9, window = [0, 5], holds = ["busy"] }
    abilities.roll = { priority = 2, if = "not caster.has('busy')" }
    """
    fight = bout(rules)
    assert [fight.press(each) for each in ("cut", "roll")] == ["started", "higher_cancels"]


def checked(answer):
    asked = []
    hooks = Hooks(checks={"near": lambda request: asked.append(request) or answer(request)})
    return Fight(rules_with(f'{AIMED}check = "near"\ncooldown = 99'), hooks=hooks), asked


def test_a_check_is_asked_last_and_never_by_options_and_replays_without_the_host():
    fight, asked = checked(lambda request: "too far" if request.values["x"] > 5 else None)
    assert fight.options(HERO)["shot"].starts
    vetoed = fight.send(Press(ability="shot", params={"x": 6}, target=GOBLIN))
    assert (vetoed.reason, vetoed.blockers[0].why) == ("vetoed", "too far")
    assert fight.send(Press(ability="shot")).reason == "started"
    fight.advance(10)
    assert fight.send(Press(ability="shot")).reason == "on_cooldown"
    told = [(each.ability, each.target, each.values["half"]) for each in asked]
    assert told == [("shot", GOBLIN, 3), ("shot", None, Fraction(3, 2))]
    assert replay(fight.log).difference is None


def test_a_check_is_asked_at_a_plans_turn():
    fight, _ = checked(lambda _: "no")
    assert fight.send(Plan(ability="shot")).accepted
    fight.send(Settle())
    assert fight.log.reasons("activation") == ["vetoed"]


@pytest.mark.parametrize("answer", [lambda _: 1 / 0, lambda _: True, lambda _: ""])
def test_a_check_that_fails_refuses_the_press(answer, host_failures):
    fight, _ = checked(answer)
    assert (fight.send(Press(ability="shot")).reason, len(host_failures)) == ("failed", 1)


# ---- Triggers that come before


def test_each_sees_what_the_one_before_it_left_and_none_is_asked_after_a_cancel(bout):
    rules = passive(
        "layered",
        '{ before = "damage", amount = "event.amount - 10", order = 1 }',
        '{ before = "damage", amount = "event.amount / 2" }',
        '{ before = "damage", if = "event.amount < 20", cancel = true, order = 2 }',
        '{ before = "loss", amount = "event.amount + 1" }',
    )
    fight = bout(rules, hero(), goblin("layered"))
    fight.apply(damage(100))
    fight.apply(damage(50))
    assert fight.told("damage", "amount", "health") == [(40, 59)]
    assert fight.told("trigger", "trigger") == [1, 0, 2, 3, 1, 0, 2]
    assert fight.told("effect", "reason", "status") == [("prevented", "layered")]


def test_its_effects_fire_after_a_killing_blow_and_ahead_of_the_others(bout):
    rules = passive(
        "spite",
        '{ on = "hurt", order = -9, effects = [{ do = "damage", amount = 1 }] }',
        '{ before = "loss", effects = [{ do = "damage", amount = "event.amount / 50" }] }',
    )
    fight = bout(rules, hero(), goblin("spite"))
    fight.apply(damage(500))
    assert fight.told("damage", "amount", who=HERO) == [10, 1]


def test_two_bodyguards_do_not_pass_a_blow_back_and_forth_for_ever(bout):
    passed = '{ do = "damage", amount = "event.amount", to = "caster" }'
    trigger = f'{{ before = "damage", cancel = true, by = "other", effects = [{passed}] }}'
    fight = bout(passive("guarded", trigger), hero(), goblin(armour=20), goblin())
    fight.give("guarded", to=GOBLIN, by=THIRD)
    fight.give("guarded", to=THIRD, by=GOBLIN)
    fight.apply(damage(40))
    assert fight.told("damage", "who", "by", "amount", "terms") == [(GOBLIN, HERO, 20, None)]


def test_a_facts_grant_is_asked_about_and_wasted_in_the_breakdown(bout):
    trigger = (
        '{ before = "grant", cancel = true, uses = 1, effects = [{ do = "heal", amount = 1 }] }'
    )
    fight = bout(passive("ward", trigger) + "[statuses.hex]\nduration_turns = 3", hero("ward"))
    fight.do("fact", status="hex")
    fight.settle()
    [breakdown] = fight.told("settlement", "breakdown", reason="settled")
    assert [each["reason"] for each in breakdown["grants"]] == ["created", "prevented"]
    assert (len(fight.log.find("heal")), fight.statuses(HERO)) == (1, [])


def test_a_landing_is_asked_about_once_and_not_for_an_ally_or_an_apply(bout):
    rules = f"[abilities.twice]\n{hits(1, keys=', times = 2')}\nmay_target = 'any'\n"
    fight = bout(rules + passive("eye", '{ before = "landing" }'), hero(), goblin("eye"), goblin())
    fight.press("twice")
    fight.press("twice", THIRD, target=GOBLIN)
    fight.apply(damage(1))
    assert (len(fight.log.find("trigger")), fight.health(GOBLIN)) == (1, 95)


# ---- Repeats, choices and summons


def test_repeats_stop_when_their_caster_dies(bout):
    rules = passive("thorns", '{ on = "hurt", effects = [{ do = "damage", amount = 50 }] }')
    fight = bout(rules, hero(), goblin("thorns"))
    fight.apply(damage(1, times=5))
    assert fight.healths() == [0, 98]


def test_no_repeats_make_a_tick_run_without_end():
    again = '{ do = "damage", amount = 0, times = 256, to = "all_enemies" }'
    rules = rules_with(passive("echo", f'{{ on = "hurt", chains = true, effects = [{again}] }}'))
    fight = Fight(rules, [hero("echo"), goblin("echo")])
    fight.send(command(apply(damage(0, times=256))))
    assert len(fight.log.find("damage")) < 17_000
    assert (
        len(fight.log.find("effect", "chain_limit") + fight.log.find("trigger", "chain_limit")) >= 1
    )


def test_a_guard_meets_the_deepest_hit_of_a_chain_but_its_effects_do_not_fire(bout):
    thorns = '{ on = "hurt", effects = [{ do = "damage", amount = 10 }] }'
    ward = '{ before = "damage", amount = 1, effects = [{ do = "damage", amount = 5 }] }'
    rules = f"limits.chain_depth = 1\n{passive('thorns', thorns)}{passive('ward', ward)}"
    fight = bout(rules, hero("ward"), goblin("thorns"))
    fight.apply(damage(20))
    assert fight.healths() == [99, 80]
    assert fight.told("trigger", "reason", status="ward") == ["fired", "chain_limit"]


@pytest.mark.parametrize(("guard", "stuns"), [("amount = 1", [1]), ("cancel = true", [])])
def test_a_guard_steps_in_just_after_a_refresh_has_redefined_it(bout, guard, stuns):
    hardy = f"""{{ before = "grant", if = "event.amount == 4", {guard} }}"""
    rules = f"[statuses.hardy]\nduration_ticks = 9\ntriggers = [{hardy}]\n"
    fight = bout(f"{rules}[statuses.stun]\nduration_ticks = 4\n")
    fight.give("hardy")
    fight.do("reload", statuses={"hardy": {"duration_ticks": 20}})
    fight.give("hardy", "stun")
    assert fight.told("grant", "redefined", reason="refreshed") == [True]
    assert [left for name, _, left in fight.statuses(HERO) if name == "stun"] == stuns


def test_a_reload_asks_nothing_of_one_who_has_just_died_and_left(bout):
    rules = '[fighters.pet]\non_spawn = [{ do = "grant", status = "fades" }]\n'
    fight = bout(rules + passive("fades", '{ on = "death", effects = [{ do = "leave" }] }'))
    fight.apply(effect("spawn", fighter="pet"))
    reload = {"do": "reload", "attributes": {"wit": {"default": 9}}}
    fight.together(apply(damage(100, to="summons")), {"do": "settle"}, reload)
    assert (fight.combatants, fight.attribute("wit")) == ((HERO, GOBLIN), 9)


def test_in_a_chain_an_effect_that_finds_nobody_takes_a_step_only_if_it_repeats(bout, monkeypatch):
    monkeypatch.setattr("tiltyard.combat.referee.landings.MOST_STEPS", 6)
    nobody = '{ do = "heal", amount = 1, to = "summons" }'
    volley = '{ do = "damage", amount = 1, times = 9 }'
    rules = passive("spite", f'{{ on = "hurt", effects = [{nobody}, {nobody}, {volley}] }}')
    rules += passive("thorns", '{ on = "hurt", effects = [{ do = "damage", amount = 1 }] }')
    fight = bout(rules, hero("spite"), goblin("thorns"))
    fight.apply(damage(1))
    # Thorns, its hit and spite take three steps. Each hit of the volley and its thorns take two.
    assert len(fight.log.find("damage", via="spite")) == 2


def test_each_victim_of_one_blow_has_a_whole_budget_of_reactions(bout):
    mine = '{ on = "hurt", delay = 5, effects = [{ do = "damage", amount = 1 }] }'
    echo = '{ on = "hurt", effects = [{ do = "heal", amount = 1, to = "self" }] }'
    relay = mine.replace("hurt", "healed")
    budgets = []
    for victims in (1, 3):
        fight = bout(passive("echo", echo, relay), hero(), *[goblin("echo")] * victims)
        fight.apply(damage(5, to="all_enemies"))
        budgets.append(
            {each["origin"]["chain"]["budget"] for each in fight.told("delay", "landing")}
        )
    assert budgets[0] == budgets[1] != set()


def test_a_casters_sheet_lists_no_instances_unless_the_rules_ask_about_them(bout):
    blow = '{ do = "damage", amount = "caster.health" }'
    rules = passive("grudge", f'{{ on = "hurt", delay = 5, effects = [{blow}] }}')
    fight = bout(rules, hero(), goblin("grudge"))
    fight.apply(damage(1))
    [landing] = fight.told("delay", "landing")
    sheet = landing["origin"]["caster"]
    assert (sheet["health"], "instances" in sheet) == (99, False)


def test_the_best_are_chosen_afresh_for_each_repeat(bout):
    fight = bout("", hero(), goblin(health=50), goblin(health=60))
    fight.apply(damage(20, to="all_enemies", best="target.health", limit=1, times=3))
    assert fight.told("damage", "who") == [THIRD, GOBLIN, THIRD]


@pytest.mark.parametrize("keys", [{"layers": 0}, {"duration": "caster.health - 100"}])
def test_a_grant_of_nothing_is_unmet(bout, keys):
    fight = bout("statuses.hex.duration_ticks = 9")
    fight.apply(grant("hex", **keys))
    assert fight.told("effect", "reason") == ["condition_unmet"]


def test_an_apply_may_ask_what_the_rules_never_do(bout):
    fight = bout("statuses.hex = { duration_ticks = 9, max_stack = 5 }")
    fight.apply(grant("hex", layers=3))
    fight.wait(2)
    fight.apply(damage("target.remaining('hex') * 10 + target.my_layers('hex')"))
    assert fight.health(GOBLIN) == 27


def test_a_summon_takes_its_bases_and_only_a_summon_leaves(bout):
    fight = bout("fighters.imp = {}")
    fight.apply(effect("spawn", fighter="imp", attributes={"max_health": "caster.health / 4"}))
    assert fight.health(THIRD) == 25
    fight.apply(effect("leave", to="all_allies"))
    assert (fight.told("effect", "reason"), fight.combatants) == (["not_a_summon"], (HERO, GOBLIN))


# ---- Open turns

TURNS = f"""
[abilities.jab]
{hits(10)}
[statuses]
guard.duration_turns = 1
{passive("tired", '{ on = "turn_end", effects = [{ do = "damage", amount = 1 }] }')}
"""


def player(*wears, **keys):
    return hero(*wears, open_turn=True, **keys)


def test_plans_outlast_the_wait_and_may_be_changed_in_it(bout):
    fight = bout(TURNS, player(), goblin(), goblin())
    fight.do("plan", who=GOBLIN, ability="jab")
    assert fight.do("settle") == "waiting"
    fight.do("plan", who=THIRD, ability="jab")
    fight.do("fact", status="guard")
    fight.do("end_turn")
    assert (fight.health(HERO), fight.round, fight.statuses(HERO)) == (80, 2, [])
    assert fight.told("settlement", "breakdown", reason="settled") == [None]
    fight.settle()
    assert fight.statuses(HERO) == [("guard", 1, 1)]


def test_a_status_that_is_recast_in_an_open_turn_does_not_count_it(bout):
    fight = bout(TURNS, player("guard"), goblin())
    for recast, left in (True, [("guard", 1, 1)]), (False, []):
        fight.settle()
        if recast:
            fight.give("guard")
        fight.do("end_turn")
        assert fight.statuses(HERO) == left


def test_a_recast_leaves_alone_a_state_that_was_saved_earlier_in_the_turn(bout):
    fight = bout(TURNS, player("guard"), goblin())
    fight.settle()
    saved = fight.save()
    fight.give("guard")
    turns = saved.referee.open_turn, fight.save().referee.open_turn
    assert [each.counting for each in turns] == [[1], []]


@pytest.mark.parametrize(
    "step", [apply(damage(100), by=GOBLIN), {"do": "leave"}], ids=["dies", "leaves"]
)
def test_a_turn_ends_with_its_owner(bout, step):
    fight = bout(TURNS, player("tired"), goblin(open_turn=True))
    fight.settle()
    fight.together(step)
    assert (fight.told("turn", "reason"), fight.open_turn) == (
        ["opened", "ended", "opened"],
        GOBLIN,
    )


def test_a_landing_is_whole_before_the_turn_of_one_who_has_died_ends(bout):
    fight = bout(TURNS, player(), goblin())
    fight.do("plan", who=GOBLIN, ability="jab")
    fight.together(
        {"do": "settle"},
        apply(damage(100), by=GOBLIN),
        {"do": "spawn", "fighter": hero("tired")},
    )
    assert [name for name, _, _ in fight.statuses(THIRD)] == ["tired"]
    assert fight.told("turn", "reason") == ["opened", "ended", "used"]


def test_a_round_whose_open_turn_wins_is_never_settled(bout):
    fight = bout(f'victory = "last_side"\n{TURNS}', player("tired", health=1), goblin(health=10))
    fight.settle()
    assert fight.together(press("jab"), {"do": "end_turn"}) == ["started", "battle_over"]
    assert (fight.outcome.winner, fight.open_turn) == ("hero", None)
    assert fight.told("settlement", "reason") == ["began", "waiting"]


def test_a_lost_turn_does_not_open(bout):
    fight = bout(f'turn_requires.none = ["asleep"]\n{TURNS}', player(tags=["asleep"]), goblin())
    assert (fight.do("settle"), fight.told("turn", "reason")) == ("settled", ["lost"])


def test_a_turns_end_and_the_next_round_may_enter_together(bout):
    fight = bout(TURNS, player("tired"), goblin())
    fight.settle()
    answers = fight.together(press("jab"), {"do": "end_turn"}, {"do": "settle"})
    assert (answers, fight.healths()) == (["started", "ended", "waiting"], [99, 90])


def test_the_healing_table_reads_the_caster_of_a_triggers_heal(bout):
    rules = 'healing.healed = "amount * caster.health / 10"\n'
    rules += passive("mend", '{ on = "hurt", effects = [{ do = "heal", amount = 1 }] }')
    fight = bout(rules, hero(), goblin("mend"))
    fight.apply(damage(50))
    assert fight.health(GOBLIN) == 55
