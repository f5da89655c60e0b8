"""What a hook is told, in which order hooks are called, and what comes of one that fails."""

import subprocess
import sys

import pytest
import structlog
from kit import GOBLIN, HERO, ROOT, Fight
from structlog.testing import LogCapture

from tiltyard.combat import Hooks
from tiltyard.messages import Apply, effects

FORMULA = 'damage_formula = "mine"'
CROWD = (HERO, GOBLIN, GOBLIN, GOBLIN)
BLAST = Apply(effects=(effects.Damage(amount=10, to="all_enemies"),))
JAB = Apply(effects=(effects.Damage(amount=10),))

# In a process of its own: beside Hypothesis, trio's order of tasks is no longer random.
ON_TASKS = """
from random import Random

import trio
from actors.test_hook_calls import BLAST, CROWD, FORMULA
from kit import rules_with

from tiltyard.actors import open_battle
from tiltyard.combat import Hooks

async def main(rules):
    random = Random(1)
    hooks = Hooks(formulas={"mine": lambda blow: random.randint(1, 50)})
    async with open_battle(rules, CROWD, hooks=hooks) as battle:
        await battle.send(BLAST)
        print([battle.view(who).health for who in (2, 3, 4)])

for _ in range(20):
    trio.run(main, rules_with(FORMULA))
"""


def with_formula(formula, **options):
    return Fight(FORMULA, CROWD, hooks=Hooks(formulas={"mine": formula}), **options)


def test_a_hook_with_dice_of_its_own_meets_its_targets_in_spawn_order_on_every_run():
    ran = subprocess.run(
        [sys.executable, "-c", ON_TASKS], cwd=ROOT / "tests", capture_output=True, text=True
    )
    assert ran.stdout.splitlines() == ["[91, 63, 51]"] * 20, ran.stderr


def test_every_kind_of_hook_is_told_its_battle_and_its_caster():
    asked = []

    def answering(answer):
        return lambda request: asked.append(request) or answer

    hooks = Hooks(
        selectors={"pick": answering([3])},
        effects={"smite": answering([effects.Damage(amount=1)])},
        formulas={"mine": answering(7)},
    )
    fight = Fight(FORMULA, CROWD, hooks=hooks, id="cave", meta={"floor": [3]})
    fight.send(Apply(effects=(effects.Custom(hook="smite", selector="pick"),)))
    assert [type(each).__name__ for each in asked] == ["Selection", "EffectRequest", "Blow"]
    for each in asked:
        assert (each.battle, each.meta, each.by) == ("cave", {"floor": [3]}, 1)
        assert (each.caster.health, each.caster.resources) == (100, {"stamina": 100})
    assert fight.view(3).health == 93


def test_a_hook_that_edits_what_it_is_told_changes_nothing():
    def vandal(blow):
        blow.meta["floor"].clear()
        blow.caster.resources.clear()
        blow.attributes.clear()
        return 1

    fight = with_formula(vandal, meta={"floor": [3]})
    fight.send(BLAST)
    assert (fight.meta, fight.view(1).resources) == ({"floor": [3]}, {"stamina": 100})
    assert (fight.view(4).health, fight.view(4).max_health) == (99, 100)


def test_a_hooks_dice_follow_the_seed_and_a_fork_rolls_the_same():
    def healths(battle):
        battle.send(BLAST)
        return [battle.view(who).health for who in (2, 3, 4)]

    def rolling(seed):
        return with_formula(lambda blow: blow.dice.roll(1, 40), seed=seed)

    fight = rolling(1)
    first = healths(fight)
    assert first == healths(rolling(1)) != healths(rolling(2))
    assert len(set(first)) > 1
    assert healths(fight.fork()) == healths(fight)


@pytest.mark.parametrize(
    ("formula", "error"),
    [(lambda blow: 1 // 0, "by zero"), (lambda blow: 15.0, "expected a whole number, found 15.0")],
)
def test_a_hook_that_fails_is_on_record_and_warned_of(formula, error):
    capture = LogCapture()
    fight = with_formula(formula, id="cave", logger=structlog.wrap_logger(None, [capture]))
    fight.send(JAB)
    [warning] = [each for each in capture.entries if each["log_level"] == "warning"]
    assert (warning["event"], warning["battle"], warning["hook"]) == ("hook_failed", "cave", "mine")
    assert error in str(warning["exc_info"])
    assert warning["exc_info"].__traceback__
    assert error in fight.log.one("hook", "failed")["error"]
    assert fight.view(2).health == 100
