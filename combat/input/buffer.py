"""The input buffer: follows one instance's window, keeps one press, and releases it at the end."""

from typing import assert_never

from tiltyard.messages import Look, Phase, Reason
from tiltyard.messages.commands import Subscribe
from tiltyard.messages.decisions import Buffering
from tiltyard.messages.mail import (
    CancelForQueued,
    Detached,
    InstanceEnded,
    Looking,
    ToBuffer,
    Window,
    WindowPress,
)

from ..addresses import address
from ..combatant.subscriptions import BUFFER
from ..outbox import Outbox, Role
from .window import CANCELS, QUEUES, WindowState, judge

_NO_RELEASE = frozenset({Reason.DIED, Reason.LEFT, Reason.BATTLE_OVER})


class InputBuffer:
    __slots__ = ("_combatant", "_passed", "_who", "state")

    def __init__(self, who: int) -> None:
        self.state: WindowState | None = None
        self._who = who
        self._combatant = address("combatant", who)
        self._passed = 0

    def handle(self, message: ToBuffer, out: Outbox) -> None:
        match message:
            case Window():
                self._follow(message, out)
            case WindowPress():
                if state := self._follow(message.window, out):
                    self._take(state, message, out)
                else:  # Its instance ended while it was on the way: it is an ordinary press again.
                    out.forward(self._combatant, message.press)
            case InstanceEnded():
                if self.state and self.state.window.action == message.action:
                    self._let_go(self.state, message.reason, out)
            case Look():
                out.forward(address("bridge", self._who), self.looking(message))
            case _:
                assert_never(message)

    def looking(self, look: Look) -> Looking:
        state = self.state
        queued = (state.queued.ability,) if state and state.queued else ()
        return Looking(look, state.phase if state else Phase.IDLE, queued)

    def _follow(self, window: Window, out: Outbox) -> WindowState | None:
        """Attach to a window or move its phase forward, never back. None if it is past."""
        if window.action <= self._passed:
            return None
        if self.state is None:
            self.state = WindowState(window, window.phase)
            out.send(
                self._combatant, Subscribe(who=self._who, action=window.action, listener=BUFFER)
            )
        elif self.state.phase is Phase.IN_WINDOW:
            self.state.phase = window.phase
        return self.state

    def _take(self, state: WindowState, press: WindowPress, out: Outbox) -> None:
        reason = judge(state, press.priority, could_start=not press.blockers)
        after = Phase.AWAITING_RELEASE if reason in CANCELS else state.phase
        role = Role.INTERIM if reason in QUEUES else Role.FINAL
        judged = out.answer(self._decision(reason, state, press, after), role)
        if reason not in QUEUES:
            return
        if state.queued:
            self._drop(state, state.queued, after, reason, judged)
        state.queued, state.ticket, state.phase = press, out.ticket, after
        if reason in CANCELS:
            judged.send(self._combatant, CancelForQueued(state.window.action))

    def _let_go(self, state: WindowState, ending: Reason, out: Outbox) -> None:
        """Clear the state first, and only then release the press: nothing can release it again."""
        self.state, self._passed = None, state.window.action
        queued, out = state.queued, out.about(state.ticket)
        if queued and ending not in _NO_RELEASE:
            released = self._decision(Reason.RELEASED, state, queued, Phase.IDLE, ending)
            detached = Detached(queued.press, queued.ability)
            out.answer(released, Role.NOTE).about(state.ticket).forward(self._combatant, detached)
            return
        if queued:
            self._drop(state, queued, Phase.IDLE, ending, out)
        out.send(self._combatant, Detached(None, None))

    def _drop(
        self, state: WindowState, queued: WindowPress, after: Phase, because: Reason, out: Outbox
    ) -> None:
        out.about(state.ticket).answer(
            self._decision(Reason.DROPPED, state, queued, after, because)
        )

    def _decision(
        self,
        reason: Reason,
        state: WindowState,
        press: WindowPress,
        after: Phase,
        because: Reason | None = None,
    ) -> Buffering:
        rival = state.window if because else state.rival
        return Buffering(
            reason,
            self._who,
            press.ability,
            state.window.action,
            state.phase,
            after,
            press.priority,
            rival.ability,
            rival.priority,
            queued=state.queued.ability if state.queued else None,
            blockers=press.blockers if reason is Reason.CANNOT_START else None,
            because=because,
        )
