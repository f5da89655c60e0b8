"""What today's records tell and those of the engine's first revision left to be worked out."""

from collections import Counter

from attrs import evolve

from tiltyard.messages import Modifies, Reason, Sheet
from tiltyard.messages.decisions import Granting
from tiltyard.messages.landings import Cause, Origin
from tiltyard.messages.state import BattleState

from ..entries import Entry, given


def completed(grant: Granting, entry: Entry, state: BattleState, side: str) -> Granting:
    """An accepted grant with its caster, who is its issuer on that `side`, and its duration."""
    caster, stem = _sheet(state, grant.issuer), Cause(grant.input or entry.seq)
    origin = Origin(grant.issuer, side, grant.status, caster, Cause(entry.seq), stem, periodic=True)
    duration: int | None = given(grant.remaining) - (grant.remaining_before or 0)
    if grant.reason is Reason.STACKED:
        duration = state.pool.owned[given(grant.who)][given(grant.instance)].duration
    return evolve(grant, origin=origin, duration=duration)


def armour(state: BattleState, who: int) -> int:
    """The one attribute that could change."""
    owned = state.pool.owned.get(who, {}).values()
    worn = sum(each.value for each in owned if each.definition.modified is Modifies.ARMOUR)
    return state.members[who].combatant.fighter.armour + worn


def _sheet(state: BattleState, who: int) -> Sheet:
    if who not in state.members:
        return Sheet()
    own, layers = state.members[who].combatant, Counter[str]()
    for each in state.pool.owned.get(who, {}).values():
        layers[each.name] += each.stacks
    tags = tuple(sorted({*own.fixed, *(each.tag for each in own.holds)}))
    return Sheet(own.health, dict(own.attributes), dict(own.resources), tags, dict(layers))
