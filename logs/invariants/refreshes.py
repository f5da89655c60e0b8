"""What a second grant or a reload does to an existing status instance."""

from ..journal import Json
from . import clocks, statuses, tags
from .books import GRANTED, OPERATIONS, Granted, clock_of
from .model import Invariant, Model, on

_INVARIANT = Invariant.STRONGER_GRANT_STAYS


def _successor(model: Model, instance: Granted) -> Json | None:
    """The definition that the instance would take from today's rules. None if it keeps its own.

    It keeps its own if the new one has another kind of clock, or differs only in who sees it.
    """
    own, row = instance.row, model.rules["statuses"].get(instance.status)
    if row is own or row is None or clock_of(row) != clock_of(own):
        return None
    unseen = {"visible": None, "per_caster": None} if row.get("taunts") else {"visible": None}
    return None if row | unseen == own | unseen else row


@on("header", since=3)
@on("engine", "resumed", since=3)
@on("reload", "reloaded", since=3)
def _keep_taunts_apart(model: Model, record: Json) -> None:
    rows = model.rules["statuses"].items()
    model.rules["statuses"] = {
        name: row | {"per_caster": True} if row.get("taunts") and not row["per_caster"] else row
        for name, row in rows
    }


def _strength(row: Json, magnitude: int, values: list[int]) -> list[int]:
    distances = [abs(magnitude)]
    for modifier, value in zip(row.get("modifiers", ()), values, strict=True):
        if "set" not in modifier:
            distances.append(abs(value - 100 * ("scale" in modifier)))
    return distances


@on("grant", "refreshed", "outdone", since=3, first=True)
def _compare(model: Model, record: Json) -> None:
    if record["instance"] not in model.combatants[record["who"]].statuses:
        model.fail(Invariant.STACKS_WITHIN_CAP, record, "its instance is not on its owner")
    instance, outdone = model.statuses[record["instance"]], record["reason"] == "outdone"
    row, rule = instance.row, model.rules["statuses"][instance.status]
    successor = _successor(model, instance)
    model.expect(Invariant.RELOAD_REACHES, record, "redefined", bool(successor) or None)
    if successor:
        _take_row(model, instance, successor, record)
    if successor or rule["max_stack"] > 1:
        if outdone:
            model.fail(_INVARIANT, record, "it should not have been compared")
        return
    modifiers = row.get("modifiers", ())
    if row.get("permanent") and any(type(m.get(k)) is str for m in modifiers for k in OPERATIONS):
        return  # Its values may have followed the owner, and it has no clock to lose.
    had = instance.magnitude
    if instance.modifies == "absorb":
        had = had * instance.stacks - instance.absorbed
    offered = _strength(row, record["value"] // record.get("stacks", 1), record.get("values", []))
    standing = _strength(row, had, instance.values)
    if outdone != (offered < standing):
        model.fail(_INVARIANT, record, f"it offers {offered} against {standing}")
    instance.outdone = offered > standing


@on("grant", *GRANTED, since=3)
def _granted(model: Model, record: Json) -> None:
    instance = model.statuses[record["instance"]]
    instance.latest, instance.caster_then = record["seq"], record["origin"]["caster"]
    instance.owner_then = record.get("owner_then", {})
    if record["reason"] != "refreshed":
        return
    if any(trigger.get("uses") for trigger in instance.row.get("triggers", ())):
        model.expect(Invariant.TRIGGERS_FIRE, record, "renewed", True)
    if record.get("renewed"):
        instance.fired = {place: (0, ready) for place, (_, ready) in instance.fired.items()}
        if model.debts.get(("status", instance.number), (0, None))[1] is Invariant.TRIGGERS_FIRE:
            model.pay(("status", instance.number))
    if (round := model.settling) and record.get("remaining") == record.get("duration"):
        round.counting.discard(instance.number)
        if round.turn and round.turn[0] == instance.who:
            round.restarted.add(instance.number)


@on("reload", "reloaded", since=3)
def _reloaded(model: Model, record: Json) -> None:
    for instance in model.statuses.values():
        if instance.row.get("permanent") and _successor(model, instance):
            message = f"{instance.status} on {instance.who} never took its new definition"
            model.owe(("redefine", instance.number), Invariant.RELOAD_REACHES, record, message)


@on("redefine", "reloaded", since=3)
def _redefined(model: Model, record: Json) -> None:
    instance = model.combatants[record["who"]].statuses[record["instance"]]
    if not model.pay(("redefine", instance.number)):
        model.fail(Invariant.RELOAD_REACHES, record, "no reload has given it a new definition")
        return
    _take_row(model, instance, model.rules["statuses"][instance.status], record)
    instance.magnitude = record["value"] // instance.stacks
    instance.values = record.get("values", [])
    instance.owner_then = record.get("owner_then", {})
    statuses.check_values(model, instance, record)


def _take_row(model: Model, instance: Granted, row: Json, record: Json) -> None:
    old, instance.row = instance.row, row
    model.unsettled[instance.who] = record
    for key in [key for key in model.awaited_triggers if key[0] == instance.number]:
        del model.awaited_triggers[key]  # What was set off is judged by the old definition.
    if round := model.settling:
        later = round.later_triggers.items()
        round.later_triggers = {key: each for key, each in later if key[0] != instance.number}
    model.redefined.add(instance.number)
    if model.combatants[instance.who].gone:
        return
    tags.owe_holds(
        model, instance.source, [t for t in row["holds"] if t not in old["holds"]], record
    )
    for tag in {*old["holds"]} - {*row["holds"]}:
        tags.owe_release(model, instance.who, instance.source, tag, record)
    if row.get("period") != old.get("period"):
        model.pay(("payout", instance.number))
        instance.paid = model.quiet_tick if model.disturbed else record["tick"] - 1
        clocks.owe_payout(model, instance, record)
