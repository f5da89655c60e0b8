"""Telling what a logged input means in a history that numbers things differently.

One press more shifts every later action id, and one summon fewer every later spawn number. So each
is known here by what brought it about.
"""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from attrs import evolve

from tiltyard.logs.journal import Json
from tiltyard.messages import Command, Reason
from tiltyard.messages.decisions import Activation, RosterChange

NUMBERING = (Activation.event, RosterChange.event)
_MOST_ACTIONS = 10_000  # An input that names an older one is stale under any number.


class Numbers:
    """Those of one history."""

    def __init__(self) -> None:
        self._combatants: dict[int, Hashable] = {}
        self._actions: dict[tuple[int, int], Hashable] = {}
        self._by_origin: dict[Hashable, int] = {}
        self._summoned = Counter[Hashable]()

    def note(self, record: Json, input: int | None) -> None:
        """`input` is the `seq`, in the original log, of the input that this record decides."""
        origin: Hashable
        if record["reason"] == Reason.JOINED:
            kind = self._origin(record.get("by")), record.get("via")
            self._summoned[kind] += not input
            origin = self._combatants[record["who"]] = input or (kind, self._summoned[kind])
            self._by_origin[origin] = record["who"]
        elif record["reason"] == Reason.STARTED:
            origin = input or (self._origin(record["who"]), record["ability"], record["round"])
            self._actions[record["who"], record["action"]] = origin
            self._by_origin[origin] = record["action"]
            if len(self._actions) > _MOST_ACTIONS:
                self._by_origin.pop(self._actions.pop(next(iter(self._actions))), None)

    def _origin(self, who: int | None) -> Hashable:
        return who and self._combatants.get(who, f"saved as {who}")

    def translated(self, command: Command, into: "Numbers") -> Command | None:
        """None if it names what has not come about there. What has not here either is kept."""
        who, target, action = (getattr(command, key, 0) for key in ("who", "target", "action"))
        origins = {
            "who": self._combatants.get(who),
            "target": self._combatants.get(target),
            "action": self._actions.get((who, action)),
        }
        numbers: dict[str, Any] = {
            key: into._by_origin.get(origin) for key, origin in origins.items() if origin
        }
        return None if None in numbers.values() else evolve(command, **numbers)
