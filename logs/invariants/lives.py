"""A combatant's coming and going, and the books of its health and resources."""

from ..journal import Json
from . import instances, statuses, tags
from .model import Combatant, Invariant, Model, on


@on("roster", "joined")
def _joined(model: Model, record: Json) -> None:
    fighter = record["fighter"]
    resources = dict.fromkeys(fighter["max_resources"], 0) | fighter["resources"]
    model.combatants[record["who"]] = Combatant(fighter["health"], resources)
    for tag in dict.fromkeys(fighter["tags"]):
        tags.add(model, record, tag, None)


@on("activation", "started")
def _paid(model: Model, record: Json) -> None:
    """Only a start pays, so a refusal that cost something shows at the next use of the resource."""
    who, timeline = model.combatants[record["who"]], model.timelines[record["ability"]]
    who.cooled.add(timeline.cooldown_group)
    for name, cost in timeline.cost.items():
        if cost:
            _change(model, record, name, record["before"][name], record["before"][name] - cost)


@on("resource", "changed")
def _resource_changed(model: Model, record: Json) -> None:
    _change(model, record, record["name"], record["before"], record["after"])


def _change(model: Model, record: Json, name: str, before: int, after: int) -> None:
    resources = model.combatants[record["who"]].resources
    if before != resources[name] or after < 0:
        message = f"{name} goes from {before} to {after}, but the records left {resources[name]}"
        model.fail(Invariant.REFUSAL_IS_FREE, record, message)
    resources[name] = after


@on("activation", "on_cooldown")
def _cooling(model: Model, record: Json) -> None:
    if record["blockers"][0]["group"] not in model.combatants[record["who"]].cooled:
        message = f"{record['ability']} is cooling down, but never started"
        model.fail(Invariant.REFUSAL_IS_FREE, record, message)


@on("damage", "dealt")
@on("heal", "healed")
def _health_changed(model: Model, record: Json) -> None:
    who, health = model.combatants[record["who"]], record["health"]
    change = record["amount"]
    if record["event"] == "damage":
        change = record.get("absorbed", 0) - change
    if who.dead:
        model.fail(Invariant.DIES_ONCE, record, "the health of the dead changes")
    elif record["before"] != who.health or health != max(0, who.health + change):
        message = f"health {who.health} changes by {change}, and comes to {health}"
        model.fail(Invariant.HEALTH_ADDS_UP, record, message)
    who.health = health
    if not health:
        model.owe(("death", record["who"]), Invariant.DIES_ONCE, record, "no death followed")


@on("death", "no_health")
def _died(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    if who.dead or who.health:
        message = "it dies again" if who.dead else f"it dies at health {who.health}"
        model.fail(Invariant.DIES_ONCE, record, message)
    who.dead = True
    model.pay(("death", record["who"]))
    _gone(model, record)


@on("roster", "left")
def _left(model: Model, record: Json) -> None:
    _gone(model, record)
    model.leaving.append(record["who"])


def _gone(model: Model, record: Json) -> None:
    number = record["who"]
    who = model.combatants[number]
    who.gone = True
    for action in who.running:
        instances.owe_end(model, number, action, record)
    for instance, granted in model.statuses.items():
        if granted.who == number:
            statuses.owe_removal(model, instance, record)
    tags.owe_releases(model, number, record)
