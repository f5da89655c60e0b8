"""Every write to one combatant's ledger: each is recorded, and each edge published.

The battle names its own sources, with an `@` that a host's names may not have:

    @ability:WHO.ACTION:NAME    a running instance
    @status:INSTANCE:NAME       a status instance
    @timed:NUMBER:NAME          a timed hold that an effect placed
"""

from tiltyard.messages import Reason, Visible
from tiltyard.messages.decisions import Fixing, Holding, TagEdge
from tiltyard.messages.state import CombatantState, StatusInstance, TagHold

from ..outbox import Outbox, Role
from .ledger import Ledger


def ability_source(who: int, action: int, name: str) -> str:
    return f"@ability:{who}.{action}:{name}"


def status_source(instance: StatusInstance) -> str:
    return f"@status:{instance.number}:{instance.name}"


class Holds:
    __slots__ = ("_limit", "_state", "_who", "ledger")

    def __init__(self, state: CombatantState, limit: int) -> None:
        self.ledger = Ledger(state)
        self._state = state
        self._who = state.who
        self._limit = limit

    def hold(
        self,
        source: str,
        tag: str,
        out: Outbox,
        ticks: int | None = None,
        by: int | None = None,
        visible: Visible | None = None,
    ) -> None:
        """A hold that the host or an effect asks for."""
        if not self._state.alive:
            out.answer(Holding(Reason.DEAD, self._who, source, tag, by=by))
        elif len(self.ledger) >= self._limit and not self.ledger.hold(source, tag):
            out.answer(Holding(Reason.TOO_MANY, self._who, source, tag, by=by))
        else:
            self.take(source, tag, out, None if ticks is None else out.now + ticks, by, visible)

    def take(
        self,
        source: str,
        tag: str,
        out: Outbox,
        until: int | None = None,
        by: int | None = None,
        visible: Visible | None = None,
    ) -> None:
        """A hold past the limit: an instance's or a status's own, which their limits bound.

        The same source twice counts once, and ends at the later of the two times.
        """
        if first := self.ledger.hold(source, tag):
            until = None if until is None or first.until is None else max(until, first.until)
            self._state.extend_hold(source, tag, until)
            out.answer(Holding(Reason.ALREADY_HELD, self._who, source, tag, until, by))
            return
        was = self.ledger.effective(tag)
        held = out.answer(Holding(Reason.HELD, self._who, source, tag, until, by, None, visible))
        self.ledger.holds.append(TagHold(tag, source, until, held.cause, visible))
        self._publish(tag, was, held)

    def timed_source(self, via: str) -> str:
        self._state.timed += 1
        return f"@timed:{self._state.timed}:{via}"

    def release(self, source: str, because: Reason, out: Outbox) -> None:
        """Remove one source's holds, and no others."""
        role = Role.FINAL
        for held in self.ledger.of_source(source):
            self._drop(held, because, out, role)
            role = Role.NOTE

    def keep_only(self, source: str, tags: tuple[str, ...], out: Outbox) -> None:
        """A status has a new definition, which holds only these."""
        for held in self.ledger.of_source(source):
            if held.tag not in tags:
                self._drop(held, Reason.RELOADED, out)

    def release_named(self, source: str, out: Outbox) -> None:
        if self.ledger.of_source(source):
            self.release(source, Reason.RELEASED, out)
        else:
            out.answer(Holding(Reason.NOTHING_HELD, self._who, source))

    def release_all(self, because: Reason, out: Outbox) -> None:
        for held in tuple(self.ledger.holds):
            self._drop(held, because, out)

    def expire(self, out: Outbox) -> None:
        """Release the timed holds that are due."""
        for held in tuple(self.ledger.holds):
            if held.until is not None and held.until <= out.now:
                self._drop(held, Reason.EXPIRED, out.because(held.cause))

    def fix(self, tag: str, fixed: bool, out: Outbox) -> None:
        """Fix or unfix a tag, leaving its temporary holds alone."""
        if (tag in self.ledger.fixed) == fixed:
            out.answer(Fixing(Reason.UNCHANGED, self._who, tag))
        elif fixed and len(self.ledger) >= self._limit:
            out.answer(Fixing(Reason.TOO_MANY, self._who, tag))
        else:
            was = self.ledger.effective(tag)
            (self.ledger.fixed.append if fixed else self.ledger.fixed.remove)(tag)
            reason = Reason.FIXED if fixed else Reason.UNFIXED
            self._publish(tag, was, out.answer(Fixing(reason, self._who, tag)))

    def _drop(self, held: TagHold, because: Reason, out: Outbox, role: Role = Role.NOTE) -> None:
        self.ledger.holds.remove(held)
        released = Holding(Reason.RELEASED, self._who, held.source, held.tag, because=because)
        self._publish(held.tag, True, out.answer(released, role))

    def _publish(self, tag: str, was: bool, out: Outbox) -> None:
        if self.ledger.effective(tag) != was:
            out.decide(TagEdge(Reason.LOST if was else Reason.GAINED, self._who, tag))
