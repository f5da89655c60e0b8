"""What a hit comes to: by the default formula, or by the terms of the rules' `[damage]` table."""

from attrs import Factory, define

from tiltyard.messages.evidence import Terms
from tiltyard.messages.landings import Origin, Output, satisfies
from tiltyard.messages.scalars import MAX_EXACT_INT, MAX_INT, clamp
from tiltyard.messages.statuses import ARMOUR

from ..expressions import Failed, compiled
from ..expressions.arithmetic import Number
from ..loading.formulas import DEALT, MISS, terms_that_triggers_read
from ..situation import NoValue, Seen, Situation
from .vitals import Vitals

_NO_OUTPUT = Output()


def usual_terms(amount: int, origin: Origin, target: Vitals) -> Terms:
    """The attacker's output against the target's guard, and a roll against armour if it has any."""
    output, armour = origin.output or _NO_OUTPUT, target.state.attributes[ARMOUR]
    die = target.dice.roll(1, 20) if armour > 0 else None
    halved = die is not None and die <= armour
    statuses = output.statuses + target.guard
    return Terms(amount, output.flat, output.percent, target.defence, armour, die, halved, statuses)


def default_damage(terms: Terms) -> int:
    """What the terms come to. A host's own formula may start from this."""
    amount = max(0, terms.base + terms.flat) * (100 + terms.output) * (100 + terms.defence) // 10000
    return amount // 2 if terms.halved else amount


@define
class DamageTable:
    """One hit's `terms`, each worked out when it is first needed, and what each of them `reads`."""

    amount: int
    types: tuple[str, ...]
    origin: Origin
    target: Vitals
    situation: Situation
    terms: dict[str, Number] = Factory(dict)
    reads: dict[str, Seen] = Factory(dict)
    usual: Terms | None = None

    def dealt(self) -> int | None:
        """None for a miss. Raises `NoValue`."""
        rules = self.target.rules
        if MISS in rules.damage and self._term(MISS):
            return None
        dealt = int(self._term(DEALT))
        for name in terms_that_triggers_read(rules):  # They can be worked out only now.
            self._term(name)
        return clamp(dealt, 0, MAX_INT)

    def recorded(self) -> Seen:
        """The terms as a record has them: one that is not whole as a text, such as "3/4"."""
        return {name: each if type(each) is int else str(each) for name, each in self.terms.items()}

    def _term(self, name: str) -> Number:
        if name not in self.terms:
            term = self.target.rules.damage[name]
            seen: Seen = {}
            try:
                value = term if isinstance(term, int) else compiled(term).exact(self, seen)
            except Failed as failed:
                raise NoValue(str(term), str(failed)) from None
            value = max(-MAX_EXACT_INT, min(MAX_EXACT_INT, value))
            self.terms[name] = value // 1 if name == DEALT or value.denominator == 1 else value
            if seen:
                self.reads[name] = seen
        return self.terms[name]

    # ---- What the evaluator asks

    def read(self, name: str) -> Number | str:
        if "." in name:
            return self.situation.read(name)
        if name == "amount":
            return self.amount
        if name == "periodic":
            return int(bool(self.origin.periodic))
        if name != "usual":
            return self._term(name)
        self.usual = self.usual or usual_terms(self.amount, self.origin, self.target)
        return default_damage(self.usual)

    def query(self, name: str, argument: str) -> int:
        if name == "typed":
            return any(satisfies(each, argument) for each in self.types)
        return self.situation.query(name, argument)

    def roll(self, low: int, high: int) -> int:
        return self.situation.roll(low, high)
