"""The order of a tick, from its commands to the end of the battle.

What happens never depends on how many messages it takes.

1. Markers that are due land, abilities end and timed holds go. The combatants do that, and the
   referee begins only when they are all done.
2. Statuses pay by their periods, and run out by their ticks.
3. Landings resolve, one at a time, in the order of the inputs that they stem from.
4. Queued presses are released together, and their landings resolve, while any is left.
5. An open turn that is due times out, and a round that is due settles. Unless that decides the
   battle, step 4 follows it. Then victory is judged.
6. Inputs enter, and the same steps see to what they set off.

Inputs that enter together are judged together, but a press waits for its own combatant's earlier
landings. Hooks are called in the order above. Listeners are called afterwards, by spawn number and
then by action. A wait pauses after each tick until watchers have heard of it and their commands
have entered.

Victory is judged only when nothing is left to resolve. A delayed landing holds up neither presses
nor victory until it is due. Once the battle is over, abilities end and the pool empties. Every
command is then refused, except for `look` and listening.

This work is a generator, which a battle at rest does not have. The notice that the battle is quiet
is the one message that chaos cannot delay, because it would then be untrue.
"""

from bisect import insort
from math import inf

from tiltyard.messages import (
    Command,
    End,
    EndTurn,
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
from tiltyard.messages.decisions import Outcome, Refusal, RosterChange, Settlement, Turn
from tiltyard.messages.landings import Cause
from tiltyard.messages.state import OpenTurn

from ..loading.checks import fighter_problems
from ..outbox import Outbox
from . import arrivals
from .context import Context, Steps
from .landings import bring_due, resolve
from .payouts import run_clocks
from .reloading import reload
from .settlement import Settling, end_turn, take_fact, take_plan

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
        """The next tick at which a status, a delayed landing, a round or a timeout is due."""
        context = self._context
        if context.over:
            return None
        due, delayed = context.statuses.due, context.state.delayed
        turn = context.state.open_turn
        for tick in (self._next_round, delayed[0].due if delayed else None, turn and turn.until):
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
            if (turn := context.state.open_turn) and (why := self._must_end(turn, out.now)):
                yield from self._end_turn(why, out.because(turn.cause))
                continue
            if self._next_round and self._next_round <= out.now and not context.over:
                self._next_round = self._round_after(out.now)
                if not turn:
                    yield from self._settle(out.because(_BEGINNING))
            elif commands and self._waits(commands[0][0]):
                yield from self._settle_or_end(*commands.pop(0))
            if (context.fall or context.claims) and not context.agenda:
                yield from judge_victory(context)
            turn = context.state.open_turn
            ends = turn and self._must_end(turn, out.now)
            if not (commands or context.agenda or context.releases or ends):
                return

    def _must_end(self, turn: OpenTurn, now: int) -> Reason | None:
        roster = self._context.roster
        if not roster.is_alive(turn.who) or roster.revived_since(turn.who, turn.cause):
            return Reason.ENDED
        return Reason.TIMED_OUT if turn.until is not None and turn.until <= now else None

    def _end_turn(self, reason: Reason, out: Outbox) -> Steps:
        """Victory is judged first. A battle that ends leaves no turn open."""
        yield from judge_victory(self._context)
        if turn := self._context.state.open_turn:
            yield from end_turn(self._context, turn, reason, out)
            yield from self._after_settling(out)
        elif out.ticket:
            out.answer(Refusal(Reason.BATTLE_OVER, EndTurn.event))

    def _waits(self, command: Command) -> bool:
        """`Settle` and `EndTurn` wait for earlier inputs' landings, and `End` for them all."""
        if self._context.over:
            return False
        if isinstance(command, End):
            return command.winner in (None, *self._context.rules.sides)
        return isinstance(command, Settle | EndTurn)

    def _settle_or_end(self, command: Command, out: Outbox) -> Steps:
        context, turn = self._context, self._context.state.open_turn
        if isinstance(command, End):
            reason = Reason.WON if command.winner else Reason.STOPPED
            yield from conclude(context, reason, command.winner, out)
        elif not isinstance(command, EndTurn):
            if turn:
                out.answer(Settlement(Reason.TURN_OPEN, turn.facts))
            else:
                yield from self._settle(out)
        elif command.who not in context.roster.seats:
            out.refuse(command, Reason.UNKNOWN_COMBATANT)
        elif turn and turn.who == command.who:
            yield from self._end_turn(Reason.ENDED, out)
        else:
            out.answer(Turn(Reason.NOT_YOUR_TURN, command.who))

    def _settle(self, out: Outbox) -> Steps:
        yield from Settling(self._context).steps(out)
        yield from self._after_settling(out)

    def _after_settling(self, out: Outbox) -> Steps:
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
        if (turn := context.state.open_turn) and self._must_end(turn, out.now):
            return True
        due = self.due()
        return due is not None and due <= out.now

    def _next_settle(self) -> float:
        """The `seq` of the next `Settle` or `EndTurn`. The landings of later inputs wait for it."""
        for command, out in self._commands:
            if self._waits(command):
                return inf if isinstance(command, End) else (out.ticket or inf)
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
    context.state.open_turn = None
    over = out.answer(Outcome(reason, winner))
    context.tell_everybody(mail.Dismiss(Reason.BATTLE_OVER), over)
    yield
    yield from context.ask_pool(mail.PoolEnd(), over)
