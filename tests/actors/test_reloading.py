"""A reload by the host takes everything or nothing, and never ignores a change."""

import pytest
from kit import GOBLIN, Fight, rules_with

from tiltyard.actors import replay
from tiltyard.combat import Hooks, reload_of
from tiltyard.messages import Press, Spawn


def spark(effect):
    return f'[abilities.spark]\nmarkers = [{{ name = "hit", at = 0, effects = [{{ {effect} }}] }}]'


WEAK, STRONG = spark('do = "damage", amount = 1'), spark('do = "damage", amount = 40')


def test_a_changed_ability_takes_effect():
    fight = Fight(WEAK)
    assert fight.send(reload_of(rules_with(STRONG))).reason == "reloaded"
    fight.send(Press(ability="spark"))
    assert fight.view(2).health == 60


@pytest.mark.parametrize(
    "setting", ["tick_rate = 7", "grace = 1", 'victory = "host"', "limits.holds = 3"]
)
def test_what_cannot_change_is_refused_by_name_and_so_is_the_rest(setting):
    fight = Fight(WEAK)
    key = setting.split()[0].split(".")[0]
    answer = fight.send(reload_of(rules_with(f"{setting}\n{STRONG}")))
    assert answer.decision.problems == (f"{key}: cannot change in mid-battle",)
    fight.send(Press(ability="spark"))
    assert fight.view(2).health == 99


def test_a_newcomer_is_checked_against_the_rules_in_force():
    fight, caster = Fight(), Spawn(fighter=GOBLIN | {"abilities": ["spark"]})
    first = fight.rules
    assert fight.send(caster).reason == "invalid"
    fight.send(reload_of(rules_with(WEAK)))
    assert fight.fork().send(caster).reason == "joined"
    fight.send(reload_of(first))
    assert fight.send(caster).reason == "invalid"


@pytest.mark.parametrize(
    "effect", ['do = "custom", hook = "smite"', 'do = "damage", amount = 1, selector = "smite"']
)
def test_a_hook_that_the_battle_lacks_is_refused_and_a_replay_agrees(effect):
    command = reload_of(rules_with(spark(effect)))
    hooks = Hooks(effects={"smite": lambda _: ()}, selectors={"smite": lambda _: ()})
    with Fight() as lacking, Fight(hooks=hooks) as having:
        [problem] = lacking.send(command).decision.problems
        assert problem.startswith("abilities.spark.")
        assert "hook 'smite'" in problem
        assert having.send(command).reason == "reloaded"
    assert replay(lacking.log).difference is replay(having.log).difference is None
