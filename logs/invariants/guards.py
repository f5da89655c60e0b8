"""Each `before` trigger must be asked, and the effect must use the amount that they leave."""

from contextlib import suppress
from typing import Any

from tiltyard.messages.scalars import MAX_INT

from ..journal import Json
from . import readings
from .books import GRANTED, CombatantBook, Granted
from .expressions import Unknown, number
from .model import Invariant, Model, on

_INVARIANT = Invariant.BEFORE_COMES_FIRST


def note(model: Model, record: Json) -> None:
    """Keep what a `before` trigger's record says, to hold the effect to it."""
    if record["on"] != "before_landing":
        model.asked_before.setdefault(record["who"], []).append(record)
    if record.get("cancelled"):
        message = "it cancels an effect, which is not on record as prevented"
        model.owe(("prevented", record["who"]), _INVARIANT, record, message)


def check_fired(model: Model, instance: Granted, trigger: Json, record: Json) -> None:
    cancels = trigger.get("cancel") or (trigger["before"], record.get("amount")) == ("grant", 0)
    model.expect(_INVARIANT, record, "cancelled", cancels or None)
    if "was" in record:
        _check_amount(model, model.combatants[instance.who], trigger, record)


def _check_amount(model: Model, who: CombatantBook, trigger: Json, record: Json) -> None:
    def read(word: str, *arguments: Any) -> Any:
        if word.startswith("target."):
            raise Unknown
        return (
            record["was"] if word == "event.amount" else readings.of_caster(who, word, *arguments)
        )

    with suppress(Unknown, ArithmeticError):
        low = -MAX_INT if trigger["before"] == "attribute" else 0
        amount = max(low, number(trigger["amount"], read, low, MAX_INT))
        capped = trigger["before"] == "grant" and amount > record["amount"] > record["was"]
        if not (capped or model.disturbed):
            model.expect(_INVARIANT, record, "amount", amount)


def changes(model: Model, who: int, before: str) -> list[Json]:
    """The records of the `before` triggers that have changed the current effect's amount."""
    records = model.asked_before.get(who, ())
    return [each for each in records if each["on"] == f"before_{before}" and "was" in each]


def left_of(model: Model, record: Json, before: str, amount: int) -> int:
    """The amount after the `before` triggers have changed it. Each must start from the last."""
    for each in changes(model, record["who"], before) if model.asked_before else ():
        model.expect(_INVARIANT, each, "was", amount)
        amount = each["amount"]
    return amount


def left_of_a_hit(model: Model, record: Json, before: str, amount: int) -> int:
    """Like `left_of`, but by the hit's own `changes`. `_hit` compares those with the triggers."""
    for each in record.get("changes", ()):
        if each["before"] == before:
            model.expect(_INVARIANT, each | {"seq": record["seq"]}, "was", amount)
            amount = each["to"]
    return amount


def _check_all_asked(model: Model, record: Json, before: str) -> None:
    told = {(e["instance"], e["trigger"]) for e in model.asked_before.get(record["who"], ())}
    for instance in () if model.disturbed else model.combatants[record["who"]].statuses.values():
        new = record["event"] == "grant" and instance.number == record.get("instance")
        for place, trigger in enumerate(() if new else instance.row.get("triggers", ())):
            spent = instance.fired.get(place, (0, 0))[0] >= trigger.get("uses", MAX_INT)
            if (
                trigger.get("before") == before
                and not spent
                and (instance.number, place) not in told
            ):
                model.fail(
                    _INVARIANT, record, f"trigger {place} of {instance.status} was not asked"
                )


@on("damage", "dealt", since=3)
def _hit(model: Model, record: Json) -> None:
    who = record["who"]
    if not (model.combatants[who].statuses or model.asked_before or "changes" in record):
        return
    _check_all_asked(model, record, "damage")
    if record["amount"] > record.get("absorbed", 0):
        _check_all_asked(model, record, "loss")
    told = [
        {key: each[key] for key in ("status", "instance", "was")}
        | {"before": before, "to": each["amount"]}
        for before in ("damage", "loss")
        for each in changes(model, who, before)
    ]
    model.expect(_INVARIANT, record, "changes", told or None)
    model.asked_before.pop(who, None)


@on("base", "changed", since=3)
@on("grant", *GRANTED, "at_max_stack", "outdone", "too_many", since=3)
def _took_place(model: Model, record: Json) -> None:
    _check_all_asked(model, record, "grant" if record["event"] == "grant" else "attribute")
    model.asked_before.pop(record["who"], None)


@on("base", "invalid", since=3)
@on("effect", "failed", since=3)
@on("grant", "failed", since=3)
def _came_to_nothing(model: Model, record: Json) -> None:
    model.asked_before.pop(record["who"], None)


@on("effect", "prevented", since=3)
@on("grant", "prevented", since=3)
def _prevented(model: Model, record: Json) -> None:
    """A trigger must have cancelled it. The referee records the rest of a cancelled landing."""
    model.asked_before.pop(record["who"], None)
    if not model.pay(("prevented", record["who"])) and record["actor"] != "referee":
        model.fail(_INVARIANT, record, "no trigger has cancelled it")
