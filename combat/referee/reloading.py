"""Changing the rules in mid-battle, all or nothing.

A reload is refused if it names a hook that the host has not given.

A permanent status takes its new definition at once, and its values are worked out afresh. It keeps
its layers, its caster and the uses that its triggers have spent. Any other status takes its new
definition when it is next refreshed.

An instance keeps its old definition if the status is gone, or now has another kind of clock.
Otherwise later grants merge into the oldest instance, by the new policy, cap and duration.
"""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import attrs

from tiltyard.messages import Problem, Reason, Reload, Rules, mail, to_json
from tiltyard.messages.decisions import Reloading
from tiltyard.messages.problems import MOST_PROBLEMS, unknown

from ..loading.checks import examine_rules, lacking
from ..loading.named_hooks import hooks_named
from ..outbox import Outbox
from .context import Context, Steps

T = TypeVar("T")

_ENTRIES = ("statuses", "abilities", "attributes", "fighters")
_TABLES = (*_ENTRIES, "damage", "healing", "values", "tables")
_SETTINGS = tuple(key for key in attrs.fields_dict(Rules) if key not in _TABLES)
_FIXED = tuple(key for key in _SETTINGS if key != "resources")


def reload_of(rules: Rules) -> Reload:
    """The command that gives a running battle these rules in place of its own."""
    data = to_json(rules)
    settings = {key: data.get(key) for key in _SETTINGS}
    return Reload(**{key: data[key] for key in _TABLES}, settings=settings, whole=True)


def reload(context: Context, command: Reload, out: Outbox) -> Steps:
    """Permanent statuses take their new definitions at once. What is running keeps its own."""
    old = context.rules
    new, problems = examine_rules(_changed(to_json(old), command))
    problems += (
        Problem(("settings", key), unknown("setting", key, _SETTINGS))
        for key in command.settings or ()
        if key not in _SETTINGS
    )
    problems = problems or list(_misfits(context, new)) or list(_missing_hooks(context, new, out))
    if problems:
        out.answer(Reloading(Reason.INVALID, problems=tuple(map(str, problems[:MOST_PROBLEMS]))))
        return
    statuses = _differences(old.statuses, new.statuses) or {}
    decision = Reloading(
        Reason.RELOADED,
        changed={name: each for name, each in statuses.items() if each},
        removed=tuple(name for name, each in statuses.items() if not each),
        abilities=_differences(old.abilities, new.abilities),
        attributes=_differences(old.attributes, new.attributes),
        fighters=_differences(old.fighters, new.fighters),
        damage=_differences(old.damage, new.damage),
        resources=None if new.resources == old.resources else new.resources,
        healing=_differences(old.healing, new.healing),
        values=_differences(old.values, new.values),
        tables=_differences(old.tables, new.tables),
    )
    context.rules = decision.applied_to(old)
    reloaded = out.answer(decision)
    context.tell_everybody(mail.NewRules(context.rules), reloaded)
    yield
    for who, seat in context.roster.seats.items():
        for each in context.statuses.of(who):
            status = context.rules.statuses.get(each.name)
            if each.definition.permanent and (status := each.successor(status)):
                reloaded.send(seat.address, mail.Redefine(attrs.evolve(each, definition=status)))
                yield
                [(worked_out, _)] = context.take_replies()
                assert isinstance(worked_out, mail.Redefine)
                yield from context.ask_pool(worked_out, reloaded)


def _changed(data: dict[str, Any], command: Reload) -> dict[str, Any]:
    for key in _TABLES:
        if (given := getattr(command, key)) is None:
            continue
        table = data[key] = {} if command.whole else data[key]
        for name, new in given.items():
            table[name] = table.get(name, {}) | dict(new) if key in _ENTRIES else new
    return data | {key: each for key, each in (command.settings or {}).items() if key in _SETTINGS}


def _misfits(context: Context, new: Rules) -> Iterator[Problem]:
    for key in _FIXED:
        if getattr(new, key) != getattr(context.rules, key):
            yield Problem((key,), "cannot change in mid-battle")
    for who, seat in context.roster.seats.items():
        yield from lacking(seat.fighter, new, (f"{seat.fighter.name}#{who}",))


def _missing_hooks(context: Context, new: Rules, out: Outbox) -> Iterator[Problem]:
    known = {(kind, name) for kind, name, _ in hooks_named(context.rules)}
    for kind, name, place in hooks_named(new):
        if (kind, name) not in known and (cause := context.hooks.lacks(kind, name, out)):
            yield Problem(place, cause)
        known.add((kind, name))


def _differences(old: Mapping[str, T], new: Mapping[str, T]) -> dict[str, T | None] | None:
    names = {**new, **old}
    return {name: new.get(name) for name in names if old.get(name) != new.get(name)} or None
