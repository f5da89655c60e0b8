"""Whole battles of Pokémon Showdown come out the same under rules that are only data."""

import json
import runpy

import pytest
from kit import CONFORMANCE, Fight
from melee_kit import violations

from tiltyard.combat import load_rules
from tiltyard.messages import Plan, Settle

DUELS = CONFORMANCE / "duels"
RULES = load_rules(DUELS / "rules.toml")
DATA = json.loads((DUELS / "duels.json").read_text("utf-8"))
PLAY = runpy.run_path(str(DUELS / "play.py"))


@pytest.mark.parametrize("count", [60, pytest.param(500, marks=pytest.mark.ordeal)])
def test_every_turns_health_is_the_same(count):
    found = [PLAY["difference"](RULES, duel, DATA["types"]) for duel in DATA["duels"][:count]]
    assert found == [None] * count


@pytest.mark.parametrize("count", [15, pytest.param(200, marks=pytest.mark.ordeal)])
def test_their_logs_break_no_invariant(count):
    for duel in DATA["duels"][-count:]:
        fight = Fight(RULES, list(PLAY["roster"](duel, DATA["types"])))
        for turn in duel["turns"]:
            for who, move in enumerate(turn["moves"], 1):
                fight.send(Plan(who=who, ability=move))
            fight.send(Settle())
        assert violations(fight.log) == []
