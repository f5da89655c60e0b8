"""The arithmetic of any decision that has some, a line at a time."""

from collections.abc import Iterator

from tiltyard.messages import BattleState, Reason, Rules
from tiltyard.messages import decisions as d

from .attributes import attribute_terms
from .formulas import worked
from .hits import arithmetic
from .names import Names
from .text import printable


def terms_of(decision: d.Decision, before: BattleState, names: Names) -> tuple[str, ...]:
    """The arithmetic of a decision, if it has any. `before` is the state just before it."""
    return tuple(map(printable, _terms(decision, before, names)))


def keys_worked_out(start: d.Activation, rules: Rules) -> Iterator[tuple[str, str, int]]:
    """Each of an ability's keys that is an expression: its name, its text and what it came to."""
    if start.reason is Reason.STARTED and (ability := rules.abilities.get(start.ability)):
        had, left = start.before or {}, start.after or {}
        costs = (
            (f"cost in {k}", v, had.get(k, 0) - left.get(k, 0)) for k, v in ability.cost.items()
        )
        for key, written, value in (
            ("pace", ability.pace, start.pace),
            ("cooldown", ability.cooldown, start.cooldown),
            *costs,
        ):
            if isinstance(written, str) and value is not None:
                yield key, written, value


def _terms(decision: d.Decision, before: BattleState, names: Names) -> Iterator[str]:
    match decision:
        case d.Hit(Reason.DEALT | Reason.MISSED):
            yield from arithmetic(decision, names, before.rules)
        case d.Healing(Reason.HEALED) if decision.formula or decision.overheal:
            if decision.formula:
                yield f"amount = {worked(decision.formula, decision.reads)}"
            yield f"health gained {decision.amount}"
            yield from [f"overheal {decision.overheal}"] if decision.overheal else []
        case d.AttributeChange():
            yield from attribute_terms(decision)
        case d.Triggering(formula=str(test)) | d.Miss(Reason.CONDITION_UNMET, formula=str(test)):
            verdict = "holds" if decision.reason is Reason.FIRED else "does not hold"
            yield f"its if {verdict}: {worked(test, decision.reads)}"
        case d.Activation():
            for key, written, value in keys_worked_out(decision, before.rules):
                own = before.members[decision.who].combatant
                numbers = {**own.resources, **own.attributes, "health": own.health}
                reads = {f"caster.{name}": number for name, number in numbers.items()}
                yield f"{key} = {worked(written, reads, value)}"
