"""Each trigger that is set off gets a verdict, and fires only within its cooldown and its uses."""

from contextlib import suppress

from ..journal import Json
from . import guards, landings, readings, statuses
from .books import CombatantBook, Granted
from .expressions import Unknown, exact
from .model import Invariant, Model, on

_OF_A_VICTIM = ("hurt", "damaged", "death")  # These count whatever becomes of their status.
_OF_THE_CASTER = ("turn_start", "turn_end", "round_end", "removed", "expiry")
_OF_ONE_EFFECT = ("hurt", "damaged", "hit", "death", "kill", "round_end")
_EXPIRY = "expiry", "expired"
_UNUSED = 0, 0


def _triggers(instance: Granted) -> list[Json]:
    row = instance.row
    shorthands = ({"on": name, "effects": row[f"on_{name}"]} for name in ("damaged", "expiry"))
    written = (
        e if "on" in e else e | {"on": f"before_{e['before']}"} for e in row.get("triggers", ())
    )
    return [*written, *(each for each in shorthands if each["effects"])]


def set_off(model: Model, who: CombatantBook, happening: str, record: Json) -> None:
    for number, instance in () if who.gone else who.statuses.items():
        if instance.row.get("triggers") or instance.row["on_damaged"]:
            for place, trigger in enumerate(_triggers(instance)):
                if trigger["on"] == happening:
                    model.awaited_triggers[number, place] = record


def set_off_by_hit(model: Model, victim: CombatantBook, record: Json) -> None:
    fatal = not record["health"]
    if victim.statuses:
        set_off(model, victim, "hurt", record)
        if fatal or record["health"] < record["before"]:
            set_off(model, victim, "death" if fatal else "damaged", record)
    attacker = model.combatants.get(record["by"])
    if attacker and attacker.statuses and attacker is not victim:
        for happening in ("hit", "kill")[: 1 + fatal]:
            set_off(model, attacker, happening, record)


@on("activation", "started", since=2)
def _started(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    if who.statuses and not model.disturbed:
        set_off(model, who, "started", record)


@on("marker", "landed", since=3)
def _landed(model: Model, record: Json) -> None:
    landing = model.landings.get(record["seq"])
    if landing and not landing.delay:
        set_off(model, model.combatants[record["who"]], "landed", record)


@on("death", "no_health", since=2)
@on("roster", "left", since=2)
def _silenced(model: Model, record: Json) -> None:
    for instance in (*model.combatants[record["who"]].statuses.values(), *model.removed.values()):
        if instance.who == record["who"]:
            _excuse(model, instance)


@on("status_removed", "expired", "dispelled", "depleted", "battle_over", since=2)
def _removed(model: Model, record: Json) -> None:
    instance = model.instance(record["instance"])
    _excuse(model, instance)
    if record["reason"] != "battle_over" and not model.combatants[instance.who].gone:
        for place, trigger in enumerate(_triggers(instance)):
            if trigger["on"] == "removed" or (trigger["on"], record["reason"]) == _EXPIRY:
                model.awaited_triggers[instance.number, place] = record


def _excuse(model: Model, instance: Granted) -> None:
    later = model.settling.later_triggers if model.settling else {}
    for place, trigger in enumerate(_triggers(instance)) if model.awaited_triggers or later else ():
        if trigger["on"] not in _OF_A_VICTIM:
            model.awaited_triggers.pop((instance.number, place), None)
            later.pop((instance.number, place), None)


@on("roster", "revived", since=3)
def _revived(model: Model, record: Json) -> None:
    """An extra life is not spent on a death that another has undone."""
    for number, place in tuple(model.awaited_triggers):
        instance = model.instance(number)
        trigger = _triggers(instance)[place]
        if instance.who == record["who"] and trigger["on"] == "death" and "uses" in trigger:
            del model.awaited_triggers[number, place]


@on("trigger", "fired", since=3)
def _spends_a_life(model: Model, record: Json) -> None:
    instance = model.instance(record["instance"])
    if record["on"] == "death" and instance.number not in model.redefined:
        undone = model.combatants[instance.who].revived > record["cause"]
        if undone and "uses" in _triggers(instance)[record["trigger"]]:
            model.fail(Invariant.TRIGGERS_FIRE, record, "its owner has been revived already")


@on("trigger", "chain_limit", since=2)
@on("effect", "chain_limit", since=3)
def _cut(model: Model, record: Json) -> None:
    """Once a chain has run out of steps, its other triggers are passed over with no record."""
    model.chain_cut = True


@on("trigger", "fired", "condition_unmet", "on_cooldown", "self_triggered", since=2)
def _judged(model: Model, record: Json) -> None:
    number, place, reason = record["instance"], record["trigger"], record["reason"]
    instance, invariant = model.instance(number), Invariant.TRIGGERS_FIRE
    if record["on"].startswith("before_"):
        guards.note(model, record)
    if instance.number in model.redefined:  # It may be of either definition.
        model.awaited_triggers.pop((number, place), None)
        if "times" in record:
            instance.fired[place] = record["times"], record["ready"]
        return
    trigger, (times, ready) = _triggers(instance)[place], instance.fired.get(place, _UNUSED)
    answered = model.awaited_triggers.pop((number, place), None)
    model.expect(Invariant.CREDIT_IS_DUE, record, "who", instance.who)
    model.expect(invariant, record, "on", trigger["on"])
    if reason != "self_triggered" and (reason == "on_cooldown") != (record["tick"] < ready):
        model.fail(invariant, record, f"it is judged {reason}, but is ready at tick {ready}")
    if "before" in trigger:
        if reason == "fired":
            guards.check_fired(model, instance, trigger, record)
        doer = model.landings[record["cause"]].by if record["cause"] in model.landings else None
        single = 0 if doer == instance.who else doer
    else:
        _check_order(model, trigger, record)
        single = _single(instance, trigger["on"], answered, record)
    is_its_cause = answered and answered["seq"] == record["cause"] and "amount" in answered
    blow = answered if is_its_cause else None
    if blow and (landing := model.landings.get(blow["cause"])):
        _check_link(model, trigger, landing.fired, record)
    if "if" in trigger and reason in ("fired", "condition_unmet"):
        _check_condition(
            model, trigger["if"], None if "before" in trigger else single, blow, record
        )
    if reason != "fired":
        return
    landings.of_status(model, instance, trigger, record, single, trigger["on"] in _OF_THE_CASTER)
    if model.combatants[instance.who].dead and trigger["on"] not in _OF_A_VICTIM:
        model.fail(Invariant.DEAD_HOLD_NOTHING, record, "a trigger of the dead fires")
    # One that comes before must still meet the deepest effect of a chain.
    if record["depth"] > model.rules["limits"]["chain_depth"] + ("before" in trigger):
        model.fail(invariant, record, "it fires deeper than a chain may go")
    if "cooldown" in trigger or "uses" in trigger:
        times, ready = times + 1, record["tick"] + trigger.get("cooldown", 0)
        instance.fired[place] = times, ready
        model.expect(invariant, record, "times", times)
        model.expect(invariant, record, "ready", ready)
    if times > trigger.get("uses", times):
        model.fail(invariant, record, f"it fires {times} times, which is past its uses")
    elif times == trigger.get("uses") and number in model.statuses:
        statuses.owe_removal(model, instance, record, invariant, "is used up")


def _check_order(model: Model, trigger: Json, record: Json) -> None:
    on = trigger["on"]
    key = record["cause"] if on in _OF_ONE_EFFECT else (record["cause"], record["who"], on)
    if (order := trigger.get("order", 0)) < model.orders.get(key, order):
        model.fail(Invariant.TRIGGERS_FIRE, record, "it comes after one of a higher order")
    model.orders[key] = order


def _check_link(model: Model, trigger: Json, fired: Json, record: Json) -> None:
    """`fired` is the record that fired the hit or the heal which this trigger answers."""
    if fired["event"] in ("payout", "delay"):  # These go on with a chain that began earlier.
        return
    model.expect(Invariant.TRIGGERS_FIRE, record, "depth", fired.get("depth", 0) + 1)
    own = all(fired.get(key) == record[key] for key in ("instance", "trigger"))
    chains = trigger.get("chains", trigger["on"] == "damaged")
    refused = record["reason"] == "self_triggered"
    if refused != (own and not chains) and (own or chains or fired["event"] != "trigger"):
        model.fail(Invariant.TRIGGERS_FIRE, record, "it goes against what set it off")


def _check_condition(
    model: Model, test: str, single: int | None, blow: Json | None, record: Json
) -> None:
    known: Json = {}
    if blow:
        lost = max(0, blow["before"] - blow["health"])
        known = {"event.amount": blow["amount"], "event.lost": lost, "event.via": blow["via"]}
    target = None if model.disturbed or model.leaving else model.combatants.get(single or 0)
    if "target" in test and not record.get("reads"):  # It has no other one.
        return
    with suppress(Unknown, ArithmeticError):
        holds = bool(exact(test, readings.reader(target, None, record.get("reads", {}), known)))
        if holds != (record["reason"] == "fired"):
            model.fail(Invariant.TRIGGERS_FIRE, record, f"its `if` comes to {holds}")


def _single(instance: Granted, happening: str, answered: Json | None, record: Json) -> int | None:
    """Whom `single` means: 0 for nobody, or None if the record that tells is no longer kept."""
    if happening in _OF_THE_CASTER or happening == "landed":
        return instance.who
    if not answered or answered["seq"] != record["cause"]:
        return None
    if happening == "started":
        return answered.get("target")
    if happening != "healed" and answered["by"] == answered["who"]:
        return 0
    if happening == "damaged" and "periodic" in answered:
        return 0
    return int(answered["who" if happening in ("hit", "kill") else "by"])


def check_answered(model: Model) -> None:
    """The battle is quiet, so each trigger that was set off has had its verdict."""
    for (number, place), record in () if model.chain_cut else model.awaited_triggers.items():
        instance = model.instance(number)
        used_up = instance.fired.get(place, _UNUSED)[0] == _triggers(instance)[place].get("uses")
        if not used_up:
            message = f"trigger {place} of {instance.status} answers this, but was never judged"
            model.fail(Invariant.TRIGGERS_FIRE, record, message)
    if model.chain_cut:  # One that came before may have fired, and then lost its effects.
        fired = model.landings.items()
        model.landings = {
            seq: e for seq, e in fired if not e.fired.get("on", "").startswith("before")
        }
    model.awaited_triggers.clear()
    model.orders.clear()
    model.chain_cut = False
