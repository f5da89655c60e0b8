"""What is generated: by default, by choice, and by the game's own code."""

from pathlib import Path
from random import Random

import attrs
import pytest
from kit import DUEL, RULES

from tiltyard import examples
from tiltyard.actors import load_scenario
from tiltyard.actors.chaos import EVERYTHING, Game, campaign
from tiltyard.actors.chaos.keys import GENERATED_EFFECTS, any_entry
from tiltyard.actors.chaos.picking import Picker
from tiltyard.combat import read_rules
from tiltyard.messages import Ability, Attribute, BadInput, Fix, Press, Status, Wait, read
from tiltyard.messages.scalars import key_of


def inputs_of(runs, *arguments, **code):
    entered = []

    def note(records):
        entered.extend(each for each in records if each["event"] == "input")

    report = campaign(Game(*arguments, invariants=[note], **code), runs, properties=0)
    assert report.failure is None
    return entered, report


def effects_of(entered):
    return [effect for each in entered for effect in each.get("effects", ())]


def test_by_default_the_host_only_mends_and_never_spawns_or_reloads():
    entered, _ = inputs_of(
        10, RULES, [each | {"health": 30, "resources": {"stamina": 10}} for each in DUEL]
    )
    assert not {each["do"] for each in entered} & {"spawn", "reload", "fix"}
    assert {each["do"] for each in effects_of(entered)} == {"heal", "resource"}
    assert max(each["amount"] for each in effects_of(entered)) < 1000


def test_everything_has_each_effect_and_reloads_each_table():
    scenario = load_scenario(Path(examples.__file__).with_name("action_rpg") / "scenario.toml")
    entered, report = inputs_of(60, scenario.rules, scenario.combatants, commands=EVERYTHING)
    fired = effects_of(entered)
    assert {each["do"] for each in fired} >= {"attribute", "cooldown", "revive", "spawn", "end"}
    assert {key for each in fired if each["do"] == "remove" for key in each} >= {"kind", "layers"}
    assert "random_enemy" in {each["to"] for each in fired}
    reloaded = {key for each in entered if each["do"] == "reload" for key in each}
    assert reloaded >= {"statuses", "abilities", "attributes", "damage", "settings"}
    assert report.reached.keys() >= {
        ("input", "id_conflict"),
        ("effect", "failed"),
        ("plan", "planned"),
        ("reload", "reloaded"),
        ("roster", "revived"),
    }


def test_a_game_chooses_its_commands_and_adds_its_own():
    def crown(battle, dice):
        return Fix(who=dice.choice(battle.combatants), tag="crowned")

    entered, _ = inputs_of(5, RULES, commands=["press", crown])
    # The calm phase waits and looks.
    assert {each["do"] for each in entered} - {"wait", "look"} == {"press", "fix"}


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [("pres", "unknown kind 'pres'"), (lambda battle, dice: 1 / 0, "commands: ZeroDivisionError")],
)
def test_a_kind_that_is_unknown_or_raises_is_the_caller_s_error(kind, complaint):
    with pytest.raises(BadInput, match=complaint):
        campaign(Game(RULES, commands=[kind]), 1)


def test_the_frame_runs_at_every_tick_and_what_it_sends_enters_on_that_tick():
    ticks = []

    def frame(battle):
        ticks.append(battle.tick)
        if battle.tick == 2:
            battle.submit(Press(ability="zap"))

    entered, _ = inputs_of(1, RULES, DUEL, [Wait(ticks=3), Wait(ticks=1)], frame=frame)
    assert ticks == [1, 2, 3, 4]
    assert [each["tick"] for each in entered if each["do"] == "press"] == [2]


def test_a_frame_that_raises_is_a_violation():
    def frame(battle):
        assert not battle.view(1).running

    failure = campaign(Game(RULES, DUEL, frame=frame)).failure
    assert failure.violation.invariant == "host_code_works"
    assert [step.input.do for step in failure.case.steps] == ["press", "wait"]


@pytest.mark.parametrize("sides", [["solo"], ["red", "blue"], ["red", "blue", "green"]])
def test_the_default_roster_has_every_side_and_affords_an_expression(sides):
    rules = read_rules(
        {
            "sides": sides,
            "resources": ["mana"],
            "abilities": {"hex": {"cost": {"mana": "caster.health / 5"}}},
        }
    )
    assert {each.side for each in Game(rules).fighters} == set(sides)
    assert inputs_of(1, rules, commands=["press"])[1].reached["activation", "started"]


@pytest.mark.parametrize("kind", [*GENERATED_EFFECTS, Ability, Attribute, Status])
def test_every_key_is_generated_with_values_that_it_allows(kind):
    pick, keys = Picker(RULES, Game(RULES, DUEL).fighters, Random(0)), set()
    for _ in range(200):
        read(kind, entry := any_entry(kind, pick))
        keys |= entry.keys()
    assert keys | {"selector", "check"} >= {key_of(each.name) for each in attrs.fields(kind)}
