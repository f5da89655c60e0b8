"""An ability's instance, from its start through its proposals and markers to its one end."""

from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN

from ..journal import Json
from . import commands, tags
from .model import Invariant, Model, Running, Timeline, on

_RAN_OUT = ("completed", "timed_out")
_ORDERED = ("cancelled", "interrupted")
_ENDINGS = (*_RAN_OUT, *_ORDERED, "preempted", "died", "left", "battle_over")
_TAKEN = ("accepted", "held_early")
_REFUSED = ("stale_action", "wrong_clip", "unknown_marker", "duplicate")

# A stopped clip leaves no record, so presentations are forgotten by age.
_PRESENTATIONS_KEPT = 32


@on("header")
def _read_rules(model: Model, header: Json) -> None:
    model.grace = header["rules"]["grace"]
    for name, ability in header["rules"]["abilities"].items():
        marks = [(marker["name"], marker["at"]) for marker in ability["markers"]]
        marks += zip((WINDOW_OPEN, WINDOW_CLOSE), ability.get("window", ()), strict=False)
        model.timelines[name] = Timeline(
            ability.get("clip", name),
            (*sorted(marks, key=lambda mark: mark[1]), (None, ability["ticks"])),
            ability["priority"],
            ability["cost"],
            ability.get("cooldown_group", name),
        )


@on("activation", "started")
def _started(model: Model, record: Json) -> None:
    number, action, ability = record["who"], record["action"], record["ability"]
    who, source = model.combatants[number], f"@ability:{number}.{action}:{ability}"
    if action <= who.action:
        model.fail(Invariant.ENDS_ONCE, record, f"the action id {action} was used before")
    if who.dead:
        model.fail(Invariant.DEAD_HOLD_NOTHING, record, f"the dead start {ability}")
    elif who.gone:
        owe_end(model, number, action, record)
    who.action = action
    who.running[action] = Running(ability, model.timelines[ability], record["tick"], source)
    model.holders[source] = set()


def owe_end(model: Model, who: int, action: int, record: Json) -> None:
    message = f"action {action} of {who}, who is gone, never ended"
    model.owe(("end", who, action), Invariant.DEAD_HOLD_NOTHING, record, message)


@on("cancel", "accepted")
@on("interrupt", "interrupted")
def _ordered_to_end(model: Model, record: Json) -> None:
    number, action = record["who"], record["action"]
    instance = model.combatants[number].running.get(action)
    if instance is None:
        model.fail(Invariant.ENDS_ONCE, record, f"action {action} is stopped, but is not running")
        return
    instance.grounds = "cancelled" if record["event"] == "cancel" else "interrupted"
    model.owe(("end", number, action), Invariant.ENDS_ONCE, record, "it never ended")


@on("ended", *_ENDINGS)
def _ended(model: Model, record: Json) -> None:
    number, action, reason = record["who"], record["action"], record["reason"]
    running = model.combatants[number].running
    instance = running.pop(action, None)
    if instance is None:
        model.fail(Invariant.ENDS_ONCE, record, f"action {action} ends, but is not running")
        return
    model.pay(("end", number, action))
    _check_cause(model, record)
    if reason in _RAN_OUT:
        _check_cue(model, instance, None, record)
    elif reason == "preempted":
        successor = running.get(record.get("successor", 0))
        if not successor or successor.timeline.priority <= instance.timeline.priority:
            message = f"{instance.ability} is preempted, but nothing that outranks it has started"
            model.fail(Invariant.SUCCESSOR_FIRST, record, message)
    elif reason in _ORDERED and instance.grounds != reason:
        message = f"{instance.ability} is {reason}, but nothing ordered that"
        model.fail(Invariant.SUCCESSOR_FIRST, record, message)
    for listener in instance.listeners:
        message = f"{listener} still listens to action {action} of {number}, which has ended"
        key = "listener", number, action, listener
        model.owe(key, Invariant.NO_SUBSCRIPTION_LEFT, record, message)
    if any(name == WINDOW_OPEN for name, _ in instance.timeline.cues):
        commands.window_ended(model, record)
    tags.source_ended(model, instance.source, record)


@on("marker", "landed")
def _landed(model: Model, record: Json) -> None:
    instance = model.combatants[record["who"]].running.get(record["action"])
    if instance is None or instance.grounds:
        message = f"{record['name']} lands, but action {record['action']} is over"
        model.fail(Invariant.MARKERS_IN_ORDER, record, message)
        return
    _check_cause(model, record)
    _check_cue(model, instance, record["name"], record)
    instance.landed += 1


def _check_cue(model: Model, instance: Running, name: str | None, record: Json) -> None:
    cues = instance.timeline.cues
    expected, at = cues[min(instance.landed, len(cues) - 1)]
    if name != expected or record["tick"] < instance.started + at:
        message = (
            f"{instance.ability} reaches its {name or 'finish'} at tick {record['tick']}, "
            f"but next is its {expected or 'finish'}, at tick {instance.started + at}"
        )
        model.fail(Invariant.MARKERS_IN_ORDER, record, message)


def _check_cause(model: Model, record: Json) -> None:
    """What a proposal causes follows it at once, so only the last need be kept."""
    proposal = model.proposal
    if not proposal or proposal["seq"] != record["cause"]:
        return
    if proposal["reason"] != "accepted" or proposal["action"] != record["action"]:
        message = f"a proposal for action {proposal['action']} moves action {record['action']} on"
        model.fail(Invariant.STALE_CHANGES_NOTHING, record, message)


@on("animation", *_TAKEN, *_REFUSED)
def _judged(model: Model, record: Json) -> None:
    who, action = model.combatants[record["who"]], record["action"]
    model.proposal = record
    # A client's proposal is caused by its input, and the bridge's own by the clip's presentation.
    asked = model.unanswered.get(record["cause"])
    began_as = asked["action"] if asked else who.presented.get(record["cause"], action)
    if began_as != action:
        message = f"a proposal made for action {began_as} is judged as one for action {action}"
        model.fail(Invariant.PROPOSAL_KEEPS_ITS_ID, record, message)
    if record["reason"] in _REFUSED:
        return
    instance, name = who.running.get(action), record.get("name")
    if instance and instance.timeline.clip == record["clip"]:
        for outstanding, _ in instance.timeline.cues[instance.landed :]:
            if outstanding == name:
                return
    message = f"action {action} awaits no {name or 'finish'} of {record['clip']}, yet takes it"
    model.fail(Invariant.STALE_CHANGES_NOTHING, record, message)


@on("presentation", "presented")
def _presented(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    if record["action"] <= who.shown:
        message = f"action {record['action']} is shown after action {who.shown}"
        model.fail(Invariant.SHOWN_ONCE, record, message)
    who.shown = record["action"]
    who.transitions += record["request"]
    who.presented[record["seq"]] = record["action"]
    if len(who.presented) > _PRESENTATIONS_KEPT:
        del who.presented[next(iter(who.presented))]


@on("subscription", "subscribed")
def _subscribed(model: Model, record: Json) -> None:
    if instance := model.combatants[record["who"]].running.get(record["action"]):
        instance.listeners.add(record["listener"])
    else:
        message = f"{record['listener']} listens to action {record['action']}, which is not running"
        model.fail(Invariant.NO_SUBSCRIPTION_LEFT, record, message)


@on("subscription", "unsubscribed")
def _unsubscribed(model: Model, record: Json) -> None:
    number, action, listener = record["who"], record["action"], record["listener"]
    instance = model.combatants[number].running.get(action)
    if instance and listener in instance.listeners:
        instance.listeners.remove(listener)
    elif not model.pay(("listener", number, action, listener)):
        message = f"{listener} is unsubscribed from action {action}, but was not listening"
        model.fail(Invariant.NO_SUBSCRIPTION_LEFT, record, message)


def check_deadlines(model: Model, footer: Json) -> None:
    """By the end nothing is overdue, and nothing holds a tag past its nominal length."""
    for number, who in model.combatants.items():
        for action, instance in who.running.items():
            cues, age = instance.timeline.cues, footer["tick"] - instance.started
            about = f"{instance.ability}, action {action} of {number},"
            if age >= cues[-1][1] + model.grace:
                model.fail(Invariant.ENDS_ONCE, footer, f"{about} never ended")
            elif age >= cues[instance.landed][1] + model.grace:
                model.fail(Invariant.MARKERS_IN_ORDER, footer, f"{about} has a marker overdue")
            if age >= cues[-1][1] and model.holders[instance.source]:
                message = f"{about} holds tags past its length"
                model.fail(Invariant.HOLD_FOLLOWS_SOURCE, footer, message)
