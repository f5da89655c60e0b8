"""A landing's effects come in written order, each reaches its targets, and none is left out.

The targets are worked out at the landing's first record. The auditor cannot follow a landing if a
hook has a say in it, or if chaos has held messages back by then.
"""

from contextlib import suppress
from functools import partial

from tiltyard.messages.scalars import MAX_INT, MAX_LAYERS, MAX_TICKS, clamp
from tiltyard.messages.statuses import MOST_FLAT, MOST_SETTLEMENTS

from ..journal import Json
from . import guards, order, passives, readings, tags
from .books import CLOCKS, GRANTED, OPERATIONS, CombatantBook, Granted, InstanceBook, LandingBook
from .expressions import Unknown, number
from .model import Invariant, Model, on

_INVARIANT = Invariant.EFFECT_IS_AS_WRITTEN
# By event, the effects that leave exactly one record for each target.
_DOES = {
    "damage": "damage",
    "heal": "heal",
    "hold": "hold",
    "grant": "grant",
    "resource": "resource",
    "base": "attribute",
    "cooldown": "cooldown",
    "claim": "end",
}
_COUNTED = frozenset(_DOES.values())
_TAKES_PLACE = frozenset({"dealt", "missed", "healed", "held", *GRANTED, "changed"})
_NAMES = {"hold": "tag", "grant": "status", "resource": "name", "base": "name", "cooldown": "group"}
_GONE = ("no_target", "battle_over")


# ---- Firing


def marker_landed(model: Model, who: CombatantBook, instance: InstanceBook, record: Json) -> None:
    marker = instance.ability.markers[record["name"]]
    if effects := marker["effects"]:
        landing = LandingBook(record, effects, record["who"], instance.name, instance.target)
        landing.delay = marker.get("delay", 0)
        landing.kindly = instance.ability.may_target == "ally"
        landing.values = instance.values
        markers = sorted(instance.ability.markers.values(), key=lambda each: each["at"])
        earlier = (e for each in markers[: markers.index(marker)] for e in each["effects"])
        if not any(e["do"] == "revive" and e["to"] == "single" for e in earlier):
            landing.named = instance.named or instance.stem
        _cast(model, who, landing, instance.stem)


@on("apply", "fired", since=2)
def _applied(model: Model, record: Json) -> None:
    asked, number = model.unanswered[record["answers"]], record["who"]
    landing = LandingBook(record, asked["effects"], number, "apply", asked.get("target"))
    _cast(model, model.combatants[number], landing, record["answers"])


@on("turn", "struck", since=2)
def _struck(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    blow = {"do": "damage", "to": "single", "amount": who.fighter["round_attack"], "types": []}
    _cast(model, who, LandingBook(record, [blow], record["who"], "round_attack", None), None)


def _cast(model: Model, who: CombatantBook, landing: LandingBook, stem: int | None) -> None:
    """A turn's landings resolve within that turn, so they have no place in the tick's order."""
    if landing.effects and not model.disturbed:
        landing.stem = None if model.settling else stem
        if who.statuses:
            landing.output = readings.part_in_hits(landing.by, who, "output")
        if model.rules["attributes"]:
            landing.caster = who.resources | who.attributes | {"health": who.health}
        model.landings[landing.fired["seq"]] = landing


def of_status(
    model: Model, instance: Granted, source: Json, record: Json, single: int | None, periodic: bool
) -> None:
    """`source` has the `effects` and any `delay`. `single` is None if the records do not tell."""
    if source["effects"] and not model.disturbed:
        by = instance.by if periodic else instance.who
        passed_on = "by" in source and single not in (0, instance.who)
        if passed_on and (single not in model.combatants or single in model.leaving):
            return
        by = single if single and passed_on else by
        landing = LandingBook(record, source["effects"], by, instance.status, single)
        landing.owner, landing.delay = (instance.who, instance.by), source.get("delay", 0)
        landing.layers, landing.periodic, landing.passed_on = instance.stacks, periodic, passed_on
        model.landings[record["seq"]] = landing


@on("delay", "postponed", since=3)
def _aims_as_it_is_loosed(model: Model, record: Json) -> None:
    landing = model.landings.get(record["cause"])
    owner = landing and model.combatants.get(landing.aimer)
    if not landing or not owner or model.disturbed or "abridged" in record:
        return
    chosen = record["landing"].get("aims", {})
    for effect, fired in zip(landing.effects, record["landing"]["effects"], strict=True):
        if _is_aimed_at_one(effect):
            targets = _targets(model, landing, effect, owner.side)
            if fired["to"] not in chosen or targets not in (None, {chosen[fired["to"]]} - {0}):
                message = f"its {effect['do']} should be aimed at {targets}"
                model.fail(Invariant.AIM_IS_KEPT, record, message)


def _is_aimed_at_one(effect: Json) -> bool:
    area = effect["to"] in ("all_allies", "all_enemies", "summons")
    return not (area or "selector" in effect or effect["do"] == "spawn")


def _check_life(model: Model, landing: LandingBook, effect: Json, record: Json) -> None:
    """An effect is stopped as `new_life` exactly if its target was revived after it was aimed."""
    who, since = record["who"], landing.postponed if landing.chosen else None
    if effect["to"] == "single" and who == landing.target:
        since = landing.named or since
    outlived = _is_aimed_at_one(effect) and 0 < (since or 0) < landing.revived.get(who, 0)
    if outlived != (record["reason"] == "new_life"):
        told = "has been" if outlived else "has not been"
        model.fail(
            Invariant.AIM_IS_KEPT, record, f"its target {told} revived since it was aimed at"
        )


@on("delay", "postponed", "too_many", since=2)
def _postponed(model: Model, record: Json) -> None:
    if landing := model.landings.pop(record["cause"], None):
        order.resolving(model, landing, record)
        if isinstance(landing.delay, int):
            model.expect(Invariant.LANDS_WHEN_DUE, record, "due", record["tick"] + landing.delay)


def arrived(model: Model, saved: Json, record: Json) -> None:
    origin, owner = saved["origin"], saved.get("owner")
    if saved["effects"] and not model.disturbed and origin["by"] in model.combatants:
        landing = LandingBook(
            record, saved["effects"], origin["by"], origin["via"], saved.get("target")
        )
        landing.owner = owner and (owner["who"], owner["caster"])
        landing.layers, landing.periodic = origin.get("layers", 1), "periodic" in origin
        landing.chosen, landing.named = saved.get("aims", {}), saved.get("named")
        landing.postponed, landing.passed_on = record["cause"], "other" in origin
        landing.output = origin.get("output", {}).get("statuses", [])
        model.landings[record["seq"]] = landing


# ---- Aiming


def _aimed(model: Model, landing: LandingBook) -> list[tuple[Json, set[int] | None]]:
    """Each counted effect, last first, with its targets. None stands for any one."""
    effects = landing.effects
    owner = model.combatants.get(landing.aimer)
    if model.disturbed or not owner or effects[0]["do"] not in _COUNTED:
        return []
    if "damage_formula" in model.rules:
        return []
    aims = []
    for effect in reversed(effects):
        if effect["do"] == "custom" or "selector" in effect or _is_counted_later(effect):
            return []
        if effect["do"] in _COUNTED:
            aims.append((effect, _targets(model, landing, effect, owner.side)))
    return aims


def _is_counted_later(effect: Json) -> bool:
    """Whether its targets, or how often it reaches them, are known only when its turn comes."""
    return effect["to"] == "summons" or not effect.keys().isdisjoint(("times", "best", "limit"))


def _targets(model: Model, landing: LandingBook, effect: Json, side: str) -> set[int] | None:
    to, named = effect["to"], landing.target
    if to in landing.chosen:
        return {landing.chosen[to]} & model.combatants.keys() - {*model.leaving}
    if to == "single" and named is None:
        kinds = [each["do"] for each in landing.effects if each["to"] == "single"]
        if landing.owner or "revive" in kinds:
            return None
        kindly = "heal" in kinds and ("damage" not in kinds or effect["do"] == "heal")
        to = "self" if kindly or landing.kindly else "frontmost"
    if to in ("self", "caster"):
        named = landing.owner[to == "caster"] if landing.owner else landing.by
    elif to == "summoner":
        named = model.combatants[landing.aimer].summoner
        if named in model.combatants and model.combatants[named].gone:
            return set()
    elif to == "random_enemy":
        return None
    elif to != "single":
        allies = to == "all_allies"
        found = {
            number
            for number, each in model.combatants.items()
            if not each.gone and (each.side == side) == allies
        }
        if to != "frontmost" or not found:
            return found
        named = min(found)
    if named not in model.combatants or named in model.leaving:
        return set()
    aims_at_one = to == "frontmost" or (to == "single" and not landing.owner)
    aims = aims_at_one and not (landing.periodic or landing.passed_on)
    return {_taunted(model, landing, named) if aims else named}


def _taunted(model: Model, landing: LandingBook, target: int) -> int:
    caster = model.combatants[landing.by]
    if caster.statuses and model.combatants[target].side != caster.side:
        for each in sorted(caster.statuses.values(), key=lambda e: (e.latest, e.number))[::-1]:
            taunter = model.combatants.get(each.by) if each.row.get("taunts") else None
            if taunter and not taunter.gone and taunter.side != caster.side:
                return each.by
    return target


# ---- Resolving


@on("damage", "dealt", "missed", "dead", since=2, first=True)
@on("heal", "healed", "dead", since=2, first=True)
@on("hold", "held", "already_held", "too_many", "dead", "source_ended", since=2, first=True)
@on("grant", *GRANTED, "at_max_stack", since=2, first=True)
@on("grant", "outdone", since=3)
@on("grant", "invalid", "unknown_status", "wrong_side", "dead", "too_many", since=2)
@on("resource", "changed", "no_such_resource", since=2, first=True)
@on("base", "changed", "invalid", since=2, first=True)
@on("cooldown", "shortened", "unchanged", since=2)
@on("claim", "claimed", since=2)
@on("effect", "gated", "condition_unmet", "failed", "dead", "missed", "new_life", *_GONE, since=2)
@on("effect", "prevented", since=3)
def _resolved(model: Model, record: Json) -> None:
    landing = model.landings.get(record["cause"])
    if not landing:
        return
    if landing.aims is None:
        landing.aims = _aimed(model, landing)
        landing.followed = bool(landing.aims)
        if landing.followed and (landing.named or landing.chosen):
            landing.revived = {number: each.revived for number, each in model.combatants.items()}
        if landing.delay and isinstance(landing.delay, int) and not model.over:
            model.fail(Invariant.LANDS_WHEN_DUE, record, "its landing should have been postponed")
    order.resolving(model, landing, record)
    do, aims = record.get("effect") or _DOES[record["event"]], landing.aims
    if do not in _COUNTED or model.over:
        return
    if not landing.followed:
        _check_loosely(model, landing, do, record)
        return
    effect, targets = aims[-1] if aims else ({"do": "nothing"}, None)
    missing, via = record["reason"] == "no_target", landing.via
    if effect["do"] != do or not (
        targets is None or record["who"] in targets or (missing and not targets)
    ):
        whom = "anybody" if targets is None else sorted(targets)
        model.fail(_INVARIANT, record, f"next in its landing is {effect['do']}, for {whom}")
        landing.followed = False
        return
    if targets and len(targets) > 1:
        targets.remove(record["who"])
    else:
        aims.pop()
    if record.get("by", record.get("issuer")) != landing.by or record.get("via", via) != via:
        model.fail(Invariant.CREDIT_IS_DUE, record, f"it should be by {landing.by}, via {via}")
    if not missing:
        _check_life(model, landing, effect, record)
    spared = record["event"] == "effect" and record["reason"] in ("missed", "new_life", "prevented")
    if not (missing or spared):  # Neither has met the gate or its conditions.
        _check_effect(model, model.combatants[record["who"]], landing, effect, record)


def _check_loosely(model: Model, landing: LandingBook, do: str, record: Json) -> None:
    """Check the numbers of a landing that cannot be followed, if only one of its effects fits."""
    alike = [each for each in landing.effects if each["do"] in (do, "custom")]
    loose = not model.disturbed and any(map(_is_counted_later, landing.effects))
    takes_place = record["reason"] in _TAKES_PLACE and record["event"] != "effect"
    landing.amount = None
    if loose and takes_place and [each["do"] for each in alike] == [do]:
        with suppress(Unknown):
            _check_numbers(model, model.combatants[record["who"]], landing, alike[0], record)


def _check_effect(
    model: Model, who: CombatantBook, landing: LandingBook, effect: Json, record: Json
) -> None:
    event, reason = record["event"], record["reason"]
    if key := _NAMES.get(event):
        model.expect(_INVARIANT, record, key, effect[key])
    conditional = event == "effect" or "when" in effect or "if" in effect or "gate" in model.rules
    try:
        if reason in _TAKES_PLACE or event == "cooldown":
            _check_numbers(model, who, landing, effect, record)
    except Unknown:
        landing.amount = None
    if conditional and not model.disturbed and not who.dead:
        _check_conditions(model, who, landing, effect, record)


def _check_conditions(
    model: Model, who: CombatantBook, landing: LandingBook, effect: Json, record: Json
) -> None:
    """Check the gate, the `when` and the `if`. For damage, `hits` checks the gate."""
    reason, caster = record["reason"], model.combatants.get(landing.by)
    if caster and effect["do"] != "damage":
        shut = caster.side != who.side and bool(tags.failings(who, model.rules.get("gate")))
        if shut != (reason == "gated") and (not shut or reason in _TAKES_PLACE):
            model.fail(Invariant.VERDICT_FOLLOWS, record, "it goes against the gate")
    unmet = reason == "condition_unmet"
    if unmet and effect["do"] == "grant" and record.keys().isdisjoint(("formula", "blockers")):
        counts = effect.get("duration"), effect.get("layers")
        if 0 in counts or str in map(type, counts):  # One of them has come to 0.
            return
    if unmet and "formula" in record:
        with suppress(Unknown):
            if readings.holds(record["formula"], who, landing, record.get("reads", {})):
                model.fail(Invariant.VERDICT_FOLLOWS, record, "its `if` holds")
    elif (unmet or reason in _TAKES_PLACE) and unmet != bool(
        tags.failings(who, effect.get("when"))
    ):
        model.fail(Invariant.VERDICT_FOLLOWS, record, "it goes against its `when`")
    elif "if" in effect and reason in _TAKES_PLACE:
        with suppress(Unknown):
            if not readings.holds(effect["if"], who, landing, None):
                model.fail(Invariant.VERDICT_FOLLOWS, record, "its `if` does not hold")


def _check_numbers(
    model: Model, who: CombatantBook, landing: LandingBook, effect: Json, record: Json
) -> None:
    match record["event"]:
        case "damage":
            _check_damage(model, who, landing, effect, record)
        case "heal" if not model.rules["healing"]:
            amount = readings.amount(effect["amount"], who, landing, record.get("reads", {}))
            room = who.attributes["max_health"] - who.health
            model.expect(_INVARIANT, record, "amount", clamp(amount, 0, room))
            excess = clamp(amount, room, MAX_INT) - room
            model.expect(_INVARIANT, record, "overheal", excess or None)
        case "hold":
            read = readings.reader(who, landing, None, {})
            ticks = number(effect["ticks"], read, 1, MAX_TICKS) if "ticks" in effect else None
            model.expect(_INVARIANT, record, "until", ticks and record["tick"] + ticks)
        case "grant":
            row = model.rules["statuses"][effect["status"]]
            length = next((effect.get("duration", row[key]) for key in CLOCKS if key in row), None)
            read = readings.reader(who, landing, None, {})
            if length is not None:
                is_a_row = {"magnitude", CLOCKS[0]} <= row.keys()
                length = number(length, read, 0, MOST_SETTLEMENTS if is_a_row else MAX_TICKS)
                length = guards.left_of(model, record, "grant", length)
            model.expect(Invariant.CLOCK_IS_KEPT, record, "duration", length)
            layers = number(effect.get("layers", 1), read, 0, MAX_LAYERS)
            model.expect(
                Invariant.STACKS_WITHIN_CAP, record, "layers", None if layers == 1 else layers
            )
            if record["reason"] == "created" and not model.disturbed:
                _check_values(model, who, landing, row, record)
        case "resource" | "base" | "cooldown":
            low, high = (0, MAX_TICKS) if record["event"] == "cooldown" else (-MAX_INT, MAX_INT)
            for key in ("amount", "rounds") if "rounds" in effect else ("amount",):
                amount = readings.amount(effect.get(key, 0), who, landing, None)
                amount = guards.left_of(model, record, "attribute", clamp(amount, low, high))
                model.expect(_INVARIANT, record, key, amount)


def _check_values(
    model: Model, who: CombatantBook, landing: LandingBook, row: Json, record: Json
) -> None:
    """Check a new status's values. A caster that is also the owner is read as it is now."""
    if landing.passed_on:  # Its caster is the other one, of whom the books have no sheet.
        return
    own = landing.by == record["who"]
    read = partial(readings.of_caster, who) if own else readings.reader(who, landing, None, {})
    values = [
        passives.value_of(each, key, read)
        for each in row.get("modifiers", ())
        for key in OPERATIONS
        if key in each
    ]
    model.expect(_INVARIANT, record, "values", values or None)
    magnitude = number(row.get("magnitude", 0), read, 1, MOST_FLAT)
    model.expect(_INVARIANT, record, "value", magnitude * record["stacks"])


def _check_damage(
    model: Model, who: CombatantBook, landing: LandingBook, effect: Json, record: Json
) -> None:
    if effect["types"] != record.get("types", []) or landing.periodic != ("periodic" in record):
        model.fail(
            _INVARIANT, record, "its types, or whether it is periodic, go against its source"
        )
    reads = record["reads"].get("amount", {}) if "reads" in record else {}
    landing.amount = clamp(readings.amount(effect["amount"], who, landing, reads), 0, MAX_INT)


def check_resolved(model: Model) -> None:
    """The battle is quiet, so each landing has had its turn."""
    for landing in () if model.over else model.landings.values():
        left_out = _aimed(model, landing) if landing.aims is None else landing.aims
        if left_out and (landing.followed or landing.aims is None):
            model.fail(_INVARIANT, landing.fired, f"its {left_out[-1][0]['do']} was left out")
    model.landings = {}
