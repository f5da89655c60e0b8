"""Feeding records to the checks, and knowing when the battle was quiet."""

from collections.abc import Sequence

from ..journal import Json
from . import (  # noqa: F401
    attributes,
    commands,
    hits,
    landings,
    limits,
    lives,
    opening,
    rounds,
    sides,
    snapshots,
    triggers,
    uncounted,
)
from .model import CHECKS, Invariant, Model, Violation, on

# These change nothing that the books keep, and what they lead to has records of its own.
UNCHECKED = frozenset({"expression", "hook"})

OPENINGS = frozenset({"header", "engine"})

_FAULTS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


class Checker:
    """Checks one battle. Feed it every record in order, from the header to the footer."""

    __slots__ = ("_checks", "_header", "_model")

    def __init__(self) -> None:
        self._model = Model()
        self._checks = CHECKS[self._model.revision]
        self._header: Json = {}

    def feed(self, record: Json) -> Sequence[Violation]:
        """The violations that this record brings to light: usually none."""
        model = self._model
        try:
            event = record["event"]
            if event in OPENINGS:
                model = self._open(record)
            elif record["tick"] != model.tick:
                _time_passed(model, record)
            for check in self._checks.get((event, record.get("reason")), ()):
                check(model, record)
            if "answers" in record:
                if model.unanswered.pop(record["answers"], None) is None:
                    message = f"{record['answers']} is not awaiting an answer"
                    model.fail(Invariant.ONE_ANSWER, record, message)
            elif "resolves" in record:
                commands.resolved(model, record)
        except _FAULTS as error:
            message = f"it lacks a field, or names what no earlier record made: {error!r}"
            model.fail(Invariant.WELL_FORMED, record, message)
        if not model.violations:
            return ()
        found, model.violations = model.violations, []
        return found

    def _open(self, record: Json) -> Model:
        if record["event"] == "header":
            self._header = record
        earlier, self._model = self._model, opening.opened(record, self._header)
        self._checks = CHECKS[self._model.revision]
        if record["event"] == "engine":
            opening.check_handover(earlier, record, self._model)
        return self._model


def _time_passed(model: Model, record: Json) -> None:
    """Time passes in a quiet battle, unless delivery has just held messages back to let it."""
    tick = record["tick"]
    if tick < model.tick:
        model.fail(Invariant.ORDER_OF_A_TICK, record, f"time goes back from tick {model.tick}")
        return
    model.tick = tick
    quiet = model.held_back_at != record["seq"] - 1 and record["event"] != "footer"
    if quiet and model.revision > 1:
        _quiet(model, tick - 1)


@on("delivery", "reordered")
def _picked(model: Model, record: Json) -> None:
    model.reordered = True
    if not record["picks"]:
        model.held_back_at, model.disturbed = record["seq"], True
        if model.settling:
            model.settling.disturbed = True


@on("input", "received", "repeated", "id_conflict", "overloaded", "chain_limit")
def _entered(model: Model, record: Json) -> None:
    """So do inputs enter. Revision 1 is held to what is due at a tick only by its footer."""
    seq = record["seq"]
    if record["batch"] == seq and model.held_back_at != seq - 1:
        _quiet(model, model.tick if model.revision > 1 else 0)
    model.unanswered[seq] = record
    if record["do"] == "wait" and "answers" not in record and not model.over and model.revision > 1:
        model.fail(Invariant.ONE_ANSWER, record, "a wait is passed on, and so no time passes")


@on("footer")
def _closed(model: Model, record: Json) -> None:
    if record.get("quiet"):
        snapshots.check_final(model, record)
        _quiet(model, record["tick"])


def _quiet(model: Model, tick: int) -> None:
    """Nothing is in flight, and all that was due up to `tick` has happened."""
    model.quiet_tick, model.disturbed, model.reached = tick, False, None
    if model.unanswered:
        for entered in model.unanswered.values():
            model.fail(Invariant.ONE_ANSWER, entered, f"this {entered['do']} was never answered")
        model.unanswered.clear()
    if model.soonest <= tick:
        model.collect(tick)
    if model.unsettled:
        attributes.check_settled(model)
    if model.awaited_triggers or model.chain_cut:
        triggers.check_answered(model)
    if model.fall:
        sides.check_undecided(model, model.fall)
    if model.landings:
        landings.check_resolved(model)
    if model.removed or model.superseded:
        model.removed, model.superseded = {}, set()
    while model.leaving:
        del model.combatants[model.leaving.pop()]
