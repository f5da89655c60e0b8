"""The auditor's checks for logs of earlier revisions, where the engine then behaved otherwise.

Each docstring here says what the engine did then. A check elsewhere that is declared `since` a
later revision is not run on these logs at all.
"""

from tiltyard.messages.codec.upgrading import floored

from ..invariants import attributes, proposals, quiet, rounds, snapshots
from ..invariants.model import Invariant, Model, on
from ..journal import Json

# ---- Revision 2


@on("base", "changed", since=2, until=2, first=True)
def _added_to(model: Model, record: Json) -> None:
    """A base went on past its attribute's bounds."""
    attributes.expect_added(model, record, record["amount"])


@on("reload", "reloaded", since=2, until=2)
def _terms_reloaded(model: Model, record: Json) -> None:
    model.rules["damage"] = floored(model.rules["damage"])


# ---- Revision 1


def _come_to_quiet(model: Model, tick: int) -> None:
    """Nothing was promised yet of attributes, triggers, landings or when victory is judged."""
    model.unsettled, model.awaited_triggers, model.landings, model.fall = {}, {}, {}, None
    quiet.reach(model, tick)


@on("input", *quiet.ENTRIES, until=1, first=True)
def _entered(model: Model, record: Json) -> None:
    """What is due at a tick could be late, so only the footer collects that."""
    if quiet.opens_batch(model, record):
        _come_to_quiet(model, 0)


@on("footer", until=1)
def _closed(model: Model, record: Json) -> None:
    if record.get("quiet"):
        for look in snapshots.check_final(model, record):
            snapshots.check_statuses(model, model.combatants[look["who"]], look)
        _come_to_quiet(model, record["tick"])


@on("activation", "started", until=1)
@on("marker", "landed", until=1)
def _await_marker(model: Model, record: Json) -> None:
    """A marker waited for its proposal for up to `grace` ticks, as a finish still does."""
    instance = model.combatants[record["who"]].running.get(record["action"])
    if instance and instance.source in model.debts and instance.cues[instance.landed][0]:
        _, invariant, owed_by, message = model.debts[instance.source]
        due = instance.started + instance.cues[instance.landed][1] + model.rules["grace"]
        model.owe(instance.source, invariant, owed_by, message, due)


@on("animation", *proposals.TAKEN, until=1, first=True)
def _proposal_taken(model: Model, record: Json) -> None:
    """A proposal's timing was judged otherwise, but a wrong one was never taken."""
    if proposals.verdict_on(model, record) in proposals.REFUSED:
        proposals.check_verdict(model, record)


@on("buffer", "released", until=1)
def _released(model: Model, record: Json) -> None:
    """An instance ran on past its length until its finish, and a queued press waited for that."""
    instance = model.combatants[record["who"]].running.get(record["action"])
    if instance and record["tick"] >= instance.ends:
        message = f"{record['ability']} is released while action {record['action']} still runs"
        model.fail(Invariant.RELEASED_ONCE, record, message)


@on("reload", "reloaded", until=1)
def _reloaded(model: Model, record: Json) -> None:
    """A grant on its way to the pool could predate a reload, so no row goes and no cap falls."""
    rows = model.rules["statuses"] = dict(model.rules["statuses"])
    for name, row in record["changed"].items():
        rows[name] = row | {"max_stack": max(row["max_stack"], rows.get(name, row)["max_stack"])}


@on("grant", "stacked", "extended", "refreshed", until=1)
def _merged(model: Model, record: Json) -> None:
    """The record gave no duration, so its clock is taken at its word."""
    model.statuses[record["instance"]].remaining = record["remaining"]


on("payout", "paid", until=1)(rounds.paid_in_round)
