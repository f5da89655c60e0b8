"""Feeding records to the checks, and knowing when the battle was quiet."""

from collections.abc import Sequence

from ..journal import Json
from . import commands, instances, lives, snapshots, statuses, tags  # noqa: F401
from .model import CHECKS, Invariant, Model, Violation, on

# These change no state themselves, and what they lead to has records of its own.
UNCHECKED = frozenset({"apply", "battle", "effect", "hook", "trigger", "turn"})


class Checker:
    """Checks one battle. Feed it every record in order, from the header to the footer."""

    __slots__ = ("_model",)

    def __init__(self) -> None:
        self._model = Model()

    def feed(self, record: Json) -> Sequence[Violation]:
        """The violations that this record brings to light: usually none."""
        model = self._model
        try:
            if by_reason := CHECKS.get(record["event"]):
                for check in by_reason.get(record.get("reason"), ()):
                    check(model, record)
            if "answers" in record:
                commands.answered(model, record)
            elif "resolves" in record:
                commands.resolved(model, record)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            message = f"it lacks a field, or names what no earlier record made: {error!r}"
            model.fail(Invariant.WELL_FORMED, record, message)
        if not model.violations:
            return ()
        found, model.violations = model.violations, []
        return found


@on("delivery", "reordered")
def _picked(model: Model, record: Json) -> None:
    if not record["picks"]:
        model.held_back_at = record["seq"]


@on("input", "received", "repeated", "overloaded", "chain_limit")
def _entered(model: Model, record: Json) -> None:
    """Inputs enter a quiet battle, unless delivery has just held messages back to let them in."""
    seq = record["seq"]
    if record["batch"] == seq and model.held_back_at != seq - 1:
        _quiet(model)
    model.unanswered[seq] = record


@on("footer")
def _closed(model: Model, record: Json) -> None:
    if record.get("quiet"):
        _quiet(model)
        instances.check_deadlines(model, record)
        tags.check_expiries(model, record)
        snapshots.check_final(model, record)


def _quiet(model: Model) -> None:
    if model.unanswered:
        for entered in model.unanswered.values():
            model.fail(Invariant.ONE_ANSWER, entered, f"this {entered['do']} was never answered")
        model.unanswered.clear()
    if model.debts:
        for debt in model.debts.values():
            model.fail(*debt)
        model.debts.clear()
    while model.leaving:
        del model.combatants[model.leaving.pop()]
