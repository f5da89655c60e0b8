"""What a combatant says of itself agrees with what the records add up to."""

from collections.abc import Mapping

from ..journal import Json
from . import tags
from .books import CombatantBook
from .model import Invariant, Model, on


@on("snapshot", "asked")
def _looked(model: Model, record: Json) -> None:
    """These are the combatant's own, so they are exact whatever is in flight."""
    who = model.combatants[record["who"]]
    lines = [(tag, source) for tag, sources in who.sources.items() for source in sources]
    said = record | {"holds": [(each["tag"], each["source"]) for each in record["holds"]]}
    expected = {
        "health": who.health,
        "running": [each.name for each in who.running.values()],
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


@on("snapshot", "asked", since=2)
def _check_numbers(model: Model, look: Json) -> None:
    """Unless delivery held messages back, news of statuses and of a reload has arrived too."""
    who = model.combatants[look["who"]]
    names = look["attributes"] if model.disturbed else model.rules["attributes"]
    attributes = {name: who.attributes.get(name, look["attributes"].get(name)) for name in names}
    asked = model.unanswered[look["answers"]]["ask"]
    expected = {
        "max_health": who.attributes["max_health"],
        "attributes": attributes,
        "action": who.action,
        "has": [tag for tag in asked if tags.has(who, tag)],
    }
    _compare(model, look, Invariant.SNAPSHOT_AGREES, expected)
    if not model.disturbed:
        check_statuses(model, who, look)
        absorbed = [each.get("absorbed", 0) for each in look["statuses"]]
        spent = {"absorbed": [each.absorbed for each in who.statuses.values()]}
        _compare(model, look | {"absorbed": absorbed}, Invariant.SHIELDS_ADD_UP, spent)


def check_statuses(model: Model, who: CombatantBook, look: Json) -> None:
    said = [
        (each["instance"], each["status"], each["stacks"], each["remaining"])
        for each in look["statuses"]
    ]
    lines = [
        (number, each.status, each.stacks, each.left(look["tick"]))
        for number, each in who.statuses.items()
    ]
    _compare(model, look | {"statuses": said}, Invariant.SNAPSHOT_AGREES, {"statuses": lines})


def check_final(model: Model, footer: Json) -> list[Json]:
    """Check what the buffer and the bridge told the last snapshots, and return those.

    That is exact only if nothing but looking was going on. Otherwise none is checked.
    """
    looks = model.looks
    if not looks or looks[-1]["seq"] != footer["seq"] - 1:
        return []
    if min(look["answers"] for look in looks) + len(looks) != looks[0]["seq"]:
        return []
    for look in looks:
        who = model.combatants[look["who"]]
        expected = {
            "queued": [ability for ability, _ in who.queued.values()],
            "transitions": who.transitions,
            **({} if who.running else {"phase": "idle"}),
        }
        _compare(model, look, Invariant.SNAPSHOT_AGREES, expected)
    return looks


def _compare(
    model: Model, said: Json, invariant: Invariant, expected: Mapping[str, object]
) -> None:
    for key, value in expected.items():
        if said[key] != value and not ("abridged" in said and type(value) is list):
            message = f"{said['who']} says {key} is {said[key]}; the records say {value}"
            model.fail(invariant, said, message)
