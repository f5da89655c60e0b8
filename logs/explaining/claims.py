"""What a decision rested on: the earlier decisions that put each blocker and each term there.

A record's `cause` leads to what asked for it. What stood in its way has no such link, so each
claim here is about a part of the state, whose provenance has the record behind it.
"""

from collections.abc import Iterator
from typing import assert_never

from attrs import frozen

from tiltyard.messages import Reason
from tiltyard.messages import decisions as d

from ..entries import Entry, given
from ..sources import parse_source
from ..state import Aspect, Reconstruction, Subject
from ..wording.blockers import blocked_in, compare_blocker
from ..wording.hits import modifier
from .indexing import IndexedLog

MOST_GRANTS = 16  # as many as a status can have layers
_MEETS_QUEUED = (Reason.FIRST_INPUT_WINS, Reason.REPLACEMENT_REFUSED, Reason.REPLACED_QUEUED)


@frozen
class Claim:
    text: str
    entries: tuple[Entry, ...]


class Claims:
    """Those behind one decision. `before` is the battle as that decision found it."""

    def __init__(self, log: IndexedLog, before: Reconstruction, entry: Entry) -> None:
        self._log = log
        self._names = log.names
        self._state = before.state
        self._known = before.provenance
        self._entry = entry
        self._who = entry.who or 0
        self._name = log.names.name(entry.who)

    def __iter__(self) -> Iterator[Claim]:
        rivals = [
            rival
            for blocked in blocked_in(self._entry)
            for comparison in compare_blocker(blocked, self._names)
            for rival in comparison.rivals
        ]
        claims = (*self._of_refusal(), *self._of_decision(), *map(self._about, rivals))
        return iter({claim.text: claim for claim in claims}.values())

    def _of_refusal(self) -> Iterator[Claim]:
        """The reasons that mean the same under any event."""
        entry = self._entry
        if entry.reason in (Reason.DEAD, Reason.UNKNOWN_COMBATANT):
            yield self._about(Subject(self._who, Aspect.LIFE))
        elif entry.reason is Reason.BATTLE_OVER:
            yield self._about(Subject(0, Aspect.OUTCOME))
        elif entry.reason is Reason.STALE_ACTION:
            instance = Subject(self._who, Aspect.ABILITY, entry.action)
            ended = self._entries(self._known.removed_by(instance))
            state = "had already ended" if ended else "had never started"
            yield Claim(f"{self._name}'s action {entry.action} {state}", ended)

    def _of_decision(self) -> Iterator[Claim]:
        who, reason = self._who, self._entry.reason
        match decision := self._entry.decision:
            case d.Buffering(action=action):
                yield self._instance(Subject(who, Aspect.ABILITY, action), "The window belonged to")
                if reason in _MEETS_QUEUED:
                    yield self._about(Subject(who, Aspect.QUEUED))
            case d.Interruption(action=met):
                if met is not None:
                    yield self._instance(Subject(who, Aspect.ABILITY, met), "The interrupt met")
            case d.Hit(terms=terms, shields=shields):
                for each in (*terms.statuses, *(shields or ())) if terms else ():
                    text = f"{self._names.name(each.who)} had {modifier(each)} ({each.modifies})"
                    yield Claim(text, self._grants(each.instance))
            case d.Payout() | d.Granting() | d.Removal() | d.Trigger():
                if decision.instance is not None and reason is not Reason.CREATED:
                    text = f"{self._name} had {decision.status}"
                    yield Claim(text, self._grants(decision.instance))
            case d.Holding():
                if reason in (Reason.ALREADY_HELD, Reason.RELEASED):
                    key = given(decision.tag), decision.source
                    yield self._about(Subject(who, Aspect.HOLD, key))
            case d.FactTaken():
                if reason is Reason.DUPLICATE:
                    yield self._about(Subject(0, Aspect.FACT_ID, self._entry.command))
            case d.Entered():
                if reason is Reason.REPEATED:
                    yield self._about(Subject(0, Aspect.ANSWER, decision.first))
            case (
                d.Refusal() | d.Activation() | d.Cancellation() | d.Ended() | d.Subscription()
                | d.Fixing() | d.TagEdge() | d.Presentation() | d.Judgement() | d.Landing()
                | d.Healing() | d.ResourceChange() | d.Miss() | d.Applied() | d.HookCall()
                | d.Death() | d.Decay() | d.Turn() | d.Settlement() | d.Reloading()
                | d.RosterChange() | d.Outcome() | d.Snapshot() | d.Picked()
            ):  # fmt: skip
                pass
            case _:
                assert_never(decision)

    def _about(self, subject: Subject) -> Claim:
        """How one part of the state came to be as the decision found it."""
        who, aspect, key = subject
        name, found = self._names.name(who), self._entries(self._known.set_by(subject))
        changed = tuple(each for each in found if each.reason is not Reason.JOINED)
        match aspect:
            case Aspect.ABILITY:
                return self._instance(subject, "In the way was")
            case Aspect.HOLD:
                return self._hold(subject, found)
            case Aspect.TAG:
                return self._lack(who, str(key))
            case Aspect.LIFE if not changed:
                return Claim(f"{name} had {'joined' if found else 'not joined'}", found)
            case Aspect.LIFE:
                left = changed[0].reason is Reason.LEFT
                return Claim(f"{name} had {'left' if left else 'died'}", changed)
            case Aspect.HEALTH:
                health = self._state.members[who].combatant.health
                return Claim(f"{name} was at health {health}", changed)
            case Aspect.RESOURCE:
                has = self._state.members[who].combatant.resources.get(str(key), 0)
                since = "after its last change" if changed else "from the start"
                return Claim(f"{name} had {has} {key} {since}", changed)
            case Aspect.COOLDOWN:
                return Claim(f"{name} had started the cooldown of {key}", found)
            case Aspect.QUEUED:
                queued = given(self._state.members[who].buffer.queued)
                return Claim(f"{queued.ability} was already queued", found)
            case Aspect.FACT_ID:
                return Claim(f"The id {key} was taken", found)
            case Aspect.ANSWER:
                return Claim("The first command with this id was answered", found)
            case Aspect.OUTCOME:
                return Claim("The battle had ended", found)
            case Aspect.PHASE | Aspect.STATUS:
                return Claim(f"{name}'s {aspect} had last changed", found)
            case _:
                assert_never(aspect)

    def _instance(self, subject: Subject, lead: str) -> Claim:
        started = self._entries(self._known.set_by(subject))
        ability = f"action {subject.key}"
        if started and isinstance(start := started[0].decision, d.Activation):
            ability = start.ability
        return Claim(f"{lead} {self._name}'s {ability}", started)

    def _hold(self, subject: Subject, placed: tuple[Entry, ...]) -> Claim:
        assert isinstance(subject.key, tuple)
        had, names = f"{self._name} had {subject.key[0]}", self._names
        held = placed[0].decision if placed else None
        if not isinstance(held, d.Holding):
            fixed = isinstance(held, d.Fixing)
            return Claim(f"{had}, fixed by the host" if fixed else f"{had} from the start", placed)
        match parse_source(held.source):
            case "status", number, status:
                placed += (grants := self._grants(number))
                issuers = (e.decision.issuer for e in grants if isinstance(e.decision, d.Granting))
                givers = " and ".join(dict.fromkeys(map(names.name, issuers)))
                origin = f"the status {status}, from {givers}"
            case "timed", _, via:
                origin = f"{names.name(held.by)}'s {via}"
            case None:
                origin = f"{names.name(held.by) if held.by else 'the host'}, as {held.source}"
            case _:
                origin = names.source(held.source)
        until = "" if held.until is None else f" until tick {held.until}"
        return Claim(f"{had}{until}, put there by {origin}", placed)

    def _lack(self, who: int, tag: str) -> Claim:
        known = self._known
        edges = (
            known.removed_by(each) or known.set_by(each) or 0
            for each in known.subjects(who, Aspect.TAG)
            if f"{each.key}.".startswith(f"{tag}.")
        )
        last = self._entries(max(edges, default=None))
        if last and last[0].reason is Reason.GAINED:  # The check left the running instance's out.
            return Claim(f"{self._name} had {tag} only from what it would have cancelled", last)
        return Claim(f"{self._name} had {'lost' if last else 'never had'} {tag}", last)

    def _grants(self, instance: int) -> tuple[Entry, ...]:
        return self._entries(*self._known.grants(instance)[-MOST_GRANTS:])

    def _entries(self, *seqs: int | None) -> tuple[Entry, ...]:
        return tuple(self._log[seq] for seq in seqs if seq)
