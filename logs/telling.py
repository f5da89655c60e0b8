"""Records as sentences, from the catalogue."""

import re
from collections.abc import Mapping
from typing import Any

import orjson

from tiltyard.messages import explain

from .journal import Json
from .reader import command_of

_COMBATANTS = ("who", "by", "target", "issuer")
_SOURCE = re.compile(r"@(ability|status|timed):(\d{1,18})[.\d]*:(.*)", re.DOTALL)
_UNITS = {"percent": "%", "flat": "", "ac": " armour"}


def printable(text: str) -> str:
    """Users' text with whatever a terminal would act on spelt out, so that it stays text."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def compact(value: object) -> str:
    """A field's value on one line: a text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else orjson.dumps(value, default=dict).decode()


def parse_source(source: str) -> tuple[str, int, str] | None:
    """The kind, first number and name of a source that the battle named. None for the host's."""
    parts = _SOURCE.fullmatch(source)
    return (parts[1], int(parts[2]), parts[3]) if parts else None


class _Fields(dict[str, Any]):
    def __missing__(self, key: str) -> str:
        if key == "name" and self["event"] == "animation":
            return "finish"  # a proposal with no marker's name
        raise KeyError(key)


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
        if not (parts := parse_source(source)):
            return source
        kind, number, name = parts
        if kind == "ability":
            return f"{self.name(number)}'s {name}"
        return f"the status {name}" if kind == "status" else f"a timed {name}"

    def step(self, command: Json) -> str:
        """A command in a scenario's own words, such as `hero#1: press ability=slash`."""
        fields = (
            f"{key}={compact(value)}"
            for key, value in command.items()
            if key not in ("do", "who") and value not in ("", [])
        )
        who = [f"{self.name(command['who'])}:"] if "who" in command else []
        return " ".join((*who, command["do"], *fields))

    def sentence(self, record: Json) -> str:
        """What was decided, and for a refusal each check that failed."""
        self.learn(record)
        if record["event"] == "input" and record["reason"] == "received":
            return printable(self._command(record))
        fields = _Fields(record)
        fields.update({key: self.name(record[key]) for key in _COMBATANTS if key in record})
        if record["event"] == "hold":
            fields["source"] = self.source(record.get("source"))
        told = explain(record["event"], record["reason"]).sentence.format_map(fields)
        if compared := "; ".join(filter(None, map(self.blocker, record.get("blockers", ())))):
            told += f" ({compared})"
        if absorbed := record.get("absorbed"):
            told += f" Shields absorb {absorbed}."
        return printable(told)

    def blocker(self, blocker: Mapping[str, Any]) -> str:
        """Both sides of one failed check. Empty if there was nothing to compare."""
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
                return ", ".join(f"needs {n} {of}, has {has.get(of, 0)}" for of, n in needs.items())
            case {"group": group, "ready_at": tick, "ready_round": round}:
                when = {"tick": tick, "round": round}
                ready = " and ".join(f"{k} {v}" for k, v in when.items() if v is not None)
                return f"{group} is ready at {ready}"
            case {"target": target, "problem": "wrong_side", "may_target": side}:
                return f"{self.name(target)} is not an {side}"
            case {"target": target, "problem": problem}:
                return f"{self.name(target)} is {problem}"
            case {"limit": limit}:
                return f"the limit is {limit}"
            case _:
                return ""

    def breakdown(self, breakdown: Json) -> list[str]:
        """A round line by line, each status with the cell and round that it came from."""
        lines: list[str] = []
        casts: list[str] = []  # These come after the payouts, in their casters' turns.
        used = {(turn["who"], turn.get("ability")) for turn in breakdown["turns"]}
        origins: dict[int | None, str] = {}
        for grant in breakdown["grants"]:
            origin = origins[grant.get("instance")] = self.origin(grant)
            line = f"{self.sentence(grant | {'event': 'grant'})} [{origin}]"
            (casts if (grant["issuer"], grant["via"] or "") in used else lines).append(line)
        for payout in breakdown["payouts"]:
            origin = origins[payout["instance"]] = "; ".join(map(self.origin, payout["grants"]))
            lines.append(f"{self.sentence(payout | {'event': 'payout'})} [{origin}]")
        lines += (
            self.sentence(turn | {"event": "turn"})
            for turn in breakdown["turns"]
            if turn["reason"] != "struck"
        )
        lines += casts
        for hit in breakdown["hits"]:
            lines.append(f"{self.sentence(hit | {'event': 'damage'})} [{self.terms(hit)}]")
        lines += (self.sentence(heal | {"event": "heal"}) for heal in breakdown["heals"])
        for gone in breakdown["expired"]:
            told, known = self.sentence(gone | {"event": "status_removed"}), gone["instance"]
            lines.append(f"{told} [{origins[known]}]" if known in origins else told)
        return [printable(line) for line in lines]

    @staticmethod
    def terms(hit: Json) -> str:
        """The terms of a hit that made a difference to it."""
        terms = hit["terms"]
        parts = [f"base {terms['base']}"]
        parts += map(Teller.modifier, terms["statuses"])
        if terms["die"] is not None:
            result = "halved" if terms["halved"] else "full"
            parts.append(f"d20 {terms['die']} against armour {terms['armour']}: {result}")
        parts += (f"{each['status']} absorbs {each['value']}" for each in hit.get("shields", ()))
        return printable(", ".join(parts))

    @staticmethod
    def modifier(modifier: Json) -> str:
        return f"{modifier['status']} {modifier['value']:+}{_UNITS[modifier['unit']]}"

    def origin(self, grant: Json) -> str:
        """Where a grant came from: an ability, or a fact's source and cell."""
        round = grant["reported"] if "reported" in grant else grant["round"]
        if grant.get("via"):
            return f"{self.name(grant['issuer'])}'s {grant['via']}, round {round}"
        cell = "" if grant["cell"] is None else f" at {grant['cell']}"
        return f"{grant['source']}{cell}, round {round}"

    def _command(self, record: Json) -> str:
        if record["do"] == "wait":
            return f"Time moves on to tick {record['tick'] + record['ticks']}."
        if record["do"] == "press":
            aim = f" at {self.name(record['target'])}" if "target" in record else ""
            return f"{self.name(record['who'])} presses {record['ability']}{aim}."
        fields = ", ".join(
            f"{key} {compact(value)}"
            for key, value in command_of(record).items()
            if key not in ("do", "who", "meta") and value not in ("", [])
        )
        about = f" for {self.name(record['who'])}" if "who" in record else ""
        sender = "A listener" if record.get("reaction") else "The host"
        return f"{sender} sends {record['do']}{about}{': ' if fields else ''}{fields}."
