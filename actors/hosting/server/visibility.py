"""What a player may know. These are allow-lists: a new event or field is hidden until named."""

from collections.abc import Iterable, Mapping
from typing import Any

from tiltyard.logs import Json, Teller
from tiltyard.messages import Command, decisions, explain, to_json
from tiltyard.messages.evidence import CoolingDown

from ...base import BaseBattle
from .replies import Button, Combatant, Own, Running, Snapshot

ENVELOPE = ("seq", "tick", "event", "reason")

# For every player, unless the record is a refusal.
PUBLIC: dict[str, tuple[str, ...]] = {
    "activation": ("who", "ability", "action", "target"),
    "presentation": ("who", "action", "clip", "request"),
    "marker": ("who", "action", "ability", "name"),
    "ended": ("who", "ability", "action"),
    "damage": ("who", "by", "via", "amount", "absorbed", "health"),
    "heal": ("who", "by", "via", "amount", "health"),
    "death": ("who", "by"),
    "tag": ("who", "tag"),
    "grant": ("who", "status", "instance", "stacks", "remaining"),
    "payout": ("who", "status", "instance", "value", "unit"),
    "status_removed": ("who", "status", "instance"),
    "decay": (),
    "turn": ("who", "ability"),
    "settlement": (),
    "roster": ("who", "fighter"),
    "battle": ("winner",),
}
FIGHTER = ("name", "side", "health", "max_health")

# For the player whose combatant the record is about, or whose effect found nobody; refusals too.
OWN: dict[str, tuple[str, ...]] = {
    "activation": (*PUBLIC["activation"], "button", "blockers", "after"),
    "buffer": ("who", "ability", "phase_after", "against", "queued", "blockers", "because"),
    "animation": ("who", "action", "clip", "name", "due", "expected"),
    "resource": ("who", "name", "after"),
    "effect": ("who", "by", "via", "effect"),
}


def in_words(refusal: Json, command: Command, teller: Teller) -> str:
    return teller.sentence(to_json(command) | {"command": command.id} | refusal)


def seen_by(who: int, records: Iterable[Json]) -> tuple[Json, ...]:
    seen = []
    for record in records:
        event = record["event"]
        if event in OWN and (record.get("who") or record.get("by")) == who:
            seen.append(own_record(record))
        elif event in PUBLIC and not explain(event, record["reason"]).refuses:
            seen.append(_public_record(record))
    return tuple(seen)


def own_record(record: Json) -> Json:
    return _only(record, ENVELOPE + OWN.get(record["event"], ()))


def _public_record(record: Json) -> Json:
    public = _only(record, ENVELOPE + PUBLIC[record["event"]])
    if fighter := public.get("fighter"):
        public["fighter"] = {"max_health": fighter["health"]} | _only(fighter, FIGHTER)
    return public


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
        cooling = next((each for each in option.blockers if isinstance(each, CoolingDown)), None)
        ready = (cooling.ready_at, cooling.ready_round) if cooling else (None, None)
        buttons.append(Button(option.button, option.ability, option.reason, option.charges, *ready))
    return Own(who, view.resources, view.max_resources, view.phase, view.queued, tuple(buttons))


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
        statuses=view.statuses,
    )
