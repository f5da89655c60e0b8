"""The games that are nothing but data. `test_conformance.py` plays their scenarios."""

from collections import Counter
from random import Random

import pytest
from kit import ROOT, Fight

from tiltyard.actors import load_scenario
from tiltyard.actors.simulation import play_fight
from tiltyard.messages import Apply, Plan, Press, Settle, effects


def start(game, seed=0):
    scenario = load_scenario(ROOT / "examples" / game / "scenario.toml")
    return Fight(scenario.rules, scenario.combatants, seed=seed)


def in_real_time(game, seed):
    """Each bot presses its first button that can start, at an opponent picked by the dice."""
    fight, dice = start(game, seed), Random(seed)
    while not fight.outcome and fight.tick < 120 * fight.rules.tick_rate:
        living = [view for view in map(fight.view, fight.combatants) if view.health]
        for me in dice.sample(living, len(living)):
            foes = [each.who for each in living if each.side != me.side]
            target = dice.choice(foes) if foes else None
            options = fight.options(me.who)
            if button := next((name for name in options if options[name].starts), None):
                hostile = fight.rules.abilities[button].targets == "enemy"
                fight.send(Press(who=me.who, ability=button, target=target if hostile else None))
        fight.advance(10)
    return fight


def test_the_party_and_the_monsters_each_win_some_fights():
    fights = [in_real_time("action_rpg", seed) for seed in range(10)]
    assert {each.outcome.winner for each in fights} == {"hero", "enemy"}
    assert all(10 < each.tick / each.rules.tick_rate < 60 for each in fights)


def test_the_dagger_sets_fire_to_one_blow_in_five():
    fight = start("action_rpg")
    fight.send(Press(ability="draw_dagger"))
    for _ in range(20):
        fight.send(Apply(effects=[effects.Damage(amount=0)] * 25))
    assert len(fight.log.find("damage", by=1)) == 500
    assert 70 < len(fight.log.find("grant", via="ember_dagger")) < 130  # 100, with a deviation of 9


def test_a_free_for_all_is_won_by_whoever_scores_five():
    fights = [in_real_time("free_for_all", seed) for seed in range(4)]
    for fight in fights:
        players = map(fight.view, fight.combatants)
        first, *tied = (each.side for each in players if each.attributes["score"] >= 5)
        assert fight.outcome.winner == (None if tied else first)
        assert len(fight.log.find("roster", "revived")) > 4
    assert len({each.outcome.winner for each in fights}) > 1


@pytest.mark.parametrize("planned", [False, True], ids=["turn lists", "random plans"])
def test_either_duellist_can_win_and_a_duel_takes_a_dozen_rounds_or_so(planned):
    winners = Counter()
    for seed in range(20):
        fight, dice = start("turn_duel", seed), Random(seed)
        while not fight.outcome and fight.round < 30:
            for who in fight.combatants if planned else ():
                ready = [name for name, each in fight.options(who).items() if each.starts]
                fight.send(Plan(who=who, ability=dice.choice(ready or ["strike"])))
            fight.send(Settle())
        assert fight.round > 4
        winners[fight.outcome.winner] += 1
    assert min(winners["hero"], winners["enemy"]) >= 4


def test_a_bot_plays_several_cards_in_a_turn_and_either_side_can_win():
    scenario = load_scenario(ROOT / "examples" / "card_battler" / "bots.toml")
    fights = [play_fight(scenario, seed) for seed in range(30)]
    assert {each.winner for each in fights} == {"hero", "enemy"}
    assert max(each.length for each in fights) < 8
