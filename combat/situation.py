"""What an expression can see in a battle: combatants, the event, the ability and the dice."""

from fractions import Fraction
from typing import Any

from attrs import define

from tiltyard.messages import Reason, Rules, Sheet
from tiltyard.messages.decisions import Miscalculation
from tiltyard.messages.evidence import Reads
from tiltyard.messages.landings import NO_EVENT, Event, Origin, satisfies
from tiltyard.messages.scalars import MAX_EXACT_INT, clamp

from .dice import Dice
from .expressions import Failed, Scope, compiled
from .expressions.arithmetic import Number
from .outbox import Clock, Outbox

Seen = dict[str, int | str]

EVENT_NUMBERS = ("amount", "lost", "periodic", "hits")
OF_INSTANCES = ("my_layers", "remaining")  # the queries that need a sheet's `instances`
_EVENT_TEXTS = ("via", "reason", "status", "name")
_NO_SHEET = Sheet()
_NO_CLOCK = Clock()


class NoValue(Exception):
    """An expression divides by zero, finds nothing in a table, or its numbers grow too large."""

    def __init__(self, formula: str, error: str) -> None:
        self.formula, self.error = formula, error


@define
class Situation:
    """`by` is whose layers count as "my", and `values` are those of the `ability`."""

    rules: Rules
    dice: Dice
    caster: Sheet
    target: Sheet = _NO_SHEET
    clock: Clock = _NO_CLOCK
    by: int = 0
    event: Event | None = None
    values: Reads | None = None
    owner: Sheet | None = None
    place: int | None = None

    @classmethod
    def of(cls, origin: Origin, rules: Rules, dice: Dice, clock: Clock) -> "Situation":
        """That of some effects, which have yet to meet a target."""
        own = origin.by, origin.event, origin.served, origin.owner, origin.place
        return cls(rules, dice, origin.caster, _NO_SHEET, clock, *own)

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
        if root == "caster":
            sheet = self.caster
        elif root == "target":
            sheet = self.target
        elif root == "owner":
            sheet = self.owner or _NO_SHEET
        elif root == "ability":
            value = self.values.get(key, 0) if self.values else 0
            return value if type(value) is int else as_number(value)
        else:
            return self._read_other(root, key)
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
            return any(satisfies(each, argument) for each in (self.event or NO_EVENT).types)
        sheet = self.caster if root == "caster" else self.target if root == "target" else self.owner
        sheet = sheet or _NO_SHEET
        if key not in OF_INSTANCES:
            return sheet.has(argument) if key == "has" else sheet.layers.get(argument, 0)
        worn = [each for each in sheet.instances or () if each.status == argument]
        if key == "remaining":
            return max((each.remaining for each in worn), default=0)
        return sum(each.layers for each in worn if each.caster == self.by)

    def table(self, name: str) -> Any:
        return self.rules.tables.get(name)

    def roll(self, low: int, high: int) -> int:
        return self.dice.roll(low, high)

    def _read_other(self, root: str, key: str) -> Number | str:
        if root == "battle":
            return self.clock.round if key == "round" else self.clock.tick
        if root == "place":
            return self.place or 0
        event = self.event or NO_EVENT
        if key in event.terms or key in self.rules.damage:
            return as_number(event.terms.get(key, 0))
        if key in _EVENT_TEXTS:
            return str(getattr(event, key) or "")
        return int(getattr(event, key) or 0) if key in EVENT_NUMBERS else 0


def exact(key: int | str, scope: Scope, seen: Seen) -> Number:
    """What a term or a value comes to. Raises `NoValue`."""
    try:
        value = key if isinstance(key, int) else compiled(key).exact(scope, seen)
    except Failed as failed:
        raise NoValue(str(key), str(failed)) from None
    if type(value) is int and -MAX_EXACT_INT <= value <= MAX_EXACT_INT:  # as nearly always
        return value
    value = max(-MAX_EXACT_INT, min(MAX_EXACT_INT, value))
    return int(value) if value.denominator == 1 else value


def as_recorded(number: Number) -> int | str:
    """A record has a number that is not whole as a text, such as "3/4"."""
    return number if isinstance(number, int) else str(number)


def as_number(recorded: int | str) -> Number:
    return Fraction(recorded) if isinstance(recorded, str) else recorded


def miscalculated(who: int, missing: NoValue, out: Outbox) -> None:
    out.decide(Miscalculation(Reason.FAILED, who, missing.formula, missing.error))
