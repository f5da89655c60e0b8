"""Every command has one answer, and every queued press one release and one verdict."""

from ..journal import Json
from .model import Invariant, Model, on


def answered(model: Model, record: Json) -> None:
    asked = model.unanswered.pop(record["answers"], None)
    if asked is None:
        model.fail(Invariant.ONE_ANSWER, record, f"{record['answers']} is not awaiting an answer")


def resolved(model: Model, record: Json) -> None:
    seq = record["resolves"]
    if seq not in model.unresolved:
        model.fail(Invariant.ONE_VERDICT, record, f"{seq} is not awaiting a verdict")
    model.unresolved.discard(seq)
    model.pay(("verdict", seq))


@on("buffer", "buffered", "higher_cancels", "post_window_cancels", "replaced_queued")
def _queued(model: Model, record: Json) -> None:
    who, seq = model.combatants[record["who"]], record["answers"]
    for displaced in who.queued:
        _owe_verdict(model, displaced, record)
    who.queued[seq] = record["ability"]
    model.unresolved.add(seq)
    if record["action"] not in who.running:
        _owe_verdict(model, seq, record)


@on("buffer", "released")
def _released(model: Model, record: Json) -> None:
    who = model.combatants[record["who"]]
    if not who.queued:
        message = f"{record['ability']} is released, but is not queued"
        model.fail(Invariant.RELEASED_ONCE, record, message)
        return
    if record["action"] in who.running:
        message = f"{record['ability']} is released while action {record['action']} still runs"
        model.fail(Invariant.RELEASED_ONCE, record, message)
    _owe_verdict(model, who.queued.popitem()[0], record)


@on("buffer", "dropped")
def _dropped(model: Model, record: Json) -> None:
    if model.combatants[record["who"]].queued.pop(record["resolves"], None) is None:
        message = f"{record['ability']} is dropped, but is not queued"
        model.fail(Invariant.RELEASED_ONCE, record, message)


def window_ended(model: Model, record: Json) -> None:
    for seq in model.combatants[record["who"]].queued:
        _owe_verdict(model, seq, record)


def _owe_verdict(model: Model, seq: int, record: Json) -> None:
    message = f"the queued press {seq} never got its verdict"
    model.owe(("verdict", seq), Invariant.ONE_VERDICT, record, message)
