"""The host's selectors, custom effects and damage formula."""

from itertools import count

import pytest
from combat.rulebook import give, has, healths, hit, instant, status
from kit import GOBLIN, HERO, Fight

from tiltyard.actors import replay
from tiltyard.combat import Hooks, default_damage
from tiltyard.logs import LogReader
from tiltyard.messages import Ability, BadInput, Marker, Press, Rules, To
from tiltyard.messages.effects import Custom, Damage, Heal, Hold

CROWD = (HERO, GOBLIN, GOBLIN, GOBLIN, HERO)
BLAST = (Damage(amount=10, selector="near"), Hold(tag="burnt", ticks=9, selector="near"))
SELECTING = Rules(
    abilities={"blast": Ability(ticks=5, markers=(Marker(name="bang", at=5, effects=BLAST),))}
)


def test_a_selector_is_asked_once_for_a_marker_as_that_lands():
    asked = []
    hooks = Hooks(selectors={"near": lambda selection: asked.append(selection) or [4, 5, 4]})
    fight = Fight(SELECTING, CROWD, hooks=hooks)
    fight.send(Press(ability="blast", target=3))
    fight.send(hit(100, who=2))
    fight.advance(5)
    [selection] = asked
    assert (selection.by, selection.via, selection.target, selection.tick) == (1, "blast", 3, 5)
    assert (selection.enemies, selection.allies) == ((3, 4), (1, 5))
    assert healths(fight) == [100, 0, 100, 90, 90]
    assert [who for who in fight.combatants if has(fight, who, "burnt")] == [4, 5]


def test_a_selector_that_finds_nobody_living_is_a_miss_on_record():
    fight = Fight(SELECTING, CROWD, hooks=Hooks(selectors={"near": lambda _: [2]}))
    fight.send(hit(100, who=2))
    fight.send(Press(ability="blast"))
    fight.advance(5)
    assert fight.log.reasons("effect") == ["no_target", "no_target"]


def test_a_custom_effect_sees_its_target_and_answers_with_effects_for_either_party():
    def drain(victim):
        taken = victim.health // victim.args["share"]
        victim.args["share"] = 0  # The rules' own copy is out of its reach.
        return [Damage(amount=taken), Heal(amount=taken, to=To.SELF)]

    rules = Rules(abilities={"drain": instant(Custom(hook="drain", args={"share": 4}))})
    roster = (HERO | {"health": 10, "max_health": 100}, GOBLIN | {"health": 80})
    fight = Fight(rules, roster, hooks=Hooks(effects={"drain": drain}))
    fight.send(Press(ability="drain"))
    fight.send(Press(ability="drain"))
    assert healths(fight) == [45, 45]


def test_a_formula_gets_the_terms_and_shields_take_from_its_answer():
    rules = Rules(
        damage_formula="plus_one",
        statuses={
            "strong": status(magnitude=50, unit="percent", modifies="output"),
            "shield": status(magnitude=6, modifies="absorb"),
        },
    )
    hooks = Hooks(formulas={"plus_one": lambda blow: default_damage(blow.terms) + 1})
    fight = Fight(rules, hooks=hooks)
    for command in (give("strong", 1), give("shield", 2), hit(10)):
        fight.send(command)
    assert (fight.log.one("damage")["amount"], fight.view(2).health) == (16, 90)


def test_a_battle_does_not_open_without_a_hook_that_its_rules_name():
    with pytest.raises(BadInput, match=r"(?s)blast.*selector.*near"):
        Fight(SELECTING)


def test_a_log_replays_without_hooks_that_never_answer_the_same_twice(tmp_path):
    calls = count(1)
    hooks = Hooks(
        selectors={"any": lambda asked: asked.enemies[next(calls) % 3 :]},
        effects={"wild": lambda _: [Damage(amount=1, selector="any")]},
        formulas={"rising": lambda _: next(calls) % 4},
    )
    rules = Rules(
        damage_formula="rising", abilities={"storm": instant(Custom(hook="wild", selector="any"))}
    )
    with Fight(rules, CROWD, hooks=hooks, log=tmp_path / "storm.jsonl") as fight:
        for _ in range(3):
            fight.send_together(Press(who=1, ability="storm"), Press(who=5, ability="storm"))
    assert {each["kind"] for each in fight.log.find("hook")} == {"selector", "effect", "formula"}
    replayed = replay(LogReader(tmp_path / "storm.jsonl"))
    assert (replayed.difference, replayed.finished) == (None, True)

    fight.log.find("hook", kind="formula")[0]["answer"] += 1
    assert replay(fight.log).difference.replayed["event"] == "damage"


@pytest.mark.parametrize(("target", "healed"), [(None, [55, 50]), (2, [50, 55])])
def test_a_hooks_heal_reaches_an_enemy_only_if_the_press_named_it(target, healed):
    marker = Marker(name="cast", at=0, effects=(Custom(hook="mend"),))
    hooks = Hooks(effects={"mend": lambda _: [Heal(amount=5, to=To.SINGLE)]})
    hurt = [fighter | {"health": 50, "max_health": 100} for fighter in (HERO, GOBLIN)]
    fight = Fight(Rules(abilities={"mend": Ability(markers=(marker,))}), hurt, hooks=hooks)
    fight.send(Press(ability="mend", target=target))
    assert healths(fight) == healed
