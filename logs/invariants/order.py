"""The order of a tick, wherever the records show it and chaos has held nothing back.

Each step of a tick has a *place*, and places must rise: payouts, expiries, landings, and then the
release of queued presses. A landing's place is its stem, the `seq` of the input that it comes from.
A step may come after a higher place only if it was not yet waiting when that was reached.
"""

from math import inf

from ..journal import Json
from .books import InstanceBook, LandingBook
from .model import Invariant, Model, on

PAYING, EXPIRING = -2, -1  # The stems of landings are above these.
_RELEASING = inf, 0


def reach(model: Model, record: Json, place: tuple[float, int], waiting_since: int = 0) -> None:
    if model.disturbed:
        return
    if model.reached and place <= model.reached[0]:
        if place == model.reached[0]:
            return
        if waiting_since < model.reached[1]:
            message = f"this was waiting, and belongs before record {model.reached[1]}"
            model.fail(Invariant.ORDER_OF_A_TICK, record, message)
    model.reached = place, record["seq"]


def check_marker(model: Model, instance: InstanceBook, record: Json) -> None:
    if model.reached and not model.disturbed and instance.started < record["tick"]:
        message = f"a marker lands after record {model.reached[1]}, which takes effect"
        model.fail(Invariant.ORDER_OF_A_TICK, record, message)


def resolving(model: Model, landing: LandingBook, record: Json) -> None:
    if landing.stem is not None:
        reach(model, record, (landing.stem, record["cause"]), record["cause"])


@on("buffer", "released", since=2)
def _released(model: Model, record: Json) -> None:
    """The landings of inputs that follow a `settle` wait for that, and a release does not."""
    if not any(each["do"] in ("settle", "end_turn") for each in model.unanswered.values()):
        reach(model, record, _RELEASING)
