"""What a player knows of the battle: a snapshot, with the changes of each later event."""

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
    usual_ticks: int


@define
class SeenInstance:
    action: int
    ability: str
    clip: str
    timeline: SeenTimeline
    target: int | None = None


@define
class SeenStatus:
    """A status timed in ticks has the tick when it `ends`. Others have a count `remaining`."""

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
    """The ticks at which one charge is `ready` and all are `full`, and likewise the rounds."""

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
class SeenPlan:
    ability: str
    target: int | None
    params: dict[str, int]


@define
class SeenTurn:
    """The turn that is open. It times out at the tick `until`, if it ever does."""

    who: int
    until: int | None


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
    plan: SeenPlan | None


@define
class State:
    """What a player knows of the battle, as of the event `seq`.

    Events change it in place. After a reconnect, the player has a new one.
    """

    seq: int = field(eq=False)
    round: int
    tick_rate: int
    turn: SeenTurn | None
    you: Own
    combatants: dict[int, SeenCombatant]

    @property
    def me(self) -> SeenCombatant:
        return self.combatants[self.you.who]

    @classmethod
    def of(cls, snapshot: Json) -> "State":
        combatants = {each["who"]: each for each in snapshot["combatants"]}
        state = cattrs.structure({**snapshot, "combatants": combatants}, cls)
        for status in (each for them in state.combatants.values() for each in them.statuses):
            if status.ends is not None:  # No event says that a tick has passed.
                status.remaining = None
        return state

    def apply(self, event: Json) -> None:
        changes = dict(event.get("changes", {}), seq=event["seq"])
        for key, changed in changes.pop("combatants", {}).items():
            if changed is None:
                del self.combatants[int(key)]
            elif them := self.combatants.get(int(key)):
                _update(them, changed)
            else:
                self.combatants[int(key)] = cattrs.structure(changed | {"who": key}, SeenCombatant)
        _update(self, changes)
        _update(self.you, event.get("you", {}))


def _update(kept: Any, changes: Json) -> None:
    """Set each field that `changes` names. Keys that this version does not know are ignored."""
    known = fields_dict(type(kept))
    for key, value in changes.items():
        if key in known:
            setattr(kept, key, cattrs.structure(value, known[key].type))  # type: ignore[arg-type]
