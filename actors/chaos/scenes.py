"""As much of a battle's state as the choice of the next input needs, read from its records."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from tiltyard.combat.combatant.moves import Move, moves_of
from tiltyard.logs.journal import Json
from tiltyard.messages import (
    Apply,
    Command,
    Fighter,
    Fix,
    Release,
    Rules,
    Spawn,
    To,
    effects,
    read,
)
from tiltyard.messages.scalars import MAX_INT

from .games import bounded_wait

_WATCHED = frozenset({"input", "activation", "ended", "damage", "roster", "death"})


@frozen
class Started:
    who: int
    action: int
    move: Move
    tick: int


class Scene:
    """`fighters` are the living. `needs` are commands that would keep the battle going."""

    def __init__(self, rules: Rules, roster: Sequence[Fighter]) -> None:
        self.tick = 0
        self.fighters = dict(enumerate(roster, start=1))
        self.spawned = len(roster)
        self.fallen: list[int] = []
        self.running: list[Started] = []
        self.ended: list[Started] = []
        self.needs: list[Command] = []
        self._rules = rules
        self._seen = 0

    def catch_up(self, records: list[Json]) -> None:
        for record in records[self._seen :]:
            if record["event"] in _WATCHED:
                self._see(record, record.get("who") or 0)
        self._seen = len(records)

    def is_busy(self, who: int) -> bool:
        return any(each.who == who and each.move.priority for each in self.running)

    def in_window(self) -> list[int]:
        """Those whose presses would go to their buffers."""
        return [
            each.who
            for each in self.running
            if (window := each.move.ability.window) and self.tick >= each.tick + window[0]
        ]

    def _see(self, record: Json, who: int) -> None:
        self.tick = max(self.tick, record["tick"])
        match record["event"], record["reason"]:
            case "input", "received" if record["do"] == "wait":
                self.tick += record["ticks"]
            case "activation", "started":
                move = moves_of(self._rules).by_name[record["ability"]]
                self.running.append(Started(who, record["action"], move, record["tick"]))
            case "activation", "cannot_afford":
                for name, needed in record["blockers"][0]["needs"].items():
                    refill = effects.Resource(
                        name=name, amount=min(5 * needed, MAX_INT), to=To.SELF
                    )
                    self.needs.append(Apply(who=who, effects=(refill,)))
            case "activation", "tags_blocked":
                self.needs += self._unblocking(who, record["blockers"][0])
            case "ended", _:
                about = who, record["action"]
                self.ended += (each for each in self.running if (each.who, each.action) == about)
                self.running = [each for each in self.running if (each.who, each.action) != about]
            case "damage", "dealt" if 0 < record["health"] < 2 * record["amount"]:
                heal = effects.Heal(amount=min(5 * record["amount"], MAX_INT))
                self.needs.append(Apply(who=who, effects=(heal,)))
            case "roster", "joined" if who > self.spawned:
                self.fighters[who], self.spawned = read(Fighter, record["fighter"]), who
            case ("death", _) | ("roster", "left") if who in self.fighters:
                self.fallen.append(who)
                self.needs.append(Spawn(fighter=self.fighters.pop(who)))

    def _unblocking(self, who: int, blocker: Json) -> Iterator[Command]:
        for tag in (*blocker["missing"], *blocker["none_of_any"][:1]):
            yield Fix(who=who, tag=tag)
        for hold in blocker["forbidden"][:1]:
            if hold.get("until", 0) > self.tick:
                yield bounded_wait(self._rules, hold["until"] - self.tick)
            elif not hold.get("source", "@").startswith("@"):
                yield Release(who=who, source=hold["source"])
