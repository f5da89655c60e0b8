"""The fields of each event that leave the battle. A new field is hidden until it is named here."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import attrs

from tiltyard.logs import Json
from tiltyard.messages import Record

ENVELOPE = ("seq", "tick", "event", "reason")

# For whoever may see the event.
PUBLIC: dict[str, tuple[str, ...]] = {
    "activation": ("who", "ability", "action", "target", "clip", "timeline"),
    "presentation": ("who", "action", "clip", "request"),
    "marker": ("who", "action", "ability", "name"),
    "ended": ("who", "ability", "action"),
    "damage": ("who", "by", "via", "amount", "absorbed", "shields", "health", "types", "periodic"),
    "heal": ("who", "by", "via", "amount", "health"),
    "attribute": ("who", "name", "before", "after", "health"),
    "death": ("who", "by"),
    "tag": ("who", "tag"),
    "grant": ("who", "status", "instance", "stacks", "value", "remaining", "clock"),
    "payout": ("who", "status", "instance", "value", "unit"),
    "status_removed": ("who", "status", "instance"),
    "layer": ("who", "status", "instance", "lost", "stacks", "value", "remaining"),
    "decay": (),
    "countdown": ("who", "instances"),
    "turn": ("who", "ability"),
    "settlement": (),
    "roster": ("who", "fighter", "by", "via", "health"),
    "reload": ("attributes", "you"),
    "battle": ("winner",),
}

# For the combatant that the record is about, or whose effect found nobody; refusals too.
OWN: dict[str, tuple[str, ...]] = {
    "activation": (*PUBLIC["activation"], "button", "blockers", "after", "pace", "cooldown", "you"),
    "marker": (*PUBLIC["marker"], "you"),
    "ended": (*PUBLIC["ended"], "you"),
    "attribute": PUBLIC["attribute"],
    "buffer": ("who", "ability", "phase_after", "against", "queued", "blockers", "because", "you"),
    "subscription": ("who", "action", "you"),
    "animation": ("who", "action", "clip", "name", "due", "expected"),
    "resource": ("who", "name", "after"),
    "effect": ("who", "by", "via", "effect"),
    "cooldown": ("who", "group", "amount", "ready", "full", "you"),
    "plan": ("who", "ability", "target"),
}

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
    fields, named = attrs.fields_dict(kind), (OWN if own else PUBLIC).get(event, ())
    return tuple(
        (name, fields[name].default is None)
        for name in named
        if name in fields and name not in REMADE
    )


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    return dict(value) if isinstance(value, Mapping) else value
