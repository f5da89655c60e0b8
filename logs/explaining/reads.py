"""What a decision's expressions read, each traced at the moment that it was read.

The target is read as the effect reaches it. The caster is read as its landing was fired, which for
a projectile is before its flight, and for a payout is at the status's latest grant.
"""

import re
from collections.abc import Iterable, Iterator

from tiltyard.messages import Reason
from tiltyard.messages import decisions as d
from tiltyard.messages.statuses import ARMOUR, DAMAGED, On

from ..entries import Entry
from ..state import Aspect, Subject
from ..wording.attributes import modifiers_of
from ..wording.formulas import names_in
from ..wording.hits import usual_terms
from ..wording.terms import keys_worked_out
from ..wording.text import counted
from .attributes import Attributes
from .causes import firing, is_casters
from .explainer import Explainer, Statement

_READ = re.compile(r"""(caster|target)\.(\w+)(?:\s*\(\s*['"](.*)['"]\s*,?\s*\))?""")


def traced_reads(now: Explainer, entry: Entry) -> Iterator[Statement]:
    """Explain each value that the decision's expressions read, as it was when they read it.

    `now` holds the state just before the decision. The target is read as the effect reaches it. The
    caster is read when its landing is fired: for a projectile that is before the flight, and for a
    payout it is at the status's latest grant.
    """
    reads: dict[str, list[tuple[str, str | None]]] = {"caster": [], "target": []}
    for text in dict.fromkeys(_texts(now, entry.decision)):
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


def _texts(now: Explainer, decision: d.Decision) -> Iterator[str]:
    match decision:
        case d.Hit():
            yield from (text for each in (decision.reads or {}).values() for text in each)
            if usual_terms(decision) and _has_armour_modifiers(now, decision.who):
                yield f"target.{ARMOUR}"
        case d.Healing() | d.Miss() | d.Triggering():
            yield from decision.reads or ()
        case d.Activation():
            for _, formula, _ in keys_worked_out(decision, now.state.rules):
                yield from names_in(formula)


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
