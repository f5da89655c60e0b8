"""What a decision rested on: the earlier decisions that put each blocker and each term there.

A record's `cause` leads to what asked for it. What stood in its way has no such link, so each
claim here comes with a way to know the record behind it, and the log is searched backwards.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from attrs import frozen

from ..journal import Json
from ..telling import parse_source
from .shelf import Shelf

MOST_GRANTS = 16  # as many as a status can have layers
QUEUEING = ("buffered", "higher_cancels", "post_window_cancels", "replaced_queued")


def decided(record: Json) -> object:
    """The `seq` of the input that a record answers or gives the final verdict on, if any."""
    return record.get("answers", record.get("resolves"))


@frozen
class Claim:
    text: str
    records: list[Json]


class Grounds:
    """The claims behind one decision."""

    def __init__(self, log: Shelf, decision: Json) -> None:
        self._log = log
        self._teller = log.teller
        self._decision = decision
        self._who = decision.get("who")
        self._name = log.teller.name(self._who)

    def __iter__(self) -> Iterator[Claim]:
        decision = self._decision
        yield from self._of_decision()
        passed_over = decision.get("passed_over", {}).values()
        for blockers in (decision.get("blockers", ()), *passed_over):
            for blocker in blockers:
                yield from self._of_blocker(blocker)

    def _of_decision(self) -> Iterator[Claim]:
        match self._decision:
            case {"event": "buffer", "action": action, "reason": reason}:
                yield self._instance(action, "The window belonged to")
                if reason in ("first_input_wins", "replacement_refused", "replaced_queued"):
                    yield self._queued()
            case {"event": "interrupt", "action": action}:
                yield self._instance(action, "The interrupt met")
            case {"reason": "stale_action", "action": action}:
                ended = self._latest("ended", who=self._who, action=action)
                state = "had already ended" if ended else "had never started"
                yield Claim(f"{self._name}'s action {action} {state}", ended)
            case {"event": "damage", "reason": "dealt", "terms": terms} as hit:
                for each in (*terms["statuses"], *hit.get("shields", ())):
                    owner = self._teller.name(each["who"])
                    term = f"{self._teller.modifier(each)} ({each['modifies']})"
                    yield Claim(f"{owner} had {term}", self._grants(each["instance"]))
            case {"event": "payout" | "grant" | "status_removed" | "trigger", "instance": number}:
                if self._decision["reason"] != "created":
                    text = f"{self._name} had {self._decision['status']}"
                    yield Claim(text, self._grants(number))
            case {"event": "hold", "reason": "already_held" | "released", "tag": _} as hold:
                yield self._holder(hold)
            case {"event": "fact", "reason": "duplicate", "command": id}:
                yield Claim(f"The id {id} was taken", self._latest("fact", "queued", command=id))
            case {"event": "input", "reason": "repeated", "first": first}:
                answer = self._find(lambda each: decided(each) == first)
                yield Claim("The first command with this id was answered", answer)
            case {"reason": "dead"}:
                yield self._gone(self._who)
            case {"reason": "unknown_combatant", "who": who}:
                yield self._gone(who)
            case {"reason": "battle_over"}:
                ended = self._find(lambda each: each["reason"] in ("won", "drawn", "stopped"))
                yield Claim("The battle had ended", ended)

    def _of_blocker(self, blocker: Json) -> Iterator[Claim]:
        match blocker["reason"]:
            case "priority_blocked":
                yield self._instance(blocker["action"], "In the way was")
            case "tags_blocked":
                yield from map(self._holder, blocker["forbidden"])
                yield from map(self._lack, (*blocker["missing"], *blocker["none_of_any"]))
            case "health_blocked":
                changed = self._find(
                    lambda each: each["event"] in ("damage", "heal") and each["who"] == self._who
                )
                yield Claim(f"{self._name} was at health {blocker['health']}", changed)
            case "cannot_afford":
                yield from (self._spent(name, has) for name, has in blocker["has"].items())
            case "on_cooldown":
                yield self._cooling(blocker["group"])
            case "bad_target" if blocker["problem"] != "wrong_side":
                yield self._gone(blocker["target"])

    def _instance(self, action: int, lead: str) -> Claim:
        started = self._latest("activation", "started", who=self._who, action=action)
        ability = started[0].get("ability") if started else f"action {action}"
        return Claim(f"{lead} {self._name}'s {ability}", started)

    def _queued(self) -> Claim:
        def queues(record: Json) -> bool:
            kept = record["event"] == "buffer" and record["reason"] in QUEUEING
            return kept and record["who"] == self._who

        return Claim(f"{self._decision.get('queued')} was already queued", self._find(queues))

    def _holder(self, holder: Json) -> Claim:
        tag, source = holder["tag"], holder.get("source")
        had = f"{self._name} had {tag}"
        if source is None:
            if fixed := self._latest("fix", "fixed", who=self._who, tag=tag):
                return Claim(f"{had}, fixed by the host", fixed)
            return Claim(f"{had} from the start", self._latest("roster", "joined", who=self._who))
        records = self._latest("hold", "held", who=self._who, tag=tag, source=source)
        until = f" until tick {holder['until']}" if "until" in holder else ""
        placer = records[0].get("by") if records else None
        match parse_source(source):
            case "status", number, status:
                records += (grants := self._grants(number))
                givers = dict.fromkeys(self._teller.name(each.get("issuer")) for each in grants)
                origin = f"the status {status}, from {' and '.join(givers)}"
            case "timed", _, via:
                origin = f"{self._teller.name(placer)}'s {via}"
            case None:
                origin = f"{self._teller.name(placer) if placer else 'the host'}, as {source}"
            case _:
                origin = self._teller.source(source)
        return Claim(f"{had}{until}, put there by {origin}", records)

    def _lack(self, tag: str) -> Claim:
        def loses(record: Json) -> bool:
            ours = record["event"] == "tag" and record["who"] == self._who
            return ours and f"{record['tag']}.".startswith(f"{tag}.")

        lost = self._find(loses)
        if lost and lost[0]["reason"] == "gained":  # The check left the running instance's out.
            return Claim(f"{self._name} had {tag} only from what it would have cancelled", lost)
        return Claim(f"{self._name} had {'lost' if lost else 'never had'} {tag}", lost)

    def _spent(self, resource: str, has: int) -> Claim:
        def changes(record: Json) -> bool:
            if record["event"] == "activation":
                return record.get("who") == self._who and resource in record.get("after", ())
            changed = record["event"] == "resource" and record["before"] != record["after"]
            return changed and (record["who"], record["name"]) == (self._who, resource)

        changed = self._find(changes)
        since = "after its last change" if changed else "from the start"
        return Claim(f"{self._name} had {has} {resource} {since}", changed)

    def _cooling(self, group: str) -> Claim:
        def cools(record: Json) -> bool:
            ours = record["reason"] == "started" and record["who"] == self._who
            return ours and self._log.cooldown_groups.get(record["ability"]) == group

        return Claim(f"{self._name} had started the cooldown of {group}", self._find(cools))

    def _gone(self, who: int | None) -> Claim:
        name = self._teller.name(who)
        if left := self._latest("roster", "left", who=who):
            return Claim(f"{name} had left", left)
        death = self._latest("death", who=who)
        return Claim(f"{name} had {'died' if death else 'not joined'}", death)

    def _grants(self, instance: int) -> list[Json]:
        """The latest accepted grants that make up a status instance."""

        def adds(record: Json) -> bool:
            accepted = record["event"] == "grant" and "stacks" in record
            return accepted and record["instance"] == instance

        grants = []
        for grant in islice(self._log.before(self._decision["seq"], adds), MOST_GRANTS):
            grants.append(grant)
            if grant["reason"] == "created":
                break
        return grants[::-1]

    def _latest(self, event: str, reason: str | None = None, **fields: object) -> list[Json]:
        wanted = {"event": event, **({"reason": reason} if reason else {}), **fields}.items()
        return self._find(lambda record: wanted <= record.items())

    def _find(self, test: Callable[[Json], bool]) -> list[Json]:
        """The latest earlier record that passes, in a list that is empty if none does."""
        return list(islice(self._log.before(self._decision["seq"], test), 1))
