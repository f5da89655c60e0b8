"""The order of a tick, from its commands to the end of the battle.

What happens never depends on how many messages it takes.

1. Markers that are due land, abilities end and timed holds go. The combatants do that, and the
   referee begins only when they are all done.
2. Statuses pay by their periods, and run out by their ticks.
3. Landings resolve, one at a time, in the order of the inputs that they stem from.
4. Queued presses are released together, and their landings resolve, while any is left.
5. A round that is due settles. Unless that decides the battle, step 4 follows it. Then victory is
   judged.
6. Inputs enter, and the same steps see to what they set off.
"""

from bisect import insort
from math import inf

from tiltyard.messages import (
    Command,
    End,
    Fact,
    Fighter,
    Leave,
    Plan,
    Reason,
    Reload,
    Settle,
    Spawn,
    mail,
)
from tiltyard.messages.decisions import Outcome, RosterChange
from tiltyard.messages.landings import Cause

from ..loading.checks import fighter_problems
from ..outbox import Outbox
from . import arrivals
from .context import Context, Steps
from .landings import bring_due, resolve
from .payouts import run_clocks
from .reloading import reload
from .settlement import Settling, take_fact, take_plan

_BEGINNING = Cause(1)  # A battle's first record is why its rounds come.


class TickOrder:
    __slots__ = ("_commands", "_context", "_next_round")

    def __init__(self, context: Context, now: int) -> None:
        self._context = context
        self._commands: list[tuple[Command, Outbox]] = []
        self._next_round = self._round_after(now)

    def add_command(self, command: Command, out: Outbox) -> None:
        insort(self._commands, (command, out), key=lambda each: each[1].ticket or 0)

    def due(self) -> int | None:
        """The next tick at which a status, a delayed landing or a round is due."""
        context = self._context
        if context.over:
            return None
        due, delayed = context.statuses.due, context.state.delayed
        for tick in (self._next_round, delayed[0].due if delayed else None):
            if tick and (due is None or tick < due):
                due = tick
        return due

    def steps(self, out: Outbox) -> Steps:
        """Until nothing waits."""
        context, commands = self._context, self._commands
        if context.replies:
            yield from self._finish_landing(out)
        else:
            context.unfinished = None
        while True:
            while commands and not self._waits(commands[0][0]):
                yield from obey(context, *commands.pop(0))
            while (tick := context.statuses.due) and tick <= out.now:
                yield from run_clocks(context, tick, out)
            if context.state.delayed:
                bring_due(context, out)
            yield from self._resolve(out)
            if self._next_round and self._next_round <= out.now and not context.over:
                self._next_round = self._round_after(out.now)
                yield from self._settle(out.because(_BEGINNING))
            elif commands and self._waits(commands[0][0]):
                yield from self._settle_or_end(*commands.pop(0))
            if (context.fall or context.claims) and not context.agenda:
                yield from judge_victory(context)
            if not (commands or context.agenda or context.releases):
                return

    def _waits(self, command: Command) -> bool:
        """A settlement waits for the landings of earlier inputs, and the end for them all."""
        if self._context.over:
            return False
        if isinstance(command, End):
            return command.winner in (None, *self._context.rules.sides)
        return isinstance(command, Settle)

    def _settle_or_end(self, command: Command, out: Outbox) -> Steps:
        if isinstance(command, End):
            reason = Reason.WON if command.winner else Reason.STOPPED
            return conclude(self._context, reason, command.winner, out)
        return self._settle(out)

    def _settle(self, out: Outbox) -> Steps:
        yield from Settling(self._context).steps(out)
        if self._context.verdict() is not None:
            yield from judge_victory(self._context)
        yield from self._resolve(out)

    def _resolve(self, out: Outbox) -> Steps:
        """Steps 3 and 4."""
        context = self._context
        while True:
            if work := context.agenda.take(0, self._next_settle() if self._commands else inf):
                yield from resolve(context, *work, last=True)
                if not self._has_more(out):
                    return
                yield from self._finish_landing(out)
            elif context.releases:
                context.release(context.releases)
                yield
            else:
                return

    def _finish_landing(self, out: Outbox) -> Steps:
        """Finish a landing whose last effect has had a reply, or has other work behind it."""
        context = self._context
        while (steps := context.unfinished) and (context.replies or self._has_more(out)):
            context.unfinished = None
            if not context.replies:
                yield
            yield from steps

    def _has_more(self, out: Outbox) -> bool:
        context = self._context
        if context.agenda or self._commands or context.releases or context.fall or context.claims:
            return True
        due = self.due()
        return due is not None and due <= out.now

    def _next_settle(self) -> float:
        """The `seq` of the next `Settle`, for which the landings of later inputs wait."""
        for command, out in self._commands:
            if self._waits(command):
                return (out.ticket or inf) if isinstance(command, Settle) else inf
        return inf

    def _round_after(self, tick: int) -> int | None:
        every = self._context.rules.round_ticks
        return (tick // every + 1) * every if every else None


def obey(context: Context, command: Command, out: Outbox) -> Steps:
    """Answer a command that need not wait, as a settlement and the end of the battle must."""
    present = context.roster.seats
    match command:
        case _ if context.over:
            out.refuse(command, Reason.BATTLE_OVER)
        case Fact() if command.who in present:
            take_fact(context, command, out)
        case Plan() if command.who in present:
            take_plan(context, command, out)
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
        for landing, joined in landings:
            context.agenda.add(landing.origin.stem.seq, landing, joined)


def judge_victory(context: Context) -> Steps:
    """End the battle if it is decided."""
    sides, cause = context.verdict(), next(iter(context.claims.values()), context.fall)
    context.claims, context.fall = {}, None
    if sides is not None and cause and not context.over:
        winner = sides[0] if len(sides) == 1 else None
        yield from conclude(context, Reason.WON if winner else Reason.DRAWN, winner, cause)


def conclude(context: Context, reason: Reason, winner: str | None, out: Outbox) -> Steps:
    context.over = True
    context.state.delayed.clear()
    over = out.answer(Outcome(reason, winner))
    context.tell_everybody(mail.Dismiss(Reason.BATTLE_OVER), over)
    yield
    yield from context.ask_pool(mail.PoolEnd(), over)
