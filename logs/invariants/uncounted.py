"""Checks of `remove` and `revive`, which `landings` cannot follow.

Such an effect may leave no record for a target, or several. So each record need only fit some
effect of its landing.
"""

from collections.abc import Callable
from contextlib import suppress

from tiltyard.messages.scalars import MAX_INT

from ..journal import Json
from . import readings, tags
from .books import Granted
from .expressions import Unknown, number
from .model import Invariant, Model, on


def _check(model: Model, record: Json, do: str, fits: Callable[[Json], bool]) -> None:
    landing = model.landings.get(record["cause"])
    with suppress(Unknown):
        if landing and not any(each["do"] == do and fits(each) for each in landing.effects):
            model.fail(Invariant.EFFECT_IS_AS_WRITTEN, record, f"no {do} of its landing gives this")


def _takes(remove: Json, instance: Granted, by: int) -> bool:
    if remove.get("mine") and instance.by != by:
        return False
    if "kind" not in remove:
        return bool(remove["status"] == instance.status)
    return any(tags.answers(kind, remove["kind"]) for kind in instance.row.get("kinds", ()))


@on("status_removed", "dispelled", since=2, first=True)
@on("layer", "dispelled", since=2, first=True)
def _dispelled(model: Model, record: Json) -> None:
    instance = model.statuses[record["instance"]]

    def fits(remove: Json) -> bool:
        lost: int = min(remove.get("layers", instance.stacks), instance.stacks)
        takes = _takes(remove, instance, model.landings[record["cause"]].by)
        return takes and lost == record.get("lost", instance.stacks)

    _check(model, record, "remove", fits)


@on("status_removed", "nothing_to_remove", since=2)
def _nothing_to_remove(model: Model, record: Json) -> None:
    owned = model.combatants[record["who"]].statuses.values()

    def fits(remove: Json) -> bool:
        return not any(_takes(remove, each, model.landings[record["cause"]].by) for each in owned)

    _check(model, record, "remove", fits)


@on("roster", "revived", since=2, first=True)
def _revived(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]

    def fits(revive: Json) -> bool:
        if "has" in str(revive["health"]):  # Its dormant statuses count, and hold nothing yet.
            raise Unknown
        read = readings.reader(who, model.landings[record["cause"]], None, {})
        health = min(number(revive["health"], read, 1, MAX_INT), who.attributes["max_health"])
        return bool(health == record["health"])

    with suppress(ArithmeticError):  # That is another revival of the landing, which has failed.
        _check(model, record, "revive", fits)
