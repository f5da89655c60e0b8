"""Why the turns of a round came in their order.

The log does not record what the rules' `turn_order` came to. So it is worked out again, from the
state in which the turns began. That cannot be done if it rolled dice, and then no number is shown.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import orjson
from attrs import Factory, define, frozen

from tiltyard.messages import BattleState, On, Plan
from tiltyard.messages import decisions as d
from tiltyard.messages.landings import satisfies
from tiltyard.messages.scalars import MAX_INT, clamp

from ..entries import Entry
from ..invariants.expressions import TABLE, Unknown, exact, number
from ..state import hold_keys
from ..wording.arithmetic import names_in, worked
from .readings import Reading, read_of
from .spans import Spans


@frozen
class TurnPlace:
    """One combatant's place. `text` is the arithmetic of its `value`, or its side."""

    who: int
    text: str
    reads: list[Reading]
    value: int | None


@frozen
class TurnOrder:
    rule: str
    ranks: list[TurnPlace]


def begins_a_turn(decision: d.Decision) -> bool:
    """Whether it can be the first record of a turn. The order is decided before any of those."""
    if isinstance(decision, d.Triggering):
        return decision.on in (On.TURN_START, On.TURN_END)
    return isinstance(decision, d.Turn | d.Countdown)


def ranks_before(
    entry: Entry, state: BattleState, plans: Mapping[int, Plan], spans: Spans
) -> list[TurnPlace]:
    """The living, in the order that breaks ties: by side, and then by number."""
    sides = {who: e.combatant.fighter.side for who, e in state.members.items() if e.combatant.alive}
    living = sorted(sides, key=lambda who: (state.rules.sides.index(sides[who]), who))
    if not (formula := state.rules.turn_order):
        return [TurnPlace(who, f"of the {sides[who]} side", [], 0) for who in living]
    ranks = []
    for who in living:
        reader, value = _Reader(entry, state, who, plans.get(who)), None
        try:
            value = number(formula, reader.noting, -MAX_INT, MAX_INT)
        except ArithmeticError:
            value = 0
        except Unknown:
            reader.note_names_in(str(formula))
        text = worked(str(formula), reader.reads, value)
        ranks.append(TurnPlace(who, text, [*read_of(who, "caster.", reader.reads, spans)], value))
    return ranks


def turn_order(ranks: Sequence[TurnPlace], acted: Sequence[int], state: BattleState) -> TurnOrder:
    """Sort the ranks by their values, or if any is unknown, in the order that they `acted`."""
    ties = f"by side ({', '.join(state.rules.sides)}), and then by number"
    if not state.rules.turn_order:
        return TurnOrder(f"The rules have no turn_order, so turns go {ties}.", [*ranks])
    rule, values = "The highest turn_order goes first.", [each.value for each in ranks]
    if None in values:
        places = {who: place for place, who in enumerate(acted)}
        in_order = sorted(ranks, key=lambda each: places.get(each.who, len(places)))
        return TurnOrder(f"{rule} The log does not have all that it read or rolled.", in_order)
    if len(set(values)) < len(values):
        rule += f" Ties go {ties}."
    return TurnOrder(rule, sorted(ranks, key=lambda each: -(each.value or 0)))


@define
class _Reader:
    """Gives the evaluator one combatant's numbers. `reads` has those that `noting` was asked."""

    entry: Entry
    state: BattleState
    who: int
    plan: Plan | None
    reads: dict[str, int | str] = Factory(dict)

    def noting(self, word: str, *arguments: Any) -> Any:
        value = self._read(word, *arguments)
        if not arguments:
            self.reads[word] = int(value) if value.denominator == 1 else str(value)
        return value

    def note_names_in(self, formula: str) -> None:
        for word in names_in(formula):
            with suppress(Unknown, ArithmeticError):
                self.noting(word)

    def _read(self, word: str, *arguments: Any) -> Any:
        own = self.state.members[self.who].combatant
        numbers = {**own.resources, "health": own.health, **own.attributes}
        match *word.split(".", 1), *arguments:
            case [_, name] if word == TABLE:
                return orjson.loads(orjson.dumps(self.state.rules.tables.get(name), default=dict))
            case "battle", "round" | "tick" as clock:
                return getattr(self.entry, clock)
            case "ability", name:
                return self._of_plan(name)
            case "caster", name if name in numbers:
                return numbers[name]
            case "caster", "has", tag:
                return int(any(satisfies(held, tag) for held, _ in hold_keys(own)))
            case "caster", "layers", status:
                owned = self.state.pool.owned.get(self.who, {}).values()
                return sum(each.stacks for each in owned if each.name == status)
        raise Unknown

    def _of_plan(self, name: str) -> Any:
        if not self.plan:
            return 0
        ability = self.state.rules.abilities.get(self.plan.ability)
        if not ability or ability.combo:  # The button may have meant another ability.
            raise Unknown
        if bounds := (ability.params or {}).get(name):
            return clamp((self.plan.params or {}).get(name, 0), *bounds)
        value = {**self.state.rules.values, **(ability.values or {})}.get(name) or 0
        return value if isinstance(value, int) else exact(value, self._read)
