import copy
import json
import pickle

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import DUEL, RULES, Fight, Log

from tiltyard.actors import SyncBattle, open_battle
from tiltyard.actors.chaos import Game, Gate
from tiltyard.actors.chaos.strategies import commands
from tiltyard.combat import Hooks, bundled_rules, read_rules, read_state
from tiltyard.messages import (
    Ability,
    Apply,
    BadInput,
    Marker,
    Press,
    Rules,
    To,
    effects,
    mail,
    to_json,
)

GAMES = [Game(RULES), Game(bundled_rules())]


def through_json(state):
    """With its keys reversed, but for the rules': a refusal lists names in their written order."""
    text = json.dumps(to_json(state))
    backwards = json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    return read_state(backwards | {"rules": json.loads(text)["rules"]})


@pytest.mark.parametrize("game", GAMES, ids=["conformance", "bundled"])
@given(data=st.data())
def test_a_battle_saved_at_any_rest_goes_on_with_the_same_records(game, data):
    inputs = data.draw(st.lists(commands(game.rules), min_size=20, max_size=40))
    cut = data.draw(st.integers(0, len(inputs)))
    original = Fight(game.rules, game.fighters)
    for command in inputs[:cut]:
        original.send(command)
    saved, log = original.save(), Log()
    restored = SyncBattle(through_json(saved), taps=[log.append])
    for command in inputs[cut:]:
        assert restored.send(command) == original.send(command)
    assert log[1:] == original.log[saved.records :]
    assert to_json(restored.save()) == to_json(original.save())


async def test_a_saved_battle_opens_on_tasks_and_its_queued_press_gets_its_verdict():
    fight = Fight()
    fight.send(Press(ability="slash"))
    fight.advance(12)
    queued = fight.send(Press(ability="kick", id="k"))
    async with open_battle(through_json(fight.save())) as battle:
        again = await battle.send(Press(ability="kick", id="k"))
        assert again == queued
        await battle.advance(18)
        assert (await battle.verdict(again)).reason == "started"
        assert (battle.view(1).running, battle.view(2).health) == (("kick",), 80)
        assert battle.fork().view(1) == battle.view(1)


def test_a_fork_is_independent_and_tells_nobody():
    fight, heard = Fight(), []
    started = fight.send(Press(ability="slash"))
    fight.listen(1, started.action, heard.append)
    fight.watch(heard.append)
    before, records = to_json(fight.save()), len(fight.log)
    fork = fight.fork()
    fork.advance(40)
    fork.send(Press(ability="zap", id=1))
    assert fork.view(2).health == 70
    assert (to_json(fight.save()), len(fight.log), heard) == (before, records, [])
    fight.advance(40)
    assert (fight.view(2).health, fork.view(2).health) == (80, 70)


def test_combatants_keep_their_order_whatever_the_order_of_keys():
    saved = Fight(roster=[DUEL[0], *[DUEL[1]] * 11]).save()
    assert list(through_json(saved).members) == list(range(1, 13))


def test_a_saved_state_can_be_opened_twice():
    saved = Fight().save()
    for _ in range(2):
        battle = SyncBattle(saved)
        battle.send(Press(ability="zap"))
        assert battle.view(2).health == 90


def test_a_fork_rolls_the_same_dice_unless_it_is_given_a_seed():
    def dice(battle):
        rolled = []
        battle.watch(lambda batch: rolled.extend(r.decision for r in batch if r.event == "damage"))
        battle.send(Apply(effects=(effects.Damage(amount=1),) * 20))
        return [hit.terms.die for hit in rolled]

    fight = Fight(roster=[DUEL[0], DUEL[1] | {"armour": 10}])
    same, other = dice(fight.fork()), dice(fight.fork(seed=1))
    assert same == dice(fight) != other


def test_a_fork_keeps_the_hooks():
    fight = Fight('damage_formula = "flat"', hooks=Hooks(formulas={"flat": lambda blow: 3}))
    fork = fight.fork()
    fork.send(Press(ability="zap"))
    assert fork.view(2).health == 97


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_copying_a_battle_says_what_to_use(duplicate):
    with pytest.raises(TypeError, match=r"use its `fork\(\)`"):
        duplicate(SyncBattle(RULES, DUEL))


def test_a_state_pickles():
    fight = Fight()
    fight.send(Press(ability="slash", id=1))
    assert to_json(pickle.loads(pickle.dumps(fight.save()))) == to_json(fight.save())


def test_a_battle_with_a_message_in_flight_is_not_saved():
    gate = Gate()
    fight = Fight(seam=gate)
    gate.hold(mail.Show)
    fight.send(Press(ability="slash"))
    with pytest.raises(RuntimeError, match="messages in flight"):
        fight.save()


def hero(data):
    return data["members"]["1"]["combatant"]


def status(data):
    return data["pool"]["owned"]["2"]["1"]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda data: data.pop("state_format"), "is not a battle's state"),
        (lambda data: data.update(state_format=99), "state_format: is 99"),
        (lambda data: data.update(tick="7"), "tick: expected int, found '7'"),
        (lambda data: data["members"]["1"]["combatant"].pop("health"), "health: is missing"),
        (lambda data: data.update(tick=-1), "tick: must be at least 0"),
        (lambda data: hero(data).update(health=101), "health: must be 1 to 100, found 101"),
        (lambda data: hero(data).update(who=2), "who: is 2, but it is filed under 1"),
        (lambda data: hero(data)["attributes"].clear(), "max_health: is missing"),
        (lambda data: hero(data)["running"]["1"].update(landed=99), "landed: must be 0 to"),
        (lambda data: hero(data)["running"].clear(), "window: belongs to no instance"),
        (lambda data: data["members"].pop("2"), "owned.2: is no combatant in the battle"),
        (lambda data: status(data).update(stacks=0), "stacks: must be 1 to 999"),
        (lambda data: status(data).pop("remaining"), "remaining: must be at least 1"),
        (lambda data: status(data)["definition"].update(magnitude="open('x')"), "magnitude"),
    ],
)
def test_a_damaged_state_is_refused_by_place(edit, cause):
    fight = Fight()
    fight.send(Apply(who=2, effects=(effects.Grant(status="whetted", to=To.SELF),)))
    fight.send(Press(ability="slash"))
    fight.advance(12)
    data = json.loads(json.dumps(to_json(fight.save())))
    edit(data)
    with pytest.raises(BadInput, match=cause):
        read_state(data)


def test_rules_are_frozen_at_every_depth():
    custom = {"do": "custom", "hook": "h", "args": {"list": [1]}}
    markers = [{"name": "m", "at": 0, "effects": [custom]}]
    loaded = read_rules({"abilities": {"a": {"cost": {"mana": 1}, "markers": markers}}})
    built = Rules(abilities={"a": Ability(cost={"mana": 1}, markers=[Marker(name="m", at=0)])})
    for rules in (loaded, built, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(built)):
        for table in (rules.abilities, rules.statuses, rules.abilities["a"].cost):
            with pytest.raises(TypeError, match="rules are frozen"):
                table["b"] = 1
        assert type(rules.abilities["a"].markers) is tuple
    with pytest.raises(TypeError, match="rules are frozen"):
        loaded.abilities["a"].markers[0].effects[0].args.clear()


def test_states_compare_by_value_even_when_their_rules_were_read_apart():
    fight = Fight()
    fight.send(Press(ability="slash"))
    saved = fight.save()
    assert read_state(to_json(saved)) == saved
    fight.advance(1)
    assert fight.save() != saved
    assert attrs.evolve(saved, rules=attrs.evolve(saved.rules, grace=1)) != saved
