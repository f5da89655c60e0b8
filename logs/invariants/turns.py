"""Whose turn it is in a settlement, and what each does with it."""

from contextlib import suppress
from functools import partial

from tiltyard.messages.scalars import MAX_INT

from ..journal import Json
from . import activation, blockers, readings, tags
from .books import TURN_TAKEN, CombatantBook, RoundBook
from .expressions import Unknown, number
from .model import Invariant, Model, on

_INVARIANT = Invariant.TURNS_COUNT_ONCE


@on("turn", *TURN_TAKEN, since=2, first=True)
@on("trigger", "fired", "condition_unmet", "on_cooldown", since=2, first=True)
@on("countdown", "counted", since=2, first=True)
def _rank(model: Model, record: Json) -> None:
    """`turn_order` is read as the turns begin, which is before the first record of any of them."""
    round = model.settling
    if not round or round.ranks is not None:
        return
    if record["event"] == "trigger" and record["on"] not in ("turn_start", "turn_end"):
        return
    round.ranks = {}
    with suppress(Unknown):
        if "turn_order" not in model.rules or not round.disturbed:
            round.ranks = {key: _rank_of(model, who) for key, who in model.combatants.items()}


def _rank_of(model: Model, who: CombatantBook) -> int:
    try:
        read = partial(readings.of_caster, who)
        return number(model.rules.get("turn_order", 0), read, -MAX_INT, MAX_INT)
    except ArithmeticError:
        return 0


@on("turn", *TURN_TAKEN, since=2)
def _acted(model: Model, record: Json) -> None:
    round, number = model.settling, record["who"]
    who = model.combatants[number]
    if round is None or round.decayed or number in round.acted or who.gone:
        message = "it has a turn twice, when dead, or outside a settlement's turns"
        model.fail(_INVARIANT, record, message)
        return
    if round.ranks:
        place = -round.ranks[number], model.rules["sides"].index(who.side), number
        if round.place and place < round.place:
            model.fail(_INVARIANT, record, f"its turn was before {round.place[2]}'s")
        round.place = place
    round.acted.add(number)
    _check_choice(model, who, number in round.planned, record)


def _check_choice(model: Model, who: CombatantBook, planned: bool, record: Json) -> None:
    required, said = model.rules.get("turn_requires"), record.get("blockers", [])
    if (found := tags.failings(who, required)) != [each["reason"] for each in said]:
        model.fail(_INVARIANT, record, f"against `turn_requires` the records say {found}")
    blockers.check(model, who, required, said, record)
    if said or planned or "abridged" in record or who.fighter.get("open_turn"):
        return
    listed, passed_over = who.fighter["turn"], record.get("passed_over", {})
    left = [name for name in listed if name not in passed_over]
    model.expect(_INVARIANT, record, "ability", left[0] if left else None)
    model.expect(_INVARIANT, record, "reason", "used" if left else "lost" if listed else "struck")
    for name, found in () if who.running or model.superseded else passed_over.items():
        activation.check_passed_over(model, who, name, found, record)


def check_all_acted(model: Model, round: RoundBook, record: Json) -> None:
    """With no opponent left, only a plan is followed."""
    opposed = len({model.combatants[number].side for number in round.standing}) > 1
    for idle in sorted(round.standing - round.acted):
        fighter = model.combatants[idle].fighter
        acts = opposed and (fighter["turn"] or fighter["round_attack"])
        if idle in round.planned or acts or fighter.get("open_turn"):
            model.fail(_INVARIANT, record, f"{idle} has had no turn")
