"""The commands that the referee answers as they enter. A settlement and the end wait their turn."""

from tiltyard.messages import Command, End, Fact, Fighter, Leave, Plan, Reason, Reload, Spawn
from tiltyard.messages.decisions import Outcome, Planning, RosterChange

from ..loading.checks import fighter_problems
from ..outbox import Outbox
from . import arrivals
from .context import Context, Steps
from .facts import take_fact
from .reloading import reload


def obey(context: Context, command: Command, out: Outbox) -> Steps:
    present = context.roster.seats
    match command:
        case _ if context.over:
            out.refuse(command, Reason.BATTLE_OVER)
        case Fact() if command.who in present:
            take_fact(context, command, out)
        case Plan() if command.who in present:
            context.state.plans[command.who] = command
            out.answer(Planning(Reason.PLANNED, command.who, command.ability, command.target))
        case Leave() if command.who in present:
            for removal in (yield from arrivals.leave(context, command.who, out)):
                context.agenda.add(out.stem.seq, removal, out.because(removal.cause))
        case Spawn():
            yield from _spawn(context, command.fighter, out)
        case Reload():
            yield from reload(context, command, out)
        case End():  # It comes this way only if its winner is no side.
            out.answer(Outcome(Reason.INVALID, command.winner))
        case _:  # Delivery brings the referee whatever is addressed to nobody.
            out.refuse(command, Reason.UNKNOWN_COMBATANT)


def _spawn(context: Context, fighter: Fighter, out: Outbox) -> Steps:
    if problems := tuple(map(str, fighter_problems(fighter, context.rules, ("fighter",)))):
        out.answer(RosterChange(Reason.INVALID, None, fighter, problems))
    elif not (yield from arrivals.make_room(context, out)):
        out.answer(RosterChange(Reason.TOO_MANY, None, fighter))
    else:
        landings = arrivals.admit(context, [fighter], out)
        yield
        for fire, joined in landings:
            context.agenda.add(fire.origin.stem.seq, fire, joined)
