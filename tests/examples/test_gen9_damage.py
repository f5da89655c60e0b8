"""A formula from outside, against damage that other programs worked out."""

import json

from attrs import evolve
from kit import CONFORMANCE, GOBLIN, HERO, ROOT

from tiltyard.actors import SyncBattle
from tiltyard.combat import load_rules
from tiltyard.messages import Apply, effects

RULES = load_rules(ROOT / "examples" / "gen9_damage.toml")
CASES = json.loads((CONFORMANCE / "gen9-damage.json").read_text("utf-8"))
LUCK = range(85, 101)


def hits(rules, case, count):
    """The records of so many uses of the case's move."""
    attacker = {key: case[key] for key in ("level", "attack", "attack_stage")}
    attacker["crit_odds"] = int(case["crit"])
    defender = {key: case[key] for key in ("defence", "defence_stage")}
    defender["effectiveness"] = round(case["effectiveness"] * 100)
    roster = [
        HERO | {"attributes": attacker, "tags": ["burned"] * case["burn"]},
        GOBLIN | {"attributes": defender, "health": 10**8},
    ]
    move = effects.Damage(amount=case["power"], types=["stab"] * case["stab"])
    records = []
    with SyncBattle(rules, roster, seed=0, taps=[records.append]) as battle:
        for _ in range(count):
            battle.send(Apply(effects=[move]))
    return [each for each in records if each["event"] == "damage"]


def test_every_roll_of_every_case_matches():
    loaded = [evolve(RULES, damage={**RULES.damage, "luck": luck}) for luck in LUCK]
    found = [[hits(rules, case, 1)[0]["amount"] for rules in loaded] for case in CASES]
    assert len(found) == 200
    assert found == [case["rolls"] for case in CASES]


def test_the_real_dice_give_all_sixteen_rolls_and_no_other():
    for case in CASES[:4]:
        found = {(each["terms"]["luck"], each["amount"]) for each in hits(RULES, case, 200)}
        assert found == set(zip(LUCK, case["rolls"], strict=True))
