"""What records do to the status pool, and to the table that its instances are copied from."""

from collections.abc import Mapping

from attrs import Factory, define, evolve

from tiltyard.messages import Modifies, Reason, Status
from tiltyard.messages.decisions import Granting, Hit, Reloading
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.state import GRANTS_KEPT, BattleState, StatusInstance

from ..entries import given
from .provenance import Aspect, Provenance

_ACCEPTED = frozenset({Reason.CREATED, Reason.STACKED, Reason.EXTENDED})


@define
class StatusBooks:
    """`replaced` has the tables that reloads have replaced since the battle was last quiet."""

    state: BattleState
    provenance: Provenance
    replaced: list[Mapping[str, Status]] = Factory(list)

    def reload(self, reloaded: Reloading) -> None:
        old, removed = self.state.rules.statuses, given(reloaded.removed)
        new = {name: each for name, each in old.items() if name not in removed}
        self.state.rules = evolve(self.state.rules, statuses=new | dict(given(reloaded.changed)))
        self.replaced.append(old)

    def grant(self, grant: Granting) -> None:
        self.state.referee.note_grant(grant)
        if grant.reason not in _ACCEPTED:
            return
        pool, who, number = self.state.pool, given(grant.who), given(grant.instance)
        if grant.reason is Reason.CREATED:
            use = self._use(grant)
            pool.created = number
            before = StatusInstance(number, who, use.row(grant.status), use, 0, 0, ())
        else:
            before = pool.owned[who][number]
        origin = grant.source, grant.cell, grant.reported, grant.issuer
        grants = (*before.grants, Attribution(*origin, grant.fact, grant.input, grant.via))
        pool.owned.setdefault(who, {})[number] = evolve(
            before,
            stacks=given(grant.stacks),
            remaining=given(grant.remaining),
            grants=grants[-GRANTS_KEPT:],
            earlier_grants=before.earlier_grants + (len(grants) > GRANTS_KEPT),
        )
        self.provenance.grant(who, number)

    def decay(self) -> None:
        for who, owned in self.state.pool.owned.items():
            for number, each in owned.items():
                owned[number] = evolve(each, remaining=each.remaining - 1)
                self.provenance.set(who, Aspect.STATUS, number)

    def remove(self, who: int, number: int) -> None:
        owned = self.state.pool.owned
        del owned[who][number]
        if not owned[who]:
            del owned[who]
        self.state.members[who].combatant.absorbed.pop(number, None)
        self.provenance.remove(who, Aspect.STATUS, number)

    def absorb(self, hit: Hit) -> None:
        absorbed = self.state.members[hit.who].combatant.absorbed
        for shield in hit.shields or ():
            # Its owner may use a shield once more before it hears that the pool has removed it.
            if shield.instance in self.state.pool.owned.get(hit.who, ()):
                absorbed[shield.instance] = absorbed.get(shield.instance, 0) + shield.value

    def armour(self, who: int) -> int:
        owned = self.state.pool.owned.get(who, {}).values()
        worn = sum(each.value for each in owned if each.use.modified is Modifies.ARMOUR)
        return self.state.members[who].combatant.fighter.armour + worn

    def _use(self, created: Granting) -> Status:
        """A reload may pass a grant on its way to the pool: take the newest row that fits it."""
        told = created.value, created.unit, created.max_stack
        for table in (self.state.rules.statuses, *reversed(self.replaced)):
            use = table.get(created.status)
            if use and (use.magnitude, use.unit, use.max_stack) == told:
                return use
        raise ValueError(f"the rules have no such row for {created.status}")
