"""What a hit or a heal comes to: by the default formula, or by `[damage]` or `[healing]`."""

from collections.abc import Mapping
from typing import Any

from attrs import Factory, define, field

from tiltyard.messages.evidence import Terms
from tiltyard.messages.landings import Origin, Output, satisfies
from tiltyard.messages.scalars import MAX_INT, clamp
from tiltyard.messages.statuses import ARMOUR

from ..expressions.arithmetic import Number
from ..loading.formulas import DEALT, HEALED, MISS, terms_that_triggers_read
from ..situation import Seen, Situation, as_recorded, exact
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
    """What the default formula gives for these terms. A formula hook may start from this."""
    amount = max(0, terms.base + terms.flat) * (100 + terms.output) * (100 + terms.defence) // 10000
    return amount // 2 if terms.halved else amount


@define
class TermTable:
    """The `terms` of one hit or heal, by these `formulas`, and what each of them `reads`.

    Each is worked out when it is first needed.
    """

    formulas: Mapping[str, int | str]
    amount: int
    types: tuple[str, ...]
    origin: Origin
    target: Vitals
    terms: dict[str, Number] = Factory(dict)
    reads: dict[str, Seen] = Factory(dict)
    usual: Terms | None = None
    _situation: Situation = field(init=False)

    def __attrs_post_init__(self) -> None:
        self._situation = self.target.as_target(self.origin)
        self._situation.values = self.origin.values  # Only a marker's own effects have a use.

    def dealt(self) -> int | None:
        """None for a miss. Raises `NoValue`."""
        if MISS in self.formulas and self._term(MISS):
            return None
        dealt = self._term(DEALT)
        for name in terms_that_triggers_read(self.target.rules):  # They can be worked out only now.
            self._term(name)
        return clamp(int(dealt), 0, MAX_INT)

    def healed(self) -> int:
        """Raises `NoValue`."""
        return clamp(int(self._term(HEALED)), 0, MAX_INT)

    def recorded(self) -> Seen:
        return {name: as_recorded(each) for name, each in self.terms.items()}

    def _term(self, name: str) -> Number:
        if name not in self.terms:
            value = exact(self.formulas[name], self, seen := Seen())
            result = DEALT if self.formulas is self.target.rules.damage else HEALED
            self.terms[name] = value // 1 if name == result else value
            if seen:
                self.reads[name] = seen
        return self.terms[name]

    # ---- What the evaluator asks

    def read(self, name: str) -> Number | str:
        if "." in name:
            return self._situation.read(name)
        if name == "amount":
            return self.amount
        if name == "periodic":
            return int(bool(self.origin.periodic))
        if name in self.formulas:
            return self._term(name)
        self.usual = self.usual or usual_terms(self.amount, self.origin, self.target)
        return default_damage(self.usual)

    def query(self, name: str, argument: str) -> int:
        if name == "typed":
            return any(satisfies(each, argument) for each in self.types)
        return self._situation.query(name, argument)

    def table(self, name: str) -> Any:
        return self._situation.table(name)

    def roll(self, low: int, high: int) -> int:
        return self._situation.roll(low, high)
