"""Every tool reads the logs of values, triggers that come before, summons and open turns."""

import pytest
from kit import CONFORMANCE, Fight, Log, rules_with
from log_kit import records_of

from tiltyard.actors.whatif import whatif
from tiltyard.combat import Hooks
from tiltyard.logs import why
from tiltyard.logs.inspector import inspect_log
from tiltyard.logs.recap import recap
from tiltyard.messages import Press

CASES = CONFORMANCE / "vocabulary"


@pytest.fixture
def logged(tiltyard, path):
    def run(name):
        assert tiltyard("run", CASES / f"{name}.toml", "--log", path).code == 0
        return Log(records_of(path))

    return run


@pytest.mark.parametrize("name", sorted(each.stem for each in CASES.glob("*.toml")))
def test_every_record_is_explained_and_a_what_if_with_no_change_finds_none(name, logged, path):
    decisions = [each for each in logged(name)[1:-1] if each["event"] != "input"]
    assert [why(path, each["seq"]).decision.record for each in decisions] == decisions
    assert inspect_log(path).steps
    assert whatif(path).divergence is None


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        (
            "hold-to-charge",
            "activation started",
            "held = min(60, 600 - caster.remaining('drawn')) = min(60, 600 - 575) = 25",
        ),
        ("hold-to-charge", "activation condition_unmet", "caster.layers('drawn') = 0"),
        ("a-bodyguard-shares-the-blow", "damage dealt", "it is passed on"),
        (
            "cheat-death-after-shields",
            "trigger fired",
            "steps in before the loss, and makes 99 of 450",
        ),
        ("spell-shield", "effect prevented", "veil steps in before the landing, and cancels it"),
        ("healing-has-a-formula", "heal healed", "healed = amount * share = 45 * (3/5) = 27"),
        ("an-open-turn", "turn not_your_turn", "hero#1's turn was open"),
    ],
)
def test_why_shows_the_workings(name, kind, words, logged, tiltyard, path):
    seq = logged(name).find(*kind.split())[-1]["seq"]
    assert words in " ".join(tiltyard("why", path, seq).out.split())


def test_why_names_the_trigger_that_changed_a_hit(logged, tiltyard, path):
    seq = logged("a-bodyguard-shares-the-blow").one("damage", who=1)["seq"]
    told = tiltyard("why", path, seq).out
    assert "= 40, rounded down" in told
    assert "guarded makes 28 of 40" in told


def test_what_a_trigger_has_spared_is_no_overkill(logged, path):
    logged("cheat-death-after-shields")
    dealt = recap([path]).combatants["ogre#2"].damage_dealt.total
    assert (dealt.health, dealt.absorbed, dealt.overkill) == (100, 551, 0)


def test_a_what_if_takes_a_checks_answers_from_the_log(path):
    toml = """
    abilities.lob = { params.x = [0, 9], check = "near", markers = [
      { name = "m", at = 0, effects = [{ do = "damage", amount = 5 }] },
    ] }
    """
    hooks = Hooks(checks={"near": lambda asked: "too far" if asked.values["x"] > 5 else None})
    with Fight(rules_with(toml), hooks=hooks, log=path) as fight:
        for x in 9, 1, 7:
            fight.send(Press(ability="lob", params={"x": x}))
    assert whatif(path).divergence is None
