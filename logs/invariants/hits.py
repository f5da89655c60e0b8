"""Damage and healing: the gate, the formula, shields, and what they leave of health."""

from contextlib import suppress

from tiltyard.messages.scalars import MAX_EXACT_INT, MAX_INT, clamp

from ..journal import Json
from . import blockers, guards, readings, statuses, tags, triggers
from .books import CombatantBook
from .expressions import Unknown, exact
from .model import Invariant, Model, on


@on("damage", "dealt", since=2)
def _check_hit(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    _check_amount(model, who, record)
    if who.statuses or "absorbed" in record:
        _check_shields(model, who, record)
    triggers.set_off_by_hit(model, who, record)


@on("damage", "dealt")
def _dealt(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    loss = record["amount"] - record.get("absorbed", 0)
    _change_health(model, who, record, -guards.left_of_a_hit(model, record, "loss", loss))


@on("damage", "missed", since=2)
def _missed(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    _check_amount(model, who, record)
    _change_health(model, who, record, 0)


@on("dice", "rolled", since=2)
def _rolled(model: Model, record: Json) -> None:
    """The default formula's die is counted by its hit."""
    roller = model if record["who"] is None else model.combatants[record["who"]]
    if record["count"] < 1 or record["total"] != roller.rolls + record["count"]:
        message = f"{record['count']} more rolls do not take {roller.rolls} to {record['total']}"
        model.fail(Invariant.DICE_ADD_UP, record, message)
    roller.rolls = record["total"]


@on("heal", "healed")
def _healed(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    _change_health(model, who, record, record["amount"])
    if record["amount"] < 0 or who.health > who.attributes["max_health"]:
        model.fail(Invariant.HEALTH_ADDS_UP, record, "a heal takes health, or passes the maximum")
    if record["amount"]:
        triggers.set_off(model, who, "healed", record)


def _change_health(model: Model, who: CombatantBook, record: Json, change: int) -> None:
    health = record["health"]
    if who.dead:
        model.fail(Invariant.DIES_ONCE, record, "the health of the dead changes")
    elif record["before"] != who.health or health != max(0, who.health + change):
        message = f"health {who.health} changes by {change}, and comes to {health}"
        model.fail(Invariant.HEALTH_ADDS_UP, record, message)
    if health != who.health:
        who.health, who.share = health, None
    if not health:
        message = "no death followed"
        model.owe(("death", record["who"]), Invariant.DIES_ONCE, record, message)


@on("effect", "gated", since=2)
@on("grant", "gated", since=2)
def _gated(model: Model, record: Json) -> None:
    if record["event"] == "grant" and model.disturbed:  # The pool records it, maybe much later.
        return
    who, gate = model.combatants[record["who"]], model.rules.get("gate")
    if not tags.failings(who, gate):
        model.fail(Invariant.VERDICT_FOLLOWS, record, "it is gated, but the gate is open")
    blockers.check(model, who, gate, record.get("blockers", []), record)


def _check_amount(model: Model, who: CombatantBook, record: Json) -> None:
    if tags.failings(who, model.rules.get("gate")):
        model.fail(Invariant.VERDICT_FOLLOWS, record, "it is dealt through a gate that is shut")
    landing = model.landings.get(record["cause"])
    if landing and landing.passed_on != (record["terms"] is None):
        model.fail(Invariant.DAMAGE_ADDS_UP, record, "only a hit that is passed on has no terms")
    if record["terms"] is None:
        if landing and landing.amount is not None:
            _expect_amount(model, record, landing.amount)
        return
    if model.rules["damage"]:
        _check_table(model, who, record)
        return
    amount = _usual(model, who, record["terms"], record)
    who.rolls += record["terms"]["die"] is not None
    if "damage_formula" not in model.rules:
        _expect_amount(model, record, amount)


def _expect_amount(model: Model, record: Json, by_the_formula: int) -> None:
    amount = guards.left_of_a_hit(model, record, "damage", by_the_formula)
    model.expect(Invariant.DAMAGE_ADDS_UP, record, "amount", amount)


def _usual(model: Model, who: CombatantBook, terms: Json, record: Json) -> int:
    """What the default formula gives, once its terms are checked against the live statuses."""
    landing = model.landings.get(record["cause"])
    armour, die = who.attributes["armour"], terms["die"]
    if landing or "periodic" in record:
        parts = list(landing.output) if landing else []
    else:
        parts = [each for each in terms["statuses"] if each["modifies"] == "output"]
    if who.statuses:
        parts = parts + readings.part_in_hits(record["who"], who, "defence", "armour")
    if "abridged" in record:  # Its list of statuses is cut short.
        return _formula(terms)
    flat = output = defence = 0
    for each in parts:
        if each["modifies"] == "defence":
            defence += each["value"]
        elif each["modifies"] == "output" and each["unit"] == "flat":
            flat += each["value"]
        elif each["modifies"] == "output":
            output += each["value"]
    if parts:
        output, defence = clamp(output, -100, 100), clamp(defence, -100, 100)
    halved = die is not None and die <= armour
    expected = {
        "base": landing.amount if landing and landing.amount is not None else terms["base"],
        "flat": flat,
        "output": output,
        "defence": defence,
        "armour": armour,
        "die": clamp(die or 0, 1, 20) if armour > 0 else None,
        "halved": halved,
        "statuses": parts,
    }
    if terms != expected:
        message = f"its terms are {terms}; the records say {expected}"
        model.fail(Invariant.DAMAGE_ADDS_UP, record, message)
    return _formula(expected)


def _formula(terms: Json) -> int:
    percents = (100 + terms["output"]) * (100 + terms["defence"])
    amount: int = max(0, terms["base"] + terms["flat"]) * percents // 10000
    return amount // 2 if terms["halved"] else amount


def _check_table(model: Model, who: CombatantBook, record: Json) -> None:
    terms, missed = record["terms"], record["reason"] == "missed"
    amount = 0 if missed else clamp(terms["dealt"], 0, MAX_INT)
    _expect_amount(model, record, amount)
    if missed != bool(terms["miss"] if "miss" in model.rules["damage"] else 0):
        model.fail(Invariant.DAMAGE_ADDS_UP, record, "its reason goes against its term `miss`")
    landing = model.landings.get(record["cause"])
    known = terms | {"periodic": int("periodic" in record), "typed": record.get("types", ())}
    if landing and landing.amount is not None:
        known["amount"] = landing.amount
    if "usual" in record:
        known["usual"] = _usual(model, who, record["usual"], record)
    _check_terms(model, who, "damage", known, record)


@on("heal", "healed", since=3, first=True)
def _check_healing(model: Model, record: Json) -> None:
    if model.rules["healing"]:
        who, terms = model.combatants[record["who"]], record["terms"]
        _check_terms(model, who, "healing", terms, record)
        if record["amount"] + record.get("overheal", 0) != clamp(terms["healed"], 0, MAX_INT):
            model.fail(
                Invariant.DAMAGE_ADDS_UP, record, "its amount goes against its term `healed`"
            )


def _check_terms(model: Model, who: CombatantBook, table: str, known: Json, record: Json) -> None:
    result, reads = ("dealt", "reads") if table == "damage" else ("healed", "term_reads")
    landing = model.landings.get(record["cause"])
    for name, said in record["terms"].items():
        read = readings.reader(who, landing, record.get(reads, {}).get(name, {}), known)
        with suppress(Unknown):
            value = exact(str(model.rules[table][name]), read)
            value = max(-MAX_EXACT_INT, min(MAX_EXACT_INT, value // 1 if name == result else value))
            if said != (value if value.denominator == 1 else str(value)):
                model.fail(Invariant.DAMAGE_ADDS_UP, record, f"its term {name} comes to {value}")


def _check_shields(model: Model, who: CombatantBook, record: Json) -> None:
    """Oldest first, each takes all that it still can."""
    left, took = record["amount"], []
    for part in readings.part_in_hits(record["who"], who, "absorb"):
        shield = who.statuses[part["instance"]]
        room = part["value"] - shield.absorbed
        if (taken := min(left, room)) > 0:
            took.append(part | {"value": taken})
            left, shield.absorbed = left - taken, shield.absorbed + taken
        if taken >= room and record["health"]:
            statuses.owe_removal(model, shield, record, Invariant.SHIELDS_ADD_UP, "is spent")
    model.expect(Invariant.SHIELDS_ADD_UP, record, "shields", took or None)
    model.expect(Invariant.SHIELDS_ADD_UP, record, "absorbed", record["amount"] - left or None)
