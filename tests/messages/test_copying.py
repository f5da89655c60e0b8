from typing import get_args, get_origin

import attrs

from tiltyard.messages import BattleState
from tiltyard.messages.copying import copied


def filled(shape):
    """A value that has one of everything that can change. What cannot is None."""
    container = get_origin(shape) or shape
    inside = [value for value in map(filled, get_args(shape)) if value is not None]
    if container is dict:
        return dict(enumerate(inside))
    if container is list:
        return inside
    if container is set:
        return set()
    if container is tuple:
        return tuple(inside) or None
    if isinstance(shape, type) and attrs.has(shape):
        parts = {field.alias: filled(field.type) for field in attrs.fields(shape)}
        changes = shape.__hash__ is None or any(each is not None for each in parts.values())
        return shape(**parts) if changes else None
    return inside[0] if inside else None


def shared(one, other, place="state"):
    if one is None:
        return
    if one is other:
        yield place
    elif attrs.has(type(one)):
        for name in attrs.fields_dict(type(one)):
            yield from shared(getattr(one, name), getattr(other, name), f"{place}.{name}")
    else:
        for key in range(len(one)):
            yield from shared(one[key], other[key], f"{place}[{key}]")


def test_a_copy_of_a_state_shares_nothing_that_can_change():
    state = filled(BattleState)
    assert state.referee.open_turn.counting == []
    assert list(shared(state, copied(state))) == []
