"""A status instance: its grants, its layers and its removal."""

from ..journal import Json
from . import clocks, tags
from .books import GRANTED, MERGED, Granted, HoldSource, clock_of
from .model import Invariant, Model, on

_MERGES = {
    "accumulate": ("extended",),
    "refresh": ("refreshed",),
    "stack": ("stacked", "at_max_stack"),
}


@on("grant", *GRANTED, "at_max_stack", since=2)
def _check_policy(model: Model, record: Json) -> None:
    """It merges into the oldest instance that it can, in the way that today's row says."""
    who, row = model.combatants[record["who"]], model.rules["statuses"][record["status"]]
    merges, reason = _MERGES.get(row.get("stack_policy", "refresh")), "created"
    for each in who.statuses.values() if merges else ():
        theirs = not row.get("per_caster") or each.by == record["issuer"]
        if (
            merges
            and each.status == record["status"]
            and theirs
            and clock_of(each.row) == clock_of(row)
        ):
            reason = merges[-1 if each.stacks >= row["max_stack"] else 0]
            model.expect(Invariant.STACKS_WITHIN_CAP, record, "instance", each.number)
            break
    model.expect(Invariant.STACKS_WITHIN_CAP, record, "reason", reason)
    if who.gone:
        model.fail(Invariant.DEAD_HOLD_NOTHING, record, "the dead are granted a status")
    if row.get("target_side", "any") not in ("any", who.side):
        model.fail(Invariant.SIDES_ARE_KEPT, record, f"it is not for the side {who.side}")


@on("grant", "created")
def _created(model: Model, record: Json) -> None:
    number, status, now = record["instance"], record["status"], record["tick"]
    row = model.rules["statuses"][status]
    instance = Granted(number, record["who"], status, row, now, now)
    add(model, instance)
    layered = row.get("stack_policy", "refresh") in ("refresh", "stack")
    instance.stacks = min(record.get("layers", 1), row["max_stack"]) if layered else 1
    if record["stacks"] != instance.stacks:
        model.fail(
            Invariant.STACKS_WITHIN_CAP, record, f"{status} begins with several layers, or too few"
        )
    _take_grant(instance, record)
    clocks.wind(model, instance, record, record.get("duration", record.get("remaining")))
    clocks.owe_payout(model, instance, record)
    if model.settling and record["input"] is not None and pays_in_settlements(instance):
        model.settling.due.add(number)  # A fact's status pays at once.
    if model.combatants[instance.who].gone:  # The grant was on its way, and the removal follows it.
        owe_removal(model, instance, record)


def add(model: Model, instance: Granted) -> None:
    model.statuses[instance.number] = instance
    model.combatants[instance.who].statuses[instance.number] = instance
    model.holders[instance.source] = HoldSource()


def pays_in_settlements(instance: Granted) -> bool:
    row = instance.row
    return "period" not in row and bool(
        "duration_settlements" in row or "unit" in row or row["on_payout"]
    )


@on("grant", *MERGED, since=2)
def _before_merging(model: Model, record: Json) -> None:
    instance = model.statuses[record["instance"]]
    model.expect(Invariant.STACKS_WITHIN_CAP, record, "stacks_before", instance.stacks)
    model.expect(Invariant.CLOCK_IS_KEPT, record, "remaining_before", instance.left(record["tick"]))


@on("grant", *MERGED)
def _merged(model: Model, record: Json) -> None:
    instance = model.statuses[record["instance"]]
    stacks = record["stacks"]
    reason = record["reason"]
    most = model.rules["statuses"][instance.status]["max_stack"]
    cap = min(record["max_stack"], most)
    room = max(int(reason == "stacked"), cap - instance.stacks)
    rises = 0 if reason == "extended" else min(record.get("layers", 1), room)
    if stacks != instance.stacks + rises or (rises and stacks > cap):
        message = f"{instance.status} goes from {instance.stacks} to {stacks} layers, of {cap}"
        model.fail(Invariant.STACKS_WITHIN_CAP, record, message)
    instance.stacks = stacks
    _take_grant(instance, record)


@on("grant", *MERGED, since=2)
def _wind_again(model: Model, record: Json) -> None:
    instance, reason = model.statuses[record["instance"]], record["reason"]
    left, duration = instance.left(record["tick"]) or 0, instance.duration
    left, instance.outdone = 0 if instance.outdone else left, False
    if reason == "stacked":
        model.expect(Invariant.CLOCK_IS_KEPT, record, "remaining", instance.left(record["tick"]))
    else:
        instance.absorbed = 0
        longer = duration and (left + duration if reason == "extended" else max(left, duration))
        clocks.wind(model, instance, record, longer)


def _take_grant(instance: Granted, record: Json) -> None:
    instance.by, instance.duration = record["issuer"], record.get("duration")
    instance.magnitude = record["value"] // record["stacks"]
    instance.values = record.get("values", [])


@on("grant", *GRANTED, since=2)
def _check_grant(model: Model, record: Json) -> None:
    instance = model.statuses[record["instance"]]
    if record["reason"] == "created":
        tags.owe_holds(model, instance.source, instance.row["holds"], record)
    model.expect(Invariant.CREDIT_IS_DUE, record, "issuer", record["origin"]["by"])
    check_values(model, instance, record)


def check_values(model: Model, instance: Granted, record: Json) -> None:
    row, values = instance.row, instance.values
    if isinstance(magnitude := row.get("magnitude", 0), int):
        model.expect(Invariant.ATTRIBUTES_ADD_UP, record, "value", magnitude * instance.stacks)
    for modifier, value in zip(row.get("modifiers", ()), values, strict=True):
        if any(type(each) is int and each != value for each in modifier.values()):
            message = f"a modifier of {modifier['attribute']} is {value}, against its row"
            model.fail(Invariant.ATTRIBUTES_ADD_UP, record, message)
    _unsettle(model, instance, record)


def _unsettle(model: Model, instance: Granted, record: Json) -> None:
    if instance.values or instance.modifies == "armour":
        model.unsettled[instance.who] = record


@on("layer", "expired", "dispelled", since=2)
def _shed(model: Model, record: Json) -> None:
    instance, lost = model.combatants[record["who"]].statuses[record["instance"]], record["lost"]
    expired = record["reason"] == "expired"
    if not 0 < lost < instance.stacks or (expired and (lost > 1 or not _sheds(instance))):
        message = f"{instance.status} cannot lose {lost} of its {instance.stacks} layers like this"
        model.fail(Invariant.STACKS_WITHIN_CAP, record, message)
    instance.stacks -= lost
    model.expect(Invariant.STACKS_WITHIN_CAP, record, "stacks", instance.stacks)
    if expired:
        clocks.check_run_out(model, instance, record)
        clocks.wind(model, instance, record, instance.duration)
    else:
        model.expect(Invariant.CLOCK_IS_KEPT, record, "remaining", instance.left(record["tick"]))
    _unsettle(model, instance, record)


def _sheds(instance: Granted) -> bool:
    return instance.row.get("expires") == "layer" and instance.stacks > 1


def owe_removal(
    model: Model,
    instance: Granted,
    record: Json,
    invariant: Invariant = Invariant.DEAD_HOLD_NOTHING,
    why: str = "has lost its owner or its battle",
) -> None:
    message = f"{instance.status} on {instance.who} {why}, but was never removed"
    model.owe(("status", instance.number), invariant, record, message)


@on("status_removed", "depleted", "died", "left", "battle_over", since=2)
def _check_owed(model: Model, record: Json) -> None:
    number, reason = record["instance"], record["reason"]
    if ("status", number) not in model.debts and number not in model.redefined:
        spent = reason == "depleted"
        invariant = Invariant.SHIELDS_ADD_UP if spent else Invariant.DEAD_HOLD_NOTHING
        model.fail(invariant, record, f"nothing has brought it about that it goes as {reason}")


@on("status_removed", "expired", "dispelled", "depleted", "died", "left", "battle_over")
def _removed(model: Model, record: Json) -> None:
    number, reason = record["instance"], record["reason"]
    instance = model.removed[number] = model.statuses.pop(number)
    del model.combatants[record["who"]].statuses[number]
    model.pay(("status", number))
    tags.source_ended(model, instance.source, record)
    if reason == "expired":
        clocks.check_run_out(model, instance, record)
        if _sheds(instance):
            model.fail(Invariant.STACKS_WITHIN_CAP, record, "its layers should go one at a time")
    clocks.stop(model, instance)
    _unsettle(model, instance, record)
