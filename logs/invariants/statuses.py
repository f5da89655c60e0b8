"""Facts, grants and the order of a settlement."""

from ..journal import Json
from . import tags
from .model import Granted, Invariant, Model, Round, on

_GIVEN = ("created", "stacked", "extended")
_WASTED = ("at_max_stack", "unknown_status", "wrong_side", "dead", "no_target", "too_many")


@on("header")
@on("reload", "reloaded")
def _read_table(model: Model, record: Json) -> None:
    """A grant on its way to the pool may predate a reload, so the older caps still count."""
    rows = record["rules"]["statuses"] if record["event"] == "header" else record["changed"]
    for name, row in rows.items():
        model.caps[name] = max(model.caps.get(name, 1), row["max_stack"])


@on("fact", "queued")
def _reported(model: Model, record: Json) -> None:
    model.facts[record["answers"]] = set()
    if (id := record.get("command")) is not None:
        if id in model.fact_ids:
            model.fail(Invariant.FACT_GRANTED_ONCE, record, f"the fact {id} is taken twice")
        model.fact_ids.add(id)


@on("grant", *_GIVEN, *_WASTED)
def _fact_used(model: Model, record: Json) -> None:
    if (fact := record["input"]) is None:
        return
    reached = model.facts.get(fact)
    if reached is None or record["who"] in reached:
        message = f"the fact at {fact} was granted before, or was never taken"
        model.fail(Invariant.FACT_GRANTED_ONCE, record, message)
    else:
        reached.add(record["who"])


@on("grant", "created")
def _created(model: Model, record: Json) -> None:
    number, status, who = record["instance"], record["status"], record["who"]
    model.statuses[number] = Granted(who, status, record["stacks"], record["remaining"])
    model.holders[f"@status:{number}:{status}"] = set()
    if record["stacks"] != 1:
        model.fail(Invariant.STACKS_WITHIN_CAP, record, f"{status} begins with several layers")
    if model.settling and record["input"] is not None:  # A fact's status pays at once.
        model.settling.due.add(number)
    if model.combatants[who].gone:  # The grant was on its way, and the removal follows it.
        owe_removal(model, number, record)


@on("grant", "stacked", "extended")
def _merged(model: Model, record: Json) -> None:
    instance, stacks = model.statuses[record["instance"]], record["stacks"]
    cap = min(record["max_stack"], model.caps[instance.status])
    stacked = record["reason"] == "stacked"
    if stacks != instance.stacks + stacked or (stacked and stacks > cap):
        message = f"{instance.status} goes from {instance.stacks} to {stacks} layers, of {cap}"
        model.fail(Invariant.STACKS_WITHIN_CAP, record, message)
    instance.stacks, instance.remaining = stacks, record["remaining"]


def owe_removal(model: Model, number: int, record: Json) -> None:
    instance = model.statuses[number]
    message = f"{instance.who} is gone, but still has {instance.status}"
    model.owe(("status", number), Invariant.DEAD_HOLD_NOTHING, record, message)


@on("status_removed", "expired", "dispelled", "depleted", "died", "left", "battle_over")
def _removed(model: Model, record: Json) -> None:
    number = record["instance"]
    instance = model.statuses.pop(number)
    model.pay(("status", number))
    tags.source_ended(model, f"@status:{number}:{instance.status}", record)
    if record["reason"] == "expired" and instance.remaining:
        message = f"{instance.status} expires with {instance.remaining} to go"
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, message)


@on("settlement", "began")
def _began(model: Model, record: Json) -> None:
    if model.settling:
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, "a settlement begins inside another")
    model.settling = Round(set(model.statuses))
    model.owe("settlement", Invariant.PAYOUT_BEFORE_DECAY, record, "the round was never settled")


@on("payout", "paid")
def _paid(model: Model, record: Json) -> None:
    round, number = model.settling, record["instance"]
    if round is None or round.decayed or number in round.paid:
        message = f"{record['status']} pays twice, after the decay, or outside a settlement"
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, message)
    else:
        round.paid.add(number)


@on("decay", "decayed")
def _decayed(model: Model, record: Json) -> None:
    round = model.settling
    if round is None or round.decayed:
        message = "the pool decays twice, or outside a settlement"
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, message)
        return
    round.decayed = True
    for number, instance in model.statuses.items():
        if number in round.due and number not in round.paid:
            message = f"{instance.status} decays before it has paid"
            model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, message)
        instance.remaining -= 1
        if not instance.remaining:
            message = f"{instance.status} ran out, and was never removed"
            model.owe(("status", number), Invariant.PAYOUT_BEFORE_DECAY, record, message)


@on("settlement", "settled")
def _settled(model: Model, record: Json) -> None:
    if not (model.settling and model.settling.decayed):
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, "the round is settled with no decay")
    model.settling = None
    model.facts.clear()
    model.pay("settlement")
