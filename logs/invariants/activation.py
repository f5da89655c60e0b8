"""The verdict on a press or an interrupt, worked out again; and what a start costs."""

from functools import partial

from tiltyard.messages.scalars import MAX_INT, MAX_TICKS

from ..journal import Json
from . import blockers, readings, tags, uses
from .books import AbilityBook, CombatantBook
from .expressions import Unknown, number
from .model import Invariant, Model, on

_BLOCKED = (
    "priority_blocked",
    "tags_blocked",
    "health_blocked",
    "cannot_afford",
    "on_cooldown",
    "condition_unmet",
    "vetoed",
)
_UNUSED = 0, 0


def check_start(model: Model, who: CombatantBook, ability: AbilityBook, record: Json) -> None:
    """Call it before the start is in the books."""
    row = ability.row
    _check_verdict(model, who, ability, _cost(model, who, row, record), record)
    if "pace" in row or "pace" in record or isinstance(row["cooldown"], str):
        _check_key(model, who, record, "pace", row.get("pace", 100), 100)
        _check_key(model, who, record, "cooldown", row["cooldown"], row["cooldown"])


def pay_for_start(
    model: Model, who: CombatantBook, ability: AbilityBook | None, record: Json
) -> None:
    """Charge its cost and start its cooldown. `ability` is None if a reload leaves it in doubt."""
    if ability is None:
        who.doubted |= model.superseded
        _pay(model, who, _paid(record), record)
        return
    row = ability.row
    cost = _cost(model, who, row, record)
    if cost:
        _pay(model, who, cost, record)
    ticks = record.get("cooldown", row["cooldown"])
    if ticks:
        _use_charge(who, ability, "tick", ticks, record)
    if row["cooldown_rounds"]:
        _use_charge(who, ability, "round", row["cooldown_rounds"], record)


def _use_charge(
    who: CombatantBook, ability: AbilityBook, unit: str, length: int, record: Json
) -> None:
    full = max(who.cooldowns.get((ability.group, unit), _UNUSED)[1], record[unit]) + length
    who.cooldowns[ability.group, unit] = full - (ability.row["charges"] - 1) * length, full


def _own(
    model: Model, who: CombatantBook, record: Json, key: int | str, low: int, high: int
) -> int:
    """Work out one of an ability's keys. If messages were held back, it may read old values."""
    if model.disturbed and isinstance(key, str):
        raise Unknown
    return number(key, partial(readings.of_a_use, who, record), low, high)


def _check_key(
    model: Model, who: CombatantBook, record: Json, key: str, given: int | str, absent: int | str
) -> None:
    low, high = (1, MAX_INT) if key == "pace" else (0, MAX_TICKS)
    try:
        value = _own(model, who, record, given, low, high)
    except Unknown:
        return
    if value != record.get(key, absent):
        model.fail(Invariant.VERDICT_FOLLOWS, record, f"its {key} should come to {value}")


def _cost(model: Model, who: CombatantBook, row: Json, record: Json) -> dict[str, int]:
    """Where an expression cannot be worked out again, the record is taken at its word."""
    cost: Json = row["cost"]
    if not cost or str not in map(type, cost.values()):
        return cost
    try:
        return {name: _own(model, who, record, each, 0, MAX_INT) for name, each in cost.items()}
    except Unknown:
        for blocker in record.get("blockers", ()):
            if "needs" in blocker:
                return dict(blocker["needs"])
        return _paid(record)


def _paid(start: Json) -> dict[str, int]:
    return {name: had - start["after"][name] for name, had in start.get("before", {}).items()}


def _pay(model: Model, who: CombatantBook, cost: dict[str, int], record: Json) -> None:
    """Only a start pays, so a refusal that cost something shows at the next use of the resource."""
    for name, amount in cost.items():
        if amount:
            _change(model, who, record, name, record["before"][name], record["after"][name])
            if record["before"][name] - record["after"][name] != amount:
                model.fail(Invariant.REFUSAL_IS_FREE, record, f"it should cost {amount} {name}")


@on("resource", "changed")
def _resource_changed(model: Model, record: Json) -> None:
    who, name, before = model.combatants[record["who"]], record["name"], record["before"]
    _change(model, who, record, name, before, record["after"])
    most = (who.fighter["resources"] | who.fighter["max_resources"])[name]
    after = max(0, min(most, before + record["amount"]))
    model.expect(Invariant.REFUSAL_IS_FREE, record, "after", after)


def _change(
    model: Model, who: CombatantBook, record: Json, name: str, before: int, after: int
) -> None:
    if before != (left := who.resources[name]) or after < 0:
        message = f"{name} goes from {before} to {after}, but the records left {left}"
        model.fail(Invariant.REFUSAL_IS_FREE, record, message)
    who.resources[name] = after


@on("activation", *_BLOCKED, "bad_target", "too_many")
def _refused(model: Model, record: Json) -> None:
    who, name, first = model.combatants[record["who"]], record["ability"], record["blockers"][0]
    if record["reason"] == "on_cooldown":
        group, cooldowns = first["group"], who.cooldowns
        if not ((group, "tick") in cooldowns or (group, "round") in cooldowns or who.doubted):
            message = f"{name} is cooling down, but never started"
            model.fail(Invariant.REFUSAL_IS_FREE, record, message)


@on("activation", *_BLOCKED, "bad_target", "too_many", since=2)
def _refused_rightly(model: Model, record: Json) -> None:
    who, name = model.combatants[record["who"]], record["ability"]
    if model.disturbed and name in model.superseded:
        return
    if "answers" not in record and "resolves" not in record and who.running:
        return  # A turn's plan ends no instance that is past its length, and minds any window.
    _check_refusal(model, who, model.abilities[name], record)


def check_passed_over(
    model: Model, who: CombatantBook, name: str, found: list[Json], turn: Json
) -> None:
    """An ability of a `turn` list is judged as a press of it would be."""
    ability = model.abilities[name]
    refusal = {"ability": name, "priority": ability.priority, "blockers": found}
    _check_refusal(model, who, ability, turn | refusal | {"reason": found[0]["reason"]})


def _check_refusal(model: Model, who: CombatantBook, ability: AbilityBook, record: Json) -> None:
    try:
        _check_verdict(model, who, ability, _cost(model, who, ability.row, record), record)
    except ArithmeticError:
        if not any(each["reason"] == "failed" for each in record["blockers"]):
            raise
    blockers.check(model, who, ability.row.get("requires"), record["blockers"], record)


def _check_verdict(
    model: Model, who: CombatantBook, ability: AbilityBook, cost: dict[str, int], record: Json
) -> None:
    said = [each["reason"] for each in record["blockers"]] if "blockers" in record else []
    found: list[str] = []
    staying, group = 0, ability.group
    if record["priority"] != ability.priority:
        model.fail(Invariant.VERDICT_FOLLOWS, record, f"its priority should be {ability.priority}")
    for each in who.running.values():
        if each.window:
            message = f"it is judged directly, in the window of {each.name}"
            model.fail(Invariant.VERDICT_FOLLOWS, record, message)
        if each.ability.priority >= ability.priority:
            staying += 1
            found = ["priority_blocked"] if each.ability.priority else found
    if "requires" in ability.row:
        found += tags.failings(who, ability.row["requires"])
    if "if" in ability.row and uses.fails_its_if(model, who, ability.row["if"], record):
        found.append("condition_unmet")
    if "failed" in said:  # One of its keys has no value, so it has no cost either.
        found.append("failed")
    elif cost and any(who.resources.get(name, 0) < amount for name, amount in cost.items()):
        found.append("cannot_afford")
    if "on_cooldown" in said:
        found.append("on_cooldown")
    if ("target" in record or ability.revives) and (
        "bad_target" in said if model.disturbed else _is_bad_target(model, who, ability, record)
    ):
        found.append("bad_target")
    if staying >= model.rules["limits"]["running"]:
        found.append("too_many")
    if said == ["vetoed"] and "check" in ability.row:
        found.append("vetoed")
    if found != said or (said and said[0] != record["reason"]):
        message = f"{record['ability']} is {record['reason']} by {said}; the records say {found}"
        model.fail(Invariant.VERDICT_FOLLOWS, record, message)
    cooling = (
        record["tick"] < who.cooldowns.get((group, "tick"), _UNUSED)[0]
        or record["round"] < who.cooldowns.get((group, "round"), _UNUSED)[0]
    )
    if cooling != ("on_cooldown" in said) and group not in who.doubted:
        message = f"{group} is {'cooling down' if cooling else 'ready'}, yet this is the verdict"
        model.fail(Invariant.COOLDOWN_IS_KEPT, record, message)


def _is_bad_target(model: Model, who: CombatantBook, ability: AbilityBook, record: Json) -> bool:
    if "target" not in record:  # It revives whoever is the first dead ally.
        present = (each for number, each in model.combatants.items() if number not in model.leaving)
        return not any(each.dead and each.side == who.side for each in present)
    target = model.combatants.get(record["target"])
    if target is None or record["target"] in model.leaving or target.dead != ability.revives:
        return True
    return ability.may_target not in ("any", "ally" if target.side == who.side else "enemy")


@on("cooldown", "shortened", "unchanged", since=2)
def _shortened(model: Model, record: Json) -> None:
    who, cuts = model.combatants[record["who"]], []
    if record["amount"] or "ready" in record or "rounds" not in record:
        cuts.append(("tick", record["amount"], "ready", "full"))
    if "rounds" in record:
        cuts.append(("round", record["rounds"], "ready_round", "full_round"))
    for unit, cut, ready_key, full_key in () if record["group"] in who.doubted else cuts:
        ready, full = who.cooldowns.get((record["group"], unit), _UNUSED)
        if running := full > record[unit]:
            ready, full = who.cooldowns[record["group"], unit] = ready - cut, full - cut
        model.expect(Invariant.COOLDOWN_IS_KEPT, record, ready_key, ready if running else None)
        model.expect(Invariant.COOLDOWN_IS_KEPT, record, full_key, full if running else None)


@on("interrupt", "interrupted", "out_of_range", "too_weak", since=2)
def _interrupt_judged(model: Model, record: Json) -> None:
    priority = model.combatants[record["who"]].running[record["action"]].ability.priority
    low, high, strength = record["min"], record["max"], record["strength"]
    if (low is not None and priority < low) or (high is not None and priority > high):
        reason = "out_of_range"
    else:
        reason = "too_weak" if strength is not None and priority > strength else "interrupted"
    model.expect(Invariant.VERDICT_FOLLOWS, record, "reason", reason)


@on("interrupt", "nothing_running", since=2)
@on("cancel", "stale_action", since=2)
def _nothing_to_stop(model: Model, record: Json) -> None:
    for action, each in model.combatants[record["who"]].running.items():
        if record.get("action", action) == action and record["tick"] < each.ends:
            model.fail(Invariant.VERDICT_FOLLOWS, record, f"{each.name} is running")
