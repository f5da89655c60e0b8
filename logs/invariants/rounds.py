"""A settlement: each fact is granted, each status pays, each turn counts, and all decay, once."""

from collections import Counter
from collections.abc import Iterable

from tiltyard.messages.state import key_for

from ..journal import Json
from . import clocks, landings, sides, triggers, turns, uses
from .books import GRANTED, TURN_TAKEN, Granted, RoundBook
from .model import Invariant, Model, on
from .statuses import pays_in_settlements

_OF_A_ROUND = ("turn_start", "turn_end", "round_end")
_WASTED = ("at_max_stack", "unknown_status", "wrong_side", "dead", "no_target", "too_many")
_STOPPED = ("gated", "failed", "invalid", "outdone", "prevented")
# By event: its part of a breakdown, and the fields that tell its lines apart.
_LINES = {
    "grant": ("grants", "who", "status", "reason", "stacks"),
    "payout": ("payouts", "instance", "value"),
    "turn": ("turns", "who", "reason", "ability"),
    "damage": ("hits", "who", "by", "amount"),
    "heal": ("heals", "who", "by", "amount"),
    "status_removed": ("expired", "instance"),
}


@on("fact", "queued")
def _reported(model: Model, record: Json) -> None:
    model.facts[record["answers"]] = set()
    if (id := record.get("command")) is not None:
        if key_for(id) in model.fact_ids:
            model.fail(Invariant.FACT_GRANTED_ONCE, record, f"the fact {id} is taken twice")
        model.fact_ids.add(key_for(id))


@on("grant", *GRANTED, *_WASTED, *_STOPPED)
def _fact_used(model: Model, record: Json) -> None:
    if (fact := record["input"]) is None:
        return
    reached = model.facts.get(fact)
    if reached is None or record["who"] in reached:
        message = f"the fact at {fact} was granted before, or was never taken"
        model.fail(Invariant.FACT_GRANTED_ONCE, record, message)
    else:
        reached.add(record["who"])


@on("plan", "planned", since=2)
def _planned(model: Model, record: Json) -> None:
    round = model.settling
    this_round = round and round.opened and record["who"] in round.opened["next"]
    (round.planned if round and this_round else model.planned).add(record["who"])


@on("plan", "planned", "unknown_ability", "bad_target", "bad_params", "not_your_turn", since=3)
def _judge_plan(model: Model, record: Json) -> None:
    who, name, reason = model.combatants[record["who"]], record["ability"], "planned"
    own, rows = who.fighter.get("abilities"), model.rules["statuses"].values()
    if own is None:
        reserved = [each.row["combo"] for each in model.abilities.values()]
        reserved += (row.get("abilities", ()) for row in rows)
        own = model.abilities.keys() - set().union(*reserved)
    lent = (each.row.get("abilities", ()) for each in who.statuses.values())
    if who.fighter.get("open_turn"):
        reason = "not_your_turn"
    elif name not in model.abilities or not (name in own or any(name in each for each in lent)):
        reason = "unknown_ability"
    elif uses.has_bad_params(model.abilities[name].row, model.unanswered[record["answers"]]):
        reason = "bad_params"
    elif (number := record.get("target")) is not None:
        target = None if number in model.leaving else model.combatants.get(number)
        relation = target and ("ally" if target.side == who.side else "enemy")
        if not relation or model.abilities[name].may_target not in (relation, "any"):
            reason = "bad_target"
    model.expect(Invariant.VERDICT_FOLLOWS, record, "reason", reason)


@on("settlement", "began")
def _began(model: Model, record: Json) -> None:
    if model.settling:
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, "a settlement begins inside another")
    awake = [each for each in model.statuses.values() if not model.combatants[each.who].dead]
    model.settling = RoundBook(
        {each.number for each in awake if pays_in_settlements(each)},
        {each.number for each in awake if "duration_turns" in each.row},
        {number for number, who in model.combatants.items() if not who.gone},
        model.planned,
        model.disturbed,
    )
    model.planned = set()
    model.expect(Invariant.FACT_GRANTED_ONCE, record, "facts", len(model.facts))
    for who in model.combatants.values():
        for happening in _OF_A_ROUND if who.statuses else ():
            triggers.set_off(model, who, happening, record)
    model.owe("settlement", Invariant.PAYOUT_BEFORE_DECAY, record, "the round was never settled")


@on("settlement", "began", since=3)
def _may_be_decided(model: Model, record: Json) -> None:
    if model.settling:
        model.settling.decided = bool(sides.verdict(model))


@on("grant", *GRANTED, since=3, first=True)
@on("payout", "paid", since=3, first=True)
def _not_decided_at_first(model: Model, record: Json) -> None:
    if model.settling and model.settling.decided:
        model.fail(Invariant.VICTORY_IS_EARNED, record, "the round began with the battle decided")


@on("trigger", "fired", "condition_unmet", "on_cooldown", since=3, first=True)
@on("turn", *TURN_TAKEN, since=3, first=True)
@on("countdown", "counted", since=3, first=True)
@on("decay", "decayed", since=3, first=True)
def _goes_on(model: Model, record: Json) -> None:
    """No part of a turn begins once the battle is decided, and nor does the decay."""
    round, part = model.settling, record.get("on") or record["event"]
    if round and (record["event"] != "trigger" or part in _OF_A_ROUND):
        turn = record.get("who", 0), part
        if part == "round_end":  # Each is a part by itself, and none is anybody's turn.
            turn = 0, f"{part} {record['seq']}"
        if turn != round.turn and sides.verdict(model):
            model.fail(
                Invariant.VICTORY_IS_EARNED, record, "the round goes on, though it is decided"
            )
        round.turn = turn
        if round.restarted.intersection(record["instances"] if part == "countdown" else ()):
            model.fail(Invariant.TURNS_COUNT_ONCE, record, "it counts the turn that restarted it")


@on("settlement", "settled", since=3, first=True)
def _may_have_stopped(model: Model, record: Json) -> None:
    if model.settling:
        model.settling.stopped = bool(sides.verdict(model))


@on("payout", "paid", since=2)
def _paid(model: Model, record: Json) -> None:
    round, number = model.settling, record["instance"]
    instance = model.statuses[number]
    _check_payout(model, instance, record)
    payout = {"effects": instance.row["on_payout"]}
    landings.of_status(model, instance, payout, record, instance.who, periodic=True)
    if "period" in instance.row:
        clocks.paid_by_period(model, instance, record)
        return
    if round and (round.acted or number < round.latest or not pays_in_settlements(instance)):
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, "it pays out of its turn")
    paid_in_round(model, record)


def paid_in_round(model: Model, record: Json) -> None:
    round, number = model.settling, record["instance"]
    if round is None or round.decayed or number in round.paid:
        message = f"{record['status']} pays twice, after the decay, or outside a settlement"
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, message)
    else:
        round.paid.add(number)
        round.latest = number


def _check_payout(model: Model, instance: Granted, record: Json) -> None:
    model.expect(Invariant.CREDIT_IS_DUE, record, "who", instance.who)
    model.expect(Invariant.CREDIT_IS_DUE, record, "by", instance.by)
    model.expect(Invariant.STACKS_WITHIN_CAP, record, "stacks", instance.stacks)
    model.expect(Invariant.STACKS_WITHIN_CAP, record, "value", instance.stacks * instance.magnitude)
    model.expect(Invariant.CLOCK_IS_KEPT, record, "remaining", instance.left(record["tick"]))
    if model.combatants[instance.who].gone:
        model.fail(Invariant.DEAD_HOLD_NOTHING, record, "a status of the dead pays")


@on("countdown", "counted", since=2)
def _counted(model: Model, record: Json) -> None:
    round, number, numbers = model.settling, record["who"], record["instances"]
    instances = [model.combatants[number].statuses[each] for each in dict.fromkeys(numbers)]
    by_turns = all("duration_turns" in each.row for each in instances)
    if round is None or round.decayed or number in round.counted or not by_turns:
        message = "a turn counts twice, outside a settlement's turns, or on another kind of clock"
        model.fail(Invariant.TURNS_COUNT_ONCE, record, message)
        return
    round.counted.add(number)
    round.counting.difference_update(numbers)
    _count_down(model, instances, record)


def _count_down(model: Model, instances: Iterable[Granted], record: Json) -> None:
    for each in instances:
        each.remaining = (each.remaining or 0) - 1
        if not each.remaining:
            clocks.owe_expiry(model, each, record)


@on("decay", "decayed")
def _decayed(model: Model, record: Json) -> None:
    round = model.settling
    if round is None or round.decayed:
        message = "the pool decays twice, or outside a settlement"
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, message)
        return
    round.decayed = True
    for number in sorted((round.due - round.paid) & model.statuses.keys()):
        message = f"{model.statuses[number].status} decays before it has paid"
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, message)
    for number in sorted(round.counting & model.statuses.keys()):
        message = f"{model.statuses[number].status} has not counted its owner's turn"
        model.fail(Invariant.TURNS_COUNT_ONCE, record, message)
    decaying = [each for each in model.statuses.values() if "duration_settlements" in each.row]
    model.expect(Invariant.PAYOUT_BEFORE_DECAY, record, "instances", len(decaying))
    _count_down(model, decaying, record)


@on("decay", "decayed", since=2)
def _turns_are_over(model: Model, record: Json) -> None:
    if model.settling and not model.over:
        turns.check_all_acted(model, model.settling, record)


@on("settlement", "settled", "waiting", since=2)
def _check_round(model: Model, record: Json) -> None:
    if model.settling and model.settling.waited:
        model.expect(Invariant.BREAKDOWN_AGREES, record, "breakdown", None)
        return
    for fact, reached in () if model.settling and model.settling.decided else model.facts.items():
        if not reached:
            model.fail(Invariant.FACT_GRANTED_ONCE, record, f"the fact at {fact} came to no grant")
    if model.settling and "abridged" not in record:
        _check_breakdown(model, model.settling.lines, record)


@on("settlement", "settled")
def _settled(model: Model, record: Json) -> None:
    if not (model.settling and (model.settling.decayed or model.settling.stopped)):
        model.fail(Invariant.PAYOUT_BEFORE_DECAY, record, "the round is settled with no decay")
    _answered(model, record)
    model.settling = None


@on("settlement", "waiting", since=3)
def _answered(model: Model, record: Json) -> None:
    """Facts that come while it waits are for the next settlement."""
    if not (model.settling and model.settling.waited):
        model.facts.clear()
    if model.settling:
        model.settling.waited = True
    model.pay("settlement")


@on("grant", *GRANTED, *_WASTED, *_STOPPED, since=2)
@on("payout", "paid", since=2)
@on("turn", *TURN_TAKEN, since=2)
@on("damage", "dealt", since=2)
@on("heal", "healed", since=2)
@on("status_removed", "expired", since=2)
def _note_line(model: Model, record: Json) -> None:
    if model.settling and not model.settling.waited:
        model.settling.lines.append(record)


def _check_breakdown(model: Model, lines: list[Json], record: Json) -> None:
    """Its grants begin with those that were made since the last settlement."""
    breakdown = record["breakdown"]
    model.expect(Invariant.BREAKDOWN_AGREES, record, "round", breakdown["round"])
    for event, (part, *keys) in () if "omitted" in breakdown else _LINES.items():
        told, said = [each for each in lines if each["event"] == event], breakdown[part]
        said = said[len(said) - len(told) :] if event == "grant" else said
        ours, theirs = (Counter(tuple(map(e.get, keys)) for e in each) for each in (told, said))
        if ours != theirs:
            message = f"its {part} differ from the round's records, by {keys}: "
            differing = next(iter((ours - theirs) + (theirs - ours)))
            model.fail(Invariant.BREAKDOWN_AGREES, record, f"{message}{differing}")
