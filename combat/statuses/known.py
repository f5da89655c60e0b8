"""What the referee knows of the statuses, from the pool's replies, and when they are due."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from tiltyard.messages.state import PoolState, StatusInstance
from tiltyard.messages.statuses import Before, Moment

_BEFORE = frozenset(Before)


def pays_at(instance: StatusInstance, tick: int) -> bool:
    period = instance.definition.period
    return bool(period and tick > instance.created and not (tick - instance.created) % period)


class KnownStatuses:
    __slots__ = ("_clocked", "_due", "_owned", "_triggers_on")

    def __init__(self, pool: PoolState, now: int) -> None:
        self._owned: dict[int, tuple[StatusInstance, ...]] = {}
        self._triggers_on: dict[int, frozenset[Moment]] = {}
        self._due: dict[int, int] = {}  # by owner
        self._clocked = now  # the last tick whose payouts have been seen to
        self.learn({owner: tuple(each.values()) for owner, each in pool.owned.items()})

    def __iter__(self) -> Iterator[StatusInstance]:
        return chain.from_iterable(self._owned.values())

    @property
    def due(self) -> int | None:
        """The next tick at which a status pays or runs out."""
        return min(self._due.values()) if self._due else None

    def of(self, owner: int) -> tuple[StatusInstance, ...]:
        """Oldest first."""
        return self._owned.get(owner, ())

    def has_trigger(self, owner: int, on: Moment) -> bool:
        """Whether any of an owner's statuses has such a trigger."""
        return on in self._triggers_on.get(owner, ())

    def is_guarded(self, owner: int) -> bool:
        """Whether any of an owner's triggers comes before something."""
        return owner in self._triggers_on and not self._triggers_on[owner].isdisjoint(_BEFORE)

    def current(self, instance: StatusInstance) -> StatusInstance | None:
        """An instance as it now is, if it is still there."""
        for each in self._owned.get(instance.owner, ()):
            if each.number == instance.number:
                return each
        return None

    def numbers(self) -> set[int]:
        return {each.number for each in self}

    def learn(self, owners: Mapping[int, tuple[StatusInstance, ...]]) -> None:
        for owner, instances in owners.items():
            self._owned.pop(owner, None)
            self._triggers_on.pop(owner, None)
            self._due.pop(owner, None)
            if instances:
                self._owned[owner] = instances
                self._triggers_on[owner] = frozenset().union(
                    *(e.definition.triggers_on for e in instances)
                )
            if ticks := [tick for each in instances for tick in self._next_ticks(each)]:
                self._due[owner] = min(ticks)

    def catch_up(self, now: int) -> None:
        """Call this before an instance gains a `period`, so that it pays for no past tick."""
        self._clocked = max(self._clocked, min(now, (self.due or now + 1) - 1))

    def reach(self, tick: int) -> list[StatusInstance]:
        """Move the clocks on to a tick that is `due`. Gives those that may be concerned."""
        owners = {owner: self._owned[owner] for owner, due in self._due.items() if due <= tick}
        self._clocked = tick
        self.learn(owners)
        everyone = (each for owned in owners.values() for each in owned)
        return sorted(everyone, key=lambda each: each.number)

    def _next_ticks(self, instance: StatusInstance) -> Iterable[int]:
        if instance.until is not None:
            yield instance.until
        if period := instance.definition.period:
            age = max(0, self._clocked - instance.created)
            yield instance.created + (age // period + 1) * period
