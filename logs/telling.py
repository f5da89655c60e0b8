"""Records as sentences, from the catalogue."""

from collections.abc import Mapping
from typing import Any

from tiltyard.messages import explain

from .journal import Json

_COMBATANTS = ("who", "by", "target", "issuer")


def printable(text: str) -> str:
    """Users' text with whatever a terminal would act on spelt out, so that it stays text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class _Fields(dict[str, Any]):
    def __missing__(self, key: str) -> str:
        return "finish" if key == "name" else "?"  # a proposal with no marker's name is the finish


class Teller:
    """Tells one battle. Show it the records in order, and it learns the combatants' names."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}

    def learn(self, record: Json) -> None:
        if record["event"] == "roster" and record["reason"] == "joined":
            self.names[record["who"]] = record["fighter"]["name"]

    def name(self, who: int | None) -> str:
        """Names may repeat, so the spawn number always goes with them."""
        return "nobody" if who is None else f"{self.names.get(who, '')}#{who}"

    def source(self, source: str | None) -> str:
        """A hold's source, in words if the battle named it."""
        if source is None:
            return "a fix"
        if not source.startswith("@"):
            return source
        kind, number, name = source[1:].split(":", 2)
        if kind == "ability":
            return f"{self.name(int(number.partition('.')[0]))}'s {name}"
        return f"the status {name}" if kind == "status" else f"a timed {name}"

    def sentence(self, record: Json) -> str:
        """What was decided, and for a refusal each check that failed."""
        self.learn(record)
        fields = _Fields(record)
        fields.update({key: self.name(record[key]) for key in _COMBATANTS if key in record})
        if record["event"] == "hold":
            fields["source"] = self.source(record.get("source"))
        told = explain(record["event"], record["reason"]).sentence.format_map(fields)
        if blockers := record.get("blockers"):
            told += f" ({'; '.join(map(self.blocker, blockers))})"
        return printable(told)

    def blocker(self, blocker: Mapping[str, Any]) -> str:
        """Both sides of one failed check."""
        match blocker:
            case {"running": running, "running_priority": theirs, "priority": ours}:
                return f"priority {ours} against {theirs} of the running {running}"
            case {"missing": missing, "none_of_any": wanted, "forbidden": forbidden}:
                parts = [f"lacks {tag}" for tag in missing]
                parts += [f"has none of {', '.join(wanted)}"] if wanted else []
                parts += [f"has {f['tag']} from {self.source(f.get('source'))}" for f in forbidden]
                return ", ".join(parts)
            case {"health": health, "max_health": most, "below": below, "at_least": at_least}:
                bounds = {"at least": at_least, "below": below}
                wanted = " and ".join(f"{k} {v}%" for k, v in bounds.items() if v is not None)
                return f"health {health} of {most} must be {wanted}"
            case {"needs": needs, "has": has}:
                return ", ".join(f"needs {n} {name}, has {has[name]}" for name, n in needs.items())
            case {"group": group, "ready_at": tick, "ready_round": round}:
                when = {"tick": tick, "round": round}
                ready = " and ".join(f"{k} {v}" for k, v in when.items() if v is not None)
                return f"{group} is ready at {ready}"
            case {"target": target, "problem": "wrong_side", "may_target": side}:
                return f"{self.name(target)} is not an {side}"
            case {"target": target, "problem": problem}:
                return f"{self.name(target)} is {problem}"
            case _:
                return f"the limit is {blocker.get('limit')}"

    def breakdown(self, breakdown: Json) -> list[str]:
        """A round line by line, each status with the cell and round that it came from."""
        lines = []
        for grant in breakdown["grants"]:
            origin = self._origin(grant | {"round": grant["reported"]})
            lines.append(f"{self.sentence(grant | {'event': 'grant'})} [{origin}]")
        for payout in breakdown["payouts"]:
            origins = "; ".join(map(self._origin, payout["grants"]))
            lines.append(f"{self.sentence(payout | {'event': 'payout'})} [{origins}]")
        lines += (
            self.sentence(turn | {"event": "turn"})
            for turn in breakdown["turns"]
            if turn["reason"] != "struck"
        )
        for hit in breakdown["hits"]:
            lines.append(f"{self.sentence(hit | {'event': 'damage'})} [{self.terms(hit)}]")
        lines += (self.sentence(heal | {"event": "heal"}) for heal in breakdown["heals"])
        lines += (
            self.sentence(gone | {"event": "status_removed"}) for gone in breakdown["expired"]
        )
        return [printable(line) for line in lines]

    @staticmethod
    def terms(hit: Json) -> str:
        """The terms of a hit that made a difference to it."""
        terms = hit["terms"]
        parts = [f"base {terms['base']}"]
        for each in terms["statuses"]:
            unit = {"percent": "%", "flat": "", "ac": " armour"}[each["unit"]]
            parts.append(f"{each['status']} {each['value']:+}{unit}")
        if terms["die"] is not None:
            result = "halved" if terms["halved"] else "full"
            parts.append(f"d20 {terms['die']} against armour {terms['armour']}: {result}")
        parts += (f"{each['status']} absorbs {each['value']}" for each in hit.get("shields", ()))
        return printable(", ".join(parts))

    def _origin(self, grant: Json) -> str:
        if grant.get("via"):
            return f"{self.name(grant['issuer'])}'s {grant['via']}, round {grant['round']}"
        cell = "" if grant["cell"] is None else f" at {grant['cell']}"
        return f"{grant['source']}{cell}, round {grant['round']}"
