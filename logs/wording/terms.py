"""The arithmetic of any decision that has some, a line at a time."""

from collections.abc import Iterable

from tiltyard.messages import Reason, Rules
from tiltyard.messages import decisions as d

from .attributes import attribute_terms
from .formulas import worked
from .hits import arithmetic
from .names import Names
from .text import printable


def terms_of(decision: d.Decision, names: Names, rules: Rules) -> tuple[str, ...]:
    """`rules` are those in force at its record."""
    return tuple(map(printable, _terms(decision, names, rules)))


def _terms(decision: d.Decision, names: Names, rules: Rules) -> Iterable[str]:
    match decision:
        case d.Hit(Reason.DEALT | Reason.MISSED):
            yield from arithmetic(decision, names, rules)
        case d.Healing(Reason.HEALED, formula=str(formula)):
            yield f"amount = {worked(formula, decision.reads)}"
            yield f"health gained {decision.amount}"
        case d.AttributeChange():
            yield from attribute_terms(decision)
        case d.Trigger(formula=str(test)) | d.Miss(Reason.CONDITION_UNMET, formula=str(test)):
            holds = "true" if decision.reason is Reason.FIRED else "false"
            yield f"if {worked(test, decision.reads, holds)}"
        case d.Activation(Reason.STARTED) if ability := rules.abilities.get(decision.ability):
            for key, written, value in (
                ("pace", ability.pace, decision.pace),
                ("cooldown", ability.cooldown, decision.cooldown),
            ):
                if isinstance(written, str) and value is not None:
                    yield f"{key} = {worked(written, None, value)}"
