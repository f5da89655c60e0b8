"""How each part of a battle's state came to be as it was at one moment."""

from typing import assert_never

from attrs import frozen

from tiltyard.messages import Reason
from tiltyard.messages import decisions as d
from tiltyard.messages.landings import satisfies
from tiltyard.messages.state import StatusInstance

from ..entries import Entry, given
from ..sources import parse_source
from ..state import Aspect, Reconstruction, Subject, hold_keys
from .indexing import IndexedLog

MOST_RECORDS = 16  # behind one claim


@frozen
class Statement:
    """A claim's text, the records that support it, and any arithmetic behind it (`terms`)."""

    text: str
    entries: tuple[Entry, ...] = ()
    terms: tuple[str, ...] = ()


class Explainer:
    """Makes claims about the state that `rebuilt` has reached."""

    def __init__(self, log: IndexedLog, rebuilt: Reconstruction) -> None:
        self.log = log
        self.names = log.names
        self.state = rebuilt.state
        self.known = rebuilt.provenance
        self.at_first = "from before this log" if log.header.state else "from the start"

    def entries(self, *seqs: int | None) -> tuple[Entry, ...]:
        return tuple(self.log[seq] for seq in seqs if seq and seq in self.log.seqs)

    def statuses(self, who: int) -> list[StatusInstance]:
        return list(self.state.pool.owned.get(who, {}).values())

    def granted(self, text: str, instance: int, before: int | None = None) -> Statement:
        """A claim supported by a status instance's grants, or by those `before` a record."""
        grants = [seq for seq in self.known.grants(instance) if before is None or seq < before]
        if not grants:
            return Statement(f"{text}, {self.at_first}")
        return self.listed(text, grants, "grants")

    def listed(self, text: str, seqs: list[int], what: str) -> Statement:
        if len(seqs) > MOST_RECORDS:
            text += f" (of {len(seqs)} {what}, the first and the last {MOST_RECORDS - 1})"
            seqs = [seqs[0], *seqs[1 - MOST_RECORDS :]]
        return Statement(text, self.entries(*seqs))

    def about(self, subject: Subject) -> Statement:
        who, aspect, key = subject
        name, found = self.names.name(who), self.entries(self.known.set_by(subject))
        changed = tuple(each for each in found if each.reason is not Reason.JOINED)
        match aspect:
            case Aspect.ABILITY:
                return self.instance(subject, "In the way was")
            case Aspect.HOLD:
                return self._hold(subject, found)
            case Aspect.TAG:
                return self._lack(who, str(key))
            case Aspect.LIFE:
                return Statement(f"{name} {self._life(who, found)}", found)
            case Aspect.HEALTH:
                health = self.state.members[who].combatant.health
                return Statement(f"{name} was at health {health}", changed)
            case Aspect.RESOURCE:
                has = self.state.members[who].combatant.resources.get(str(key), 0)
                since = "after its last change" if changed else self.at_first
                return Statement(f"{name} had {has} {key} {since}", changed)
            case Aspect.COOLDOWN:
                cut = found and isinstance(found[0].decision, d.CooldownChange)
                did = "had had ticks taken off" if cut else "had started"
                return Statement(f"{name} {did} the cooldown of {key}", found)
            case Aspect.QUEUED:
                queued = given(self.state.members[who].buffer.queued)
                return Statement(f"{queued.ability} was already queued", found)
            case Aspect.TRIGGER:
                return Statement("The trigger had fired before", found)
            case Aspect.FACT_ID:
                return Statement(f"The id {key} was taken", found)
            case Aspect.ANSWER:
                return Statement("The first command with this id was answered", found)
            case Aspect.TURN:
                turn = self.state.referee.open_turn
                whose = f"{self.names.name(turn.who)}'s" if turn else "No"
                return Statement(f"{whose} turn was open", found)
            case Aspect.OUTCOME:
                return Statement("The battle had ended", found)
            case (
                Aspect.PHASE | Aspect.STATUS | Aspect.ATTRIBUTE | Aspect.BASE | Aspect.PLAN
                | Aspect.DELAYED | Aspect.ABSORBED
            ):  # fmt: skip
                return Statement(f"{name}'s {aspect} had last changed", found)
            case _:
                assert_never(aspect)

    def instance(self, subject: Subject, lead: str) -> Statement:
        started = self.entries(self.known.set_by(subject))
        ability = f"action {subject.key}"
        if started and isinstance(start := started[0].decision, d.Activation):
            ability = start.ability
        return Statement(f"{lead} {self.names.name(subject.who)}'s {ability}", started)

    def tagged(self, who: int, query: str) -> list[Statement]:
        """A claim for each held or fixed tag that matches `query`, or one for why none does."""
        lines = hold_keys(self.state.members[who].combatant)
        found = [Subject(who, Aspect.HOLD, line) for line in lines if satisfies(line[0], query)]
        return [self.about(each) for each in found[:MOST_RECORDS]] or [self._lack(who, query)]

    def _life(self, who: int, found: tuple[Entry, ...]) -> str:
        if found:
            told = {Reason.JOINED: "joined", Reason.LEFT: "left", Reason.REVIVED: "been revived"}
            return f"had {told.get(found[0].reason, 'died')}"
        if member := self.state.members.get(who):
            return f"was {'alive' if member.combatant.alive else 'dead'} {self.at_first}"
        return "had left" if 0 < who <= self.state.referee.spawned else "had not joined"

    def _hold(self, subject: Subject, placed: tuple[Entry, ...]) -> Statement:
        assert isinstance(subject.key, tuple)
        names = self.names
        had = f"{names.name(subject.who)} had {subject.key[0]}"
        held = placed[0].decision if placed else None
        if isinstance(held, d.Fixing):
            return Statement(f"{had}, fixed by the host", placed)
        if not isinstance(held, d.Holding):
            return Statement(f"{had} {self.at_first}", placed)
        match parse_source(held.source):
            case "status", number, status:
                placed += (grants := self.granted(had, number).entries)
                issuers = (e.decision.issuer for e in grants if isinstance(e.decision, d.Granting))
                givers = " and ".join(dict.fromkeys(map(names.name, issuers)))
                origin = f"the status {status}, {f'from {givers}' if givers else self.at_first}"
            case "timed", _, via:
                origin = f"{names.name(held.by)}'s {via}"
            case None:
                origin = f"{names.name(held.by) if held.by else 'the host'}, as {held.source}"
            case _:
                origin = names.source(held.source)
        until = "" if held.until is None else f" until tick {held.until}"
        return Statement(f"{had}{until}, put there by {origin}", placed)

    def _lack(self, who: int, tag: str) -> Statement:
        known, name = self.known, self.names.name(who)
        edges = (
            known.removed_by(each) or known.set_by(each) or 0
            for each in known.subjects(who, Aspect.TAG)
            if satisfies(str(each.key), tag)
        )
        if not (last := self.entries(max(edges, default=None))):
            never = "not gained" if self.log.header.state else "never had"
            return Statement(f"{name} had {never} {tag}")
        if last[0].reason is Reason.GAINED:  # The check ignored the running instance's tags.
            return Statement(f"{name} had {tag} only from what it would have cancelled", last)
        return Statement(f"{name} had lost {tag}", last)
