"""Turning the records of an earlier revision into those that today's engine would write."""

from collections import Counter
from collections.abc import Iterator

from attrs import evolve

from tiltyard.messages import Modifies, Reason, Sheet
from tiltyard.messages import decisions as d
from tiltyard.messages.codec.upgrading import floored
from tiltyard.messages.landings import Cause, Origin
from tiltyard.messages.state import BattleState
from tiltyard.messages.statuses import ARMOUR

from ..entries import Entry, given


class SecondRevision:
    """Upgrades revision 2. Pass it each entry, with the state that the earlier ones add up to."""

    runs_past_its_length = False  # Whether an instance counted until its animation's finish.

    def upgraded(self, entry: Entry, state: BattleState) -> Iterator[Entry]:
        """Yield the entries that replace this one. Apply each before asking for the next."""
        match decision := entry.decision:
            case d.Holding(Reason.ALREADY_HELD, who, source, tag):  # The first expiry stood.
                holds = state.members[who].combatant.holds
                first = (each.until for each in holds if (each.source, each.tag) == (source, tag))
                entry = evolve(entry, decision=evolve(decision, until=next(first, None)))
            case d.Reloading() if decision.damage:
                entry = evolve(entry, decision=evolve(decision, damage=floored(decision.damage)))
        yield entry


class FirstRevision(SecondRevision):
    runs_past_its_length = True

    def __init__(self) -> None:
        self._sides: dict[int, str] = {}  # of those who have left, too

    def upgraded(self, entry: Entry, state: BattleState) -> Iterator[Entry]:
        match decision := entry.decision:
            case d.RosterChange(Reason.JOINED):
                self._sides[given(decision.who)] = given(decision.fighter).side
            case d.Granting() if entry.accepted:
                entry = evolve(entry, decision=self._with_origin(decision, entry, state))
        yield from super().upgraded(entry, state)
        if decision.reason is Reason.FAILED and getattr(decision, "kind", None) == "formula":
            # The die was rolled before the hook was asked, and its failure left no hit to say so.
            own = state.members[given(entry.who)].combatant
            if own.attributes[ARMOUR] > 0:
                yield evolve(entry, decision=d.Rolling(Reason.ROLLED, own.who, 1, own.rolls + 1))
        elif isinstance(decision, d.Granting | d.Removal) and entry.who in state.members:
            yield evolve(entry, decision=_armour(state, entry.who))

    def _with_origin(self, grant: d.Granting, entry: Entry, state: BattleState) -> d.Granting:
        """Add the `origin` and `duration` that revision 1 did not record.

        The caster is whoever issued the grant, and the duration is what it added to the clock.
        """
        by, stem = grant.issuer, Cause(grant.input or entry.seq)
        caster, cause = _sheet(state, by), Cause(entry.seq)
        origin = Origin(
            by, self._sides.get(by, ""), grant.status, caster, cause, stem, periodic=True
        )
        duration: int | None = given(grant.remaining) - (grant.remaining_before or 0)
        if grant.reason is Reason.STACKED:
            duration = state.pool.owned[given(grant.who)][given(grant.instance)].duration
        return evolve(grant, origin=origin, duration=duration)


def upgrader_for(revision: int | None) -> SecondRevision | None:
    kind = {1: FirstRevision, 2: SecondRevision}.get(revision or 0)
    return kind() if kind else None


def _armour(state: BattleState, who: int) -> d.AttributeChange:
    """A record of the combatant's armour. Revision 1 changed that without writing one."""
    own, owned = state.members[who].combatant, state.pool.owned.get(who, {}).values()
    worn = sum(each.value for each in owned if each.definition.modified is Modifies.ARMOUR)
    base = own.fighter.armour
    return d.AttributeChange(
        Reason.CHANGED, who, ARMOUR, own.attributes[ARMOUR], base + worn, base, ()
    )


def _sheet(state: BattleState, who: int) -> Sheet:
    if who not in state.members:
        return Sheet()
    own, layers = state.members[who].combatant, Counter[str]()
    for each in state.pool.owned.get(who, {}).values():
        layers[each.name] += each.stacks
    tags = tuple(sorted({*own.fixed, *(each.tag for each in own.holds)}))
    return Sheet(own.health, dict(own.attributes), dict(own.resources), tags, dict(layers))
