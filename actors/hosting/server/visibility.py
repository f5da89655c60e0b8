"""What a player may know. These are allow-lists: a new event or field is hidden until named."""

from collections.abc import Iterable, Mapping
from typing import Any

from tiltyard.logs import Json, Teller
from tiltyard.messages import Command, Reason, decisions, evidence, explain, to_json
from tiltyard.messages.statuses import MAX_HEALTH, StatusClock

from ...base import BaseBattle
from .replies import Button, Combatant, Own, Running, Snapshot, StatusLine

ENVELOPE = ("seq", "tick", "event", "reason")

# For every player, unless the record is a refusal. Of attributes, only `max_health` is public.
PUBLIC: dict[str, tuple[str, ...]] = {
    "activation": ("who", "ability", "action", "target"),
    "presentation": ("who", "action", "clip", "request"),
    "marker": ("who", "action", "ability", "name"),
    "ended": ("who", "ability", "action"),
    "damage": ("who", "by", "via", "amount", "absorbed", "health", "types", "periodic"),
    "heal": ("who", "by", "via", "amount", "health"),
    "attribute": ("who", "name", "before", "after", "health"),
    "death": ("who", "by"),
    "tag": ("who", "tag"),
    "grant": ("who", "status", "instance", "stacks", "remaining", "clock"),
    "payout": ("who", "status", "instance", "value", "unit"),
    "status_removed": ("who", "status", "instance"),
    "layer": ("who", "status", "instance", "lost", "stacks", "remaining"),
    "decay": (),
    "countdown": ("who", "instances"),
    "turn": ("who", "ability"),
    "settlement": (),
    "roster": ("who", "fighter", "by", "via", "health"),
    "battle": ("winner",),
}

# For the player whose combatant the record is about, or whose effect found nobody; refusals too.
OWN: dict[str, tuple[str, ...]] = {
    "activation": (*PUBLIC["activation"], "button", "blockers", "after", "pace", "cooldown"),
    "buffer": ("who", "ability", "phase_after", "against", "queued", "blockers", "because"),
    "animation": ("who", "action", "clip", "name", "due", "expected"),
    "resource": ("who", "name", "after"),
    "effect": ("who", "by", "via", "effect"),
    "attribute": PUBLIC["attribute"],
    "cooldown": ("who", "group", "amount", "ready", "full"),
    "plan": ("who", "ability", "target"),
}


def in_words(refusal: Json, command: Command, teller: Teller) -> str:
    return teller.sentence(to_json(command) | {"command": command.id} | refusal)


def seen_by(who: int, records: Iterable[Json]) -> tuple[Json, ...]:
    seen = []
    for record in records:
        event = record["event"]
        if event in OWN and (record.get("who") or record.get("by")) == who:
            seen.append(own_record(record))
        elif event in PUBLIC and _is_public(record):
            seen.append(_public_record(record))
    return tuple(seen)


def own_record(record: Json) -> Json:
    return _only(record, ENVELOPE + OWN.get(record["event"], ()))


def _is_public(record: Json) -> bool:
    event, reason = record["event"], record["reason"]
    if event == "attribute":
        return bool(record["name"] == MAX_HEALTH)
    return reason == Reason.MISSED or not explain(event, reason).refuses


def _public_record(record: Json) -> Json:
    public = _only(record, ENVELOPE + PUBLIC[record["event"]])
    if fighter := public.get("fighter"):
        # The definition has the healths as written, before any formula or bound.
        most = record.get("attributes", {}).get(MAX_HEALTH) or fighter.get("max_health")
        healths = {
            "health": record.get("health", fighter["health"]),
            "max_health": most or fighter["health"],
        }
        public["fighter"] = _only(fighter, ("name", "side")) | healths
    elif record["event"] == "grant":
        public |= _clock(record.get("remaining"), record.get("clock"))
    return public


def _clock(remaining: int | None, stated: StatusClock | None) -> Json:
    implied = StatusClock.PERMANENT if remaining is None else StatusClock.SETTLEMENTS
    return {"remaining": remaining, "clock": stated or implied}


def _only(fields: Mapping[str, Any], names: tuple[str, ...]) -> Json:
    return {name: fields[name] for name in names if name in fields}


def snapshot(battle: BaseBattle, who: int) -> Snapshot:
    return Snapshot(
        seq=battle.statistics().records - 1,
        tick=battle.tick,
        round=battle.round,
        tick_rate=battle.rules.tick_rate,
        you=own_view(battle, who),
        combatants=tuple(_public_view(battle.view(each)) for each in battle.combatants),
    )


def own_view(battle: BaseBattle, who: int, target: int | None = None) -> Own:
    view, buttons = battle.view(who), []
    for option in battle.options(who, target).values():
        cooling = next(
            (each for each in option.blockers if isinstance(each, evidence.CoolingDown)), None
        )
        ready = (cooling.ready_at, cooling.ready_round) if cooling else (None, None)
        buttons.append(Button(option.button, option.ability, option.reason, option.charges, *ready))
    return Own(
        who=who,
        resources=view.resources,
        max_resources=view.max_resources,
        phase=view.phase,
        queued=view.queued,
        buttons=tuple(buttons),
        attributes=view.attributes,
    )


def _public_view(view: decisions.Snapshot) -> Combatant:
    return Combatant(
        who=view.who,
        name=view.name,
        side=view.side,
        health=view.health,
        max_health=view.max_health,
        action=view.action,
        running=tuple(map(Running, view.actions, view.running)),
        tags=tuple(sorted(view.tags)),
        statuses=tuple(map(_status_line, view.statuses)),
    )


def _status_line(line: evidence.StatusLine) -> StatusLine:
    return StatusLine(
        status=line.status,
        instance=line.instance,
        stacks=line.stacks,
        value=line.value,
        absorbed=line.absorbed,
        **_clock(line.remaining, line.clock),
    )
