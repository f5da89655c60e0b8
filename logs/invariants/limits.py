"""A newcomer is refused as `too_many` exactly when its limit has been reached."""

from tiltyard.messages.state import BUFFER

from ..journal import Json
from .model import Invariant, Model, on

_MOST_COUNTED = 256  # Past so many delayed landings, counting them each time is too slow.


def _judge(model: Model, record: Json, limit: str, count: int) -> None:
    most = model.rules["limits"][limit]
    if (record["reason"] == "too_many") != (count >= most):
        message = f"it is {record['reason']} at {count} {limit}, of {most}"
        model.fail(Invariant.LIMITS_ARE_KEPT, record, message)


@on("hold", "held", "too_many", since=2, first=True)
@on("fix", "fixed", "too_many", since=2, first=True)
def _held(model: Model, record: Json) -> None:
    """An instance's or a status's own holds are taken even past the limit."""
    if "by" in record or "answers" in record:
        lines = sum(map(len, model.combatants[record["who"]].sources.values()))
        _judge(model, record, "holds", lines)


@on("grant", "created", "too_many", since=2, first=True)
def _granted(model: Model, record: Json) -> None:
    _judge(model, record, "statuses", len(model.combatants[record["who"]].statuses))


@on("roster", "joined", "too_many", since=2, first=True)
def _joined(model: Model, record: Json) -> None:
    _judge(model, record, "combatants", len(model.combatants) - len(model.leaving))


@on("fact", "queued", "too_many", since=2, first=True)
def _reported(model: Model, record: Json) -> None:
    if "command" in record and len(model.fact_ids) >= model.rules["limits"]["fact_ids"]:
        _judge(model, record, "fact_ids", len(model.fact_ids))
    else:
        _judge(model, record, "waiting_facts", len(model.facts))


@on("subscription", "subscribed", since=2, first=True)
def _subscribed(model: Model, record: Json) -> None:
    """A refusal is not judged: the books lack the unsubscribes that came early and keep a place."""
    instance = model.combatants[record["who"]].running.get(record["action"])
    if instance and record["listener"] != BUFFER:
        _judge(model, record, "listeners", len(instance.listeners - {BUFFER}))


@on("delay", "postponed", "too_many", since=2, first=True)
def _postponed(model: Model, record: Json) -> None:
    """One that is due has given up its place, unless delivery has kept it waiting."""
    limits, waiting = model.rules["limits"], model.delayed.values()
    most = min(_MOST_COUNTED, limits["delayed"] * limits["combatants"])
    if len(waiting) < most and not model.disturbed:
        casters = [landing["origin"]["by"] for due, landing in waiting if due > record["tick"]]
        _judge(model, record, "delayed", casters.count(record["who"]))
