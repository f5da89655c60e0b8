"""What a combatant says of itself agrees with what the records add up to."""

from collections.abc import Mapping

from ..journal import Json
from .model import Invariant, Model, on


@on("snapshot", "asked")
def _looked(model: Model, record: Json) -> None:
    """These are the combatant's own, so they are exact whatever is in flight."""
    who = model.combatants[record["who"]]
    lines = [(tag, source) for tag, sources in who.sources.items() for source in sources]
    said = record | {"holds": [(each["tag"], each["source"]) for each in record["holds"]]}
    expected = {
        "health": who.health,
        "actions": list(who.running),
        "fixed": sorted(tag for tag, source in lines if source is None),
        "holds": sorted((tag, source) for tag, source in lines if source is not None),
    }
    _compare(model, said, Invariant.SNAPSHOT_AGREES, expected)
    _compare(model, said, Invariant.REFUSAL_IS_FREE, {"resources": who.resources})
    listeners = sum(len(each.listeners) for each in who.running.values())
    _compare(model, said, Invariant.NO_SUBSCRIPTION_LEFT, {"listeners": listeners})
    if model.looks and model.looks[-1]["seq"] != record["seq"] - 1:
        model.looks.clear()
    model.looks.append(record)


def check_final(model: Model, footer: Json) -> None:
    """The rest is other actors' word. It is exact only if nothing but looking was going on."""
    looks = model.looks
    if not looks or looks[-1]["seq"] != footer["seq"] - 1:
        return
    if min(look["answers"] for look in looks) + len(looks) != looks[0]["seq"]:
        return
    for look in looks:
        who = model.combatants[look["who"]]
        lines = [
            (each["instance"], each["status"], each["stacks"], each["remaining"])
            for each in look["statuses"]
        ]
        expected = {
            "queued": list(who.queued.values()),
            "transitions": who.transitions,
            "statuses": [
                (number, each.status, each.stacks, each.remaining)
                for number, each in model.statuses.items()
                if each.who == look["who"]
            ],
            **({} if who.running else {"phase": "idle"}),
        }
        _compare(model, look | {"statuses": lines}, Invariant.SNAPSHOT_AGREES, expected)


def _compare(
    model: Model, said: Json, invariant: Invariant, expected: Mapping[str, object]
) -> None:
    for key, value in expected.items():
        if said[key] != value:
            message = f"{said['who']} says {key} is {said[key]}; the records say {value}"
            model.fail(invariant, said, message)
