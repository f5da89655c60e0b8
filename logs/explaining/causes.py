"""Following a record's causes back to the input, and to the record that fired its effect."""

from collections.abc import Iterable, Iterator
from itertools import islice

from tiltyard.messages import Apply, Reason, Rules, effects
from tiltyard.messages import decisions as d
from tiltyard.messages.statuses import EXPIRY, On

from ..entries import Entry
from .indexing import IndexedLog

MOST_STEPS = 40

# These triggers act for whoever granted the status, as a payout does, and not for its owner.
_CASTERS = (On.TURN_START, On.TURN_END, On.ROUND_END, On.REMOVED, EXPIRY)


def lineage(log: IndexedLog, entry: Entry) -> Iterator[Entry]:
    """A record, its cause, and so on back to an input or to where the log begins.

    A queued press is released by the end of the ability before it, so a whole fight could be one
    chain. To avoid that, the chain jumps from the start of an earlier queued press to its input.
    """
    earlier = entry.cause
    yield entry
    while earlier is not None and earlier in log.seqs and earlier < entry.seq:
        yield (entry := log[earlier])
        was_queued = entry.reason is Reason.STARTED and entry.resolves
        earlier = entry.resolves if was_queued else entry.cause


def chain(log: IndexedLog, entries: Iterable[Entry]) -> list[Entry]:
    """These records and their causes, in order. For a planned turn, that includes the plan."""
    found: dict[int, Entry] = {}
    for entry in entries:
        for each in islice(lineage(log, entry), MOST_STEPS):
            if each.seq in found:
                break
            found[each.seq] = each
            if plan := _plan_behind(log, each):
                found |= {asked.seq: asked for asked in lineage(log, plan)}
    return [found[seq] for seq in sorted(found)]


def firing(log: IndexedLog, effect: Entry) -> Entry | None:
    """The record that fired the landing that this effect belongs to, if the log has it."""
    for entry in islice(lineage(log, effect), 1, None):
        match entry.decision:
            case d.MarkerReached() | d.Applied() | d.Payout() | d.Triggering() | d.Turn():
                return entry
            case d.RosterChange(Reason.JOINED):
                return entry
    return None


def is_casters(decision: d.Decision) -> bool:
    """Whether this record fires a status's effects in the name of whoever last granted it.

    A poison's payout does. Thorns do not, as they act for the status's owner.
    """
    return isinstance(decision, d.Payout) or (
        isinstance(decision, d.Triggering) and decision.on in _CASTERS
    )


def effects_fired(log: IndexedLog, fired: Entry, rules: Rules) -> tuple[effects.Effect, ...]:
    """The effects that a marker, an `apply`, a round attack or a trigger fired.

    The result is empty if `rules` no longer have the ability or the status.
    """
    match decision := fired.decision:
        case d.MarkerReached() if ability := rules.abilities.get(decision.ability):
            markers = (each for each in ability.markers if each.name == decision.name)
            return tuple(effect for each in markers for effect in each.effects)
        case d.Applied() if fired.answers in log.seqs:
            asked = log[fired.answers or 0].input
            return asked.effects if isinstance(asked, Apply) else ()
        case d.Turn(Reason.STRUCK):
            return (effects.Damage(amount=0),)
        case d.Triggering(trigger=int(place)) if status := rules.statuses.get(decision.status):
            triggers = status.all_triggers[place : place + 1]
            return tuple(effect for _, each in triggers for effect in each.effects)
    return ()


def _plan_behind(log: IndexedLog, entry: Entry) -> Entry | None:
    """The plan that a turn carried out: its combatant's latest since the previous settlement."""
    if not isinstance(entry.decision, d.Turn | d.Activation) or entry.cause not in log.seqs:
        return None
    if not isinstance((began := log[entry.cause or 0]).decision, d.Settlement):
        return None
    last = next(log.filed_under(d.Settlement, log.earlier(began.seq)), None)
    since = range(began.seq, last.seq if last else log.seqs.start - 1, -1)
    plans = log.filed_under(d.Planning, since)
    return next((each for each in plans if each.accepted and each.who == entry.who), None)
