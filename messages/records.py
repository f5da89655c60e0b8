"""A decision as the host receives it: with its place in the log."""

from attrs import frozen

from .catalogue import explain
from .decisions import Breakdown, Decision, Refusal
from .evidence import Blocker
from .reasons import Reason


@frozen
class Record:
    """One line of the log. `cause` is the `seq` of the nearest earlier record that led to it."""

    seq: int
    tick: int
    round: int
    actor: str
    cause: int | None
    decision: Decision

    @property
    def event(self) -> str:
        decision = self.decision
        return decision.under if isinstance(decision, Refusal) else decision.event

    @property
    def reason(self) -> Reason:
        return self.decision.reason

    @property
    def accepted(self) -> bool:
        """Whether it took place. A queued press is accepted, and gets its verdict later."""
        return explain(self.event, self.reason).accepted

    @property
    def refused(self) -> bool:
        """Whether it turns down a request. A miss is neither accepted nor refused."""
        return explain(self.event, self.reason).refuses

    @property
    def blockers(self) -> tuple[Blocker, ...]:
        """Every check that failed, if this refuses a press."""
        return getattr(self.decision, "blockers", None) or ()

    @property
    def who(self) -> int | None:
        """The spawn number of the combatant that this is about."""
        return getattr(self.decision, "who", None)

    @property
    def action(self) -> int | None:
        """The action id that this is about: for a press that started, its own."""
        return getattr(self.decision, "action", None)

    @property
    def breakdown(self) -> Breakdown | None:
        """The round line by line, if this closes a settlement."""
        return getattr(self.decision, "breakdown", None)
