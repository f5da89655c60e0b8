"""The blockers that a refusal lists must agree with the earlier records."""

from ..journal import Json
from . import tags
from .books import CombatantBook
from .model import Invariant, Model


def check(
    model: Model, who: CombatantBook, condition: Json | None, blockers: list[Json], record: Json
) -> None:
    """Check each blocker's fields. `condition` is the tags and health that were required."""
    for blocker in () if "abridged" in record else blockers:
        for key, value in _expected(who, condition or {}, blocker, record).items():
            said = blocker[key]
            if (_lines(said) if key == "forbidden" else said) != value:
                message = f"its blocker's {key} is {said}; the records say {value}"
                model.fail(Invariant.VERDICT_FOLLOWS, record, message)


def _lines(holders: list[Json]) -> set[tuple[str, str | None, int | None]]:
    return {(each["tag"], each.get("source"), each.get("until")) for each in holders}


def _expected(who: CombatantBook, condition: Json, blocker: Json, record: Json) -> Json:
    match blocker["reason"]:
        case "priority_blocked":
            running = who.running[blocker["action"]]
            return {"running": running.name, "running_priority": running.ability.priority}
        case "tags_blocked":
            has_any = any(tags.has(who, tag) for tag in condition["any"])
            return {
                "missing": [tag for tag in condition["all"] if not tags.has(who, tag)],
                "none_of_any": [] if has_any else condition["any"],
                "forbidden": {
                    (tag, *hold)
                    for tag, sources in who.sources.items()
                    if any(tags.answers(tag, query) for query in condition["none"])
                    for hold in sources.items()
                },
            }
        case "health_blocked":
            return {"health": who.health, "max_health": who.attributes["max_health"]}
        case "cannot_afford":
            has = {name: who.resources.get(name, 0) for name in blocker["needs"]}
            needs = {name: each for name, each in blocker["needs"].items() if each > has[name]}
            return {"has": has, "needs": needs}
        case "on_cooldown" if blocker["group"] not in who.doubted:
            ready = {}
            for key, unit in ("ready_at", "tick"), ("ready_round", "round"):
                at, _ = who.cooldowns.get((blocker["group"], unit), (0, 0))
                ready[key] = at if at > record[unit] else None
            return ready
    return {}
