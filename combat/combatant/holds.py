"""Every write to one combatant's ledger: each is recorded, and each edge published.

The battle names its own sources, with an `@` that a host's names may not have:

    @ability:WHO.ACTION:NAME    a running instance
    @status:INSTANCE:NAME       a status instance
    @timed:NUMBER:NAME          a timed hold that an effect placed
"""

from collections.abc import Iterable

from tiltyard.messages import Reason
from tiltyard.messages.decisions import Fixing, Holding, TagEdge
from tiltyard.messages.mail import HoldExpires, Horizon, Lineup, Origin, StatusInstance

from ..addresses import address
from ..outbox import Envelope, Outbox, Role
from .ledger import Ledger


def ability_source(who: int, action: int, name: str) -> str:
    return f"@ability:{who}.{action}:{name}"


def status_source(instance: StatusInstance) -> str:
    return f"@status:{instance.number}:{instance.row.effect_id}"


class Holds:
    __slots__ = (
        "_channels",
        "_closed",
        "_horizons",
        "_limit",
        "_lineup",
        "_timed",
        "_timers",
        "_who",
        "ledger",
        "taken",
    )

    def __init__(self, who: int, fixed: Iterable[str], limit: int) -> None:
        self.ledger = Ledger(fixed)
        self.taken: dict[tuple[str, str], tuple[int | None, Outbox]] = {}
        self._who = who
        self._limit = limit
        self._closed = False
        self._timed = 0
        self._timers: dict[tuple[str, str], Envelope] = {}
        self._channels: dict[str, tuple[int, int]] = {}  # source -> its owner and action
        self._horizons: dict[int, Horizon] = {}
        self._lineup: Lineup | None = None

    def hold(
        self, source: str, tag: str, out: Outbox, ticks: int | None = None, by: int | None = None
    ) -> None:
        """A hold that the host or an effect asks for."""
        if self._closed:
            out.answer(Holding(Reason.DEAD, self._who, source, tag, by=by))
        elif len(self.ledger) >= self._limit and not self.ledger.holds(source, tag):
            out.answer(Holding(Reason.TOO_MANY, self._who, source, tag, by=by))
        else:
            self.take(source, tag, out, None if ticks is None else out.now + ticks, by)

    def take(
        self, source: str, tag: str, out: Outbox, until: int | None = None, by: int | None = None
    ) -> None:
        """A hold past the limit: an instance's or a status's own, which their limits bound."""
        if self.ledger.holds(source, tag):
            out.answer(Holding(Reason.ALREADY_HELD, self._who, source, tag, by=by))
            return
        was = self.ledger.effective(tag)
        self.ledger.hold(source, tag, until)
        held = out.answer(Holding(Reason.HELD, self._who, source, tag, until, by))
        self.taken[source, tag] = until, held
        self._publish(tag, was, held)
        if until is not None:
            me = address("combatant", self._who)
            self._timers[source, tag] = held.at(until, me, HoldExpires(source, tag, until))

    def timed_source(self, via: str) -> str:
        self._timed += 1
        return f"@timed:{self._timed}:{via}"

    def channel(self, origin: Origin, action: int, tag: str, out: Outbox) -> None:
        """A hold that lasts while somebody's instance runs. Its release may have overtaken it."""
        source = ability_source(origin.by, action, origin.via)
        horizon = self._horizons.get(origin.by)
        left = self._lineup and self._lineup.has_left(origin.by)
        if (left or (horizon and horizon.has_ended(action))) and not self._closed:
            out.decide(Holding(Reason.SOURCE_ENDED, self._who, source, tag, by=origin.by))
            return
        self.hold(source, tag, out, by=origin.by)
        if self.ledger.holds(source, tag):
            self._channels[source] = origin.by, action

    def learn(self, horizon: Horizon, out: Outbox) -> None:
        """Release the holds of instances that have ended, and remember that they have."""
        known = self._horizons.get(horizon.who)
        if known and known.version >= horizon.version:
            return
        self._horizons[horizon.who] = horizon
        for source, (owner, action) in tuple(self._channels.items()):
            if owner == horizon.who and horizon.has_ended(action):
                self.release(source, Reason.SOURCE_ENDED, out)

    def forget_absent(self, lineup: Lineup) -> None:
        """The lineup takes the place of their horizons: all that they began has ended."""
        self._lineup = lineup
        self._horizons = {who: h for who, h in self._horizons.items() if not lineup.has_left(who)}

    def release(self, source: str, because: Reason, out: Outbox) -> None:
        """Remove one source's holds, and no others."""
        self._channels.pop(source, None)
        role = Role.FINAL
        for tag in self.ledger.tags_of(source):
            self._drop(source, tag, because, out, role)
            role = Role.NOTE

    def release_named(self, source: str, out: Outbox) -> None:
        if self.ledger.tags_of(source):
            self.release(source, Reason.RELEASED, out)
        else:
            out.answer(Holding(Reason.NOTHING_HELD, self._who, source))

    def expire(self, due: HoldExpires, out: Outbox) -> None:
        # A timer that was already due when its hold was released must spare a newer hold.
        timer = self._timers.get((due.source, due.tag))
        if timer and timer.due == due.until:
            self._drop(due.source, due.tag, Reason.EXPIRED, out, Role.NOTE)

    def close(self, because: Reason, out: Outbox) -> None:
        """The owner is gone: every temporary hold goes, and no more are taken."""
        self._closed = True
        for source in self.ledger.sources():
            self.release(source, because, out)

    def fix(self, tag: str, fixed: bool, out: Outbox) -> None:
        """Fix or unfix a tag, leaving its temporary holds alone."""
        if self.ledger.is_fixed(tag) == fixed:
            out.answer(Fixing(Reason.UNCHANGED, self._who, tag))
        elif fixed and len(self.ledger) >= self._limit:
            out.answer(Fixing(Reason.TOO_MANY, self._who, tag))
        else:
            was = self.ledger.effective(tag)
            (self.ledger.fix if fixed else self.ledger.unfix)(tag)
            reason = Reason.FIXED if fixed else Reason.UNFIXED
            self._publish(tag, was, out.answer(Fixing(reason, self._who, tag)))

    def _drop(self, source: str, tag: str, because: Reason, out: Outbox, role: Role) -> None:
        self.ledger.release(source, tag)
        del self.taken[source, tag]
        if timer := self._timers.pop((source, tag), None):
            timer.cancel()
        released = Holding(Reason.RELEASED, self._who, source, tag, because=because)
        self._publish(tag, True, out.answer(released, role))

    def _publish(self, tag: str, was: bool, out: Outbox) -> None:
        if self.ledger.effective(tag) != was:
            out.decide(TagEdge(Reason.LOST if was else Reason.GAINED, self._who, tag))
