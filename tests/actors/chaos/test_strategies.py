import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from kit import DUEL, RULES, Fight

from tiltyard.actors.chaos.strategies import commands
from tiltyard.logs.invariants import Checker
from tiltyard.messages import End, Fact, Press


@settings(max_examples=25)
@given(st.lists(commands(RULES, DUEL), max_size=20))
def test_any_commands_are_answered_and_break_no_invariant(drawn):
    with Fight() as battle:
        for command in drawn:
            battle.send(command)
    checker = Checker()
    assert [found for record in battle.log for found in checker.feed(record)] == []


@pytest.mark.parametrize(
    "wanted",
    [
        lambda command: isinstance(command, Press) and command.ability in RULES.abilities,
        lambda command: isinstance(command, Fact) and command.status in RULES.statuses,
        lambda command: isinstance(command, End),
    ],
)
def test_commands_name_what_the_rules_have(wanted):
    assert find(commands(RULES), wanted, settings=settings(max_examples=500))
