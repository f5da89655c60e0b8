"""An ability's instance, from its start through its markers to its one end."""

from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN

from ..journal import Json
from . import activation, commands, landings, order, proposals, tags
from .books import AbilityBook, CombatantBook, HoldSource, InstanceBook
from .model import Invariant, Model, on
from .rulebook import ability_of

_RAN_OUT = ("completed", "timed_out")
_ORDERED = ("cancelled", "interrupted")
_ENDINGS = (*_RAN_OUT, *_ORDERED, "preempted", "died", "left", "battle_over")
PHASES = {WINDOW_OPEN: "in_window", WINDOW_CLOSE: "post_window"}


@on("activation", "started", since=2)
def _before_starting(model: Model, record: Json) -> None:
    number, name = record["who"], record["ability"]
    who = model.combatants[number]
    if record["action"] > who.action + 1:
        model.fail(Invariant.ENDS_ONCE, record, f"the action id after {who.action} is skipped")
    priority = record["priority"]
    if not (model.disturbed and name in model.superseded):
        priority = model.abilities[name].priority
        activation.check_start(model, who, model.abilities[name], record)
    for other, outranked in who.running.items():
        if outranked.ability.priority < priority:
            message = f"{outranked.name} is outranked, but was never preempted"
            model.owe(("end", number, other), Invariant.SUCCESSOR_FIRST, record, message)


@on("activation", "started")
def _started(model: Model, record: Json) -> None:
    number, action, name = record["who"], record["action"], record["ability"]
    who, sure = model.combatants[number], not (model.disturbed and name in model.superseded)
    ability = model.abilities[name] if sure else ability_of(name, {"priority": record["priority"]})
    if action <= who.action:
        model.fail(Invariant.ENDS_ONCE, record, f"the action id {action} was used before")
    if who.dead:
        model.fail(Invariant.DEAD_HOLD_NOTHING, record, f"the dead start {name}")
    who.action = action
    activation.pay_for_start(model, who, ability if sure else None, record)
    stem = record.get("answers") or record.get("resolves") or record["cause"]
    instance = begin(model, record, ability, stem)
    if sure:
        owe_cue(model, instance, record)
        tags.owe_holds(model, instance.source, ability.row["holds"], record)
    else:
        instance.sure, model.holders[instance.source].ends = False, None
    if who.gone or model.over:
        owe_end(model, number, action, record)


def begin(model: Model, start: Json, ability: AbilityBook, stem: int) -> InstanceBook:
    number, action, name, cues = start["who"], start["action"], start["ability"], ability.cues
    if pace := start.get("pace"):
        cues = tuple((cue, -(-at * 100 // pace)) for cue, at in cues)
    source, ends = f"@ability:{number}.{action}:{name}", start["tick"] + cues[-1][1]
    pressed = start.get("target"), str(start.get("button", name))
    instance = InstanceBook(name, ability, cues, start["tick"], ends, source, stem, *pressed)
    instance.named, instance.values = start.get("planned"), start.get("values", {})
    model.combatants[number].running[action] = instance
    model.holders[source] = HoldSource(ends)
    return instance


def owe_cue(model: Model, instance: InstanceBook, record: Json) -> None:
    """An animation's finish is awaited for `grace`."""
    name, at = instance.cues[instance.landed]
    due = instance.started + at
    if name is None:
        due += model.rules["grace"]
        model.owe(instance.source, Invariant.ENDS_ONCE, record, "its instance never ended", due)
    else:
        message = "the next marker of its instance is overdue"
        model.owe(instance.source, Invariant.MARKERS_IN_ORDER, record, message, due)


def owe_end(model: Model, who: int, action: int, record: Json) -> None:
    message = f"action {action} of {who} never ended, though its owner or the battle is gone"
    model.owe(("end", who, action), Invariant.DEAD_HOLD_NOTHING, record, message)


@on("cancel", "accepted")
@on("interrupt", "interrupted")
def _ordered_to_end(model: Model, record: Json) -> None:
    number, action = record["who"], record["action"]
    instance = model.combatants[number].running.get(action)
    if instance is None or _past_its_length(model, instance):
        model.fail(Invariant.ENDS_ONCE, record, f"action {action} is stopped, but is not running")
        return
    model.combatants[number].action += 1
    instance.grounds = "cancelled" if record["event"] == "cancel" else "interrupted"
    model.owe(("end", number, action), Invariant.ENDS_ONCE, record, "it never ended")


def _past_its_length(model: Model, instance: InstanceBook) -> bool:
    return instance.sure and instance.started < instance.ends <= model.quiet_tick


@on("ended", *_ENDINGS)
def _ended(model: Model, record: Json) -> None:
    number, action = record["who"], record["action"]
    who = model.combatants[number]
    instance = who.running.pop(action, None)
    if instance is None:
        model.fail(Invariant.ENDS_ONCE, record, f"action {action} ends, but is not running")
        return
    model.pay(("end", number, action))
    model.pay(instance.source)
    proposals.check_cause(model, record)
    _check_ending(model, who, instance, record)
    for listener in instance.listeners:
        _owe_unsubscribe(model, listener, record)
    if instance.window:
        model.pay(("cancel", instance.source))
        commands.window_ended(model, record)
    tags.source_ended(model, instance.source, record)


def _check_ending(model: Model, who: CombatantBook, instance: InstanceBook, record: Json) -> None:
    reason = record["reason"]
    if reason in _RAN_OUT:
        _check_cue(model, instance, None, record)
        if reason == "timed_out" and record["tick"] < instance.ends + model.rules["grace"]:
            model.fail(Invariant.ENDS_ONCE, record, f"{instance.name} times out within its grace")
        elif reason == "timed_out" and who.fighter["animation"] == "server" and not model.reordered:
            model.fail(Invariant.ENDS_ONCE, record, "the server's animation never finished")
    elif reason == "preempted":
        successor = who.running.get(record.get("successor", 0))
        if not successor or successor.ability.priority <= instance.ability.priority:
            message = f"{instance.name} is preempted, but nothing that outranks it has started"
            model.fail(Invariant.SUCCESSOR_FIRST, record, message)
    elif not (
        instance.grounds == reason
        if reason in _ORDERED
        else {"died": who.dead, "left": who.gone, "battle_over": model.over}[reason]
    ):
        message = f"{instance.name} ends as {reason}, but nothing brought that about"
        model.fail(Invariant.SUCCESSOR_FIRST, record, message)


@on("marker", "landed")
def _landed(model: Model, record: Json) -> None:
    who, name = model.combatants[record["who"]], record["name"]
    instance = who.running.get(record["action"])
    if instance is None or instance.grounds:
        message = f"{name} lands, but action {record['action']} is over"
        model.fail(Invariant.MARKERS_IN_ORDER, record, message)
        return
    proposals.check_cause(model, record)
    if _check_cue(model, instance, name, record):
        instance.landed += 1
        owe_cue(model, instance, record)
    if model.reached:
        order.check_marker(model, instance, record)
    if name in PHASES:
        instance.window = PHASES[name]


@on("marker", "landed", since=2)
def _fires_its_effects(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    instance = who.running.get(record["action"])
    if instance and instance.sure and not instance.grounds and record["name"] not in PHASES:
        landings.marker_landed(model, who, instance, record)


def _check_cue(model: Model, instance: InstanceBook, name: str | None, record: Json) -> bool:
    """Whether this is known to be the cue that was next."""
    if not instance.sure:
        return False
    expected, at = instance.cues[instance.landed]
    if name != expected or record["tick"] < instance.started + at:
        message = (
            f"{instance.name} reaches its {name or 'finish'} at tick {record['tick']}, "
            f"but next is its {expected or 'finish'}, at tick {instance.started + at}"
        )
        model.fail(Invariant.MARKERS_IN_ORDER, record, message)
    return name == expected


def _owe_unsubscribe(model: Model, listener: str, record: Json, by: int = 0) -> None:
    number, action = record["who"], record["action"]
    message = f"{listener} still listens to action {action} of {number}, which has ended"
    key = "listener", number, action, listener
    model.owe(key, Invariant.NO_SUBSCRIPTION_LEFT, record, message, by)


@on("subscription", "subscribed")
def _subscribed(model: Model, record: Json) -> None:
    if instance := model.combatants[record["who"]].running.get(record["action"]):
        instance.listeners.add(record["listener"])
    else:
        message = f"{record['listener']} listens to action {record['action']}, which is not running"
        model.fail(Invariant.NO_SUBSCRIPTION_LEFT, record, message)


@on("subscription", "subscribed", since=2)
def _listens_until_its_length(model: Model, record: Json) -> None:
    instance = model.combatants[record["who"]].running.get(record["action"])
    if instance and instance.sure:
        _owe_unsubscribe(model, record["listener"], record, instance.ends)


@on("subscription", "unsubscribed")
def _unsubscribed(model: Model, record: Json) -> None:
    number, action, listener = record["who"], record["action"], record["listener"]
    instance = model.combatants[number].running.get(action)
    owed = model.pay(("listener", number, action, listener))
    if instance and listener in instance.listeners:
        instance.listeners.remove(listener)
    elif not owed:
        message = f"{listener} is unsubscribed from action {action}, but was not listening"
        model.fail(Invariant.NO_SUBSCRIPTION_LEFT, record, message)
