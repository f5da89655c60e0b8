"""Commands and decisions are frozen, and a command survives its JSON form."""

import json
from typing import get_args

import attrs
import pytest

from tiltyard.messages import (
    Command,
    abilities,
    commands,
    decisions,
    definitions,
    effects,
    evidence,
    landings,
    mail,
    read,
    statuses,
    to_json,
)
from tiltyard.messages.scalars import Name

WHOLE = [
    {"do": "press", "who": 2, "ability": "斩", "target": 1, "id": "p", "meta": {"at": [1, 2]}},
    {"do": "cancel", "action": 3},
    {"do": "interrupt", "min": 0, "max": 2, "strength": 1},
    {"do": "hold", "tag": "a.b", "source": "trap", "ticks": 4},
    {"do": "release", "source": "trap"},
    {"do": "fix", "tag": "a"},
    {"do": "unfix", "tag": "a"},
    {"do": "marker", "action": 1, "clip": "attack", "name": "hit"},
    {"do": "finish", "action": 1, "clip": "attack", "id": 0},
    {"do": "look", "label": "now", "ask": ["a"]},
    {"do": "subscribe", "action": 1, "listener": "l"},
    {"do": "unsubscribe", "action": 1, "listener": "l"},
    {"do": "listener_raised", "action": 1, "listener": "l", "error": "oops"},
    {"do": "fact", "status": "s", "to": "single", "target": 2, "cell": "1,2", "duration": 9},
    {"do": "apply", "effects": [{"do": "damage", "to": "self", "amount": 1}]},
    {"do": "leave", "who": 2},
    {"do": "spawn", "fighter": {"name": "bat", "side": "enemy", "resources": {"mana": 1}}},
    {"do": "plan", "who": 2, "ability": "bash", "target": 1, "params": {"x": -3}},
    {"do": "end_turn", "who": 2},
    {"do": "settle"},
    {"do": "reload", "statuses": {"s": {"magnitude": 2}}, "whole": True},
    {"do": "end", "winner": "hero"},
    {"do": "wait", "ticks": 0},
]


@pytest.mark.parametrize("kind", get_args(Command), ids=lambda kind: kind.do)
def test_a_command_is_written_whole_and_read_back_equal(kind):
    [data] = [each for each in WHOLE if each["do"] == kind.do]
    command = read(Command, data)
    written = json.loads(json.dumps(to_json(command)))
    assert type(command) is kind
    assert written.keys() >= data.keys()
    assert read(Command, written) == command


@pytest.mark.parametrize(
    "module",
    [abilities, commands, decisions, definitions, effects, evidence, landings, mail, statuses],
)
def test_no_message_can_be_changed_after_it_is_sent(module):
    kinds = [each for each in vars(module).values() if isinstance(each, type) and attrs.has(each)]
    kinds = [each for each in kinds if each is not landings.Cause]  # Delivery fills in its `seq`.
    assert kinds
    for kind in kinds:
        with pytest.raises(attrs.exceptions.FrozenInstanceError):
            kind.__new__(kind).anything = 1


@pytest.mark.parametrize("kind", get_args(effects.Effect), ids=lambda kind: kind.do)
def test_each_name_in_an_effect_says_what_it_names(kind):
    """The loader could not check a plain `Name`, and chaos could not choose one that exists."""
    for field in attrs.fields(kind):
        assert Name not in (field.type, *get_args(field.type)), field.name
