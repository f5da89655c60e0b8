"""A combatant's coming, its death, its revival and its going."""

from fractions import Fraction

from ..journal import Json
from . import attributes, clocks, instances, statuses, tags
from .books import CombatantBook
from .model import Invariant, Model, on


@on("roster", "joined")
def _joined(model: Model, record: Json) -> None:
    fighter, number = record["fighter"], record["who"]
    resources = dict.fromkeys(fighter["max_resources"], 0) | fighter["resources"]
    most = fighter.get("max_health", fighter["health"])
    numbers = record.get("attributes", {"max_health": most, "armour": fighter["armour"]})
    health = attributes.health_at(Fraction(fighter["health"], most), numbers["max_health"])
    if "health" in record:
        model.expect(Invariant.ATTRIBUTES_ADD_UP, record, "health", health)
    if number in model.combatants:
        model.fail(Invariant.WELL_FORMED, record, f"the number {number} is taken")
    model.combatants[number] = CombatantBook(
        model.rules, fighter, health, resources, dict(numbers), summoner=record.get("by")
    )
    model.sides.add(fighter["side"])
    model.unsettled[number] = record
    for tag in dict.fromkeys(fighter["tags"]):
        tags.add(model, record, tag, None)


@on("death", "no_health", since=2)
def _check_killer(model: Model, record: Json) -> None:
    if debt := model.debts.get(("death", record["who"])):
        _, _, blow, _ = debt
        model.expect(Invariant.CREDIT_IS_DUE, record, "by", blow["by"])


@on("death", "no_health")
def _died(model: Model, record: Json) -> None:
    number = record["who"]
    who = model.combatants[number]
    model.pay(("death", number))
    if who.dead or who.health:
        message = "it dies again" if who.dead else f"it dies at health {who.health}"
        model.fail(Invariant.DIES_ONCE, record, message)
    who.dead = True
    _gone(model, record)


@on("roster", "left")
def _left(model: Model, record: Json) -> None:
    _gone(model, record)
    model.leaving.append(record["who"])


def _gone(model: Model, record: Json) -> None:
    number = record["who"]
    who = model.combatants[number]
    who.gone = True
    if model.settling:
        model.settling.standing.discard(number)
    for action in who.running:
        instances.owe_end(model, number, action, record)
    for instance in who.statuses.values():
        if record["event"] == "death" and instance.row.get("permanent"):  # It is dormant.
            clocks.stop(model, instance)
            if model.settling:
                model.settling.due.discard(instance.number)
        else:
            statuses.owe_removal(model, instance, record)
    tags.owe_releases(model, number, record)
    model.fall = model.unsettled[number] = record


@on("roster", "revived", since=2)
def _revived(model: Model, record: Json) -> None:
    number, health = record["who"], record["health"]
    who = model.combatants[number]
    if not who.dead or not 0 < health <= who.attributes["max_health"]:
        message = f"it is revived at health {health}" if who.dead else "the living are revived"
        model.fail(Invariant.ONLY_THE_DEAD_REVIVE, record, message)
    who.dead, who.gone, who.health, who.share = False, False, health, None
    model.pay(("revival", number))
    model.unsettled[number] = record
    for instance in who.statuses.values():
        clocks.owe_payout(model, instance, record)
        tags.owe_holds(model, instance.source, instance.row["holds"], record)


@on("roster", "revived", since=3)
def _begins_a_new_life(model: Model, record: Json) -> None:
    model.combatants[record["who"]].revived = record["seq"]


@on("roster", "left", since=3)
@on("effect", "not_a_summon", since=3)
def _only_summons_are_sent_away(model: Model, record: Json) -> None:
    summoned = model.combatants[record["who"]].summoner is not None
    if "by" in record and summoned != (record["reason"] == "left"):
        model.fail(Invariant.VERDICT_FOLLOWS, record, f"it is {'a' if summoned else 'no'} summon")


@on("activation", "dead", since=2)
@on("damage", "dead", since=2)
@on("heal", "dead", since=2)
@on("hold", "dead", since=2)
@on("grant", "dead", since=2)
@on("effect", "dead", "alive", since=2)
def _found(model: Model, record: Json) -> None:
    if model.combatants[record["who"]].gone != (record["reason"] == "dead"):
        model.fail(Invariant.VERDICT_FOLLOWS, record, f"it is not {record['reason']}")
