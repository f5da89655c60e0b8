"""Taking one thing off the agenda, when its turn has come."""

from typing import assert_never

from tiltyard.messages import On, Reason, mail
from tiltyard.messages.landings import Event, Fire
from tiltyard.messages.state import Delayed

from ..outbox import Outbox
from ..statuses.triggers import Happening
from .agenda import Item
from .context import Context, Steps
from .delays import arrive
from .happenings import happening
from .landings import Resolution


def resolve(context: Context, item: Item, out: Outbox, last: bool = False) -> Steps:
    """With `last`, the caller sees to the context's `rest`."""
    resolution = Resolution(context)
    match item:
        case Fire():
            return resolution.land(item, out, last=last)
        case Delayed():
            return resolution.land(item.landing, arrive(item, out), last=last)
        case mail.Started(who, ability, target, stem):
            started = happening(context, On.STARTED, who, target, Event(ability), out.cause, stem)
            return resolution.react(started, out, last)
        case Happening():
            return resolution.react([item], out, last)
        case mail.PressWaits():
            return _send_back(context, item, out)
        case _:
            assert_never(item)


def _send_back(context: Context, waiting: mail.PressWaits, out: Outbox) -> Steps:
    if seat := context.roster.seats.get(waiting.press.who):
        out.forward(seat.address, mail.JudgeNow(waiting.press))
        yield
    else:
        out.refuse(waiting.press, Reason.UNKNOWN_COMBATANT)
