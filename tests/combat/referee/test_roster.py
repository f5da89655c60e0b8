"""Joining and leaving in mid-fight, and victory left to the host."""

from combat.rulebook import give, healths, hit, instant, on_tasks, status, statuses
from kit import GOBLIN, HERO, Fight

from tiltyard.messages import End, Fighter, Leave, Limits, Press, Rules, Side, Spawn, To, Victory
from tiltyard.messages.effects import Damage, Grant, Heal

RULES = Rules(
    victory=Victory.HOST,
    limits=Limits(combatants=3),
    abilities={"bite": instant(Damage(amount=10)), "rest": instant(Heal(amount=500))},
    statuses={"blessed": status()},
)
RAT = Fighter(name="rat", side=Side.ENEMY, health=10)


async def test_wave_after_wave_fits_a_small_battle_and_no_number_comes_twice():
    async with on_tasks(RULES, [HERO]) as (battle, log):
        for _ in range(4):
            for joined in await battle.send_together(Spawn(fighter=RAT), Spawn(fighter=RAT)):
                await battle.send(Press(who=joined.who, ability="bite"))
                await battle.send(Press(ability="bite"))
                await battle.send(Leave(who=joined.who))
        assert (battle.combatants, healths(battle), battle.outcome) == ((1,), [20], None)
        await battle.send(End(winner=Side.HERO))
    assert [each["who"] for each in log.find("death")] == list(range(2, 10))
    assert log.one("battle", "won")["winner"] == "hero"


def test_a_newcomer_is_refused_if_the_battle_is_full_or_it_does_not_fit_the_rules():
    fight = Fight(RULES)
    stranger = Fighter(name="imp", side=Side.ENEMY, abilities=("fly",))
    answers = [fight.send(Spawn(fighter=each)) for each in (stranger, RAT, RAT)]
    assert [(each.reason, each.who) for each in answers] == [
        ("invalid", None),
        ("joined", 3),
        ("too_many", None),
    ]


def test_a_newcomer_fires_its_spawn_effects():
    fight = Fight(RULES)
    entrance = (Grant(status="blessed"), Damage(amount=5, to=To.ALL_ENEMIES))
    fight.send(Spawn(fighter=Fighter(name="imp", side=Side.ENEMY, on_spawn=entrance)))
    assert (statuses(fight, 3), healths(fight)) == (["blessed"], [95, 100, 100])


def test_one_who_has_left_takes_its_statuses_and_can_neither_act_nor_be_named():
    fight = Fight(RULES)
    fight.send(give("blessed", 2))
    fight.send(Leave(who=2))
    assert fight.log.reasons("status_removed") == ["left"]
    assert fight.send(Press(who=2, ability="bite")).reason == "unknown_combatant"
    assert fight.send(Leave(who=2)).reason == "unknown_combatant"
    assert fight.send(Press(ability="bite", target=2)).blockers[0].problem == "unknown"


def test_healing_stops_at_maximum_health_and_not_at_starting_health():
    fight = Fight(RULES, (HERO | {"health": 30, "max_health": 80}, GOBLIN))
    fight.send(Press(ability="rest"))
    assert fight.view(1).health == 80


def test_by_default_a_side_that_has_died_or_left_has_lost():
    fight = Fight(Rules(), (HERO, GOBLIN, GOBLIN))
    fight.send(hit(100))
    assert fight.outcome is None
    fight.send(Leave(who=3))
    assert fight.outcome.winner is Side.HERO
    assert fight.send(Spawn(fighter=RAT)).reason == "battle_over"
