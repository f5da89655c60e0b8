"""What is due at a tick: a status's period and its expiry, and a delayed landing."""

from ..journal import Json
from . import landings, order
from .books import Granted
from .model import Invariant, Model, on


def wind(model: Model, instance: Granted, record: Json, left: int | None) -> None:
    """Set its clock, which the record must agree with."""
    model.expect(Invariant.CLOCK_IS_KEPT, record, "remaining", left)
    if (left is None) != instance.row.get("permanent", False):
        model.fail(Invariant.CLOCK_IS_KEPT, record, "only a permanent status has no duration")
    if left is not None and "duration_ticks" in instance.row:
        instance.until = record["tick"] + left
        owe_expiry(model, instance, record)
    else:
        instance.remaining = left
        model.pay(("expiry", instance.number))


def owe_expiry(model: Model, instance: Granted, record: Json) -> None:
    message = f"{instance.status} on {instance.who} ran out, and was never removed"
    key = "expiry", instance.number
    model.owe(key, _invariant(instance), record, message, instance.until or 0)


def _invariant(instance: Granted) -> Invariant:
    by_rounds = "duration_settlements" in instance.row
    return Invariant.PAYOUT_BEFORE_DECAY if by_rounds else Invariant.CLOCK_IS_KEPT


def stop(model: Model, instance: Granted) -> None:
    model.pay(("expiry", instance.number))
    model.pay(("payout", instance.number))


def check_run_out(model: Model, instance: Granted, record: Json) -> None:
    if (left := instance.left(record["tick"])) != 0:
        message = f"{instance.status} expires with {left or 'for ever'} to go"
        model.fail(_invariant(instance), record, message)
    elif instance.until is not None:
        order.reach(model, record, (order.EXPIRING, instance.number))
        owed = model.debts.get(("payout", instance.number))
        if owed and owed[0] <= instance.until:
            message = f"{instance.status} expires before it has paid for tick {owed[0]}"
            model.fail(Invariant.CLOCK_IS_KEPT, record, message)


def _beat_after(instance: Granted, tick: int) -> int:
    period: int = instance.row["period"]
    return tick + period - (tick - instance.created) % period


def owe_payout(model: Model, instance: Granted, record: Json) -> None:
    if "period" in instance.row:
        message = f"{instance.status} on {instance.who} has missed its next payout"
        due = _beat_after(instance, record["tick"])
        model.owe(("payout", instance.number), Invariant.CLOCK_IS_KEPT, record, message, due)


def paid_by_period(model: Model, instance: Granted, record: Json) -> None:
    """A late payout is for the first of its ticks that has not been seen to."""
    due = instance.paid = _beat_after(instance, max(instance.paid, model.quiet_tick))
    if due > record["tick"] or due > (instance.until or due):
        message = f"{instance.status} pays at tick {record['tick']}, and not for tick {due}"
        model.fail(Invariant.CLOCK_IS_KEPT, record, message)
    order.reach(model, record, (order.PAYING, instance.number))
    owe_payout(model, instance, record)


@on("delay", "postponed", since=2)
def _postponed(model: Model, record: Json) -> None:
    if record["due"] <= record["tick"]:
        model.fail(Invariant.LANDS_WHEN_DUE, record, "it is postponed to no later tick")
    landing = record["landing"] | ({"effects": []} if "abridged" in record else {})
    postpone(model, record["seq"], record["due"], landing, record)


def postpone(model: Model, seq: int, due: int, landing: Json, record: Json) -> None:
    model.delayed[seq] = due, landing
    model.owe(("delay", seq), Invariant.LANDS_WHEN_DUE, record, "a landing never arrived", due)


@on("delay", "arrived", since=2)
def _arrived(model: Model, record: Json) -> None:
    due, landing = model.delayed.pop(record["cause"], (None, {}))
    model.pay(("delay", record["cause"]))
    if due is None or record["tick"] < due:
        message = "no such landing is waiting" if due is None else f"it is not due until {due}"
        model.fail(Invariant.LANDS_WHEN_DUE, record, message)
    else:
        order.reach(model, record, (landing["origin"]["stem"], record["cause"]))
        landings.arrived(model, landing, record)
