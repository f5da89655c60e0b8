"""A settlement that waits for an open turn, and who may press meanwhile."""

from ..journal import Json
from .books import RoundBook
from .model import Invariant, Model, on

_INVARIANT = Invariant.TURN_IS_OPEN


def whose(model: Model) -> int | None:
    opened = model.settling and model.settling.opened
    return opened["who"] if opened else None


def restore(model: Model, opened: Json) -> None:
    """A saved state does not tell who has had a turn, or what has been paid."""
    planned = model.planned & {*opened["next"]}
    model.settling = RoundBook(set(), set(), set(), planned, True, ranks={}, waited=True)
    model.planned -= planned
    _wait(model, model.settling, opened)


def _wait(model: Model, round: RoundBook, opened: Json) -> None:
    round.opened = opened
    if "until" in opened:
        model.owe("open turn", _INVARIANT, opened, "it never timed out", opened["until"])


@on("turn", "opened", since=3)
def _opened(model: Model, record: Json) -> None:
    round, limit = model.settling, model.rules["turn_ticks"]
    if not round or round.opened or not model.combatants[record["who"]].fighter.get("open_turn"):
        model.fail(_INVARIANT, record, "it has no open turns, or another is open")
        return
    model.expect(_INVARIANT, record, "until", record["tick"] + limit if limit else None)
    _wait(model, round, record)
    if round.waited:
        model.pay("settlement")
    for key, awaited in tuple(model.awaited_triggers.items()):
        if awaited["event"] == "settlement":
            round.later_triggers[key] = model.awaited_triggers.pop(key)


@on("turn", "ended", "timed_out", since=3)
def _ended(model: Model, record: Json) -> None:
    round, who = model.settling, model.combatants[record["who"]]
    if not (round and round.opened and whose(model) == record["who"]):
        model.fail(_INVARIANT, record, "that turn is not open")
        return
    if record["reason"] == "timed_out":
        due = round.opened.get("until", record["tick"] + 1) <= record["tick"]
    else:
        due = "answers" in record or who.gone or who.revived > round.opened["seq"]
    if not due:
        model.fail(_INVARIANT, record, "nothing has brought it about that the turn ends")
    round.opened = None
    model.pay("open turn")
    model.owe("settlement", _INVARIANT, record, "the round never went on")
    model.awaited_triggers |= round.later_triggers
    round.later_triggers = {}


@on("death", "no_health", since=3)
@on("roster", "left", since=3)
def _ends_with_its_owner(model: Model, record: Json) -> None:
    if whose(model) == record["who"]:
        model.owe("open turn", _INVARIANT, record, "its open turn never ended")


@on("battle", "won", "drawn", "stopped", since=3)
def _never_settled(model: Model, record: Json) -> None:
    if whose(model):
        model.settling = None
        model.pay("open turn")


@on("turn", "not_your_turn", since=3)
@on("settlement", "turn_open", "waiting", "settled", since=3, first=True)
@on("decay", "decayed", since=3)
def _knows_what_is_open(model: Model, record: Json) -> None:
    open = whose(model)
    if record["event"] == "turn":
        wrong = open == record["who"]
    else:
        wrong = bool(open) != (record["reason"] in ("turn_open", "waiting"))
    if wrong:
        model.fail(_INVARIANT, record, f"the turn that is open is {open}'s")


@on("activation", "started", "not_your_turn", since=3)
def _presses_in_its_turn(model: Model, record: Json) -> None:
    number = record["who"]
    out_of_turn = bool(model.combatants[number].fighter.get("open_turn")) and whose(model) != number
    if out_of_turn != (record["reason"] == "not_your_turn") and not model.disturbed:
        model.fail(_INVARIANT, record, f"the turn that is open is {whose(model)}'s")
