"""Judging a `Condition`: `requires`, `when`, and the rules' `gate` and `turn_requires`."""

from tiltyard.messages import Condition, Sheet
from tiltyard.messages.evidence import Blocker, HealthForbids, TagsForbid
from tiltyard.messages.state import CombatantState

from .ledger import Ledger
from .vitals import Vitals


def unmet(
    condition: Condition | None, vitals: Vitals, without: str | None = None
) -> tuple[Blocker, ...]:
    """How a combatant fails `condition`, as if the source `without` held nothing."""
    if condition is None:
        return ()
    found = (
        _tags_forbid(condition, vitals.ledger, without),
        _health_forbids(condition, vitals.state),
    )
    return tuple(filter(None, found))


def is_met(condition: Condition | None, sheet: Sheet) -> bool:
    """The same, for one who has only a sheet of the combatant."""
    if condition is None:
        return True
    has_any = not condition.any or any(map(sheet.has, condition.any))
    tags = (
        has_any and all(map(sheet.has, condition.all)) and not any(map(sheet.has, condition.none))
    )
    return tags and not _health_forbids(condition, sheet)


def _tags_forbid(condition: Condition, ledger: Ledger, without: str | None) -> TagsForbid | None:
    if not (condition.all or condition.any or ledger.fixed or ledger.holds):
        return None
    missing = [tag for tag in condition.all if not ledger.matching(tag, without=without)]
    has_any = not condition.any or any(
        ledger.matching(tag, without=without) for tag in condition.any
    )
    forbidden = [line for tag in condition.none for line in ledger.matching(tag, without=without)]
    if has_any and not missing and not forbidden:
        return None
    return TagsForbid(tuple(missing), () if has_any else condition.any, tuple(forbidden))


def _health_forbids(condition: Condition, state: CombatantState | Sheet) -> HealthForbids | None:
    below, at_least = condition.health_below, condition.health_at_least
    scaled = state.health * 100
    too_high = below is not None and scaled >= below * state.max_health
    too_low = at_least is not None and scaled < at_least * state.max_health
    if too_high or too_low:
        return HealthForbids(state.health, state.max_health, below, at_least)
    return None
