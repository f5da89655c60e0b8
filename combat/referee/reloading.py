"""Changing the status table in mid-battle, all or nothing."""

from collections.abc import Mapping

from attrs import evolve

from tiltyard.messages import BadInput, Reason, Reload, Rules, Status, to_json
from tiltyard.messages.decisions import Reloading

from ..loading.checks import read_rules
from ..outbox import Outbox


def reload_of(rules: Rules) -> Reload:
    """The command that makes these rules' status table, whole, a running battle's."""
    return Reload(
        statuses={name: to_json(each) for name, each in rules.statuses.items()}, whole=True
    )


def reload(
    command: Reload, table: Mapping[str, Status], rules: Rules, out: Outbox
) -> Mapping[str, Status]:
    """The table for later grants: the new one, or the old one if anything at all is wrong."""
    rows = {} if command.whole else {name: to_json(each) for name, each in table.items()}
    for name, fields in command.statuses.items():
        rows[name] = rows.get(name, {}) | dict(fields)
    try:
        new = read_rules(to_json(evolve(rules, statuses={})) | {"statuses": rows}).statuses
    except BadInput as refused:
        out.answer(Reloading(Reason.INVALID, problems=tuple(map(str, refused.problems))))
        return table
    changed = {name: each for name, each in new.items() if table.get(name) != each}
    out.answer(
        Reloading(Reason.RELOADED, changed, tuple(name for name in table if name not in new))
    )
    return new
