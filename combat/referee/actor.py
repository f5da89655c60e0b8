"""The referee actor. It only collects what it is sent, and acts once the battle is quiet.

So it does the same whatever order its mail took. Its work is a generator, `TickOrder.steps`,
which each `Quiet` takes to its next `yield`. A battle at rest has none.
"""

from collections.abc import Sequence

from tiltyard.messages import Fighter, Reason, mail
from tiltyard.messages.commands import Input
from tiltyard.messages.decisions import Outcome
from tiltyard.messages.landings import Landing
from tiltyard.messages.state import BattleState

from ..addresses import POOL
from ..hooks import HookCaller
from ..outbox import Clock, Outbox
from ..requests import AwaitQuiet
from .arrivals import admit
from .context import Context, Steps
from .order import TickOrder

_AWAIT_QUIET = AwaitQuiet()


class Referee:
    __slots__ = ("_context", "_order", "_work", "due")

    def __init__(self, battle: BattleState, hooks: HookCaller, clock: Clock) -> None:
        self._context = Context(battle, hooks, clock)
        self._order = TickOrder(self._context, battle.tick)
        self._work: Steps | None = None
        self.due = self._order.due()

    def lineup(self) -> mail.Lineup:
        return self._context.roster.lineup()

    def begin(self, fighters: Sequence[Fighter], out: Outbox) -> None:
        began = out.decide(Outcome(Reason.BEGAN, None))
        began.send(POOL, mail.PoolBegin())
        self._work = self._open(admit(self._context, fighters, began), began)
        out.ask(_AWAIT_QUIET)

    def handle(self, message: mail.ToReferee, out: Outbox) -> None:
        context = self._context
        match message:
            case mail.Quiet():
                if self._go_on(out):
                    out.ask(_AWAIT_QUIET)
            case Landing():
                context.sustained.expect(message)
                context.agenda.add(message.origin.stem.seq, message, out)
            case mail.Due():
                self.due = None
            case mail.Started():
                context.agenda.add(message.stem.seq, message, out)
            case mail.PressWaits():
                context.agenda.add(out.stem.seq, message, out)
            case mail.ReadyToRelease():
                context.releases[message.who] = out
            case mail.SustainerEnded():
                context.sustained.note_end(message, out)
            case Input():
                self._order.add_command(message, out)
            case _:
                context.replies.append((message, out))

    def _go_on(self, out: Outbox) -> bool:
        """False once nothing is left to do. Holds go with their ability before anything else."""
        context = self._context
        if context.sustained.release(context.roster):
            return True
        self._work = self._work or self._order.steps(out)
        for _ in self._work:
            return True
        self._work, self.due = None, self._order.due()
        if uses := context.state.triggers:
            for gone in uses.keys() - context.statuses.numbers():
                del uses[gone]
        return False

    def _open(self, landings: list[tuple[Landing, Outbox]], out: Outbox) -> Steps:
        for landing, joined in landings:
            self._context.agenda.add(landing.origin.stem.seq, landing, joined)
        yield from self._order.steps(out)
