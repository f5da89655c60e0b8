"""What a player knows of the battle: a snapshot, with each later event applied to it."""

from collections.abc import Iterable
from typing import Any

import cattrs
from attrs import define, field, fields_dict

from .requests import Json


@define
class SeenMarker:
    name: str
    at: int


@define
class SeenTimeline:
    """The ticks at which an ability started, and at which the rest of it is due."""

    started: int
    markers: list[SeenMarker]
    window: tuple[int, int] | None
    ends: int


@define
class SeenInstance:
    action: int
    ability: str
    clip: str
    timeline: SeenTimeline
    target: int | None = None


@define
class SeenStatus:
    """If its `clock` counts ticks it `ends` at one. Settlements and turns are `remaining`."""

    status: str
    instance: int
    stacks: int
    clock: str
    value: int
    remaining: int | None = None
    ends: int | None = None
    absorbed: int | None = None


@define
class SeenCombatant:
    who: int
    name: str
    side: str
    health: int
    max_health: int
    attributes: dict[str, int]
    running: list[SeenInstance]
    tags: list[str]
    statuses: list[SeenStatus]


@define
class SeenCooldown:
    """One charge is `ready` at that tick, and all are at `full`; and the same in rounds."""

    ready: int
    full: int
    ready_round: int
    full_round: int


@define
class Button:
    """What a press would come to, by the server's dry run."""

    button: str
    ability: str
    reason: str
    charges: int
    max_charges: int
    group: str
    cooldown: int
    ready_at: int | None
    ready_round: int | None


@define
class Own:
    who: int
    attributes: dict[str, int]
    resources: dict[str, int]
    max_resources: dict[str, int]
    cooldowns: dict[str, SeenCooldown]
    phase: str
    queued: list[str]
    buttons: list[Button]


_OWN: dict[str, Any] = fields_dict(Own)


@define
class State:
    """The battle after the record `seq`. It changes in place, but for each new snapshot."""

    seq: int = field(eq=False)
    round: int
    tick_rate: int
    you: Own
    combatants: dict[int, SeenCombatant]

    @property
    def me(self) -> SeenCombatant:
        return self.combatants[self.you.who]

    @classmethod
    def of(cls, snapshot: Json) -> "State":
        combatants = {
            each["who"]: {
                **each,
                "statuses": [_timed(line, snapshot["tick"]) for line in each["statuses"]],
            }
            for each in snapshot["combatants"]
        }
        return cattrs.structure({**snapshot, "combatants": combatants}, cls)

    def apply(self, event: Json) -> None:
        self.seq = event["seq"]
        if changes := event.get("you"):
            for name in changes.keys() & _OWN.keys():
                setattr(self.you, name, cattrs.structure(changes[name], _OWN[name].type))
        match event:
            case {"event": "roster", "reason": "joined", "who": who, "fighter": fighter}:
                blank: dict[str, Any] = {"who": who, "running": [], "tags": [], "statuses": []}
                self.combatants[who] = cattrs.structure(blank | fighter, SeenCombatant)
            case {"event": "roster", "reason": "left", "who": who} if who != self.you.who:
                self.combatants.pop(who, None)
            case {"event": "settlement", "reason": "settled"}:
                self.round += 1
            case {"event": "decay"}:
                for them in self.combatants.values():
                    _count_down(each for each in them.statuses if each.clock == "settlements")
            case {"event": "reload", "attributes": tables}:
                for who, them in self.combatants.items():
                    them.attributes = dict(tables.get(str(who), them.attributes))
            case {"who": who} if who in self.combatants:
                _apply_to_combatant(self.combatants[who], event)
                _apply_to_statuses(self.combatants[who], event)
                if who == self.you.who:
                    _apply_to_own(self.you, event)


def _timed(line: Json, tick: int) -> Json:
    """No event says that a tick has passed, so the end is kept in place of what remains."""
    if line["clock"] != "ticks":
        return line
    return {**line, "remaining": None, "ends": tick + line["remaining"]}


def _count_down(statuses: Iterable[SeenStatus]) -> None:
    for each in statuses:
        each.remaining = each.remaining and each.remaining - 1


def _apply_to_combatant(them: SeenCombatant, event: Json) -> None:
    if event.get("health") is not None:
        them.health = event["health"]
    match event:
        case {"event": "activation", "reason": "started"}:
            them.running.append(cattrs.structure(event, SeenInstance))
        case {"event": "ended", "action": action}:
            them.running = [each for each in them.running if each.action != action]
        case {"event": "tag", "reason": "gained", "tag": tag}:
            them.tags = sorted({*them.tags, tag})
        case {"event": "tag", "reason": "lost", "tag": tag}:
            them.tags = [each for each in them.tags if each != tag]
        case {"event": "attribute", "name": name, "after": after}:
            if name == "max_health":
                them.max_health = after
            if name in them.attributes:
                them.attributes[name] = after


def _apply_to_statuses(them: SeenCombatant, event: Json) -> None:
    statuses = {each.instance: each for each in them.statuses}
    status = statuses.get(event.get("instance", 0))
    match event:
        case {"event": "grant", "reason": reason, "instance": instance, "stacks": _}:
            statuses[instance] = cattrs.structure(_timed(event, event["tick"]), SeenStatus)
            if status and reason == "stacked":
                statuses[instance].absorbed = status.absorbed
        case {"event": "layer"} if status:
            line = {**event, "clock": status.clock, "absorbed": status.absorbed}
            statuses[status.instance] = cattrs.structure(_timed(line, event["tick"]), SeenStatus)
        case {"event": "status_removed"} if status:
            del statuses[status.instance]
        case {"event": "countdown", "instances": instances}:
            _count_down(each for each in them.statuses if each.instance in instances)
        case {"event": "damage", "shields": shields}:
            for shield in shields:
                if used := statuses.get(shield["instance"]):
                    used.absorbed = (used.absorbed or 0) + shield["value"]
    them.statuses = [statuses[instance] for instance in sorted(statuses)]


def _apply_to_own(you: Own, event: Json) -> None:
    match event:
        case {"event": "activation", "reason": "started", "after": after}:
            you.resources.update(after)
        case {"event": "resource", "reason": "changed", "name": name, "after": after}:
            you.resources[name] = after
        case {"event": "attribute", "name": name, "after": after} if name in you.attributes:
            you.attributes[name] = after
