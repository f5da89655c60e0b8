"""Every command has one answer, and every queued press one release and one verdict."""

from ..journal import Json
from .books import InstanceBook
from .model import Invariant, Model, on

_QUEUEING = ("buffered", "higher_cancels", "post_window_cancels", "replaced_queued")
_TURNED_AWAY = ("first_input_wins", "replacement_refused", "cannot_start")


def resolved(model: Model, record: Json) -> None:
    seq = record["resolves"]
    if seq not in model.unresolved:
        model.fail(Invariant.ONE_VERDICT, record, f"{seq} is not awaiting a verdict")
    model.unresolved.discard(seq)
    model.pay(("verdict", seq))


@on("buffer", *_QUEUEING, *_TURNED_AWAY, since=2)
def _judged(model: Model, record: Json) -> None:
    """The window's table, by phase and by what the press is compared with."""
    who, phase = model.combatants[record["who"]], record["phase"]
    queued, instance = next(iter(who.queued.values()), None), who.running.get(record["action"])
    rival = record["against_priority"]
    if queued and phase == "awaiting_release":
        rival = queued[1]
    elif instance and instance.sure:
        rival = instance.ability.priority
    higher = record["priority"] > rival
    if phase == "in_window" and not higher:
        reason = "first_input_wins" if queued else "buffered"
    elif phase == "awaiting_release" and not higher:
        reason = "replacement_refused"
    elif record.get("blockers"):
        reason = "cannot_start"
    else:
        displacing = {"in_window": "higher_cancels", "post_window": "post_window_cancels"}
        reason = displacing.get(phase, "replaced_queued")
    model.expect(Invariant.VERDICT_FOLLOWS, record, "reason", reason)
    after = "awaiting_release" if reason.endswith("_cancels") else phase
    model.expect(Invariant.VERDICT_FOLLOWS, record, "phase_after", after)
    model.expect(Invariant.VERDICT_FOLLOWS, record, "against_priority", rival)
    if instance and not model.superseded:
        _check_meaning(model, instance, record)
    if instance and not model.disturbed and phase != "awaiting_release":
        model.expect(Invariant.VERDICT_FOLLOWS, record, "phase", instance.window)
    if instance and reason.endswith("_cancels"):
        message = f"{instance.name} was never cancelled for the press"
        model.owe(("cancel", instance.source), Invariant.VERDICT_FOLLOWS, record, message)


def _check_meaning(model: Model, instance: InstanceBook, record: Json) -> None:
    """While one ability of a combo runs, its button means the next."""
    button = model.unanswered[record["answers"]]["ability"]
    chain = [button, *model.abilities[button].row["combo"]]
    goes_on = instance.button == button and instance.name in chain[:-1]
    meant = chain[chain.index(instance.name) + 1] if goes_on else button
    model.expect(Invariant.VERDICT_FOLLOWS, record, "ability", meant)


@on("buffer", *_QUEUEING)
def _queued(model: Model, record: Json) -> None:
    who, seq = model.combatants[record["who"]], record["answers"]
    for displaced in who.queued:
        owe_verdict(model, displaced, record)
    who.queued[seq] = record["ability"], record["priority"]
    model.unresolved.add(seq)
    if record["action"] not in who.running:
        owe_verdict(model, seq, record)


@on("buffer", *_QUEUEING, since=2)
def _waits_until_its_length(model: Model, record: Json) -> None:
    instance = model.combatants[record["who"]].running.get(record["action"])
    if instance and instance.sure:
        owe_verdict(model, record["answers"], record, instance.ends)


@on("buffer", "released")
def _released(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    if not who.queued:
        message = f"{record['ability']} is released, but is not queued"
        model.fail(Invariant.RELEASED_ONCE, record, message)
        return
    instance = who.running.get(record["action"])
    if instance and record["tick"] < instance.ends:
        message = f"{record['ability']} is released while action {record['action']} still runs"
        model.fail(Invariant.RELEASED_ONCE, record, message)
    owe_verdict(model, who.queued.popitem()[0], record)


@on("buffer", "dropped")
def _dropped(model: Model, record: Json) -> None:
    if model.combatants[record["who"]].queued.pop(record["resolves"], None) is None:
        message = f"{record['ability']} is dropped, but is not queued"
        model.fail(Invariant.RELEASED_ONCE, record, message)


def window_ended(model: Model, record: Json) -> None:
    for seq in model.combatants[record["who"]].queued:
        owe_verdict(model, seq, record)


def owe_verdict(model: Model, seq: int, record: Json, by: int = 0) -> None:
    message = f"the queued press {seq} never got its verdict"
    model.owe(("verdict", seq), Invariant.ONE_VERDICT, record, message, by)
