"""The order of a tick, wherever the records show it and delivery has held nothing back.

Each step has a place, and a landing's is its stem. What was waiting when a later place was reached
has been overtaken.
"""

from math import inf

from ..journal import Json
from .books import Combatant, Landing, Running
from .model import Invariant, Model, on

PAYING, EXPIRING = -2, -1  # The stems of landings are above these.
_RELEASING = inf, 0


def reach(model: Model, record: Json, place: tuple[float, int], waiting_since: int = 0) -> None:
    if model.disturbed:
        return
    if model.reached and place <= model.reached[0]:
        if place == model.reached[0]:
            return
        if waiting_since < model.reached[1]:
            message = f"this was waiting, and belongs before record {model.reached[1]}"
            model.fail(Invariant.ORDER_OF_A_TICK, record, message)
    model.reached = place, record["seq"]


def part_in_hits(number: int, who: Combatant, *kinds: str) -> list[Json]:
    """Its statuses that modify one of these, as the terms of a hit list them."""
    return [
        {
            "who": number,
            "status": each.status,
            "instance": each.number,
            "modifies": each.modifies,
            "unit": each.row["unit"],
            "value": each.stacks * each.magnitude,
        }
        for each in who.statuses.values()
        if each.modifies in kinds and not who.gone
    ]


def marker_landed(model: Model, who: Combatant, instance: Running, record: Json) -> None:
    if model.reached and not model.disturbed and instance.started < record["tick"]:
        message = f"a marker lands after record {model.reached[1]}, which takes effect"
        model.fail(Invariant.ORDER_OF_A_TICK, record, message)
    if effects := instance.ability.effects[record["name"]]:
        _fired(model, who, record, instance.stem, effects)


@on("apply", "fired", since=2)
def _applied(model: Model, record: Json) -> None:
    effects = model.unanswered[record["answers"]]["effects"]
    _fired(model, model.combatants[record["who"]], record, record["answers"], effects)


def _fired(model: Model, who: Combatant, record: Json, stem: int, effects: list[Json]) -> None:
    """A turn's landings resolve within that turn, so they have no place."""
    if not model.disturbed:
        output = part_in_hits(record["who"], who, "output") if who.statuses else []
        model.landings[record["seq"]] = Landing(None if model.settling else stem, output, effects)


@on("heal", "healed", since=2)
@on("grant", "created", "stacked", "extended", "refreshed", since=2)
@on("resource", "changed", since=2)
@on("base", "changed", since=2)
@on("effect", "gated", "condition_unmet", "no_target", "dead", since=2)
@on("delay", "postponed", since=2)
def resolving(model: Model, record: Json) -> None:
    landing = model.landings.get(record["cause"])
    if landing and landing.stem is not None:
        reach(model, record, (landing.stem, record["cause"]), record["cause"])


@on("buffer", "released", since=2)
def _released(model: Model, record: Json) -> None:
    """The landings of inputs that follow a `settle` wait for that, and a release does not."""
    if not any(each["do"] == "settle" for each in model.unanswered.values()):
        reach(model, record, _RELEASING)
