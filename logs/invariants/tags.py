"""A tag is effective exactly while it has a source, and a hold ends exactly when its source does.

A fixed tag has the source None.
"""

from ..journal import Json
from .books import CombatantBook
from .model import Invariant, Model, on

_MORTAL = ("@ability:", "@status:")


def answers(tag: str, query: str) -> bool:
    return tag == query or (tag.startswith(query) and tag[len(query)] == ".")


def has(who: CombatantBook, query: str) -> bool:
    """Whether it has this tag, or one below it."""
    return any(answers(tag, query) for tag in who.sources)


def failings(who: CombatantBook, condition: Json | None) -> list[str]:
    """The reasons that a combatant would be given for not meeting a condition."""
    if condition is None:
        return []
    blocked = bool(condition["any"] or condition["all"])
    if who.sources:
        blocked = blocked and not (
            all(has(who, tag) for tag in condition["all"])
            and (not condition["any"] or any(has(who, tag) for tag in condition["any"]))
        )
        for tag in condition["none"]:
            blocked = blocked or has(who, tag)
    found = ["tags_blocked"] if blocked else []
    if "health_below" in condition or "health_at_least" in condition:
        percent = who.health * 100 // who.attributes["max_health"]
        if not condition.get("health_at_least", 0) <= percent < condition.get("health_below", 101):
            found.append("health_blocked")
    return found


def owe_holds(model: Model, source: str, held: list[str], record: Json) -> None:
    for tag in held:
        message = f"{source} never took its hold of {tag}"
        model.owe((source, tag), Invariant.HOLD_FOLLOWS_SOURCE, record, message)


def add(model: Model, record: Json, tag: str, source: str | None) -> None:
    sources = model.combatants[record["who"]].sources
    if tag not in sources:
        sources[tag] = {}
        _owe_edge(model, record, tag)
    elif source in sources[tag]:
        model.fail(Invariant.TAG_FOLLOWS_SOURCES, record, f"one source holds {tag} twice")
    sources[tag][source] = record.get("until")


def _remove(model: Model, record: Json, tag: str, source: str | None) -> int | None:
    """Returns the hold's expiry."""
    sources = model.combatants[record["who"]].sources
    if source not in sources.get(tag, ()):
        model.fail(Invariant.TAG_FOLLOWS_SOURCES, record, f"{tag} loses a source that it lacks")
        return None
    until = sources[tag].pop(source)
    if not sources[tag]:
        del sources[tag]
        _owe_edge(model, record, tag)
    return until


def _owe_edge(model: Model, record: Json, tag: str) -> None:
    message = "the tag's first source came, or its last went, and that was never published"
    model.owe(("edge", record["who"], tag), Invariant.TAG_FOLLOWS_SOURCES, record, message)


@on("tag", "gained", "lost")
def _published(model: Model, record: Json) -> None:
    who, tag, reason = model.combatants[record["who"]], record["tag"], record["reason"]
    gained = reason == "gained"
    if gained == (tag in who.published):
        model.fail(Invariant.TAG_FOLLOWS_SOURCES, record, f"{tag} is {reason} twice in a row")
    elif gained != (tag in who.sources):
        message = f"{tag} is {reason} while it has {len(who.sources.get(tag, ()))} sources"
        model.fail(Invariant.TAG_FOLLOWS_SOURCES, record, message)
    (who.published.add if gained else who.published.discard)(tag)
    model.pay(("edge", record["who"], tag))


@on("fix", "fixed")
def _fixed(model: Model, record: Json) -> None:
    add(model, record, record["tag"], None)


@on("fix", "unfixed")
def _unfixed(model: Model, record: Json) -> None:
    _remove(model, record, record["tag"], None)


@on("hold", "held")
def take(model: Model, record: Json) -> None:
    number, tag, source = record["who"], record["tag"], record["source"]
    who = model.combatants[number]
    add(model, record, tag, source)
    model.pay((source, tag))
    ends = record.get("until")
    if holder := model.holders.get(source):
        holder.holds.add((number, tag))
        ends = holder.ends
    _owe_expiry(model, record, ends)
    if ends is None and not holder and source.startswith(_MORTAL):
        # The news of its end may still be on the way.
        owe_release(model, number, source, tag, record)
    if who.dead:
        model.fail(Invariant.DEAD_HOLD_NOTHING, record, f"the dead take a hold of {tag}")
    elif who.gone:
        owe_releases(model, number, record)


@on("hold", "already_held", "nothing_held", since=2)
def _unchanged(model: Model, record: Json) -> None:
    sources = model.combatants[record["who"]].sources
    among = [record["tag"]] if "tag" in record else sources
    held = any(record["source"] in sources.get(tag, ()) for tag in among)
    if held != (record["reason"] == "already_held"):
        model.fail(Invariant.HOLD_FOLLOWS_SOURCE, record, f"it is not {record['reason']}")


@on("hold", "already_held", since=3)
def _held_again(model: Model, record: Json) -> None:
    """A second hold never shortens the first. Its length is known only if the host sent it."""
    number, tag, source, until = record["who"], record["tag"], record["source"], record.get("until")
    sources = model.combatants[number].sources.get(tag, {})
    first = sources.get(source)
    if asked := model.unanswered.get(record.get("answers", 0)):
        second = asked.get("ticks")
        later = first and second and max(first, record["tick"] + second)
        model.expect(Invariant.HOLD_FOLLOWS_SOURCE, record, "until", later)
    if until is not None and (first is None or until < first):
        model.fail(Invariant.HOLD_FOLLOWS_SOURCE, record, "taking it again makes it end sooner")
    if source in sources and until != first:
        sources[source] = until
        if not model.combatants[number].gone:
            model.pay(("hold", number, source, tag))
            _owe_expiry(model, record, until)


def _owe_expiry(model: Model, record: Json, ends: int | None) -> None:
    if ends is not None:
        source, tag = record["source"], record["tag"]
        message = f"{source} still holds {tag} past its time"
        key = ("hold", record["who"], source, tag)
        model.owe(key, Invariant.HOLD_FOLLOWS_SOURCE, record, message, ends)


@on("hold", "source_ended", since=2)
def _lapsed(model: Model, record: Json) -> None:
    source, holder = record["source"], model.holders.get(record["source"])
    if not source.startswith("@ability:") or (holder and record["tick"] < (holder.ends or 0)):
        model.fail(Invariant.HOLD_FOLLOWS_SOURCE, record, f"{source} has not ended")


@on("hold", "released")
def _released(model: Model, record: Json) -> None:
    number, tag, source = record["who"], record["tag"], record["source"]
    until = _remove(model, record, tag, source)
    model.pay(("hold", number, source, tag))
    if source in model.holders:
        model.holders[source].holds.discard((number, tag))
    if not _may_release(model, record, until):
        message = f"{source} loses its hold of {tag} as {record['because']}, which is not so"
        model.fail(Invariant.HOLD_FOLLOWS_SOURCE, record, message)


def _may_release(model: Model, record: Json, until: int | None) -> bool:
    source: str = record["source"]
    match record["because"]:
        case "source_ended" if source not in model.holders:
            return source.startswith(_MORTAL)
        case "source_ended" if source.startswith("@ability:"):
            owner, action = map(int, source.split(":")[1].split("."))
            return bool(record["tick"] >= model.combatants[owner].running[action].ends)
        case "reloaded" if source.startswith("@status:"):
            return record["tag"] not in model.statuses[int(source.split(":")[1])].row["holds"]
        case "expired":
            return until is not None and record["tick"] >= until
        case "released":
            asked = model.unanswered.get(record["cause"], record)
            return not source.startswith("@") and asked["source"] == source
        case "died" | "left":
            return model.combatants[record["who"]].gone
    return False


def source_ended(model: Model, source: str, record: Json) -> None:
    for who, tag in model.holders.pop(source).holds:
        owe_release(model, who, source, tag, record)


def owe_release(model: Model, who: int, source: str, tag: str, record: Json) -> None:
    message = f"{source} has ended, but still holds {tag} on {who}"
    model.owe(("hold", who, source, tag), Invariant.HOLD_FOLLOWS_SOURCE, record, message)


def owe_releases(model: Model, who: int, record: Json) -> None:
    for tag, sources in model.combatants[who].sources.items():
        for source in filter(None, sources):
            message = f"{who} is gone, but {source} still holds {tag} on it"
            model.owe(("hold", who, source, tag), Invariant.DEAD_HOLD_NOTHING, record, message)


@on("battle", "won", "drawn", "stopped", since=3)
def _time_stands_still(model: Model, record: Json) -> None:
    for number, who in model.combatants.items():
        for tag, sources in who.sources.items():
            for source in (each for each, until in sources.items() if until is not None):
                model.pay(("hold", number, source, tag))
