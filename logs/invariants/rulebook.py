"""The rules in force: the header's, as each reload has changed them."""

from tiltyard.messages.abilities import WINDOW_CLOSE, WINDOW_OPEN

from ..journal import Json
from ..older.lines import upgraded_rules
from .books import BUILT_IN, AbilityBook
from .model import Model, on


def read_rules(model: Model, rules: Json) -> None:
    model.rules = {"healing": {}, "values": {}, "tables": {}} | upgraded_rules(rules)
    model.abilities = {name: ability_of(name, row) for name, row in rules["abilities"].items()}


def ability_of(name: str, row: Json) -> AbilityBook:
    marks = [(marker["name"], marker["at"]) for marker in row.get("markers", ())]
    marks += zip((WINDOW_OPEN, WINDOW_CLOSE), row.get("window", ()), strict=False)
    cues = *sorted(marks, key=lambda mark: mark[1]), (None, row.get("ticks", 0))
    markers = {marker["name"]: marker for marker in row.get("markers", ())}
    on_single = {
        each["do"]
        for marker in markers.values()
        for each in marker["effects"]
        if each["to"] == "single" and "selector" not in each
    }
    group, may_target = row.get("cooldown_group", name), row.get("may_target", _meant(on_single))
    about = row.get("clip", name), cues, row["priority"], group, markers
    return AbilityBook(row, *about, may_target, "revive" in on_single)


def _meant(on_single: set[str]) -> str:
    if "damage" not in on_single and on_single & {"heal", "revive"}:
        return "ally"
    return "enemy" if on_single & {"damage", "interrupt", "hold"} else "any"


@on("reload", "reloaded", since=2)
def _reloaded(model: Model, record: Json) -> None:
    rules = model.rules
    changes = record | {"statuses": record["changed"] | dict.fromkeys(record["removed"])}
    for key in ("statuses", "attributes", "damage", "healing", "values", "tables"):
        table = rules[key] | changes.get(key, {})
        rules[key] = {name: row for name, row in table.items() if row is not None}
    for name, row in record.get("abilities", {}).items():
        model.superseded.add(name)
        if known := model.abilities.pop(name, None):
            model.superseded.add(known.group)
        if row is not None:
            model.abilities[name] = ability_of(name, row)
            model.superseded.add(model.abilities[name].group)
    if "values" in record or "tables" in record:
        model.superseded.update(model.abilities)
        model.unsettled |= dict.fromkeys(model.combatants, record)
    for name, row in record.get("attributes", {}).items():
        for number, who in model.combatants.items():
            model.unsettled[number] = record
            if row is None and name not in BUILT_IN:
                who.attributes.pop(name, None)
                who.added.pop(name, None)
