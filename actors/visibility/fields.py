"""The fields of each event that leave the battle. One is hidden unless the catalogue names it."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import attrs

from tiltyard.logs import Json
from tiltyard.messages import Record
from tiltyard.messages.catalogue import KINDS

ENVELOPE = ("seq", "tick", "event", "reason")

# A record's own say more than anybody may see, so the projection makes these afresh.
REMADE = frozenset({"blockers", "shields", "fighter", "attributes"})


def public_fields(record: Record) -> Json:
    return _taken(record, own=False)


def own_fields(record: Record) -> Json:
    return _taken(record, own=True)


def _taken(record: Record, *, own: bool) -> Json:
    decision, event = record.decision, record.event
    taken = {"seq": record.seq, "tick": record.tick, "event": event, "reason": decision.reason}
    for name, optional in _names(type(decision), event, own):  # type: ignore[arg-type]
        value = getattr(decision, name)
        if type(value) is int or type(value) is str:
            taken[name] = value
        elif value is not None or not optional:
            taken[name] = _as_json(value)
    return taken


@cache
def _names(kind: type, event: str, own: bool) -> tuple[tuple[str, bool], ...]:
    """Each with whether it is left out when it is None, as it is in the log."""
    fields, shown = attrs.fields_dict(kind), KINDS.get(event)
    named = (shown.own if own else shown.public) if shown else None
    return tuple(
        (name, fields[name].default is None)
        for name in named or ()
        if name in fields and name not in REMADE
    )


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    return dict(value) if isinstance(value, Mapping) else value
