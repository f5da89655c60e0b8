"""Damage and healing: the gate, the formula, shields, and what they leave of health."""

import re
from contextlib import suppress
from typing import Any

from tiltyard.messages.scalars import MAX_EXACT_INT, MAX_INT, clamp

from ..journal import Json
from . import attributes, order, statuses, tags, triggers
from .books import Combatant, Landing
from .expressions import Unknown, number
from .model import Invariant, Model, on

_DICE = re.compile(r"(roll|chance)\s*\(")


@on("damage", "dealt")
def _dealt(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    if model.revision > 1:
        _check_amount(model, who, record)
        if who.statuses or "absorbed" in record:
            _check_shields(model, who, record)
        triggers.set_off_by_hit(model, who, record)
    _change_health(model, who, record, record.get("absorbed", 0) - record["amount"])


@on("damage", "missed", since=2)
def _missed(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    _check_amount(model, who, record)
    _change_health(model, who, record, 0)


@on("heal", "healed")
def _healed(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    _change_health(model, who, record, record["amount"])
    if record["amount"] < 0 or who.health > who.attributes["max_health"]:
        model.fail(Invariant.HEALTH_ADDS_UP, record, "a heal takes health, or passes the maximum")
    if record["amount"]:
        triggers.set_off(model, who, "healed", record)


def _change_health(model: Model, who: Combatant, record: Json, change: int) -> None:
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
    if not tags.failings(model.combatants[record["who"]], model.rules.get("gate")):
        model.fail(Invariant.VERDICT_FOLLOWS, record, "it is gated, but the gate is open")


def _check_amount(model: Model, who: Combatant, record: Json) -> None:
    order.resolving(model, record)
    if tags.failings(who, model.rules.get("gate")):
        model.fail(Invariant.VERDICT_FOLLOWS, record, "it is dealt through a gate that is shut")
    if model.rules["damage"]:
        _check_table(model, who, record)
        return
    amount = _usual(model, who, record["terms"], record)
    if "damage_formula" not in model.rules:
        model.expect(Invariant.DAMAGE_ADDS_UP, record, "amount", amount)


def _usual(model: Model, who: Combatant, terms: Json, record: Json) -> int:
    """What the default formula gives, once its terms are checked against the live statuses."""
    landing, armour, die = (
        model.landings.get(record["cause"]),
        who.attributes["armour"],
        terms["die"],
    )
    if landing or "periodic" in record:
        parts = landing.output if landing else []
    else:
        parts = [each for each in terms["statuses"] if each["modifies"] == "output"]
    if who.statuses:
        parts = parts + order.part_in_hits(record["who"], who, "defence", "armour")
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
    output, defence = clamp(output, -100, 100), clamp(defence, -100, 100)
    halved = die is not None and die <= armour
    expected = {
        "base": terms["base"],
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
    if landing and "formula" not in record and not _deals(landing, terms["base"]):
        model.fail(Invariant.DAMAGE_ADDS_UP, record, f"its landing deals no {terms['base']}")
    return _formula(expected)


def _formula(terms: Json) -> int:
    percents = (100 + terms["output"]) * (100 + terms["defence"])
    amount: int = max(0, terms["base"] + terms["flat"]) * percents // 10000
    return amount // 2 if terms["halved"] else amount


def _deals(landing: Landing, amount: int) -> bool:
    return any(each["do"] == "damage" and each["amount"] == amount for each in landing.effects)


def _check_table(model: Model, who: Combatant, record: Json) -> None:
    terms, missed = record["terms"], record["reason"] == "missed"
    amount = 0 if missed else clamp(terms["dealt"], 0, MAX_INT)
    model.expect(Invariant.DAMAGE_ADDS_UP, record, "amount", amount)
    if missed != bool(terms["miss"] if "miss" in model.rules["damage"] else 0):
        model.fail(Invariant.DAMAGE_ADDS_UP, record, "its reason goes against its term `miss`")
    known = terms | {"periodic": int("periodic" in record)}
    if "usual" in record:
        known["usual"] = _usual(model, who, record["usual"], record)
    for name, said in terms.items():
        with suppress(Unknown):
            if said != (value := _term(model.rules["damage"][name], name, who, known, record)):
                model.fail(Invariant.DAMAGE_ADDS_UP, record, f"its term {name} comes to {value}")


def _term(formula: int | str, name: str, who: Combatant, known: Json, record: Json) -> int:
    """The target and the other terms are read afresh; the caster and the dice as on record."""
    reads = record.get("reads", {}).get(name, {})
    dice = (value for text, value in reads.items() if _DICE.match(text))

    def read(word: str, *arguments: Any) -> int:
        if word == "roll":
            return clamp(int(next(dice, 0)), arguments[0] // 1, arguments[1] // 1)
        if word == "chance":
            rolled = next(dice, 0)
            return bool(rolled) if 0 < arguments[0] < 100 else arguments[0] > 0
        if word == "typed":
            return any(
                f"{each}.".startswith(f"{arguments[0]}.") for each in record.get("types", ())
            )
        if word.startswith("target."):
            return attributes.read(who, word.removeprefix("target."), *arguments)
        text = f'{word}("{arguments[0]}")' if arguments else word
        for table, key in (known, text), (reads, text), (reads, text.replace('"', "'")):
            if key in table:
                return int(table[key])
        raise Unknown

    return number(formula, read, -MAX_EXACT_INT, MAX_EXACT_INT)


def _check_shields(model: Model, who: Combatant, record: Json) -> None:
    """Oldest first, each takes all that it still can."""
    left, took = record["amount"], []
    for part in order.part_in_hits(record["who"], who, "absorb"):
        shield = who.statuses[part["instance"]]
        room = part["value"] - shield.absorbed
        if (taken := min(left, room)) > 0:
            took.append(part | {"value": taken})
            left, shield.absorbed = left - taken, shield.absorbed + taken
        if taken >= room and record["health"]:
            statuses.owe_removal(model, shield, record, Invariant.SHIELDS_ADD_UP, "is spent")
    model.expect(Invariant.SHIELDS_ADD_UP, record, "shields", took or None)
    model.expect(Invariant.SHIELDS_ADD_UP, record, "absorbed", record["amount"] - left or None)
