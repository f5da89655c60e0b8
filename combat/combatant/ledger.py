"""Tags as a ledger of sources: a tag is effective while it is fixed or somebody holds it.

Queries follow the hierarchy and writes never do, so releasing a source cannot take another's hold.

A source that holds a tag twice counts once, and its hold ends at the later time. Fixing or unfixing
a tag leaves its holds alone, so no source loses a hold that it did not release.

Every gain and loss of the exact tag is recorded, whatever caused it, and starting tags are gained
on joining. So a HUD can follow tags from the events alone.
"""

from tiltyard.messages.evidence import Holder
from tiltyard.messages.landings import satisfies
from tiltyard.messages.state import CombatantState, TagHold


class Ledger:
    """What can be asked of one combatant's tags. `Holds` does the writing."""

    __slots__ = ("fixed", "holds")

    def __init__(self, state: CombatantState) -> None:
        self.fixed, self.holds = state.fixed, state.holds

    def __len__(self) -> int:
        return len(self.fixed) + len(self.holds)

    def effective(self, tag: str) -> bool:
        """Whether exactly this tag is fixed or held."""
        return tag in self.fixed or any(each.tag == tag for each in self.holds)

    def tags(self, without: str | None = None) -> tuple[str, ...]:
        """Every effective tag, leaving out the holds of the source `without`."""
        if not (self.fixed or self.holds):
            return ()
        held = [each.tag for each in self.holds if each.source != without] if self.holds else ()
        return tuple(sorted({*self.fixed, *held}))

    def matching(self, query: str, *, without: str | None = None) -> list[Holder]:
        """Every line that satisfies `query`, leaving out those of the source `without`."""
        found = [Holder(tag) for tag in self.fixed if satisfies(tag, query)]
        for each in self.holds:
            if satisfies(each.tag, query) and each.source != without:
                found.append(Holder(each.tag, each.source, each.until))
        return found

    def hold(self, source: str, tag: str) -> TagHold | None:
        return next(
            (each for each in self.holds if each.source == source and each.tag == tag), None
        )

    def of_source(self, source: str) -> list[TagHold]:
        return [each for each in self.holds if each.source == source]

    def lines(self) -> tuple[Holder, ...]:
        """Every temporary hold, sorted by tag and then source."""
        held = sorted(self.holds, key=lambda each: (each.tag, each.source))
        return tuple(Holder(each.tag, each.source, each.until) for each in held)
