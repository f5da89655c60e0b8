"""Whose side each combatant is on, who wins, and that a battle which is decided stays so."""

from ..journal import Json
from . import instances, statuses
from .books import GRANTED
from .model import Invariant, Model, on


@on("roster", "joined", since=2)
def _joined(model: Model, record: Json) -> None:
    side, caster = record["fighter"]["side"], model.combatants.get(record.get("by", 0))
    if side not in model.rules["sides"]:
        model.fail(Invariant.SIDES_ARE_KEPT, record, f"the rules declare no side {side}")
    elif caster and caster.side != side:
        model.fail(Invariant.SIDES_ARE_KEPT, record, f"its summoner is on the side {caster.side}")


@on("claim", "claimed", since=2)
def _claimed(model: Model, record: Json) -> None:
    if caster := model.combatants.get(record["by"]):
        model.expect(Invariant.SIDES_ARE_KEPT, record, "side", caster.side)
    model.claims.add(record["side"])
    model.fall = record


def verdict(model: Model) -> tuple[str, str | None] | None:
    """The reason and the winner, if the battle is decided."""
    sides = model.claims
    if not sides:
        sides = {who.side for who in model.combatants.values() if not who.gone}
        decided = not sides or len(sides) == 1 < len(model.sides)
        if not (decided and model.rules["victory"] == "last_side"):
            return None
    return ("won", min(sides)) if len(sides) == 1 else ("drawn", None)


@on("battle", "won", "drawn", "stopped", since=2)
def _ends_everything(model: Model, record: Json) -> None:
    _check_outcome(model, record)
    for number, who in model.combatants.items():
        for action in who.running:
            instances.owe_end(model, number, action, record)
    for instance in model.statuses.values():
        statuses.owe_removal(model, instance, record)


@on("battle", "won", "drawn", "stopped")
def _ended(model: Model, record: Json) -> None:
    for seq, (due, _) in tuple(model.delayed.items()):
        model.pay(("delay", seq))
        if due > record["tick"] or not model.disturbed:  # One that is late may still be on its way.
            del model.delayed[seq]
    model.over = True


def _check_outcome(model: Model, record: Json) -> None:
    due, winner = verdict(model), record["winner"]
    if "answers" in record:
        chosen = model.unanswered[record["answers"]].get("winner")
        due = ("won" if chosen else "stopped"), chosen
    if winner is not None and winner not in model.rules["sides"]:
        model.fail(Invariant.SIDES_ARE_KEPT, record, f"the rules declare no side {winner}")
    if model.over or due != (record["reason"], winner):
        told = "it is over already" if model.over else f"the records say {due or 'it goes on'}"
        model.fail(Invariant.VICTORY_IS_EARNED, record, f"the battle ends, but {told}")


def check_undecided(model: Model, fall: Json) -> None:
    """The battle is quiet, so victory has been judged."""
    if not model.over and verdict(model):
        model.fail(Invariant.VICTORY_IS_EARNED, fall, "this decides the battle, yet it goes on")
    model.fall = None


@on("damage", "dealt", "missed", since=2)
@on("heal", "healed", since=2)
@on("grant", *GRANTED, since=2)
@on("payout", "paid", since=2)
@on("roster", "joined", "revived", since=2)
@on("settlement", "began", since=2)
def _goes_on(model: Model, record: Json) -> None:
    if model.over:
        model.fail(Invariant.VICTORY_IS_EARNED, record, "this comes after the battle's end")
