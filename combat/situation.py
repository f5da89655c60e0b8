"""What an expression can see in a battle: the caster, the target, the event and the dice."""

from fractions import Fraction

from attrs import define

from tiltyard.messages import Reason, Rules, Sheet
from tiltyard.messages.decisions import Miscalculation
from tiltyard.messages.landings import Event, satisfies
from tiltyard.messages.scalars import clamp

from .dice import Dice
from .expressions import Failed, compiled
from .expressions.arithmetic import Number
from .outbox import Outbox

Seen = dict[str, int | str]

EVENT_NUMBERS = ("amount", "lost", "periodic")
EVENT_TEXTS = ("via", "reason")

_NO_SHEET = Sheet()
_NO_EVENT = Event()


class NoValue(Exception):
    """An expression divides by zero, or its numbers grow too large."""

    def __init__(self, formula: str, error: str) -> None:
        self.formula, self.error = formula, error


@define
class Situation:
    rules: Rules
    dice: Dice
    caster: Sheet
    target: Sheet = _NO_SHEET
    event: Event | None = None

    def number(
        self, key: int | str, low: int, high: int, seen: Seen | None = None, times: int = 1
    ) -> int:
        """What a key of the rules comes to, within its bounds. Raises `NoValue`."""
        if isinstance(key, int):
            return key * times
        try:
            return clamp(compiled(key).value(self, seen, times), low, high)
        except Failed as failed:
            raise NoValue(key, str(failed)) from None

    def holds(self, test: str, seen: Seen | None = None) -> bool:
        try:
            return compiled(test).holds(self, seen)
        except Failed as failed:
            raise NoValue(test, str(failed)) from None

    def number_or_zero(self, key: int | str, low: int, high: int, who: int, out: Outbox) -> int:
        try:
            return self.number(key, low, high)
        except NoValue as missing:
            miscalculated(who, missing, out)
            return 0

    # ---- What the evaluator asks

    def read(self, name: str) -> Number | str:
        root, _, key = name.partition(".")
        if root == "event":
            return self._of_event(key)
        sheet = self.caster if root == "caster" else self.target
        if key in sheet.attributes:
            return sheet.attributes[key]
        if key == "health":
            return sheet.health
        # A sheet may be older than a reload that declared the attribute.
        declared = self.rules.attributes.get(key)
        return declared.default if declared else sheet.resources.get(key, 0)

    def query(self, name: str, argument: str) -> int:
        root, _, key = name.partition(".")
        if root == "event":
            return any(satisfies(each, argument) for each in (self.event or _NO_EVENT).types)
        sheet = self.caster if root == "caster" else self.target
        return sheet.has(argument) if key == "has" else sheet.layers.get(argument, 0)

    def roll(self, low: int, high: int) -> int:
        return self.dice.roll(low, high)

    def _of_event(self, key: str) -> Number | str:
        event = self.event or _NO_EVENT
        if key in EVENT_NUMBERS:
            return int(getattr(event, key))
        if key in EVENT_TEXTS:
            return str(getattr(event, key) or "")
        term = event.terms.get(key, 0)
        return Fraction(term) if isinstance(term, str) else term


def miscalculated(who: int, missing: NoValue, out: Outbox) -> None:
    out.decide(Miscalculation(Reason.FAILED, who, missing.formula, missing.error))
