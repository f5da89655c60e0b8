"""What records do to the status pool, and to what shields and triggers have used up."""

from collections.abc import Iterable

from attrs import define, evolve

from tiltyard.messages import Reason, Status
from tiltyard.messages.decisions import Granting, Hit, LayerLoss, Redefining, Triggering
from tiltyard.messages.evidence import Attribution
from tiltyard.messages.state import BattleState, StatusInstance, TriggerUse

from ..entries import given
from .provenance import Aspect, Provenance

ACCEPTED = frozenset({Reason.CREATED, Reason.STACKED, Reason.EXTENDED, Reason.REFRESHED})


@define
class StatusBooks:
    state: BattleState
    provenance: Provenance

    def create(self, grant: Granting, definition: Status) -> None:
        pool, who = self.state.pool, given(grant.who)
        pool.created = given(grant.instance) - 1
        new = pool.create(who, grant.status, definition, self.state.tick, given(grant.origin))
        pool.owned.setdefault(who, {})[new.number] = new

    def grant(self, grant: Granting) -> None:
        """Apply an accepted grant to its instance, which must exist already."""
        who, number, stacks = given(grant.who), given(grant.instance), given(grant.stacks)
        instance = self.state.pool.owned[who][number]
        if grant.reason is not Reason.STACKED:
            instance = instance.with_left(grant.remaining, self.state.tick)
        source = grant.source, grant.cell, grant.reported, grant.issuer
        if grant.redefined:
            instance = self._redefined(instance)
        if grant.renewed:
            self.state.referee.renew_uses(number)
        instance = evolve(
            instance.with_grant(Attribution(*source, grant.fact, grant.input, grant.via)),
            stacks=stacks,
            origin=given(grant.origin),
            duration=grant.duration,
            magnitude=given(grant.value) // stacks,
            values=grant.values or (),
            owner_then=grant.owner_then,
        )
        self.state.pool.owned[who][number] = self.state.pool.as_latest(instance)
        self.provenance.grant(who, number)

    def redefine(self, new: Redefining) -> None:
        instance = self._redefined(self.state.pool.owned[new.who][new.instance])
        magnitude, values = new.value // instance.stacks, new.values or ()
        self.keep(evolve(instance, magnitude=magnitude, values=values, owner_then=new.owner_then))

    def _redefined(self, instance: StatusInstance) -> StatusInstance:
        definition = given(instance.successor(self.state.rules.statuses[instance.name]))
        return evolve(instance, definition=definition)

    def refill(self, who: int, number: int) -> None:
        if member := self.state.members.get(who):
            member.combatant.absorbed.pop(number, None)

    def decay(self) -> None:
        for who, owned in self.state.pool.owned.items():
            self.count(
                who, [n for n, each in owned.items() if each.definition.duration_settlements]
            )

    def count(self, who: int, numbers: Iterable[int]) -> None:
        """These instances each lose one settlement or turn."""
        for number in numbers:
            instance = self.state.pool.owned[who][number]
            self.keep(evolve(instance, remaining=given(instance.remaining) - 1))

    def shed(self, loss: LayerLoss) -> None:
        instance = evolve(self.state.pool.owned[loss.who][loss.instance], stacks=loss.stacks)
        if loss.reason is Reason.EXPIRED:
            instance = instance.with_left(loss.remaining, self.state.tick)
        self.keep(instance)

    def remove(self, who: int, number: int) -> None:
        owned = self.state.pool.owned
        del owned[who][number]
        if not owned[who]:
            del owned[who]
        self.refill(who, number)
        self.state.referee.triggers.pop(number, None)
        self.provenance.remove(who, Aspect.STATUS, number)

    def absorb(self, hit: Hit) -> None:
        absorbed = self.state.members[hit.who].combatant.absorbed
        for shield in hit.shields or ():
            # Its owner may use a shield once more before it hears that the pool has removed it.
            if self._has(hit.who, shield.instance):
                absorbed[shield.instance] = absorbed.get(shield.instance, 0) + shield.value
                self.provenance.set(hit.who, Aspect.ABSORBED, shield.instance)

    def use(self, fired: Triggering) -> None:
        """Count a firing of a trigger with `uses` or a `cooldown`, unless its status has gone."""
        number, place = given(fired.instance), given(fired.trigger)
        if self._has(fired.who, number):
            uses = self.state.referee.triggers.setdefault(number, {})
            uses[place] = TriggerUse(given(fired.times), given(fired.ready))
            self.provenance.set(fired.who, Aspect.TRIGGER, (number, place))

    def _has(self, who: int, number: int) -> bool:
        return number in self.state.pool.owned.get(who, ())

    def keep(self, instance: StatusInstance) -> None:
        self.state.pool.owned[instance.owner][instance.number] = instance
        self.provenance.set(instance.owner, Aspect.STATUS, instance.number)
