"""The status pool: every status instance of one battle. It registers, and never judges worth.

It has no randomness and does not deduplicate, so two pools given the same grants stay identical.
"""

from enum import Enum, auto

from attrs import evolve

from tiltyard.messages import Reason, StackPolicy, TargetSide
from tiltyard.messages.mail import PoolGrant, StatusInstance

# A status that is renewed all battle long would otherwise grow for ever. The log has them all.
GRANTS_KEPT = 64


class _Life(Enum):
    NEW = auto()
    OPEN = auto()
    OVER = auto()


class StatusPool:
    __slots__ = ("_created", "_life", "_most", "_owners")

    def __init__(self, most_per_owner: int = 64) -> None:
        self._life = _Life.NEW
        self._most = most_per_owner
        self._created = 0
        self._owners: dict[int, dict[int, StatusInstance]] = {}

    def begin(self) -> bool:
        """Open the pool. False, and no change, if it has begun before."""
        if self._life is not _Life.NEW:
            return False
        self._life = _Life.OPEN
        return True

    def grant(
        self, grant: PoolGrant
    ) -> tuple[Reason, StatusInstance | None, StatusInstance | None]:
        """The reason, and the instance before and after. A refusal changes nothing."""
        if self._life is not _Life.OPEN:
            return Reason.BATTLE_OVER, None, None
        if grant.definition is None:
            return Reason.UNKNOWN_STATUS, None, None
        if grant.owner is None or grant.side is None:
            return Reason.NO_TARGET, None, None
        if not grant.alive:
            return Reason.DEAD, None, None
        row = grant.definition.row(grant.status)
        if row.target_side not in (TargetSide.ANY, grant.side):
            return Reason.WRONG_SIDE, None, None

        owned = self.list(grant.owner)
        duration = grant.duration or row.duration_settlements
        oldest = next((each for each in owned if each.row.effect_id == grant.status), None)
        if oldest is None or row.stack_policy is StackPolicy.INDEPENDENT:
            if len(owned) >= self._most:
                return Reason.TOO_MANY, None, None
            self._created += 1
            created = StatusInstance(
                self._created, grant.owner, row, grant.definition, 1, duration, (grant.attribution,)
            )
            return Reason.CREATED, None, self._keep(created)
        if row.stack_policy is StackPolicy.ACCUMULATE:
            reason, merged = Reason.EXTENDED, evolve(oldest, remaining=oldest.remaining + duration)
        elif oldest.stacks < row.max_stack:
            reason, merged = Reason.STACKED, evolve(oldest, stacks=oldest.stacks + 1)
        else:
            return Reason.AT_MAX_STACK, oldest, None
        grants = (*merged.grants, grant.attribution)
        earlier = merged.earlier_grants + (len(grants) > GRANTS_KEPT)
        merged = evolve(merged, grants=grants[-GRANTS_KEPT:], earlier_grants=earlier)
        return reason, oldest, self._keep(merged)

    def list(self, owner: int | None = None) -> tuple[StatusInstance, ...]:
        """One owner's instances, or everybody's, in grant order."""
        if owner is not None:
            return tuple(self._owners.get(owner, {}).values())
        everyone = (each for owned in self._owners.values() for each in owned.values())
        return tuple(sorted(everyone, key=lambda each: each.number))

    def decay(self) -> tuple[StatusInstance, ...]:
        """Every instance loses one. Returns those that went, whose count is how many did."""
        aged = [self._keep(evolve(each, remaining=each.remaining - 1)) for each in self.list()]
        return self.remove(*(each for each in aged if each.remaining == 0))

    def remove(self, *instances: StatusInstance) -> tuple[StatusInstance, ...]:
        for each in instances:
            del self._owners[each.owner][each.number]
            if not self._owners[each.owner]:
                del self._owners[each.owner]
        return instances

    def end(self) -> tuple[StatusInstance, ...]:
        """Empty the pool, for good."""
        self._life = _Life.OVER
        return self.remove(*self.list())

    def _keep(self, instance: StatusInstance) -> StatusInstance:
        self._owners.setdefault(instance.owner, {})[instance.number] = instance
        return instance
