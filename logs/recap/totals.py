"""Damage and healing, summed from typed decisions: a log's, or those of a battle that has none."""

from attrs import define

from tiltyard.messages import Before, Reason
from tiltyard.messages.decisions import Healing, Hit


def spared_of(hit: Hit) -> int:
    """How much the triggers `before` a loss took off a hit. It is negative if they added to it."""
    if not hit.changes:
        return 0
    return sum(each.was - each.to for each in hit.changes if each.before is Before.LOSS)


@define
class Total:
    """`count` hits or heals came to `amount`, of which `health` was really lost or gained.

    `count` leaves out misses, and effects whose target was already dead.
    """

    count: int = 0
    amount: int = 0
    health: int = 0
    absorbed: int = 0
    misses: int = 0

    @property
    def excess(self) -> int:
        """Overkill, or overheal."""
        return self.amount - self.absorbed - self.health

    def add(self, decision: Hit | Healing) -> None:
        if decision.reason is Reason.MISSED:
            self.misses += 1
        elif decision.reason is not Reason.DEAD:
            self.count += 1
            self.amount += decision.amount
            self.health += abs(decision.health - decision.before)
            if isinstance(decision, Hit):
                spared = spared_of(decision)
                self.absorbed += (decision.absorbed or 0) + max(0, spared)
                self.amount -= min(0, spared)
            else:
                self.amount += decision.overheal or 0

    def __add__(self, other: "Total") -> "Total":
        return Total(
            self.count + other.count,
            self.amount + other.amount,
            self.health + other.health,
            self.absorbed + other.absorbed,
            self.misses + other.misses,
        )
