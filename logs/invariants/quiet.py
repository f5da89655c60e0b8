"""When the battle was at rest, and what must have happened by then."""

from ..journal import Json
from . import attributes, landings, sides, snapshots, triggers
from .model import Invariant, Model, on

ENTRIES = ("received", "repeated", "id_conflict", "overloaded", "chain_limit")
TIME_PASSES = "time passes"  # No record has this event. Its checks run before one of a later tick.


@on(TIME_PASSES, since=2)
def _time_passed(model: Model, record: Json) -> None:
    """Time passes only at rest, unless delivery has just held messages back to let it."""
    if model.held_back_at != record["seq"] - 1 and record["event"] != "footer":
        reach(model, record["tick"] - 1)


@on("delivery", "reordered")
def _picked(model: Model, record: Json) -> None:
    model.reordered = True
    if not record["picks"]:
        model.held_back_at, model.disturbed = record["seq"], True
        if model.settling:
            model.settling.disturbed = True


def opens_batch(model: Model, record: Json) -> bool:
    """Whether this input is the first to enter a battle at rest."""
    seq: int = record["seq"]
    return record["batch"] == seq and model.held_back_at != seq - 1


@on("input", *ENTRIES, since=2)
def _enters_at_rest(model: Model, record: Json) -> None:
    if opens_batch(model, record):
        reach(model, model.tick)
    if record["do"] == "wait" and "answers" not in record and not model.over:
        model.fail(Invariant.ONE_ANSWER, record, "a wait is passed on, and so no time passes")


@on("input", *ENTRIES)
def _entered(model: Model, record: Json) -> None:
    model.unanswered[record["seq"]] = record


@on("footer", since=2)
def _closed(model: Model, record: Json) -> None:
    if record.get("quiet"):
        snapshots.check_final(model, record)
        reach(model, record["tick"])


def reach(model: Model, tick: int) -> None:
    """Nothing is in flight, and all that was due up to `tick` has happened."""
    model.quiet_tick, model.disturbed, model.reached = tick, False, None
    if model.unanswered:
        for entered in model.unanswered.values():
            model.fail(Invariant.ONE_ANSWER, entered, f"this {entered['do']} was never answered")
        model.unanswered.clear()
    if model.soonest <= tick:
        model.collect(tick)
    if model.unsettled:
        attributes.check_settled(model)
    if model.awaited_triggers or model.chain_cut or model.orders:
        triggers.check_answered(model)
    if model.fall:
        sides.check_undecided(model, model.fall)
    if model.landings:
        landings.check_resolved(model)
    if model.removed or model.superseded or model.redefined:
        model.removed, model.superseded, model.redefined = {}, set(), set()
    while model.leaving:
        del model.combatants[model.leaving.pop()]
