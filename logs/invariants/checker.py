"""Feeding records to the checks. Importing a module of checks registers them."""

from collections.abc import Sequence

from ..journal import Json
from ..older.lines import upgraded
from . import (  # noqa: F401
    attributes,
    commands,
    guards,
    hits,
    landings,
    limits,
    lives,
    open_turns,
    opening,
    passives,
    quiet,
    refreshes,
    rounds,
    sides,
    snapshots,
    triggers,
    uncounted,
    uses,
)
from .model import CHECKS, REVISION, Invariant, Model, Violation

# isort: split
from ..older import checks  # noqa: F401  (last, as some of them follow up on today's)

# These change nothing that the books keep, and what they lead to has records of its own.
UNCHECKED = frozenset({"expression", "hook"})

OPENINGS = frozenset({"header", "engine"})

_FAULTS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


class Checker:
    """Checks one battle. Feed it every record in order, from the header to the footer."""

    __slots__ = ("_checks", "_header", "_model")

    def __init__(self) -> None:
        self._model = Model()
        self._checks = CHECKS[REVISION]
        self._header: Json = {}

    def feed(self, record: Json) -> Sequence[Violation]:
        """The violations that this record brings to light: usually none."""
        model = self._model
        try:
            event = record["event"]
            if event in OPENINGS:
                model = self._open(record)
            elif record["tick"] != model.tick:
                self._pass_time(model, record)
            for check in self._checks.get((event, record.get("reason")), ()):
                check(model, record)
            if "answers" in record:
                if model.unanswered.pop(record["answers"], None) is None:
                    message = f"{record['answers']} is not awaiting an answer"
                    model.fail(Invariant.ONE_ANSWER, record, message)
            elif "resolves" in record:
                commands.resolved(model, record)
            if record.get("at_rest") and event not in OPENINGS:
                quiet.reach(model, model.tick)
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
        self._checks = CHECKS[max(1, min(int(upgraded(record)["revision"]), REVISION))]
        if record["event"] == "engine":
            opening.check_handover(earlier, record, self._model)
        return self._model

    def _pass_time(self, model: Model, record: Json) -> None:
        if record["tick"] < model.tick:
            model.fail(Invariant.ORDER_OF_A_TICK, record, f"time goes back from tick {model.tick}")
            return
        model.tick = record["tick"]
        for check in self._checks.get((quiet.TIME_PASSES, None), ()):
            check(model, record)
