"""What a decision rested on: the earlier decisions that put each blocker and each term there.

A record's `cause` leads only to what asked for the decision. Nothing links it to what stood in its
way. So each claim names a part of the state, and the state's provenance gives the record that set
that part.
"""

import re
from collections.abc import Iterable, Iterator

from tiltyard.messages import Reason, To, effects
from tiltyard.messages import decisions as d
from tiltyard.messages.statuses import ARMOUR, DAMAGED, On

from ..entries import Entry, given
from ..state import Aspect, Subject
from ..wording.arithmetic import keys_worked_out, modifier, modifiers_of, names_in, usual_terms
from ..wording.blockers import blocked_in, compare_blocker
from ..wording.text import counted
from .attributes import Attributes
from .causes import chain, effects_fired, firing, is_casters
from .explainer import Explainer, Statement

MOST_STATUSES = 8  # how many statuses one story traces back to their grants
_MEETS_QUEUED = (Reason.FIRST_INPUT_WINS, Reason.REPLACEMENT_REFUSED, Reason.REPLACED_QUEUED)
_READ = re.compile(r"""(caster|target)\.(\w+)(?:\s*\(\s*['"](.*)['"]\s*,?\s*\))?""")


class Claims:
    """The claims behind one decision. `explainer` holds the state just before that decision."""

    def __init__(self, explainer: Explainer, entry: Entry) -> None:
        self._explainer = explainer
        self._names = explainer.names
        self._entry = entry
        self._who = entry.who or 0
        self._name = explainer.names.name(entry.who)

    def __iter__(self) -> Iterator[Statement]:
        rivals = [
            rival
            for blocked in blocked_in(self._entry)
            for comparison in compare_blocker(blocked, self._names)
            for rival in comparison.rivals
        ]
        claims = (
            *self._of_refusal(),
            *self._of_decision(),
            *map(self._explainer.about, rivals),
            *self._of_statuses(),
            *_of_reads(self._explainer, self._entry),
        )
        # Drop repeats. Two instances of a status have the same text, so compare the records too.
        return iter({(c.text, *(e.seq for e in c.entries)): c for c in claims}.values())

    def _of_refusal(self) -> Iterator[Statement]:
        """Claims for the reasons that many events share, such as `dead` and `battle_over`."""
        entry, explainer = self._entry, self._explainer
        if entry.reason in (Reason.DEAD, Reason.ALIVE, Reason.UNKNOWN_COMBATANT):
            yield explainer.about(Subject(self._who, Aspect.LIFE))
        elif entry.reason is Reason.BATTLE_OVER:
            yield explainer.about(Subject(0, Aspect.OUTCOME))
        elif entry.reason is Reason.STALE_ACTION:
            instance = Subject(self._who, Aspect.ABILITY, entry.action)
            ended = explainer.entries(explainer.known.removed_by(instance))
            unlogged = "was not running" if explainer.log.header.state else "had never started"
            state = "had already ended" if ended else unlogged
            yield Statement(f"{self._name}'s action {entry.action} {state}", ended)

    def _of_decision(self) -> Iterator[Statement]:
        who, reason, explainer = self._who, self._entry.reason, self._explainer
        match decision := self._entry.decision:
            case d.Buffering(action=action):
                running = Subject(who, Aspect.ABILITY, action)
                yield explainer.instance(running, "The window belonged to")
                if reason in _MEETS_QUEUED:
                    yield explainer.about(Subject(who, Aspect.QUEUED))
            case d.Interruption(action=met):
                if met is not None:
                    yield explainer.instance(Subject(who, Aspect.ABILITY, met), "The interrupt met")
            case d.Hit():
                terms = usual_terms(decision)
                for each in (*(terms.statuses if terms else ()), *(decision.shields or ())):
                    text = f"{self._names.name(each.who)} had {modifier(each)} ({each.modifies})"
                    yield explainer.granted(text, each.instance)
                for change in decision.changes or ():
                    text = f"{self._name} had {change.status}, which changed the {change.before}"
                    yield explainer.granted(text, change.instance)
                yield from self._taunt(decision.by, effects.Damage.do)
            case d.Miss():
                yield from self._taunt(decision.by, decision.effect)
                if reason is Reason.MISSED:
                    yield from self._missed_before(decision)
                elif reason is Reason.PREVENTED:
                    yield from self._prevented_by(decision)
            case d.Turn() | d.Settlement() if reason in (Reason.NOT_YOUR_TURN, Reason.TURN_OPEN):
                yield explainer.about(Subject(0, Aspect.TURN))
            case d.Granting():
                if decision.instance is not None and reason is not Reason.CREATED:
                    yield explainer.granted(
                        f"{self._name} had {decision.status}", decision.instance
                    )
                yield from self._taunt(decision.issuer, effects.Grant.do)
            case d.Triggering(instance=int(instance), trigger=int(place)):
                if reason is Reason.ON_COOLDOWN:
                    yield explainer.about(Subject(who, Aspect.TRIGGER, (instance, place)))
            case d.AttributeChange():
                yield from Attributes(explainer, who).behind(decision)
            case d.Holding():
                if reason in (Reason.ALREADY_HELD, Reason.RELEASED):
                    key = given(decision.tag), decision.source
                    yield explainer.about(Subject(who, Aspect.HOLD, key))
            case d.FactTaken():
                if reason is Reason.DUPLICATE:
                    yield explainer.about(Subject(0, Aspect.FACT_ID, self._entry.command))
            case d.Entered():
                if reason in (Reason.REPEATED, Reason.ID_CONFLICT) and decision.first:
                    yield explainer.about(Subject(0, Aspect.ANSWER, decision.first))
            case d.RosterChange():
                if reason is Reason.REVIVED:
                    yield explainer.about(Subject(who, Aspect.LIFE))
            case d.Payout() | d.Triggering():
                pass  # `_of_statuses` has their grants.
            case _ if number := getattr(decision, "instance", None):
                status = getattr(decision, "status", "that status")
                yield explainer.granted(f"{self._name} had {status}", number)

    def _of_statuses(self) -> Iterator[Statement]:
        """The grants of each status that paid out or triggered on the way to this decision.

        The causes of those grants are searched in the same way. A payout's own cause is a clock or
        a settlement, so only its grants lead to whoever cast the status.
        """
        explainer = self._explainer
        waiting: list[Iterable[Entry]] = [[self._entry]]
        told: set[int] = set()
        while waiting:
            for entry in reversed(chain(explainer.log, waiting.pop(0))):
                fired = entry.decision
                if not isinstance(fired, d.Payout | d.Triggering) or fired.instance is None:
                    continue
                if fired.instance not in told and len(told) < MOST_STATUSES:
                    told.add(fired.instance)
                    text = f"{self._names.name(fired.who)} had {fired.status}"
                    yield (claim := explainer.granted(text, fired.instance, before=entry.seq))
                    waiting.append(claim.entries)

    def _taunt(self, by: int, do: str) -> Iterator[Statement]:
        """A claim about the taunt, if one redirected this effect from `by` to the taunter."""
        explainer, members = self._explainer, self._explainer.state.members
        taunts = [
            each
            for each in explainer.statuses(by)
            if each.definition.taunts
            and each.origin.by == self._who
            and each.origin.side != members[by].combatant.fighter.side
        ]
        fired = firing(explainer.log, self._entry) if taunts else None
        if not fired or is_casters(fired.decision):
            return
        # A trigger's `single` target is whoever set it off, and taunts leave that alone.
        answers = isinstance(fired.decision, d.Triggering)
        aims = (To.FRONTMOST, To.RANDOM_ENEMY, *(() if answers else (To.SINGLE,)))
        fired_with = effects_fired(explainer.log, fired, explainer.state.rules)
        if any(each.do == do and each.to in aims and not each.selector for each in fired_with):
            latest = max(taunts, key=lambda each: each.taunt or 0)
            had = f"{self._names.name(by)} had {latest.name}"
            text = f"{had}, so what it aimed at one opponent went to {self._name}"
            yield explainer.granted(text, latest.number)

    def _prevented_by(self, spared: d.Miss) -> Iterator[Statement]:
        log = self._explainer.log
        for entry in log.filed_under(d.Triggering, log.earlier(self._entry.seq)):
            match entry.decision:
                case d.Triggering(
                    Reason.FIRED, spared.who, spared.status, int(number), cancelled=True
                ):
                    yield Statement("A trigger had come before it", (entry,))
                    yield self._explainer.granted(f"{self._name} had {spared.status}", number)
                    return

    def _missed_before(self, spared: d.Miss) -> Iterator[Statement]:
        log = self._explainer.log
        for entry in log.filed_under(d.Hit, log.earlier(self._entry.seq)):
            match entry.decision:
                case d.Hit(Reason.MISSED, spared.who, spared.by, spared.via):
                    yield Statement(f"The landing had missed {self._name}", (entry,))
                    return


# ---- What the decision's expressions read


def _of_reads(now: Explainer, entry: Entry) -> Iterator[Statement]:
    """Explain each value that the decision's expressions read, as it was when they read it.

    `now` holds the state just before the decision. The target is read as the effect reaches it. The
    caster is read when its landing is fired: for a projectile that is before the flight, and for a
    payout it is at the status's latest grant.
    """
    reads: dict[str, list[tuple[str, str | None]]] = {"caster": [], "target": []}
    for text in dict.fromkeys(_names_read(now, entry.decision)):
        if read := _READ.fullmatch(text):
            reads[read[1]].append((read[2], read[3]))
    if reads["caster"]:
        who, seen = _caster(now, entry)
        if seen is None or seen not in now.log.seqs:
            yield Statement(f"{now.names.name(who)} was read as it was before this log")
        elif seen >= entry.seq:
            yield from _trace(now, who, reads["caster"])
        else:
            then = Explainer(now.log, now.log.before(seen))
            yield from _trace(then, who, reads["caster"], f" at record {seen}")
    if reads["target"]:
        yield from _trace(now, _target(now, entry), reads["target"])


def _names_read(now: Explainer, decision: d.Decision) -> Iterator[str]:
    match decision:
        case d.Hit():
            yield from (text for each in (decision.reads or {}).values() for text in each)
            if usual_terms(decision) and _has_armour_modifiers(now, decision.who):
                yield f"target.{ARMOUR}"
        case d.Healing():
            yield from decision.reads or ()
            yield from (text for each in (decision.term_reads or {}).values() for text in each)
        case d.Miss() | d.Triggering():
            yield from (
                text.replace("owner.", "caster.") if _is_its_owners(decision) else text
                for text in decision.reads or ()
            )
        case d.Activation():
            yield from (text for each in (decision.reads or {}).values() for text in each)
            for _, formula, _ in keys_worked_out(decision, now.state.rules):
                yield from names_in(formula)


def _is_its_owners(decision: d.Decision) -> bool:
    return isinstance(decision, d.Triggering) and not is_casters(decision)


def _has_armour_modifiers(now: Explainer, who: int) -> bool:
    """Whether `modifiers` or effects change its armour. A hit's terms list only `modifies`."""
    others = (each for each in now.statuses(who) if each.definition.modifiers)
    modified = any(name == ARMOUR for each in others for name, _ in modifiers_of(each))
    return modified or ARMOUR in now.state.members[who].combatant.added


def _caster(now: Explainer, entry: Entry) -> tuple[int | None, int | None]:
    """The caster, and the `seq` of the record just before which its values were read."""
    decision = entry.decision
    own = isinstance(decision, d.Triggering | d.Activation)
    if not (fired := entry if own else firing(now.log, entry)):
        return getattr(decision, "by", None), None
    if not is_casters(fired.decision):
        return fired.who, fired.seq + (fired.reason is Reason.JOINED)
    assert isinstance(fired.decision, d.Payout | d.Triggering)
    grants = now.granted("", fired.decision.instance or 0, before=fired.seq).entries
    if not grants or not isinstance(grant := grants[-1].decision, d.Granting):
        return getattr(decision, "by", None), None
    if grant.issuer == grant.who or not grant.origin:
        return grant.issuer, grants[-1].seq
    seen = now.entries(grant.origin.seen.seq)
    return grant.issuer, seen[0].seq + (seen[0].reason is Reason.JOINED) if seen else None


def _target(now: Explainer, entry: Entry) -> int | None:
    """Whom `target` meant. For a trigger, that is the other party in the record that set it off."""
    trigger = entry.decision
    if not isinstance(trigger, d.Triggering) or is_casters(trigger):
        return entry.who
    match next((each.decision for each in now.entries(entry.cause)), None):
        case d.Hit(who=who, by=by) | d.Death(who=who, by=by) | d.Healing(who=who, by=by):
            return by if trigger.on in (On.HURT, On.DEATH, On.HEALED, DAMAGED) else who
        case d.Activation(target=named):
            return named
    return None


def _trace(
    explainer: Explainer, who: int | None, reads: Iterable[tuple[str, str | None]], when: str = ""
) -> Iterator[Statement]:
    if who is None or who not in explainer.state.members:
        return
    attributes, own = Attributes(explainer, who), explainer.state.members[who].combatant
    for name, argument in reads:
        if argument is None and name in own.attributes:
            yield from attributes.trace(name, when)
        elif argument is None:
            about = (Aspect.HEALTH, None) if name == "health" else (Aspect.RESOURCE, name)
            yield explainer.about(Subject(who, *about))
        elif name == "has":
            yield from explainer.tagged(who, argument)
        else:
            for each in explainer.statuses(who):
                if each.name == argument:
                    layers = f"{counted(each.stacks, 'layers')} of {argument}"
                    yield explainer.granted(
                        f"{explainer.names.name(who)} had {layers}", each.number
                    )
