"""Which fields of a record a player may see. A field is hidden unless the catalogue names it."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import attrs

from tiltyard.logs import Json
from tiltyard.logs.sources import parse_source
from tiltyard.messages import Record, Rules, to_json
from tiltyard.messages.catalogue import KINDS
from tiltyard.messages.evidence import Blocker, Holder, TagsForbid

from .secrecy import public_names, seq_before

UNSEEN = "an unseen source"
ENVELOPE = ("seq", "tick", "event", "reason")

# In a record these fields say more than any player may see, so they are built anew for each.
REMADE = frozenset({"blockers", "shields", "fighter", "attributes"})


def public_fields(record: Record) -> Json:
    return _taken(record, own=False)


def own_fields(record: Record) -> Json:
    return _taken(record, own=True)


def visible_answer(answer: Record, rules: Rules, *, has_secrets: bool = False) -> Json:
    """The answer to a player's command, as JSON with only the fields that the player may see.

    Its blockers do not name any ability or status that is hidden from the player. If a reload may
    have removed the last hidden ability or status from `rules`, pass `battle.has_secrets`.
    """
    shown, has_secrets = own_fields(answer), has_secrets or bool(rules.secrets)
    if has_secrets:
        shown["seq"] = seq_before(answer.tick)
    blockers = getattr(answer.decision, "blockers", None)
    if blockers is not None and "blockers" in (KINDS[answer.decision.event].own or ()):
        who = answer.who or 0
        shown["blockers"] = [to_json(_blocker(each, who, rules, has_secrets)) for each in blockers]
    return shown


def _blocker(blocker: Blocker, who: int, rules: Rules, has_secrets: bool) -> Blocker:
    if not isinstance(blocker, TagsForbid):
        return blocker
    holders = (
        attrs.evolve(each, source=_source(each, who, rules, has_secrets))
        for each in blocker.forbidden
    )
    return attrs.evolve(blocker, forbidden=tuple(holders))


def _source(holder: Holder, who: int, rules: Rules, has_secrets: bool) -> str | None:
    """A hold's source as the player may see it. One that the host or the rules named is hidden."""
    if holder.source is None:
        return None
    if not (source := parse_source(holder.source)):
        return UNSEEN
    if (source.kind, source.number) == ("ability", who):
        return holder.source
    if source.kind != "status" and source.name not in public_names(rules):
        return UNSEEN
    # The last of its numbers has counted hidden things too.
    return re.sub(r"\d+:", "0:", holder.source, count=1) if has_secrets else holder.source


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
    """The fields to show, each with whether the log leaves it out when it is None."""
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
