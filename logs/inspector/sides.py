"""Both sides of each comparison that a decision made, and the record that put the rival there."""

from collections.abc import Hashable, Iterable, Iterator

from attrs import evolve, frozen

from ..journal import Json
from ..telling import Teller
from .history import History, Kind

NOT_IN = "\N{NOT AN ELEMENT OF}"
IN = "\N{ELEMENT OF}"
AGAINST = "vs"


@frozen
class Comparison:
    """`ours` is what asked, `theirs` what it met, and `since` the `seq` that put that there."""

    check: str
    ours: str
    sign: str
    theirs: str
    since: int | None = None


def _sign(ours: int, theirs: int) -> str:
    return ">" if ours > theirs else "<" if ours < theirs else "="


def _priorities(
    ours: str, priority: int, theirs: str, their_priority: int, since: int | None
) -> Comparison:
    sign = _sign(priority, their_priority)
    return Comparison("priority", f"{ours} {priority}", sign, f"{theirs} {their_priority}", since)


class Sides:
    """Ask it about each record in order, before the history has followed that record."""

    def __init__(self, header: Json, teller: Teller, history: History) -> None:
        abilities = header["rules"].get("abilities", {})
        self._groups = {
            name: each.get("cooldown_group", name)
            for name, each in abilities.items()
            if each.get("cooldown") or each.get("cooldown_rounds")
        }
        self._last_start: dict[tuple[int, str], int] = {}  # by combatant and cooldown group
        self._heroes: set[int] = set()
        self._teller = teller
        self._history = history

    def of(self, record: Json) -> Iterator[Comparison]:
        match record:
            case {"event": "roster", "reason": "joined", "who": who, "fighter": {"side": "hero"}}:
                self._heroes.add(who)
            case {"event": "activation", "reason": "started"}:
                yield from self._started(record)
            case {"event": "buffer", "against": _} if "because" not in record:
                yield from self._buffered(record)
            case {"event": "interrupt", "priority": _}:
                yield from self._interrupted(record)
            case {"event": "ended", "who": who, "action": action, "successor": successor}:
                running = self._history.current(who, Kind.ABILITY)
                old, new = running[action], running[successor]
                yield _priorities(
                    old.name, old.priority or 0, new.name, new.priority or 0, new.start
                )
            case {"event": "animation", "clip": _} | {"event": "cancel", "running": _}:
                yield from self._proposed(record)
            case {"event": "presentation", "action": action, "shown": shown}:
                yield Comparison("action id", str(action), _sign(action, shown), f"{shown} shown")
            case {"event": "grant", "reason": "stacked" | "at_max_stack", "max_stack": cap}:
                has = record["stacks_before"]
                yield Comparison("layers", f"has {has}", _sign(has, cap), f"cap of {cap}")
            case {"event": "grant", "reason": "wrong_side", "who": who}:
                wanted = "enemy side" if who in self._heroes else "hero side"
                yield Comparison("side", self._teller.name(who), NOT_IN, wanted)
            case {"event": "hold", "reason": "already_held", "who": who, "tag": tag}:
                holder = self._teller.source(record["source"])
                since = self._since(who, Kind.HOLD, (tag, record["source"]))
                yield Comparison("source", holder, IN, f"holders of {tag}", since)
            case {"event": "turn", "who": who, "passed_over": passed_over}:
                for ability, blockers in passed_over.items():
                    for each in self._blocked(who, ability, blockers, record):
                        yield evolve(each, check=f"{ability}: {each.check}")
        if blockers := record.get("blockers"):
            asking = record["effect" if record["event"] == "effect" else "ability"]
            yield from self._blocked(record["who"], asking, blockers, record)

    def _since(self, who: int, kind: Kind, key: Hashable = None) -> int | None:
        span = self._history.current(who, kind).get(key)
        return span.start if span else None

    def _started(self, record: Json) -> Iterator[Comparison]:
        who, ability, priority = record["who"], record["ability"], record["priority"]
        if group := self._groups.get(ability):
            self._last_start[who, group] = record["seq"]
        running = self._history.current(who, Kind.ABILITY).values()
        for each in running:
            yield _priorities(ability, priority, each.name, each.priority or 0, each.start)
        if not running:
            yield Comparison("priority", f"{ability} {priority}", AGAINST, "nothing running")
        for name, had in record.get("before", {}).items():
            yield self._cost(who, name, had - record["after"][name], had)

    def _cost(self, who: int, name: str, needs: int, has: int) -> Comparison:
        since = self._since(who, Kind.RESOURCE, name)
        return Comparison(name, f"needs {needs}", _sign(needs, has), f"has {has}", since)

    def _buffered(self, record: Json) -> Iterator[Comparison]:
        who, ability = record["who"], record["ability"]
        queued = self._since(who, Kind.QUEUED)
        running = self._since(who, Kind.ABILITY, record["action"])
        since = queued if record["phase"] == "awaiting_release" else running
        against = record["against"], record["against_priority"]
        yield _priorities(ability, record["priority"], *against, since)
        if record["reason"] == "first_input_wins":
            yield Comparison("queue", ability, "after", record["queued"], queued)

    def _interrupted(self, record: Json) -> Iterator[Comparison]:
        priority, strength = record["priority"], record["strength"]
        ours = f"{record['ability']} {priority}"
        since = self._since(record["who"], Kind.ABILITY, record["action"])
        high = "\N{INFINITY}" if record["max"] is None else record["max"]
        sign = NOT_IN if record["reason"] == "out_of_range" else IN
        yield Comparison("range", ours, sign, f"{record['min'] or 0} to {high}", since)
        if strength is not None:
            yield Comparison("strength", ours, _sign(priority, strength), f"strength {strength}")

    def _proposed(self, record: Json) -> Iterator[Comparison]:
        who, action = record["who"], record["action"]
        running = self._history.current(who, Kind.ABILITY)
        listed = (f"{each.name}, {each.value}" for each in running.values())
        theirs = "; ".join(listed) or "nothing running"
        sign = IN if action in running else NOT_IN
        since = self._since(who, Kind.ABILITY, action)
        yield Comparison("running instances", f"action {action}", sign, theirs, since)
        if record["reason"] == "wrong_clip":
            yield Comparison("clip", record["clip"], "\N{NOT EQUAL TO}", record["expected"])
        if "due" in record:
            yield Comparison("tick", f"now {record['tick']}", "<", f"due at {record['due']}")

    def _blocked(
        self, who: int, ability: str, blockers: Iterable[Json], record: Json
    ) -> Iterator[Comparison]:
        for blocker in blockers:
            match blocker:
                case {"running": theirs, "action": action, "running_priority": their_priority}:
                    since = self._since(who, Kind.ABILITY, action)
                    yield _priorities(ability, blocker["priority"], theirs, their_priority, since)
                case {"missing": _}:
                    yield from self._tags(who, blocker)
                case {"needs": needs, "has": has}:
                    yield from (self._cost(who, name, needs[name], has[name]) for name in needs)
                case {"group": group}:
                    since = self._last_start.get((who, group))
                    for clock, key in ("tick", "ready_at"), ("round", "ready_round"):
                        if (ready := blocker[key]) is not None:
                            now = f"{clock} {record[clock]}"
                            yield Comparison("cooldown", now, "<", f"ready at {ready}", since)
                case {"health": _}:
                    wanted, since = self._teller.blocker(blocker), self._since(who, Kind.HEALTH)
                    yield Comparison("health", ability, AGAINST, wanted, since)
                case {"target": target}:
                    problem, since = self._teller.blocker(blocker), self._since(target, Kind.LIFE)
                    yield Comparison("target", ability, AGAINST, problem, since)
                case {"limit": limit}:
                    yield Comparison("instances", "one more", ">", f"limit of {limit}")
                case {"reason": "dead"}:
                    yield Comparison("life", ability, AGAINST, "dead", self._since(who, Kind.LIFE))
                case {"reason": "unknown_ability"}:
                    yield Comparison("ability", ability, NOT_IN, "its abilities")

    def _tags(self, who: int, blocker: Json) -> Iterator[Comparison]:
        for tag in blocker["missing"]:
            yield Comparison("required tag", tag, NOT_IN, "its tags")
        if wanted := blocker["none_of_any"]:
            yield Comparison("one of these tags", ", ".join(wanted), NOT_IN, "its tags")
        for holder in blocker["forbidden"]:
            hold = self._history.current(who, Kind.HOLD).get((holder["tag"], holder.get("source")))
            # A press on its way to the buffer is judged by holds that may have gone since.
            source = str(hold.value) if hold else self._teller.source(holder.get("source"))
            yield Comparison(
                "forbidden tag", holder["tag"], "from", source, hold.start if hold else None
            )
