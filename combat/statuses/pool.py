"""The status pool: every status instance of one battle. It registers, and never judges worth.

It has no randomness and does not deduplicate, so two pools given the same grants stay identical.

A second grant of a one-layer `refresh` status is compared with the instance. The magnitude, or what
is left of a shield, is compared first, and then each modifier in written order. The first that
differs decides, and the one that is further from no change is stronger. `set` modifiers are not
compared. Equal grants keep the longer clock. A grant counts as equal if a reload has changed the
status since the last one.

A refresh renews the triggers' `uses`, and keeps the rhythm of `period`. An instance's value is not
clamped. A payout lists an instance's latest 64 grants, and counts the rest.
"""

from collections.abc import Iterable
from enum import Enum, auto

from attrs import evolve

from tiltyard.messages import Reason, StackPolicy, Status
from tiltyard.messages.mail import AskGrant
from tiltyard.messages.scalars import clamp
from tiltyard.messages.state import PoolState, StatusInstance


class _Life(Enum):
    NEW = auto()
    OPEN = auto()
    OVER = auto()


def merges_into(
    owned: Iterable[StatusInstance], name: str, definition: Status, caster: int
) -> StatusInstance | None:
    """The oldest instance that a grant is for, if any. Two kinds of clock never mix."""
    if definition.policy is StackPolicy.INDEPENDENT:
        return None
    for each in owned:
        theirs = not (definition.per_caster or definition.taunts) or each.origin.by == caster
        if each.name == name and theirs and each.definition.clock is definition.clock:
            return each
    return None


class StatusPool:
    __slots__ = ("_life", "_most", "_state")

    def __init__(self, state: PoolState, most_per_owner: int) -> None:
        self._life = _Life.NEW
        self._most = most_per_owner
        self._state = state

    def begin(self) -> bool:
        """Open the pool. False, and no change, if it has begun before."""
        if self._life is not _Life.NEW:
            return False
        self._life = _Life.OPEN
        return True

    def grant(
        self, grant: AskGrant, now: int
    ) -> tuple[Reason, StatusInstance | None, StatusInstance | None]:
        """The reason, and the instance before and after. A refusal changes nothing."""
        definition, owner = grant.definition, grant.who
        if self._life is not _Life.OPEN:
            return Reason.BATTLE_OVER, None, None
        if definition is None:
            return Reason.UNKNOWN_STATUS, None, None
        if owner is None or grant.refusal not in (None, Reason.OUTDONE):
            return grant.refusal or Reason.NO_TARGET, None, None
        owned = self.list(owner)
        duration = None if definition.permanent else grant.duration or definition.duration
        before = merges_into(owned, grant.status, definition, grant.origin.by)
        if grant.refusal:
            return grant.refusal, before, None
        if before:
            reason, after = _merged(before, grant, definition, duration, now)
        elif len(owned) >= self._most:
            reason, after = Reason.TOO_MANY, None
        else:
            new = self._state.create(owner, grant.status, definition, now, grant.origin)
            if grant.layers > 1 and definition.policy in (StackPolicy.REFRESH, StackPolicy.STACK):
                new = evolve(new, stacks=min(grant.layers, definition.max_stack))
            reason, after = Reason.CREATED, new.with_left(duration, now)
        if after is None:
            return reason, before, None
        after = evolve(
            after.with_grant(grant.attribution),
            origin=grant.origin,
            duration=duration,
            magnitude=grant.magnitude,
            values=grant.values,
            owner_then=grant.owner_then,
        )
        return reason, before, self.keep(self._state.as_latest(after))

    def list(self, owner: int | None = None) -> tuple[StatusInstance, ...]:
        """One owner's instances, or everybody's, in grant order."""
        owners = self._state.owned
        if owner is not None:
            return tuple(owners.get(owner, {}).values())
        everyone = (each for owned in owners.values() for each in owned.values())
        return tuple(sorted(everyone, key=lambda each: each.number))

    def decay(self, instances: Iterable[StatusInstance]) -> tuple[StatusInstance, ...]:
        """Each of these loses one settlement or turn. Returns those that have none left."""
        aged = [self.keep(evolve(each, remaining=(each.remaining or 1) - 1)) for each in instances]
        return tuple(each for each in aged if not each.remaining)

    def keep(self, instance: StatusInstance) -> StatusInstance:
        self._state.owned.setdefault(instance.owner, {})[instance.number] = instance
        return instance

    def remove(self, instance: StatusInstance) -> None:
        owners = self._state.owned
        del owners[instance.owner][instance.number]
        if not owners[instance.owner]:
            del owners[instance.owner]

    def end(self) -> tuple[StatusInstance, ...]:
        """Take no more grants. Returns the instances, which are all to be removed."""
        self._life = _Life.OVER
        return self.list()


def _merged(
    into: StatusInstance, grant: AskGrant, definition: Status, duration: int | None, now: int
) -> tuple[Reason, StatusInstance | None]:
    left, room = into.left(now) or 0, clamp(definition.max_stack - into.stacks, 0, grant.layers)
    if definition.policy is StackPolicy.ACCUMULATE:
        return Reason.EXTENDED, into.with_left(duration and left + duration, now)
    if definition.policy is StackPolicy.REFRESH:
        renewed = into.successor(definition) or into.definition
        layered = evolve(into, stacks=into.stacks + room, definition=renewed)
        left = 0 if grant.stronger else left
        return Reason.REFRESHED, layered.with_left(duration and max(left, duration), now)
    if room:
        return Reason.STACKED, evolve(into, stacks=into.stacks + room)
    return Reason.AT_MAX_STACK, None
