"""The fight in words: of some ten thousand records, the hundred that a spectator would notice."""

from tiltyard.actors import BaseBattle
from tiltyard.logs import Json, Teller

from .roster import RULES

_WARNINGS = {
    "slam": "The King raises his fists over {target}. Get out of the circle!",
    "entangle": "Roots reach for {target}. Bash the King to break them!",
    "bristle": "The King grows thorns. Guard, or hold your blows!",
}


class Commentator:
    def __init__(self) -> None:
        self._teller = Teller()

    def hear(self, record: Json) -> None:
        """A tap: the battle calls it with every record."""
        if line := self._line(record):
            _say(record["tick"], line)

    def show_health(self, battle: BaseBattle) -> None:
        views = (battle.view(who) for who in battle.combatants)
        _say(battle.tick, " | ".join(f"{each.name} {each.health}" for each in views))

    def _line(self, record: Json) -> str | None:
        teller = self._teller
        teller.learn(record)
        match record:
            case {"event": "activation", "reason": "started", "ability": ability} if (
                ability in _WARNINGS
            ):
                return _WARNINGS[ability].format(target=teller.name(record.get("target")))
            case {"event": "effect", "reason": "gated", "effect": "damage", "via": "slam"}:
                return f"{teller.name(record['who'])} dodges through the slam."
            case {"event": "roster", "reason": "left"} if teller.names[record["who"]] == "sprout":
                return None  # A dead sprout is cleared away.
            case {"event": "damage", "via": "thorns", "absorbed": _}:
                return None
            case (
                {"event": "battle" | "roster" | "death"}
                | {"event": "heal", "reason": "healed"}
                | {"event": "damage", "reason": "dealt", "via": "slam" | "entangle" | "thorns"}
                | {"event": "interrupt", "reason": "interrupted", "ability": "entangle"}
                | {"event": "grant", "reason": "created", "status": "poison"}
                | {"event": "status_removed", "reason": "depleted"}
            ):
                return teller.sentence(record)
        return None


def _say(tick: int, line: str) -> None:
    print(f"{tick / RULES.tick_rate:5.1f}s  {line}", flush=True)
